"""Writing tables as a workbook. Numbers are numbers, dates are dates, and text is always text."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date
from pathlib import Path
from typing import Any, Protocol

from openpyxl import Workbook
from openpyxl.cell import WriteOnlyCell
from openpyxl.styles import Font, PatternFill
from openpyxl.utils import get_column_letter

from engine import RESEARCH_USE
from engine.core.jobs import UNWATCHED, Job
from engine.files.stored import replacing

Value = str | float | date | None
_MOST_ROWS = 1_048_575
_UNWRITABLE = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]|_(?=x[0-9A-Fa-f]{4}_)")
_HEADER_COLOUR = "0F766E"


class Listing(Protocol):
    @property
    def title(self) -> str: ...
    @property
    def header(self) -> Sequence[str]: ...
    @property
    def rows(self) -> Sequence[Sequence[Value]]: ...


@dataclass(frozen=True)
class Worksheet:
    title: str
    header: Sequence[str]
    rows: Sequence[Sequence[Value]]


def _cell(sheet: Any, value: Value) -> Any:
    if isinstance(value, date):
        return value
    if not isinstance(value, str):
        return value if value is not None and math.isfinite(value) else None
    written = _UNWRITABLE.sub(lambda found: f"_x{ord(found[0]):04X}_", value)  # Excel's own escape
    if not written.startswith(("=", "#")):
        return written or None
    cell = WriteOnlyCell(sheet, written)
    cell.data_type = "s"  # openpyxl would make it a formula or an error
    return cell


def write_tables(tables: Sequence[Listing], path: Path, job: Job = UNWATCHED) -> None:
    """One sheet a table, with frozen, filterable headers."""
    book = Workbook(write_only=True)
    total, done = sum(len(table.rows) for table in tables), 0
    font, fill = Font(bold=True, color="FFFFFF"), PatternFill("solid", fgColor=_HEADER_COLOUR)
    try:
        with replacing(path) as scratch:
            for table in tables:
                sheet = book.create_sheet(re.sub(r"[\[\]:*?/\\']", " ", table.title)[:29].strip())
                for column, values in enumerate(zip(table.header, *table.rows[:200], strict=True), start=1):
                    longest = max(len(str(value)) if isinstance(value, str | date) else 8 for value in values)
                    sheet.column_dimensions[get_column_letter(column)].width = min(66, longest + 4)
                sheet.freeze_panes = "A2"
                sheet.auto_filter.ref = (
                    f"A1:{get_column_letter(len(table.header))}{min(len(table.rows), _MOST_ROWS) + 1}"
                )
                sheet.oddFooter.center.text = RESEARCH_USE
                header = [WriteOnlyCell(sheet, _UNWRITABLE.sub(" ", name)) for name in table.header]
                for cell in header:
                    cell.data_type, cell.font, cell.fill = "s", font, fill
                sheet.append(header)
                for row in table.rows[:_MOST_ROWS]:
                    if (done := done + 1) % 200 == 0:
                        job.step(done / total, "Writing rows")
                    sheet.append([_cell(sheet, value) for value in row])
            book.save(scratch)
    finally:
        for sheet in book.worksheets:
            _discard(sheet)


def _discard(sheet: Any) -> None:
    """openpyxl spools rows to a temporary file, and after a failure would leave patient data there."""
    if not sheet.closed:
        try:
            sheet.close()
        finally:
            sheet._writer.cleanup()
