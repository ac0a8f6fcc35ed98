"""Excel reports."""

from datetime import datetime
from pathlib import Path

from engine import RESEARCH_USE, VERSION
from engine.core.jobs import UNWATCHED, Job
from engine.domain.document import Document, Table, Value
from engine.domain.report import Report
from engine.files.spreadsheet import Value as Cell
from engine.files.spreadsheet import Worksheet, write_tables
from engine.workflow import explain
from engine.workflow.accuracy import accuracy_facts


def write_report_workbook(report: Report, path: Path, job: Job = UNWATCHED) -> None:
    results: list[tuple[Cell, ...]] = []
    values: list[tuple[Cell, ...]] = []
    cts: list[tuple[Cell, ...]] = []
    checks: list[tuple[Cell, ...]] = []
    provenance: list[tuple[Cell, ...]] = [
        ("", "", "Notice", RESEARCH_USE, ""),
        ("", "", "Laboratory", "\n".join(filter(None, [report.letterhead.name, report.letterhead.address])), ""),
        ("", "", "Program", f"UroCall {VERSION}", ""),
    ]
    models = {(r.card.name, r.part, r.model_state): r for r in (entry.result for entry in report.entries)}
    for result in models.values():
        facts = [*explain.model_facts(result.card, result.reference), explain.state_fact(result.model_state)]
        facts += accuracy_facts(result.reference, result.model_state)
        provenance += [("", result.card.name, label, fact, "") for label, fact in facts]
    for entry in report.entries:
        job.check()
        result, info, signoff = entry.result, entry.result.info, entry.signoff
        who = (result.sample, result.card.name)
        rates = (
            result.reference.rates(result.score) if result.score is not None and result.is_verified else (None, None)
        )
        results.append(
            (
                result.sample,
                info.patient.id,
                info.patient.name,
                info.patient.sex.value,
                info.patient.age,
                info.specimen.collected,
                result.test,
                result.call.word,
                result.score,
                result.reference.cutoff,
                explain.meaning(result),
                " ".join(flag.message for flag in result.flags),
                "; ".join(": ".join(fact) for fact in explain.other_findings(result)),
                *rates,
                result.reference.origin if result.is_verified else None,
                result.card.name,
                result.card.evidence.value,
                signoff.word,
                signoff.operator,
                signoff.approver,
                datetime.fromisoformat(signoff.released_at or signoff.scored_at).replace(tzinfo=None),
                info.patient.born,
                info.requester,
                signoff.lot,
                result.model_state.word,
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
        cts += [(result.sample, r.plate, r.well, r.target, r.ct, r.left_out) for r in result.replicates]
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
        "Born",
        "Requester",
        "Lot",
        "Model state",
    )
    tables = [
        Worksheet("Results", header, results),
        Worksheet("Measured values", ("Sample", "Model", "Feature", "Value", "Unit", "Contribution", "Remark"), values),
        Worksheet("Quality checks", ("Sample", "Model", "Check", "Found", "Limit", "State"), checks),
        Worksheet("Provenance", ("Sample", "Model", "Item", "Value", "SHA-256"), provenance),
    ]
    if cts:
        tables.append(Worksheet("Replicate Cts", ("Sample", "Plate", "Well", "Target", "Ct", "Left out"), cts))
    write_tables(tables, path, job)


def write_document_workbook(document: Document, path: Path, job: Job = UNWATCHED) -> None:
    summary: list[tuple[Value, ...]] = [(document.title, "", document.subtitle), ("Notice", "", RESEARCH_USE)]
    if document.simulated:
        summary.append(("Notice", "", "Simulated. It says nothing about this lab."))
    for section in document.sections:
        summary += [(section.title, label, fact) for label, fact in [("", section.text), *section.facts] if fact]
    tables = [table for section in document.sections for table in section.tables if table.rows]
    write_tables([Table("Summary", ("Section", "Item", "Value"), summary), *tables], path, job)
