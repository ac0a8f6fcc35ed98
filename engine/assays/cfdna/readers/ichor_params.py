"""ichorCNA's .params.txt: tumour fraction and noise."""

from pathlib import Path

from engine.assays.cfdna.readers.file_names import own_name
from engine.assays.cfdna.readers.tables import features, sample_from_name
from engine.assays.cfdna.readings import FeatureFile, SampleFeatures
from engine.domain.details import DetailColumns
from engine.domain.reading import Claim, SheetReader
from engine.files.numbers import is_missing, not_a_number, small_number
from engine.files.sheet import Cell, Sheet, text, word
from engine.files.source import Source


def _labelled(sheet: Sheet) -> dict[str, tuple[int, Cell]]:
    return {
        word(cells[0]): (at, cells[1])
        for at, cells in enumerate(sheet.rows[:60])
        if text(cells[0]).endswith(":") and len(cells) > 1
    }


def _sniff(sheet: Sheet, columns: DetailColumns) -> Claim:
    return Claim.CERTAIN if {"tumorfraction", "ploidy"} <= set(_labelled(sheet)) else Claim.NO


def _read(sheet: Sheet, source: Source, columns: DetailColumns) -> list[FeatureFile]:
    file, labelled = source.file, _labelled(sheet)

    def value(label: str, highest: float) -> float | None:
        row, cell = labelled.get(label, (0, ""))
        number = small_number(cell)
        if not is_missing(cell) and (number is None or not 0 <= number <= highest):
            raise not_a_number(sheet, row, cell, f"a number from 0 to {highest:g}")
        return number

    above = sheet.rows[labelled.get("gender", labelled["tumorfraction"])[0] - 1]  # the ID has a line of its own
    sample = own_name(text(above[0]), Path(file.path)) if not any(above[1:]) else sample_from_name(file)
    entry = SampleFeatures(
        sample,
        tumour_fraction=value("tumorfraction", 1),
        mad=value("gcmapcorrectionmad", 100),
        also_called=sample_from_name(file),
    )
    return [features(file, sheet.name, "ichorCNA parameters", [entry])]


READER = SheetReader(_sniff, _read)
