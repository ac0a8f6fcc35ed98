"""Results with a row a well: the instruments' exports, and tables made by hand."""

from dataclasses import replace

from engine.assays.qpcr.readers.headers import Header, find_headers
from engine.assays.qpcr.readers.side_tables import SIDE_SHEETS, is_side_section
from engine.assays.qpcr.readers.well_table import WellTable, accounted, well_tables
from engine.assays.qpcr.wells import (
    Plate,
    Well,
    WellState,
    make_plate,
)
from engine.core.errors import InputError, listed
from engine.domain.details import DetailColumns
from engine.domain.reading import Claim, SheetReader
from engine.files.sheet import Sheet
from engine.files.source import Source

_Wells = dict[object, Well]


def _by_plate(table: WellTable) -> dict[str, _Wells]:
    """Under "" if it has no column of plates. An empty cell there continues the plate above."""
    plates: dict[str, _Wells] = {}
    label = ""
    for row in table.rows:
        label = table.cell(table.sheet.rows[row], "plate") or label
        for replicate, well in enumerate(table.wells(row)):
            if (
                plates.setdefault(label, {}).setdefault((well.position or row, well.dye, well.target, replicate), well)
                != well
            ):
                raise table.sheet.error(
                    row, f"well {well.position} is listed twice. If these are two plates, add a Plate column."
                )
    return plates


def _results(sheet: Sheet, headers: list[Header]) -> list[WellTable]:
    """Without the tables that only summarise them."""
    tables = [table for table in well_tables(sheet, headers) if table.header.cts]
    tables = [table for table in tables if not is_side_section(table.title)] or tables
    if any(table.is_export and "well" in table.roles for table in tables):
        return [table for table in tables if "well" in table.roles]
    return tables


def _sniff(sheet: Sheet, columns: DetailColumns) -> Claim:
    return Claim.CERTAIN if any(header.cts for header in sheet.once(find_headers)) else Claim.NO


def _read(sheet: Sheet, source: Source, columns: DetailColumns) -> list[Plate]:
    file, headers = source.file, sheet.once(find_headers)
    tables = _results(sheet, headers)
    account, infos = accounted(tables, columns)
    plates: dict[str, _Wells] = {}
    block, last_row = 1, -1
    for table in tables:
        for label, wells in _by_plate(table).items():
            above = plates.get(f"table {block}", {})
            # A repeated header may be a page break. It is another plate if its wells recur, or if it has a title.
            titled = not table.is_export and ("well" not in table.roles or table.header.row > last_row + 1)
            block += bool(above) and not label and (titled or not above.keys().isdisjoint(wells))
            plates.setdefault(label or f"table {block}", {}).update(wells)
        last_row = max(table.rows, default=table.header.row)
    if all(well.state is WellState.NOT_MEASURED for wells in plates.values() for well in wells.values()):
        raise InputError(
            f"{sheet.title} has a Ct column but no Ct values. "
            "Analyse the run in the instrument's software and export the results."
        )
    is_export = tables[0].is_export
    form = "qPCR export" if is_export else "Ct table"
    beside = [n for n in source.sheet_names if n != sheet.name and any(side in n.lower() for side in SIDE_SHEETS)]
    left_out = (f"Sheets beside the results, not read: {listed(beside)}.",) if is_export and beside else ()
    found = {
        label: make_plate(file, sheet.name, form, list(wells.values()), is_export, infos)
        for label, wells in plates.items()
    }
    return [
        replace(
            plate,
            sheet=f"{sheet.name} {label}".strip() if len(found) > 1 else sheet.name,
            account=account,
            left_out=left_out,
        )
        for label, plate in found.items()
    ]


READER = SheetReader(_sniff, _read)
