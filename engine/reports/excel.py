"""Excel reports. Numbers are numbers, and text is always text."""

import math
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from openpyxl import Workbook
from openpyxl.cell import WriteOnlyCell
from openpyxl.styles import Font, PatternFill
from openpyxl.utils import get_column_letter

from engine import VERSION
from engine.charts.palette import LIGHT
from engine.core.jobs import UNWATCHED, Job
from engine.domain.document import Document, Table, Value
from engine.domain.report import Report
from engine.files.stored import replacing
from engine.workflow import explain

_MOST_ROWS = 1_048_575
_UNWRITABLE = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]|_(?=x[0-9A-Fa-f]{4}_)")


def _cell(sheet: Any, value: Value) -> Any:
    if not isinstance(value, str):
        return value if value is not None and math.isfinite(value) else None
    written = _UNWRITABLE.sub(lambda found: f"_x{ord(found[0]):04X}_", value)  # Excel's own escape
    if not written.startswith(("=", "#")):
        return written or None
    cell = WriteOnlyCell(sheet, written)
    cell.data_type = "s"  # openpyxl would make it a formula or an error
    return cell


def write_tables(tables: Sequence[Table], path: Path, job: Job = UNWATCHED) -> None:
    """One sheet a table, with frozen, filterable headers."""
    book = Workbook(write_only=True)
    total, done = sum(len(table.rows) for table in tables), 0
    font, fill = Font(bold=True, color="FFFFFF"), PatternFill("solid", fgColor=LIGHT["accent"][1:])
    try:
        with replacing(path) as scratch:
            for table in tables:
                sheet = book.create_sheet(re.sub(r"[\[\]:*?/\\']", " ", table.title)[:29].strip())
                for column, values in enumerate(zip(table.header, *table.rows[:200], strict=True), start=1):
                    longest = max(len(value) if isinstance(value, str) else 8 for value in values)
                    sheet.column_dimensions[get_column_letter(column)].width = min(66, longest + 4)
                sheet.freeze_panes = "A2"
                sheet.auto_filter.ref = (
                    f"A1:{get_column_letter(len(table.header))}{min(len(table.rows), _MOST_ROWS) + 1}"
                )
                sheet.oddFooter.center.text = explain.RESEARCH_USE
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


def write_report_workbook(report: Report, path: Path, job: Job = UNWATCHED) -> None:
    results: list[tuple[Value, ...]] = []
    values: list[tuple[Value, ...]] = []
    checks: list[tuple[Value, ...]] = []
    provenance: list[tuple[Value, ...]] = [
        ("", "", "Notice", explain.RESEARCH_USE, ""),
        ("", "", "Laboratory", "\n".join(filter(None, [report.letterhead.name, report.letterhead.address])), ""),
        ("", "", "Program", f"UroCall {VERSION}", ""),
    ]
    models = {(entry.result.card.name, entry.result.part): entry.result for entry in report.entries}
    for result in models.values():
        facts = [*explain.model_facts(result.card, result.reference), *explain.roc_facts(result.reference)]
        provenance += [("", result.card.name, label, fact, "") for label, fact in facts]
    for entry in report.entries:
        job.check()
        result, info, signoff = entry.result, entry.result.info, entry.signoff
        who = (result.sample, result.card.name)
        rates = result.reference.rates(result.score) if result.score is not None else (None, None)
        results.append(
            (
                result.sample,
                info.patient,
                info.name,
                info.sex,
                info.age,
                str(info.collected or ""),
                result.test,
                result.call.word,
                result.score,
                result.reference.cutoff,
                explain.meaning(result),
                " ".join(flag.message for flag in result.flags),
                "; ".join(": ".join(fact) for fact in explain.other_findings(result)),
                *rates,
                result.reference.origin,
                result.card.name,
                result.card.evidence.value,
                signoff.word,
                signoff.operator,
                signoff.approver,
                signoff.released_at or signoff.scored_at,
            )
        )
        values += [
            (
                *who,
                name,
                result.features.get(name),
                result.unit,
                result.contributions.get(name),
                result.remarks.get(name),
            )
            for name in result.features | result.contributions
        ]
        checks += [(*who, check.name, check.found, check.limit, check.status.value) for check in result.checks]
        provenance += [(*who, "File", file.name, file.sha256) for file in (*result.sources, *result.companions)]
        provenance += [(*who, "Adjustment", adjustment, "") for adjustment in result.adjustments]
        provenance += [
            (*who, label, fact, "") for label, fact in signoff.facts if label not in ("Operator", "Approver")
        ]
    checks += [
        (c.plate or c.source.name, "", f"{c.kind}: {c.target}", c.found, "", c.status.value) for c in report.controls
    ]
    header = (
        "Sample",
        "Patient",
        "Name",
        "Sex",
        "Age",
        "Collected",
        "Test",
        "Call",
        "Score",
        "Cut-off",
        "Meaning",
        "Flags",
        "Other findings",
        "Reference sensitivity at score",
        "Reference specificity at score",
        "Reference",
        "Model",
        "Evidence",
        "Status",
        "Operator",
        "Approver",
        "Reported",
    )
    tables = [
        Table("Results", header, results),
        Table("Measured values", ("Sample", "Model", "Feature", "Value", "Unit", "Contribution", "Remark"), values),
        Table("Quality checks", ("Sample", "Model", "Check", "Found", "Limit", "State"), checks),
        Table("Provenance", ("Sample", "Model", "Item", "Value", "SHA-256"), provenance),
    ]
    write_tables(tables, path, job)


def write_document_workbook(document: Document, path: Path, job: Job = UNWATCHED) -> None:
    summary: list[tuple[Value, ...]] = [(document.title, "", document.subtitle), ("Notice", "", explain.RESEARCH_USE)]
    for section in document.sections:
        summary += [(section.title, label, fact) for label, fact in [("", section.text), *section.facts] if fact]
    tables = [table for section in document.sections for table in section.tables if table.rows]
    write_tables([Table("Summary", ("Section", "Item", "Value"), summary), *tables], path, job)
