"""A layout with a row a well: its sample and target, and no Ct."""

from dataclasses import replace

from engine.assays.qpcr.layout import Assignment, Layout, make_layout
from engine.assays.qpcr.markers import known_marker
from engine.assays.qpcr.readers.headers import Header, find_headers
from engine.assays.qpcr.readers.well_table import accounted, well_tables
from engine.domain.details import DetailColumns
from engine.domain.reading import Claim, SheetReader
from engine.files.sheet import Sheet, text
from engine.files.source import Source


def _lists_targets(sheet: Sheet, header: Header) -> bool:
    """A sample sheet too may number its rows or tubes, and name the assay that was ordered."""
    if "target" not in header.roles:
        return False
    targets = (text(cells[header.roles["target"][0]]) for cells in sheet.rows[header.row + 1 :])
    return not header.counts_tubes or any(map(known_marker, targets))


def _sniff(sheet: Sheet, columns: DetailColumns) -> Claim:
    headers = sheet.once(find_headers)
    if not any(header.is_layout for header in headers):
        return Claim.NO
    return Claim.CERTAIN if any(_lists_targets(sheet, header) for header in headers) else Claim.POSSIBLE


def _read(sheet: Sheet, source: Source, columns: DetailColumns) -> list[Layout]:
    assignments = []
    tables = well_tables(sheet, sheet.once(find_headers))
    account, infos = accounted(tables, columns)
    for table in tables:
        for row in table.rows:
            well = table.names(sheet.rows[row])
            if well.position is None:
                raise sheet.error(row, f"“{table.cell(sheet.rows[row], 'well')}” is not a well. Write it like A1.")
            assignments.append(Assignment(well.position, well.sample, well.target, well.role, well.dye))
    return [replace(make_layout(source.file, sheet, assignments, infos), account=account)]


READER = SheetReader(_sniff, _read)
