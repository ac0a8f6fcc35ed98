"""ichorCNA's .params.txt: tumour fraction and noise, in a block for each sample."""

from dataclasses import replace
from itertools import pairwise, takewhile

from engine.assays.cfdna.readers.file_names import own_name, sample_of_table
from engine.assays.cfdna.readers.regions import features, require_ids
from engine.assays.cfdna.readings import FeatureFile, SampleFeatures
from engine.core.errors import InputError, listed
from engine.domain.details import DetailColumns
from engine.domain.reading import Claim, SheetReader
from engine.files.account import account_of
from engine.files.numbers import is_missing, not_a_number, small_number
from engine.files.sheet import HEADER_SEARCH_ROWS, Sheet, text, word
from engine.files.source import Source

_HIGHEST = {"tumorfraction": 1, "gcmapcorrectionmad": 100}


def _label(sheet: Sheet, row: int) -> str:
    cells = sheet.rows[row]
    return word(cells[0]) if text(cells[0]).endswith(":") and len(cells) > 1 else ""


def _summarised(sheet: Sheet) -> list[str]:
    """The samples of the table that newer versions write above the blocks."""
    if sheet.top[0][:3] != ["sample", "tumorfraction", "ploidy"]:
        return []
    return [text(cells[0]) for cells in takewhile(lambda cells: cells[2] != "", sheet.rows[1:])]


def _sniff(sheet: Sheet, columns: DetailColumns) -> Claim:
    rows = range(min(len(sheet.rows), len(_summarised(sheet)) + HEADER_SEARCH_ROWS))
    return Claim.CERTAIN if {"tumorfraction", "ploidy"} <= {_label(sheet, row) for row in rows} else Claim.NO


def _value(sheet: Sheet, labelled: dict[str, int], label: str) -> float | None:
    if label not in labelled:
        return None
    cell = sheet.rows[labelled[label]][1]
    number = small_number(cell)
    if number is not None and text(cell).endswith("%"):
        number /= 100
    if not is_missing(cell) and (number is None or not 0 <= number <= _HIGHEST[label]):
        raise not_a_number(sheet, labelled[label], cell, f"a number from 0 to {_HIGHEST[label]}")
    return number


def _read(sheet: Sheet, source: Source, columns: DetailColumns) -> list[FeatureFile]:
    labels = [_label(sheet, row) for row in range(len(sheet.rows))]
    starts = [row - (labels[row - 1] == "gender") for row, label in enumerate(labels) if label == "tumorfraction"]
    by_name = sample_of_table(source.name, source.path)
    entries, used = [], []
    for start, stop in pairwise([*starts, len(labels)]):
        labelled = {labels[row]: row for row in range(start, stop)}
        above = sheet.rows[start - 1]
        is_named = start > 0 and not any(above[1:]) and ":" not in text(above[0])  # the ID has a line of its own
        if not is_named and len(starts) > 1:
            raise sheet.error(start, "this block has no sample ID above it. Use ichorCNA's own file.")
        entries.append(
            SampleFeatures(
                own_name(text(above[0]), source.path) if is_named else by_name,
                tumour_fraction=_value(sheet, labelled, "tumorfraction"),
                mad=_value(sheet, labelled, "gcmapcorrectionmad"),
                also_called=by_name if len(starts) == 1 else "",
            )
        )
        used += [labelled[label] for label in _HIGHEST if label in labelled] + [start - 1] * is_named
    require_ids(sheet.title, [entry.sample for entry in entries])
    # Without its MAD, a noisy sample would be called.
    whole = [entry for entry in entries if entry.mad is not None]
    if lacking := _summarised(sheet)[len(entries) :] or [e.sample for e in entries[-1:] if whole and e not in whole]:
        raise InputError(f"{sheet.title} has no MAD for {listed(lacking)}, so it may be cut off. Copy it again.")
    reading = features(source.file, sheet.name, "ichorCNA parameters", entries)
    return [replace(reading, account=account_of(sheet, None, {0: "Label", 1: "Figure"}, used))]


READER = SheetReader(_sniff, _read)
