"""Results as PDF: a one-page report for each clinician, and the run's worksheet for the lab."""

from collections import Counter
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

from engine.charts.build import short
from engine.charts.shapes import Chart
from engine.core.clock import minute
from engine.core.errors import counted, listed
from engine.core.jobs import CORES, UNWATCHED, Job
from engine.domain.letterhead import Letterhead
from engine.domain.model import Evidence, ModelState
from engine.domain.report import Entry, Report
from engine.domain.result import Call
from engine.domain.signoff import Standing
from engine.files.stored import replacing
from engine.reports.joining import join
from engine.reports.typesetting import Typeset, drawn, font_notes, typeset
from engine.workflow import explain

Item = TypeVar("Item")

TYPESETTERS = min(CORES, 4)
# Typst keeps what its last ten runs made, so these set the memory that an export takes.
_REPORTS_IN_A_PART, _SHEETS_IN_A_PART = 20, 6
_IN_A_PART = {"rows": 100, "plates": 12, "controls": 300}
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
    state = entry.result.model_state
    if signoff.state is Standing.DRAFT and state in (ModelState.UNVERIFIED, ModelState.SUSPENDED):
        words.append(f"The model is {state.word}, so this result cannot be released.")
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
        "context": why
        and {"score": drawn(why.score, 440), "roc": why.roc and drawn(why.roc, 180), "facts": why.roc_facts},
        "evidence": [
            ("Model", f"{card.title}, version {card.version}"),
            ("Evidence", evidence),
            explain.state_fact(result.model_state),
        ],
        "signed": [(label, signed[label]) for label in ("Approver's comment", "Approver", "Record") if label in signed],
    }


def _plates(report: Report) -> list[Chart]:
    """Heat maps that results share, without any one sample's marks."""
    maps = [replace(chart, points=()) for entry in report.entries for chart in entry.result.pictures if chart.heat]
    return [chart for chart, count in Counter(maps).items() if count > 1]


def _worksheet_page(entry: Entry, plates: Collection[Chart]) -> dict[str, Any]:
    result, why = entry.result, explain.explain(entry.result)
    own = [chart for chart in result.pictures if not chart.heat or replace(chart, points=()) not in plates]
    remarks = {} if result.replicates else result.remarks
    return _shared(entry) | {
        "flags": explain.remarks(result),
        "charts": [drawn(chart) for chart in (*([why.why] if why else []), *own)],
        "checks": [(check.name, check.found, check.limit, check.status, check.status.tone) for check in result.checks],
        "unit": result.unit or "Value",
        "values": [
            (name, explain.number(value), remarks.get(name, "")) for name, value in explain.main_features(result)
        ],
        "replicates": explain.replicate_rows(result),
        "provenance": [
            *explain.model_facts(result.card, result.reference),
            explain.state_fact(result.model_state),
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
        "plates": [],
        "controls": [],
        "no_controls": False,
        "rows": [
            (
                result.sample,
                ", ".join(filter(None, [result.info.patient.id, result.info.patient.name])),
                f"{result.card.title} ({result.model_state.word})",
                _call(result.call),
                explain.score_of(result),
                explain.flag_words(result),
                entry.signoff.word,
            )
            for result, entry in zip(results, report.entries, strict=True)
        ],
    }


@dataclass(frozen=True)
class _Part:
    """Typst holds all that it sets in memory and cannot be stopped, so a long document is set a part at a time."""

    summary: dict[str, Any] | None = None
    entries: Sequence[Entry] = ()


def _pieces(items: Sequence[Item], size: int) -> list[Sequence[Item]]:
    return [items[at : at + size] for at in range(0, len(items), size)]


def _parts(summary: dict[str, Any] | None, entries: Sequence[Entry], together: int) -> list[_Part]:
    if summary is None or len(entries) <= _REPORTS_IN_A_PART:
        return [_Part(summary, entries)]
    bare: dict[str, Any] = summary | {name: [] for name in _IN_A_PART} | {"no_controls": False}
    summaries = [bare | {name: own} for name, size in _IN_A_PART.items() for own in _pieces(summary[name], size)]
    summaries[-1]["no_controls"] = summary["no_controls"]
    return [*map(_Part, summaries), *(_Part(entries=own) for own in _pieces(entries, together))]


@dataclass(frozen=True)
class Pages:
    template: str
    head: Letterhead
    parts: Sequence[_Part]
    page: Callable[[Entry], dict[str, Any]]
    one_page_each: bool = False

    def _set(self, number: int) -> tuple[Typeset, list[str]]:
        """With the samples whose letters had to be spelled out."""
        part = self.parts[number]
        heads = list(dict.fromkeys([self.head, *(entry.letterhead or self.head for entry in part.entries)]))
        pages = [self.page(entry) | {"head": heads.index(entry.letterhead or self.head)} for entry in part.entries]
        summary = part.summary and part.summary | {"plates": list(map(drawn, part.summary["plates"]))}
        place = f"Part {number + 1:,} of {len(self.parts):,}" if len(self.parts) > 1 else None
        most_pages = len(pages) + bool(summary) if pages and self.one_page_each else None
        ready = typeset(self.template, heads, {"summary": summary, "pages": pages, "part": place}, most_pages)
        return ready, [entry.result.sample for entry, own in zip(part.entries, pages, strict=True) if ready.alters(own)]

    def write(self, path: Path, job: Job = UNWATCHED) -> list[str]:
        """Returns what the user should know of the file."""

        spellings: dict[str, str] = {}
        changed: dict[int, list[str]] = {}

        def made(number: int) -> bytes:
            ready, changed[number] = self._set(number)
            spellings.update(ready.spellings)
            return ready.pdf()

        parts = job.part(0, 1, "Setting the pages").each(made, range(len(self.parts)), TYPESETTERS)
        with replacing(path) as scratch, scratch.open("wb") as stream:
            join(parts, stream) if len(self.parts) > 1 else stream.writelines(parts)
            job.check()
        return font_notes(spellings, [sample for number in sorted(changed) for sample in changed[number]])

    def pictures(self) -> list[bytes]:
        return [page for number in range(len(self.parts)) for page in self._set(number)[0].pictures()]


def patient_pages(report: Report) -> Pages:
    """Several results come after a summary."""
    parts = _parts(_summary(report) if len(report.entries) > 1 else None, report.entries, _REPORTS_IN_A_PART)
    return Pages("patients.typ", report.letterhead, parts, _patient_page, one_page_each=True)


def worksheet(report: Report) -> Pages:
    plates = _plates(report)
    controls = [(c.plate or c.source.name, c.kind, c.target, c.found, c.status, c.status.tone) for c in report.controls]
    numbers = sorted({entry.signoff.run for entry in report.entries if entry.signoff.run})
    title = f"Worksheet of run {listed(map(str, numbers))}" if numbers else "Run worksheet"
    summary = _summary(report) | {"title": title, "controls": controls, "no_controls": not controls, "plates": plates}
    page = partial(_worksheet_page, plates=set(plates))
    return Pages("worksheet.typ", report.letterhead, _parts(summary, report.entries, _SHEETS_IN_A_PART), page)
