"""Results as PDF: a one-page report for each clinician, and the run's worksheet for the lab."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

from engine.charts.build import short
from engine.charts.shapes import Chart
from engine.core.clock import minute
from engine.core.errors import counted, listed
from engine.core.jobs import UNWATCHED, Job
from engine.domain.model import Evidence
from engine.domain.report import Entry, Report
from engine.domain.result import Call
from engine.domain.signoff import Standing
from engine.reports.typesetting import Typeset, drawn, font_notes, typeset
from engine.workflow import explain

_BANNERS = {
    Standing.DRAFT: "Not approved. Do not act on it.",
    Standing.SUPERSEDED: "A later version replaces this one. Do not act on it.",
    Standing.RETRACTED: "This result was taken back. Do not act on it.",
}


def _call(call: Call) -> dict[str, str]:
    return {"key": call, "word": call.word, "tone": call.tone}


def _banner(entry: Entry) -> dict[str, str] | None:
    signoff = entry.signoff
    words = [_BANNERS.get(signoff.state, "")]
    if signoff.amends:
        verb = "replaces" if signoff.released_at else "will replace"
        changes = signoff.changes and f"What changed: {signoff.changes}"
        words += [f"It {verb} record {signoff.amends}.", changes, signoff.reason and f"Reason: {signoff.reason}"]
    text = " ".join(filter(None, words))
    return {"word": signoff.word.upper(), "text": text} if text else None


def _shared(entry: Entry) -> dict[str, Any]:
    """What both documents say of a result."""
    result, patient = entry.result, entry.result.info.patient
    cutoff = explain.score_words(result.reference.cutoff, result.card.assay)
    return {
        "who": "  ·  ".join(filter(None, [short(patient.name, 40), patient.id, f"Sample {result.sample}"])),
        "test": result.test,
        "status": entry.signoff.word,
        "watermark": _watermark(entry),
        "call": _call(result.call),
        "score": None if result.score is None else f"Score {explain.score_of(result)}, cut-off {cutoff}",
        "meaning": explain.meaning(result),
    }


def _patient_page(entry: Entry) -> dict[str, Any]:
    result, signoff, card = entry.result, entry.signoff, entry.result.card
    why, given = explain.explain(result), dict(explain.patient_facts(result.info))
    given["Sample"] = f"{result.sample} ({given.get('Specimen', 'Urine').lower()})"
    given["Reported"] = minute(signoff.released_at or signoff.scored_at)
    labels = ("Name", "Patient", "Born", "Sex and age", "Requester", "Sample", "Collected", "Reported")
    _, (_, evidence), _ = explain.model_facts(card, result.reference)
    signed = dict(signoff.facts)
    return _shared(entry) | {
        "banner": _banner(entry),
        "identity": [(label, given.get(label, "Not given")) for label in labels],
        "flags": [remark for remark in explain.remarks(result) if remark[0] == "Flag"],
        "facts": explain.other_findings(result),
        "context": why and {"score": drawn(why.score, 440), "roc": drawn(why.roc, 180), "facts": why.roc_facts},
        "evidence": [("Model", f"{card.title}, version {card.version}"), ("Evidence", evidence)],
        "signed": [(label, signed[label]) for label in ("Approver's comment", "Approver", "Record") if label in signed],
    }


def _plates(report: Report) -> list[Chart]:
    """Heat maps that results share, without any one sample's marks."""
    maps = [replace(chart, points=()) for entry in report.entries for chart in entry.result.pictures if chart.heat]
    return [chart for chart, count in Counter(maps).items() if count > 1]


def _worksheet_page(entry: Entry, plates: Sequence[Chart]) -> dict[str, Any]:
    result, why = entry.result, explain.explain(entry.result)
    own = [chart for chart in result.pictures if not chart.heat or replace(chart, points=()) not in plates]
    remarks = {} if result.replicates else result.remarks
    return _shared(entry) | {
        "flags": explain.remarks(result),
        "charts": [drawn(chart) for chart in (*([why.why] if why else []), *own)],
        "checks": [(check.name, check.found, check.limit, check.status, check.status.tone) for check in result.checks],
        "unit": result.unit or "Value",
        "values": [
            (name, explain.number(value), remarks.get(name, "")) for name, value in explain.main_features(result, 40)
        ],
        "replicates": explain.replicate_rows(result),
        "provenance": [
            *explain.model_facts(result.card, result.reference),
            *(("Adjustment", adjustment) for adjustment in result.adjustments),
            *entry.signoff.facts,
        ],
        "files": [(file.name, file.sha256) for file in (*result.sources, *result.companions)],
    }


def _watermark(entry: Entry) -> str:
    if entry.result.card.evidence is Evidence.SIMULATED:
        return "SIMULATED MODEL"
    return "SYNTHETIC EXAMPLE" if entry.result.is_example else ""


def _summary(report: Report) -> dict[str, Any]:
    results = [entry.result for entry in report.entries]
    calls = Counter(result.call for result in results)
    return {
        "title": f"Summary of {counted(len(results), 'result')}",
        "status": ", ".join(sorted({entry.signoff.word for entry in report.entries})),
        "watermark": min(filter(None, map(_watermark, report.entries)), default=""),
        "counts": [{"key": c, "word": f"{calls[c]:,} {c.word}", "tone": c.tone} for c in Call if calls[c]],
        "rows": [
            (
                result.sample,
                ", ".join(filter(None, [result.info.patient.id, result.info.patient.name])),
                result.card.title,
                _call(result.call),
                explain.score_of(result),
                explain.flag_words(result),
                entry.signoff.word,
            )
            for result, entry in zip(results, report.entries, strict=True)
        ],
    }


def _set(
    template: str, report: Report, page: Callable[[Entry], dict[str, Any]], summary: dict[str, Any] | None, job: Job
) -> tuple[Typeset, list[str]]:
    heads = list(
        dict.fromkeys([report.letterhead, *(entry.letterhead or report.letterhead for entry in report.entries)])
    )
    pages = []
    for done, entry in enumerate(report.entries):
        job.step(0.3 * done / len(report.entries), "Drawing charts")
        pages.append(page(entry) | {"head": heads.index(entry.letterhead or report.letterhead)})
    ready = typeset(template, heads, {"summary": summary, "pages": pages})
    changed = [entry.result.sample for entry, own in zip(report.entries, pages, strict=True) if ready.alters(own)]
    return ready, font_notes(ready.spellings, changed)


def patient_pages(report: Report, job: Job = UNWATCHED) -> tuple[Typeset, list[str]]:
    """With what the user should know of them. Several results come after a summary."""
    return _set("patients.typ", report, _patient_page, _summary(report) if len(report.entries) > 1 else None, job)


def worksheet(report: Report, job: Job = UNWATCHED) -> tuple[Typeset, list[str]]:
    plates = _plates(report)
    controls = [(c.plate or c.source.name, c.kind, c.target, c.found, c.status, c.status.tone) for c in report.controls]
    numbers = sorted({entry.signoff.run for entry in report.entries if entry.signoff.run})
    title = f"Worksheet of run {listed(map(str, numbers))}" if numbers else "Run worksheet"
    summary = _summary(report) | {"title": title, "controls": controls, "plates": list(map(drawn, plates))}
    return _set("worksheet.typ", report, lambda entry: _worksheet_page(entry, plates), summary, job)
