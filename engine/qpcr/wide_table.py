"""Sample × marker tables, either way round."""

import re
from dataclasses import replace

from engine.errors import counted
from engine.files.numbers import is_number
from engine.files.pointing import UnknownColumns
from engine.files.samplesheet import COLUMNS, details_beside
from engine.files.sheet import HEADER_SEARCH_ROWS, SUMMARIES, Cell, Sheet, text, word
from engine.files.source import SourceFile
from engine.qpcr.markers import known_marker
from engine.qpcr.wells import Plate, Well, make_plate, means_no_signal, read_ct, role_of

_DECORATION = re.compile(r"(?i)^c[tq][\s_:(]+|[\s_(]+c[tq]\)?$|[\s_.(]+(rep\w*[\s_]*)?\d\)?$|\)$")
_NOT_MARKERS = {
    "no",
    "nr",
    "id",
    "plate",
    "run",
    "well",
    "date",
    "batch",
    "gleason",
    "bmi",
    "notes",
    "comment",
    "comments",
}
_SUMMARIES = SUMMARIES | {"sd", "min", "max"}


def _marker(cell: Cell) -> str | None:
    """The marker in a header such as "PCA3", "PCA3 Ct" or "PCA3 rep 2"."""
    name = text(cell)[:60]
    return known_marker(name) or known_marker(_DECORATION.sub("", _DECORATION.sub("", name)))


def find_markers(sheet: Sheet) -> tuple[int, bool] | None:
    """The header's row, and whether the markers run across it and not down the first column."""
    top = sheet.rows[:HEADER_SEARCH_ROWS]
    for at, cells in enumerate(top[: len(sheet.rows) - 1]):
        if (
            any(isinstance(cell, str) and _marker(cell) for cell in cells[1:200])
            and not any(map(_is_reading, cells[1:200]))
            and any(_is_reading(cell) for below in sheet.rows[at + 1 : at + 4] for cell in below)
        ):
            return at, True
    first = next(
        (at for at, cells in enumerate(top) if at and _marker(cells[0]) and any(map(_is_reading, cells[1:]))), None
    )
    if first is None:
        return None
    headed = [
        at
        for at in range(first)
        if word(top[at][0]) in ("", "gene", "marker", "target", "assay") or word(top[at][0]) in COLUMNS
    ]
    return max(headed or range(first), key=lambda at: sum(cell != "" for cell in top[at])), False


def _is_reading(cell: Cell) -> bool:
    return is_number(cell) or means_no_signal(cell)


def read_wide(sheet: Sheet, file: SourceFile) -> Plate:
    widest = max(range(len(sheet.top)), key=lambda at: sum(cell != "" for cell in sheet.rows[at][1:]))
    at, across = find_markers(sheet) or (widest, True)
    header = sheet.rows[at]
    words = [word(cell) for cell in header]
    named = (c for role in ("sample", "patient") for c, found in enumerate(words) if COLUMNS.get(found) == role)
    label = next(named, words.index("id") if "id" in words else 0) if across else 0
    columns = [
        c
        for c, found in enumerate(words)
        if c != label and not (across and (found in COLUMNS or found in _NOT_MARKERS)) and found not in _SUMMARIES
    ]
    rows = [
        row
        for row in range(at + 1, len(sheet.rows))
        if sheet.rows[row] != header
        and word(sheet.rows[row][label]) not in _SUMMARIES
        and any(_is_reading(cell) or text(cell).startswith("#") for cell in (sheet.rows[row][c] for c in columns))
    ]
    columns = [c for c in columns if _marker(header[c]) or any(_is_reading(sheet.rows[row][c]) for row in rows)]
    if not (rows and columns):
        raise UnknownColumns(
            sheet, f"{sheet.title}: found no Ct (Cq) values. Point at the Ct column, or export the results table."
        )
    sheet.require_headed(at, rows)
    wells = []
    for row in rows:
        cells = sheet.rows[row]
        for column in columns:
            sample, target = (cells[label], header[column]) if across else (header[column], cells[label])
            if "" in (sample, target):
                raise sheet.error(
                    row if cells[label] == "" else at, "a sample ID or marker name is missing. Fill it in."
                )
            ct, state = read_ct(sheet, row, cells[column], is_export=False, any_value=True)
            wells.append(
                Well(None, text(sample), _marker(target) or text(target), ct, state, role_of("", text(sample)))
            )
    plate = make_plate(file, sheet.name, "", wells, False, details_beside(sheet, words, rows, label) if across else ())
    samples, markers = (len({getattr(well, part) for well in wells}) for part in ("sample", "target"))
    return replace(
        plate, kind=f"Marker table, {counted(samples, 'sample')} × {counted(markers, 'marker')}", maybe_normalised=True
    )
