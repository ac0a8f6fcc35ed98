"""The settings as one versioned JSON file."""

from typing import Any

from engine.core.folders import home
from engine.domain.settings import Settings
from engine.files.stored import load_json, save_json

FORMAT = 2


def _to_version_2(old: dict[str, Any]) -> dict[str, Any]:
    return old | {"column_mappings": old.get("pointings", ())}


def load_settings() -> Settings:
    return load_json(home() / "settings.json", Settings, FORMAT, [_to_version_2]) or Settings()


def save_settings(settings: Settings) -> None:
    load_settings()  # a file that cannot be read, or is newer, is never written over
    save_json("settings.json", settings, FORMAT)
