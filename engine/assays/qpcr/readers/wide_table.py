"""Sample × marker tables, either way round. Each header starts a plate of its own."""

import re
from collections.abc import Sequence
from dataclasses import replace
from itertools import groupby

from engine.assays.qpcr.markers import known_marker
from engine.assays.qpcr.readers.cells import is_omitted, is_reading, read_ct
from engine.assays.qpcr.readers.headers import ROLES, find_headers, names_a_ct
from engine.assays.qpcr.wells import Plate, Well, WellState, make_plate, role_of
from engine.core.errors import counted
from engine.domain.details import DetailColumns
from engine.domain.reading import Claim, SheetReader
from engine.domain.sample_sheet import details_beside
from engine.domain.sheet_roles import id_column
from engine.files.column_mapping import UnknownColumns
from engine.files.sheet import HEADER_SEARCH_ROWS, SUMMARIES, Cell, Row, Sheet, text, word
from engine.files.source import Source, SourceFile

_DECORATION = re.compile(r"(?i)^c[tq][\s_:(]+|[\s_(]+c[tq]\)?$|[\s_.(]+(rep\w*[\s_]*)?\d\)?$|\)$")
_SUMMARIES = SUMMARIES | {"sd", "min", "max"}
_NOT_MARKERS = {"nr", "batch", "gleason", "bmi", "notes", "comment", "comments", *ROLES}


def _marker(cell: Cell) -> str | None:
    """The marker in a header such as "PCA3", "PCA3 Ct" or "PCA3 rep 2"."""
    name = text(cell)[:60]
    return known_marker(name) or known_marker(_DECORATION.sub("", _DECORATION.sub("", name)))


def _lists_markers(cells: Row) -> bool:
    return any(isinstance(cell, str) and _marker(cell) for cell in cells[1:200]) and not any(
        map(is_reading, cells[1:200])
    )


def _find_markers(sheet: Sheet) -> tuple[int, bool] | None:
    """The header's row, and whether the markers run across it and not down the first column."""
    top = sheet.rows[:HEADER_SEARCH_ROWS]
    for at, cells in enumerate(top):
        if _lists_markers(cells) and any(is_reading(cell) for below in sheet.rows[at + 1 : at + 4] for cell in below):
            return at, True
    first = next(
        (at for at, cells in enumerate(top) if at and _marker(cells[0]) and any(map(is_reading, cells[1:]))), None
    )
    if first is None:
        return None
    headed = [at for at in range(first) if not top[at][0] or word(top[at][0]) in ROLES]
    return max(headed or range(first), key=lambda at: sum(cell != "" for cell in top[at])), False


def _sniff(sheet: Sheet, details: DetailColumns) -> Claim:
    has_target_column = any("target" in header.roles for header in sheet.once(find_headers))
    return Claim.CERTAIN if not has_target_column and sheet.once(_find_markers) else Claim.NO


def _read(sheet: Sheet, source: Source, details: DetailColumns) -> list[Plate]:
    widest = max(range(len(sheet.top)), key=lambda at: sum(cell != "" for cell in sheet.rows[at][1:]))
    first, across = sheet.once(_find_markers) or (widest, True)
    corner = word(sheet.rows[first][0])

    def heads(cells: Row) -> bool:
        return _lists_markers(cells) if across else word(cells[0]) == corner and any(cells[1:])

    headers = [first, *(at for at in range(first + 1, len(sheet.rows)) if heads(sheet.rows[at]))]
    plates = [
        _read_block(sheet, at, end, across, source.file, details)
        for at, end in zip(headers, [*headers[1:], len(sheet.rows)], strict=True)
    ]
    if len(plates) == 1:
        return plates
    return [
        replace(plate, sheet=f"{sheet.name} table {number}".strip()) for number, plate in enumerate(plates, start=1)
    ]


def _read_block(sheet: Sheet, at: int, end: int, across: bool, file: SourceFile, details: DetailColumns) -> Plate:
    header = sheet.rows[at]
    words = [word(cell) for cell in header]
    label = (id_column(words) or 0) if across else 0
    columns = [c for c, found in enumerate(words) if c != label and found not in _SUMMARIES]
    columns = [c for c in columns if not (across and (details.meaning(words[c]) or words[c] in _NOT_MARKERS))]
    rows = [
        row
        for row in range(at + 1, end)
        if word(sheet.rows[row][label]) not in _SUMMARIES
        and any(is_reading(cell) or text(cell).startswith("#") for cell in (sheet.rows[row][c] for c in columns))
    ]
    columns = [c for c in columns if _marker(header[c]) or any(is_reading(sheet.rows[row][c]) for row in rows)]
    if not (rows and columns):
        raise UnknownColumns(
            sheet, f"{sheet.title}: found no Ct (Cq) values. Point at the Ct column, or export the results table."
        )
    sheet.require_headed(at, rows)
    _require_replicates(sheet, at, rows[0], columns)

    def said(cells: Row, role: str) -> str:
        return next((text(cells[c]) for c, found in enumerate(words) if across and ROLES.get(found) == role), "")

    wells = []
    for row in rows:
        cells = sheet.rows[row]
        omitted, well_type = is_omitted(sheet, row, said(cells, "omit"), said(cells, "include")), said(cells, "type")
        for column in columns:
            sample, target = (cells[label], header[column]) if across else (header[column], cells[label])
            if "" in (sample, target):
                raise sheet.error(
                    row if cells[label] == "" else at,
                    "a sample ID or marker name is missing. Fill it in, over every column.",
                )
            ct, state = read_ct(sheet, row, cells[column], is_export=False, any_value=True)
            state = WellState.OMITTED if omitted else state
            wells.append(
                Well(
                    None,
                    text(sample),
                    _marker(target) or text(target),
                    ct,
                    state,
                    role_of(well_type, text(sample)),
                )
            )
    plate = make_plate(
        file, sheet.name, "", wells, False, details_beside(sheet, words, rows, label, details) if across else ()
    )
    samples, markers = (len({getattr(well, part) for well in wells}) for part in ("sample", "target"))
    return replace(
        plate, kind=f"Marker table, {counted(samples, 'sample')} × {counted(markers, 'marker')}", maybe_normalised=True
    )


def _require_replicates(sheet: Sheet, at: int, first_row: int, columns: Sequence[int]) -> None:
    """Columns under one name are averaged, so they must not be a Ct beside its SD or its ΔCt."""
    names = [_marker(sheet.rows[at][column]) or word(sheet.rows[at][column]) for column in columns]
    runs = [name for name, _ in groupby(names)]
    numbered = len({word(sheet.rows[at][column]) for column in columns}) == len(columns)
    if len(runs) > len(set(runs)) and not numbered:
        raise sheet.error(
            at, "a name heads two columns that stand apart. Keep only the Ct values, with replicates side by side."
        )
    for row in range(at + 1, first_row):
        below = [sheet.rows[row][column] for column in columns]
        if len(set(names)) < len(names) and any(below) and not all(map(names_a_ct, below)):
            raise sheet.error(
                row, "this second header shows that not every column holds a Ct. Keep only those that do."
            )


READER = SheetReader(_sniff, _read)
