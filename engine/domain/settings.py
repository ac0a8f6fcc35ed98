"""What the lab has chosen."""

from dataclasses import dataclass, field
from typing import Literal

from engine.core.options import Value
from engine.files.column_mapping import ColumnMapping


@dataclass(frozen=True)
class Settings:
    lab_name: str = ""
    lab_address: str = ""
    logo: str = ""
    paper: Literal["a4", "us-letter"] = "a4"
    theme: Literal["", "light", "dark"] = ""  # "" follows the system
    operator: str = ""
    reports_folder: str = ""
    date_order: Literal["", "day", "month"] = ""
    prevalence: dict[str, float] = field(default_factory=dict)
    default_models: dict[str, str] = field(default_factory=dict)
    options: dict[str, dict[str, Value]] = field(default_factory=dict)  # by test: its limits, and remembered files
    bands: dict[str, float] = field(default_factory=dict)  # by model: a score this near its cut-off is inconclusive
    aliases: dict[str, str] = field(default_factory=dict)
    column_mappings: tuple[ColumnMapping, ...] = ()

    @property
    def maker(self) -> str:
        """The lab, as the models that it makes name it."""
        return self.lab_name.strip() or "a lab that gave no name"

    def options_of(self, assay: str) -> dict[str, Value]:
        return self.options.get(assay, {})

    def options_with(self, assay: str, key: str, value: Value) -> dict[str, dict[str, Value]]:
        return self.options | {assay: self.options_of(assay) | {key: value}}


def band_words(model: str, band: float) -> str:
    return f"Results of {model} within {band:g} of its cut-off are inconclusive"
