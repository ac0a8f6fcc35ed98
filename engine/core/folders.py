"""Where UroCall keeps things."""

import os
from pathlib import Path

import platformdirs

ROOT = Path(__file__).resolve().parents[2]
RESOURCES = ROOT / "resources"
EXAMPLES = RESOURCES / "examples"
MANUAL = ROOT / "docs"


def home() -> Path:
    """The folder for records, models and settings. It may not exist yet."""
    return Path(os.environ.get("UROCALL_HOME") or platformdirs.user_data_dir("UroCall", appauthor=False))


def private_home() -> Path:
    folder = home()
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    return folder
