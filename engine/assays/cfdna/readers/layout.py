"""What each column of a feature table is. Small, large and Parquet tables are all settled here."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from engine.assays.cfdna.readers import callers
from engine.assays.cfdna.readers.file_names import is_generic, own_name, sample_of_table
from engine.assays.cfdna.readers.regions import REGION, is_region, require_ids
from engine.assays.cfdna.readers.sample_columns import doubt_about, is_annotation
from engine.core.arrays import Floats
from engine.core.errors import InputError
from engine.domain.detail_headers import common_meaning
from engine.domain.details import DetailColumns
from engine.files import sizes
from engine.files.account import ONE_SAMPLE
from engine.files.numbers import is_number, small_number, value_columns
from engine.files.sheet import SUMMARIES, Row, Sheet, text, vocabulary, word
from engine.files.source import Source
from engine.files.text import Unreadable

JUDGED_REGIONS = 100  # the first so many show whether a column summarises the others
_COORDINATES = vocabulary(
    {
        "Chr": "chr chrom chromosome seqnames space",
        "Start": "start chromstart locstart",
        "End": "end stop chromend locend",
    }
)
_UNNAMED_VALUES = {"log2", "logr", "log2r", "log2ratio", "logratio", "log2copyratio", "ratio", "value"}
_UNNAMED_VALUES |= {"amf", "beta", "betavalue", "meth", "methylation", "methylationlevel", "fraction"}
_PERCENT = re.compile(r"\s*[(\[]?%[)\]]?$")


@dataclass(frozen=True)
class SampleColumns:
    """A table with a region a row."""

    place: list[int]  # chromosome, start and end; or one region column
    samples: dict[int, str]
    uses: dict[int, str]
    form: str
    in_percent: set[int]  # as their headers say
    doubt: str


@dataclass(frozen=True)
class SampleRows:
    """A table with a region a column."""

    regions: list[int]
    owner: int  # the column of IDs
    samples: dict[int, str]  # by row
    uses: dict[int, str]
    doubt: str


def runs_across(header: Row) -> bool:
    found = sum(is_region(cell) for cell in header[:: max(1, len(header) // 30)] if isinstance(cell, str))
    return found > 1 or (found == 1 and len(header) == 2 and is_region(text(header[1])))


def region_columns(header: Sequence[str]) -> list[int]:
    pattern = re.compile(REGION)
    return [at for at, cell in enumerate(header) if pattern.fullmatch(cell.replace(",", ""))]


def place_of(sheet: Sheet, header: int) -> list[int]:
    """The columns that give each row's region; none if this row is no such header."""
    if len(sheet.rows[header]) > sizes.SAMPLES + 9:
        return []
    roles = [_COORDINATES.get(word(cell)) if isinstance(cell, str) else None for cell in sheet.rows[header]]
    if {"Chr", "Start", "End"} <= set(roles):
        return [roles.index(role) for role in ("Chr", "Start", "End")]
    if [runs_across(cells) for cells in sheet.rows[header + 1 : header + 3]] == [True, False]:
        return []  # a title, above a header of regions
    pairs = enumerate(zip(sheet.rows[header], sheet.rows[header + 1], strict=True))
    return [
        at for at, (name, cell) in pairs if isinstance(cell, str) and is_region(cell) and not is_region(text(name))
    ][:1]


def sample_columns(sheet: Sheet, header: int, rows: Sequence[int], source: Source) -> SampleColumns:
    place, cells = place_of(sheet, header), list(map(text, sheet.rows[header]))
    words, own_sample = list(map(word, cells)), sample_of_table(source.name, source.path)
    callers.refuse_side_table(words, source.name, sheet.title)
    uses = dict(zip(place, ("Chr", "Start", "End") if len(place) == 3 else ("Region",), strict=True))
    form, doubt = callers.QDNASEQ if {"feature", "chromosome"} <= set(words) else "Feature table", ""
    names = {at: _PERCENT.sub("", cell) for at, cell in enumerate(cells) if at not in place and (cell or at)}
    vouched: set[int] = set()
    if ratios := {at: name[:-5] for at, name in names.items() if name.lower().endswith(".logr")}:
        form, names = "ichorCNA bins", ratios
        vouched = {at for at, name in names.items() if len(names) == 1 or word(f"{name}copynumber") in words}
    elif caller := callers.ratio_column(words):
        form, names = caller[0], {caller[1]: "value"}
    elif any(found.endswith("copynumber") for found in words) and not _UNNAMED_VALUES & set(words):
        raise InputError(
            f"{sheet.title} has no .logR column; copy numbers cannot stand in for it. Use ichorCNA's own file."
        )
    annotations = {at: name for at, name in names.items() if at not in vouched and is_annotation(name)}
    names = {at: names[at] for at in value_columns(sheet, rows, (at for at in names if at not in annotations))}
    if not names:
        raise Unreadable(f"{sheet.title} lists regions but no sample's values. Give each sample a named column.")
    unnamed = {at for at, name in names.items() if word(name) in _UNNAMED_VALUES or (name and is_generic(name))}
    owners = [at for at, found in enumerate(words) if common_meaning(found) in ("sample", "patient")]
    if any(at not in names or (unnamed - {at}) for at in owners):
        raise (InputError if unnamed else Unreadable)(
            f"{sheet.title} has a row for each sample and region. Give each sample a column, or a file."
        )
    if len(names) == 1 and unnamed:
        names, uses = dict.fromkeys(names, own_sample), uses | dict.fromkeys(names, "Value")
    else:
        names |= {at: own_name(names[at], source.path) for at in vouched if at in names}
        require_ids(sheet.title, list(names.values()))
        uses |= dict.fromkeys(names, ONE_SAMPLE)
        judged = [at for at in names if at not in vouched]
        if strays := sorted(unnamed - vouched):
            doubt = f"“{names[strays[0]]}” names no sample, so the columns beside it may be annotations"
        elif judged:
            doubt = doubt_about(
                [names[at] for at in judged],
                [name for at, name in annotations.items() if is_number(sheet.rows[rows[0]][at])],
                lambda: _glance(sheet, _few(rows, len(judged)), judged),
            )
    in_percent = {at for at in names if _PERCENT.search(cells[at])}
    doubt = doubt and f"{doubt}. Delete each column that is no sample, and head the others with their IDs."
    return SampleColumns(place, names, uses, form, in_percent, doubt)


def sample_rows(sheet: Sheet, header: int, rows: Sequence[int], details: DetailColumns) -> SampleRows:
    cells = list(map(text, sheet.rows[header]))
    regions = region_columns(cells)
    labels = {at: word(cells[at]) for at in sorted(set(range(len(cells))).difference(regions))}
    owner, doubt = _owner(sheet, rows, labels, details)
    names = {row: text(sheet.rows[row][owner]) for row in rows}
    samples = {row: name for row, name in names.items() if not (is_annotation(name) or name.lower() in SUMMARIES)}
    require_ids(sheet.title, list(samples.values()))
    left_out = [name for row, name in names.items() if row not in samples]
    few = _few(regions, len(samples))
    if not doubt and (
        doubt := doubt_about(list(samples.values()), left_out, lambda: _glance(sheet, list(samples), few).T)
    ):
        doubt += ". Delete each row that is no sample."
    uses = {
        at: meaning.replace("_", " ").capitalize()
        for at, label in labels.items()
        if (meaning := details.meaning(label)) and details.may_stand_beside_measurements(meaning)
    }
    return SampleRows(regions, owner, samples, uses | dict.fromkeys(regions, "A region") | {owner: "Sample"}, doubt)


def _owner(sheet: Sheet, rows: Sequence[int], labels: dict[int, str], details: DetailColumns) -> tuple[int, str]:
    """The column of IDs, and why it may be the wrong one."""

    def counts_rows(at: int) -> bool:
        cells = [text(sheet.rows[row][at]) for row in rows]
        return all(map(str.isdecimal, cells)) and ("0" in cells or cells == [str(n + 1) for n in range(len(cells))])

    unknown = [at for at, label in labels.items() if details.meaning(label) in (None, "name") and not counts_rows(at)]
    by_rank = (
        [at for at, label in labels.items() if label == "sample"],
        [at for at, label in labels.items() if common_meaning(label) == "sample"],
        [at for at, label in labels.items() if label == "id" and not (counts_rows(at) and unknown)],
        [at for at, label in labels.items() if common_meaning(label) == "patient" or (at in unknown and not label)],
        [at for at in unknown if labels[at] in ("name", "index") or not is_annotation(labels[at])],
    )
    doubt = "it is not clear which column holds the samples' IDs. Head that one “sample”."
    if candidates := next(filter(None, by_rank), None):
        is_measure = not all(text(sheet.rows[row][candidates[0]]).isdecimal() for row in rows) and all(
            is_number(sheet.rows[row][candidates[0]]) for row in rows
        )
        return candidates[0], doubt if len(candidates) > 1 or (is_measure and candidates[0] in unknown) else ""
    if not labels:
        raise InputError(f"{sheet.title} has no column of sample IDs. Add one, headed “sample”.")
    return min(labels), doubt


def _few(regions: Sequence[int], samples: int) -> Sequence[int]:
    return regions[: min(JUDGED_REGIONS, max(5, 10_000 // samples))]


def _glance(sheet: Sheet, rows: Sequence[int], columns: Sequence[int]) -> Floats:
    """Some values, with NaN for anything that is no number. A bad cell is named later, when all are read."""
    lines = (tuple(sheet.rows[row]) for row in rows)
    return np.array([[small_number(cells[at]) for at in columns] for cells in lines], dtype=float)
