"""The settings as one versioned JSON file."""

from typing import Any

from engine.core.folders import home
from engine.domain.settings import Settings
from engine.files.stored import load_json, save_json
from engine.workflow.assays import ASSAYS

FORMAT = 2


def _to_version_2(old: dict[str, Any]) -> dict[str, Any]:
    """Version 1 kept every test's options in one list."""
    options = {}
    for assay in ASSAYS:
        own = {option.key for option in (*assay.limits, *(o for each in assay.analyses for o in each.options))}
        if given := {key: value for key, value in old.get("options", {}).items() if key in own}:
            options[assay.key] = given
    return old | {"options": options, "column_mappings": old.get("pointings", ())}


def load_settings() -> Settings:
    return load_json(home() / "settings.json", Settings, FORMAT, [_to_version_2]) or Settings()


def save_settings(settings: Settings) -> None:
    load_settings()  # a file that cannot be read, or is newer, is never written over
    save_json("settings.json", settings, FORMAT)
