"""The Mic's export: a worksheet of results for each target, which only its title names, and one of samples."""

import re
from collections.abc import Sequence
from dataclasses import replace

from engine.assays.qpcr.markers import is_dye
from engine.assays.qpcr.readers.headers import find_headers
from engine.assays.qpcr.readers.well_table import WellTable, accounted
from engine.assays.qpcr.wells import Plate, Role, Well, make_plate
from engine.core.errors import InputError, listed
from engine.domain.details import DetailColumns
from engine.domain.reading import Claim, FileReader, SheetReader
from engine.files.sheet import Sheet, text
from engine.files.source import Source

_START = "Start Worksheet - "
_RESULTS = re.compile(r"(?i)(?:Analysis - )?Cycling[ -]+(.+?)[ -]+Results?")
_CHANNELS = {"green", "yellow", "orange", "red"}


def _table(sheet: Sheet, with_cts: bool) -> WellTable | None:
    headers = (header for header in find_headers(sheet) if "well" in header.roles and bool(header.cts) is with_cts)
    header = next(headers, None)
    return WellTable(sheet, header, len(sheet.rows), is_export=True, is_rotor=True) if header else None


def _titled(well: Well, title: str) -> Well:
    if is_dye(title) or title.lower() in _CHANNELS:
        return replace(well, dye=title)
    return replace(well, target=well.target or title)


def _as_listed(well: Well, listed_as: Well) -> Well:
    """Only the worksheet of samples says which tubes are controls."""
    role = listed_as.role if well.role is Role.SAMPLE else well.role
    return replace(well, sample=well.sample or listed_as.sample, role=role)


def _plate(
    worksheets: Sequence[tuple[str, Sheet]], others: Sequence[str], source: Source, details: DetailColumns
) -> Plate:
    tubes: dict[str | None, Well] = {}
    wells: list[Well] = []
    tables, unread = [], list(others)
    for title, sheet in worksheets:
        if title.lower() == "samples" and (table := _table(sheet, with_cts=False)):
            tubes = {well.position: well for well in (table.names(sheet.rows[row]) for row in table.rows)}
        elif (named := _RESULTS.fullmatch(title)) and (table := _table(sheet, with_cts=True)):
            tables.append(table)
            wells += [_titled(well, named[1]) for row in table.rows for well in table.wells(row)]
        else:
            unread.append(title)
    if not any(well.ct for well in wells):
        raise InputError(
            f"{source.name} holds no Cq values. Add a Cycling analysis for each target and export it again."
        )
    if len({(well.position, well.target, well.dye) for well in wells}) < len(wells):
        raise InputError(f"{source.name} has two Cycling analyses of one target. Delete one and export it again.")
    if len({well.position for well in wells}) < len(wells):  # the editor tells a tube's readings apart by dye
        wells = [replace(well, dye=well.dye or well.target or "") for well in wells]
    wells = [_as_listed(well, tubes.get(well.position, well)) for well in wells]
    accounts, infos = zip(*(accounted([table], details) for table in tables), strict=True)
    plate = make_plate(source.file, "", "Mic export", wells, True, [info for own in infos for info in own])
    left_out = (f"Worksheets not read: {listed(unread)}.",) if unread else ()
    return replace(plate, account=accounts[0], left_out=left_out)


def _starts(sheet: Sheet) -> list[int]:
    return [at for at, cells in enumerate(sheet.rows) if text(cells[0]).startswith(_START)]


def _sniff_text(sheet: Sheet, details: DetailColumns) -> Claim:
    return Claim.CERTAIN if any(words[0].startswith("startworksheet") for words in sheet.top) else Claim.NO


def _read_text(sheet: Sheet, source: Source, details: DetailColumns) -> list[Plate]:
    if sheet.confirmed:  # it has lost the worksheets above that header, which say what the controls are
        raise InputError(f"{sheet.title} is a Mic export, whose columns cannot be reassigned. Export it to Excel.")
    starts = _starts(sheet)
    worksheets = [
        (
            text(sheet.rows[at][0]).removeprefix(_START),
            replace(sheet, rows=sheet.rows[at:end], lines=sheet.lines[at:end]),
        )
        for at, end in zip(starts, [*starts[1:], len(sheet.rows)], strict=False)
    ]
    return [replace(_plate(worksheets, (), source, details), sheet=sheet.name)]


def _sniff_workbook(source: Source) -> bool:
    return any(map(_RESULTS.fullmatch, source.sheet_names))


def _read_workbook(source: Source, details: DetailColumns) -> list[Plate]:
    wanted = [name for name in source.sheet_names if _RESULTS.fullmatch(name) or name.lower() == "samples"]
    others = [name for name in source.sheet_names if name not in wanted]
    return [_plate([(name, source.sheet(name)) for name in wanted], others, source, details)]


TEXT_READER = SheetReader(_sniff_text, _read_text)
WORKBOOK_READER = FileReader(_sniff_workbook, _read_workbook)
