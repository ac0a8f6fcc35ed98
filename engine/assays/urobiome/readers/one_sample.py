"""A file of one sample that does not name it."""

import re
from dataclasses import replace
from pathlib import Path

from engine.assays.urobiome.readings import Abundances, Stage
from engine.assays.urobiome.sample_names import is_generic, sample_named_by
from engine.files.sheet import Sheet
from engine.files.source import Source


def sample_from_name(source: Source, sheet: Sheet) -> str:
    if len(source.sheet_names) > 1 and not is_generic(sheet.name):
        return sheet.name
    return sample_named_by(source.file.stem, Path(source.file.path))


def at_stage(table: Abundances, stage: Stage) -> Abundances:
    """A pipeline's copies of a profile differ from it by name alone."""
    is_copy = re.search(r"(?i)[._-](mpa|threshold)[._-]", table.file.name)
    return replace(table, stage=Stage.COPY if is_copy else stage)
