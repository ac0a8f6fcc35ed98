"""Sample × marker tables, either way round. Each header starts a plate of its own."""

from dataclasses import replace

from engine.assays.qpcr.readers.cells import is_reading
from engine.assays.qpcr.readers.headers import ROLES, find_headers
from engine.assays.qpcr.readers.marker_blocks import Block, marker_in, samples_across, samples_down
from engine.assays.qpcr.wells import Plate, make_plate
from engine.core.errors import counted
from engine.domain.details import DetailColumns
from engine.domain.reading import Claim, SheetReader
from engine.files.sheet import HEADER_SEARCH_ROWS, Row, Sheet, word
from engine.files.source import Source


def _lists_markers(cells: Row) -> bool:
    listed = any(isinstance(cell, str) and marker_in(cell) for cell in cells[1:200])
    return listed and not any(map(is_reading, cells[1:200]))


def _find_markers(sheet: Sheet) -> tuple[int, int | None] | None:
    """The header's row, and the column of markers unless they run across the header."""
    top = sheet.rows[:HEADER_SEARCH_ROWS]
    for at, words in enumerate(sheet.top):
        for column in (column for column, found in enumerate(words) if ROLES.get(found) == "target"):
            pointed_at = sheet.confirmed and not _lists_markers(top[at])
            if pointed_at or any(marker_in(cells[column]) and any(map(is_reading, cells)) for cells in top[at + 1 :]):
                return at, column
        if _lists_markers(top[at]) and any(is_reading(cell) for below in sheet.rows[at + 1 : at + 4] for cell in below):
            return at, None
    first = next(
        (at for at, cells in enumerate(top) if at and marker_in(cells[0]) and any(map(is_reading, cells[1:]))), None
    )
    if first is None:
        return None
    headed = [at for at in range(first) if not top[at][0] or word(top[at][0]) in ROLES]
    return max(headed or range(first), key=lambda at: sum(cell != "" for cell in top[at])), 0


def _sniff(sheet: Sheet, details: DetailColumns) -> Claim:
    has_target_column = any(
        "target" in header.roles and (header.cts or header.is_layout or "cycle" in header.roles)
        for header in sheet.once(find_headers)
    )
    return Claim.CERTAIN if not has_target_column and sheet.once(_find_markers) else Claim.NO


def _blocks(sheet: Sheet, details: DetailColumns) -> list[Block]:
    widest = max(range(len(sheet.top)), key=lambda at: sum(cell != "" for cell in sheet.rows[at][1:]))
    first, label = sheet.once(_find_markers) or (widest, None)

    def heads(cells: Row) -> bool:
        if label is None:
            return _lists_markers(cells)
        return word(cells[label]) == word(sheet.rows[first][label]) and any(cells[:label]) | any(cells[label + 1 :])

    headers = [first, *(at for at in range(first + 1, len(sheet.rows)) if heads(sheet.rows[at]))]
    return [
        samples_down(sheet, at, end, details) if label is None else samples_across(sheet, at, end, label, details)
        for at, end in zip(headers, [*headers[1:], len(sheet.rows)], strict=True)
    ]


def _read(sheet: Sheet, source: Source, details: DetailColumns) -> list[Plate]:
    plates, blocks = [], _blocks(sheet, details)
    for number, block in enumerate(blocks, start=1):
        for label, wells in block.plates.items():
            parts = (sheet.name, f"table {number}" * (len(blocks) > 1), label * (len(block.plates) > 1))
            plate = make_plate(source.file, " ".join(filter(None, parts)), "", wells, False, block.infos)
            samples, markers = (len({getattr(well, part) for well in wells}) for part in ("sample", "target"))
            kind = f"Marker table, {counted(samples, 'sample')} × {counted(markers, 'marker')}"
            plates.append(replace(plate, kind=kind, maybe_normalised=True, account=block.account))
    return plates


READER = SheetReader(_sniff, _read)
