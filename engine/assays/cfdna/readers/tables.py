"""Feature tables and ichorCNA's bins, from a sheet of cells."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from engine.assays.cfdna.genome import chromosome_number
from engine.assays.cfdna.readers.file_names import is_generic, sample_of_table
from engine.assays.cfdna.readers.regions import REGION, Regions, features, is_region, require_ids
from engine.assays.cfdna.readings import FeatureFile
from engine.core.arrays import Floats
from engine.core.errors import InputError
from engine.domain.details import DetailColumns
from engine.domain.reading import Claim, SheetReader
from engine.domain.sample_sheet import details_beside
from engine.domain.sheet_roles import id_column
from engine.files import sizes
from engine.files.numbers import is_number, read_block, value_columns
from engine.files.sheet import Cell, Sheet, text, vocabulary, word
from engine.files.source import Source, SourceFile
from engine.files.text import Unreadable

_COORDINATES = vocabulary(
    {"chr": "chr chrom chromosome seqnames", "start": "start chromstart locstart", "end": "end stop chromend locend"}
)
_ANNOTATIONS = {
    "gc",
    "map",
    "mappability",
    "width",
    "strand",
    "region",
    "window",
    "bin",
    "name",
    "id",
    "gene",
    "index",
    "indexlevel0",
}
_ANNOTATIONS |= {"mean", "median", "average", "sd", "min", "max"}
_UNNAMED_VALUES = {"log2tnratiocorrected", "log2", "logr", "log2ratio", "amf", "value"}
_SEGMENT_WORDS = {"nummark", "bins", "segmean", "segmedianlogr"}


@dataclass(frozen=True)
class Columns:
    """The meaning of the header of a table with a region a row."""

    place: list[int]  # chromosome, start and end; or one region column
    samples: dict[int, str]
    form: str = "Feature table"


def sample_from_name(file: SourceFile) -> str:
    return sample_of_table(file.name, Path(file.path))


def interpret(header: Sequence[str], first_row: Sequence[str], name: str, own_sample: str) -> Columns | None:
    words = [word(cell) for cell in header]
    roles = list(map(_COORDINATES.get, words))
    if {"chr", "start", "end"} <= set(roles):
        place = [roles.index(role) for role in ("chr", "start", "end")]
    else:
        place = [at for at, cell in enumerate(first_row[:3]) if is_region(cell) and not is_region(header[at])][:1]
    if not place:
        return None
    if _SEGMENT_WORDS & set(words):
        raise Unreadable(f"{name} holds segments, not 1 Mb bins. Drop ichorCNA's .cna.seg or .correctedDepth.txt.")
    if ratios := {
        at: own_sample if is_generic(cell[:-5]) else cell[:-5]
        for at, cell in enumerate(header)
        if cell.lower().endswith(".logr")
    }:
        return Columns(place, ratios, "ichorCNA bins")
    if any(found.endswith("copynumber") for found in words):
        raise InputError(f"{name} has no .logR column; copy numbers cannot stand in for it. Use ichorCNA's own file.")
    samples = {
        at: cell
        for at, cell in enumerate(header)
        if (cell or at > min(place)) and at not in place and words[at] not in _ANNOTATIONS
    }
    if (at := next((at for at in samples if words[at] in _UNNAMED_VALUES), None)) is not None:
        if (owner := id_column(words)) is not None and words[owner] not in _ANNOTATIONS:
            raise InputError(f"{name} has a row for each sample and region. Give each sample a column, or a file.")
        return Columns(place, {at: own_sample}, "ichorCNA bins" if "tnratio" in words[at] else "Feature table")
    return Columns(place, samples)


def _header(sheet: Sheet, own_sample: str) -> tuple[int, Columns | None] | None:
    """The header's row, with no columns if the regions run across it."""
    for at, cells in enumerate(sheet.rows[:31][:-1]):
        if sum(is_region(text(cell)) for cell in cells[-3:]) == min(3, len(cells) - 1) > 0 and is_region(
            text(cells[-1])
        ):
            return at, None
        if len(cells) <= sizes.SAMPLES + 9 and (
            columns := interpret(
                list(map(text, cells)), list(map(text, sheet.rows[at + 1][:3])), sheet.title, own_sample
            )
        ):
            return at, columns
    return None


def parse_regions(title: str, names: Sequence[str]) -> Regions:
    pattern = re.compile(REGION)
    found = [pattern.fullmatch(name.replace(",", "")) for name in names]
    parts = [each.groups() for each in found if each]
    if len(parts) < len(names):
        raise InputError(f"{title}: “{names[found.index(None)][:40]}” is not a region. Write it like chr1:300-600.")
    starts, ends = np.array([part[1:] for part in parts], dtype=np.int64).reshape(-1, 2).T
    return Regions(title, np.array([chromosome_number(part[0]) for part in parts]), starts, ends)


def _sniff(sheet: Sheet, details: DetailColumns) -> Claim:
    return Claim.CERTAIN if _header(sheet, "") else Claim.NO


def _read(sheet: Sheet, source: Source, details: DetailColumns) -> FeatureFile:
    found = _header(sheet, sample_from_name(source.file))
    if found is None:
        raise InputError(f"{sheet.title} has no chr, start and end columns, and no column of regions. Point at them.")
    at, columns = found
    header = sheet.rows[at]
    rows = sheet.rows_under(at)
    while rows and not _is_data(sheet.rows[rows[-1]]):
        rows.pop()  # a footer
    if not rows:
        raise InputError(f"{sheet.title} has a header but no values. Check that the pipeline finished.")
    sheet.require_headed(at, rows)
    if columns is None:
        across = [c for c, cell in enumerate(header) if is_region(text(cell))]
        sheet.require_whole(rows, across[-1])
        regions = parse_regions(sheet.title, [text(header[c]) for c in across])
        words = [word(cell) for cell in header[: across[0]]]
        owner = id_column(words) or 0
        samples = [text(sheet.rows[row][owner]) for row in rows]
        require_ids(sheet.title, samples)
        entries = list(map(regions.entry, samples, _values(sheet, rows, across, source)))
        infos = details_beside(sheet, words, rows, owner, details)
        return replace(features(source.file, sheet.name, "Feature table", entries), infos=infos)
    columns = replace(columns, samples={c: columns.samples[c] for c in value_columns(sheet, rows, columns.samples)})
    require_ids(sheet.title, list(columns.samples.values()))
    sheet.require_whole(rows, max(columns.samples))
    labels = [text(sheet.rows[row][columns.place[0]]) for row in rows]
    if len(columns.place) == 1:
        regions = parse_regions(sheet.title, labels)
    else:
        starts, ends = read_block(sheet, rows, columns.place[1:], job=source.job).T
        for gap in np.flatnonzero(np.isnan(starts + ends))[:1]:
            raise sheet.error(rows[gap], "this row has no start or no end. Correct it, or delete it if it is not data.")
        regions = Regions(sheet.title, np.array(list(map(chromosome_number, labels))), starts, ends)
    values = _values(sheet, rows, list(columns.samples), source).T
    return features(source.file, sheet.name, columns.form, list(map(regions.entry, columns.samples.values(), values)))


def _is_data(cells: Sequence[Cell]) -> bool:
    first = text(cells[0])
    return (
        chromosome_number(first) >= 0
        or is_region(first)
        or any(map(is_number, cells[1:200]))
        or all(cell != "" for cell in cells)
    )


def _values(sheet: Sheet, rows: Sequence[int], columns: Sequence[int], source: Source) -> Floats:
    values = read_block(sheet, rows, columns, small=True, job=source.job)
    percentages = any(text(sheet.rows[row][column]).endswith("%") for row in rows[:20] for column in columns[:20])
    return values / 100 if percentages else values


READER = SheetReader(_sniff, lambda sheet, source, details: [_read(sheet, source, details)])
