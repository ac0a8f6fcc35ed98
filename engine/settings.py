"""What the lab has chosen, kept as one versioned JSON file."""

from dataclasses import dataclass, field
from typing import Literal

from engine.files.stored import load_json, save_json
from engine.folders import home
from engine.options import Value

FORMAT = 1


@dataclass(frozen=True)
class Pointing:
    """The user's account of a table whose header UroCall could not read."""

    kind: str  # a test's key, or "samples"
    header: tuple[str, ...]  # the header as it stands in the file, by which it is known again
    words: tuple[str, ...]  # for each column, the header to read it under; "" leaves it out


@dataclass(frozen=True)
class Settings:
    lab_name: str = ""
    lab_address: str = ""
    logo: str = ""
    paper: Literal["a4", "us-letter"] = "a4"
    operator: str = ""
    reports_folder: str = ""
    date_order: Literal["", "day", "month"] = ""
    prevalence: dict[str, float] = field(default_factory=dict)
    default_models: dict[str, str] = field(default_factory=dict)
    options: dict[str, Value] = field(default_factory=dict)
    aliases: dict[str, str] = field(default_factory=dict)
    pointings: tuple[Pointing, ...] = ()


def load_settings() -> Settings:
    return load_json(home() / "settings.json", Settings, FORMAT) or Settings()


def save_settings(settings: Settings) -> None:
    load_settings()  # a file that cannot be read, or is newer, is never written over
    save_json("settings.json", settings, FORMAT)
