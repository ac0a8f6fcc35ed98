"""A sample sheet that brings diagnoses for stored results."""

from pathlib import Path

from engine.core.errors import InputError
from engine.domain.reading import SAMPLE_SHEET
from engine.domain.sample_info import SampleInfo, merge
from engine.domain.settings import Settings
from engine.workflow.intake import Dropped, load


def read_diagnoses(path: Path, settings: Settings, kind: str = SAMPLE_SHEET) -> list[SampleInfo]:
    """With no `kind`, a file that is something else gives none."""
    loaded = load(Dropped(path, kind=kind), settings)
    if loaded.problem:
        raise loaded.problem
    if any(reading.assay not in ("", SAMPLE_SHEET) for reading in loaded.readings):
        return []
    infos = list(merge(info for reading in loaded.readings for info in reading.infos).values())
    if not any(info.diagnosis for info in infos):
        raise InputError(f"{path.name} gives no diagnosis. It needs the columns sample (or patient) and diagnosis.")
    return infos
