"""Feature tables and callers' bins, from a sheet of cells."""

import math
import re
from collections.abc import Collection, Sequence
from dataclasses import replace

import numpy as np

from engine.assays.cfdna.genome import chromosome_number
from engine.assays.cfdna.readers import callers
from engine.assays.cfdna.readers.layout import place_of, runs_across, sample_columns, sample_rows
from engine.assays.cfdna.readers.regions import OutOfRange, Regions, is_region, parse_regions
from engine.assays.cfdna.readings import FeatureFile
from engine.core.arrays import Floats
from engine.core.errors import InputError
from engine.domain.detail_headers import common_meaning
from engine.domain.details import DetailColumns
from engine.domain.reading import Claim, SheetReader
from engine.domain.sample_sheet import details_beside
from engine.files.account import account_of, confirm
from engine.files.lines import Line
from engine.files.numbers import is_number, read_block, small_number
from engine.files.sheet import Cell, Row, Sheet, text, word
from engine.files.source import Source

_INFINITE = re.compile(r"(?i)[-+−]?inf(inity)?")


def _header(sheet: Sheet) -> int | None:
    rows = range(min(31, len(sheet.rows)) - 1)
    return next((at for at in rows if runs_across(sheet.rows[at]) or place_of(sheet, at)), None)


def _sniff(sheet: Sheet, details: DetailColumns) -> Claim:
    if (header := sheet.once(_header)) is None:
        return Claim.NO
    meanings = set(map(common_meaning, sheet.top[header]))
    is_sample_sheet = "sample" in meanings and meanings & {"sex", "age", "born"}  # with a locus among its details
    return Claim.NO if is_sample_sheet and not runs_across(sheet.rows[header]) else Claim.CERTAIN


def _read(sheet: Sheet, source: Source, details: DetailColumns) -> list[FeatureFile]:
    if (header := sheet.once(_header)) is None:
        raise InputError(f"{sheet.title} has no chr, start and end columns, and no column of regions. Point at them.")
    rows = sheet.rows_under(header)
    while rows and not _is_data(sheet.rows[rows[-1]]):
        rows.pop()  # a footer
    if not rows:
        raise InputError(f"{sheet.title} has a header but no values. Check that the pipeline finished.")
    sheet.require_headed(header, rows)
    if runs_across(sheet.rows[header]):
        return [_read_across(sheet, header, rows, source, details)]
    return [_read_down(sheet, header, rows, source)]


def _read_across(sheet: Sheet, header: int, rows: list[int], source: Source, details: DetailColumns) -> FeatureFile:
    layout = sample_rows(sheet, header, rows, details)
    rows, cells = list(layout.samples), tuple(sheet.rows[header])
    account = account_of(sheet, header, layout.uses, rows)
    if layout.doubt:
        confirm(sheet, account, layout.doubt)
    sheet.require_whole(rows, layout.regions[-1])
    regions = parse_regions(sheet.title, [text(cells[at]) for at in layout.regions])
    values = _values(sheet, rows, layout.regions, (), source)
    reading = regions.reading(source.file, "Feature table", zip(layout.samples.values(), values, strict=True))
    words = ["" if layout.uses.get(at) == "A region" else word(cell) for at, cell in enumerate(cells)]
    infos = details_beside(sheet, words, rows, layout.owner, details)
    return replace(reading, sheet=sheet.name, account=account, infos=infos)


def _read_down(sheet: Sheet, header: int, rows: list[int], source: Source) -> FeatureFile:
    layout = sample_columns(sheet, header, rows, source)
    account = account_of(sheet, header, layout.uses, rows)
    if layout.doubt:
        confirm(sheet, account, layout.doubt)
    sheet.require_whole(rows, max(layout.samples))
    labels = [text(sheet.rows[row][layout.place[0]]) for row in rows]
    if len(layout.place) == 1:
        regions = parse_regions(sheet.title, labels)
    else:
        starts, ends = read_block(sheet, rows, layout.place[1:], job=source.job).T
        for gap in np.flatnonzero(np.isnan(starts + ends))[:1]:
            raise sheet.error(rows[gap], "this row has no start or no end. Correct it, or delete it if it is not data.")
        regions = Regions(sheet.title, np.array(list(map(chromosome_number, labels))), starts, ends)
    values = _values(sheet, rows, list(layout.samples), layout.in_percent, source).T
    if layout.form == callers.QDNASEQ:
        callers.require_qdnaseq_ratios(values[0], sheet.title)
    try:
        reading = regions.reading(source.file, layout.form, zip(layout.samples.values(), values, strict=True))
    except OutOfRange as problem:
        if len(layout.samples) > 1:  # it may be an annotation, which the user can leave out
            confirm(sheet, account, problem.cause)
        raise
    return replace(reading, sheet=sheet.name, account=account)


def _is_data(cells: Sequence[Cell]) -> bool:
    first = text(cells[0])
    return (
        chromosome_number(first) >= 0
        or any(is_number(cell) for cell in cells[1:200])
        or any(is_region(text(cell)) for cell in cells)
        or all(cell != "" for cell in cells)
    )


def _values(
    sheet: Sheet, rows: Sequence[int], columns: Sequence[int], in_percent: Collection[int], source: Source
) -> Floats:
    """A % sign, in a cell or its header, makes that cell alone a percentage. R writes the log of no reads as -Inf."""
    lines = list(sheet.rows)
    for row in rows:
        if _is_marked(lines[row]):
            lines[row] = [_unmarked(cell, at in in_percent) for at, cell in enumerate(lines[row])]
    values = read_block(replace(sheet, rows=lines), rows, columns, small=True, job=source.job)
    values[:, [at in in_percent for at in columns]] /= 100
    return values


def _is_marked(cells: Row) -> bool:
    line = cells.content if type(cells) is Line else " ".join([cell for cell in cells if isinstance(cell, str)])
    return "%" in line or "inf" in line.lower()


def _unmarked(cell: Cell, in_percent: bool) -> Cell:
    if isinstance(cell, str) and cell.endswith("%") and (number := small_number(cell)) is not None:
        return number if in_percent else number / 100
    return math.inf if isinstance(cell, str) and _INFINITE.fullmatch(cell) else cell


READER = SheetReader(_sniff, _read)
