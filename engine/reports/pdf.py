"""PDF reports. Everything reaches the templates as JSON data, so no user's text is ever markup."""

import base64
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import msgspec
import typst

from engine import RESEARCH_USE, VERSION
from engine.charts.palette import LIGHT
from engine.charts.shapes import Chart
from engine.core.clock import minute, now
from engine.core.errors import counted, listed
from engine.core.folders import RESOURCES
from engine.core.jobs import UNWATCHED, Job
from engine.domain.document import Document, Table, shown
from engine.domain.letterhead import LOGO_TYPES, Letterhead
from engine.domain.model import Evidence
from engine.domain.report import Entry, Report
from engine.domain.result import Call
from engine.files.stored import write_whole
from engine.reports import fonts
from engine.reports.svg import render_svg
from engine.workflow import explain

_TEMPLATES = RESOURCES / "templates"
_FULL, _HALF = 520, 252  # the widths that charts are drawn for, in points


def _head(head: Letterhead) -> dict[str, Any]:
    logo = head.logo and (
        '<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 60 24"><image width="60" height="24" '
        'preserveAspectRatio="xMinYMid" '
        f'href="data:{LOGO_TYPES[head.logo[:3]]};base64,{base64.b64encode(head.logo).decode()}"/></svg>'
    )
    return {"lab": head.name, "address": head.address, "logo": logo or None, "paper": head.paper}


def _json(data: object) -> str:
    return msgspec.json.encode(data).decode()


def _compile(template: str, heads: Sequence[Letterhead], data: dict[str, Any], path: Path, job: Job) -> dict[str, str]:
    """Returns the letters that had to be spelled out."""
    shared = {
        "heads": list(map(_head, heads)),
        "tones": LIGHT,
        "fonts": fonts.font_families(),
        "notice": RESEARCH_USE,
        "program": f"UroCall {VERSION}",
    }
    payload = _json(shared | data)
    spellings = fonts.unprintable(payload)
    job.step(0.3, "Setting the pages")
    # PDF/A suits a record, and makes a missing letter an error where plain PDF would print an empty box.
    pdf = typst.compile(
        _TEMPLATES / template,
        root=_TEMPLATES,
        font_paths=fonts.system_fonts(),
        sys_inputs={"data": fonts.spelled_out(payload, spellings)},
        pdf_standards=["a-2b"],
        pdf_tags=False,
    )
    job.step(0.95)
    write_whole(path, pdf)
    return spellings


def _font_notes(spellings: dict[str, str], samples: Sequence[str] = ()) -> list[str]:
    if not spellings:
        return []
    where = f"The report of {listed(samples)}" if samples else "The report"
    return [
        f"{where} has letters that no font on this computer can print. They are printed as code points, such as "
        f"{min(spellings.values())}. To print them, install a font for that script; the Noto fonts cover all."
    ]


def _chart(chart: Chart, width: int | None = None) -> dict[str, Any]:
    svg = render_svg(chart, width or (_FULL if chart.wide else _HALF))
    return {"title": chart.title, "caption": chart.caption, "wide": chart.wide, "svg": svg}


def _page(entry: Entry) -> dict[str, Any]:
    result, signoff = entry.result, entry.signoff
    why = explain.explain(result)
    charts = [*([why.why] if why else []), *result.pictures]
    identity = dict([("Sample", result.sample), ("Patient", "Not given"), *explain.patient_facts(result.info)])
    identity.setdefault("Specimen", "Urine")
    identity.setdefault("Collected", "Not given")
    identity["Reported"] = minute(signoff.released_at or signoff.scored_at)
    return {
        "sample": result.sample,
        "test": result.test,
        "status": signoff.word,
        "watermark": _watermark(entry),
        "identity": list(identity.items()),
        "call": {"key": result.call, "word": result.call.word, "tone": result.call.tone},
        "score": why and f"Score {explain.number(result.score)}, cut-off {explain.number(result.reference.cutoff)}",
        "meaning": explain.meaning(result),
        "flags": explain.remarks(result),
        "facts": explain.other_findings(result),
        "context": why and {"score": _chart(why.score, 330), "roc": _chart(why.roc, 176), "facts": why.roc_facts},
        "charts": [_chart(chart) for chart in charts],
        "checks": [(check.name, check.found, check.limit, check.status, check.status.tone) for check in result.checks],
        "unit": result.unit or "Value",
        "values": [
            (name, explain.number(value), result.remarks.get(name, "")) for name, value in explain.main_features(result)
        ],
        "provenance": [
            *explain.model_facts(result.card, result.reference),
            *(("Adjustment", adjustment) for adjustment in result.adjustments),
            *signoff.facts,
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
        "controls": [
            (c.plate or c.source.name, c.kind, c.target, c.found, c.status, c.status.tone)
            for c in explain.brief_controls(report.controls)
        ],
        "rows": [
            (
                result.sample,
                result.info.patient.id,
                result.card.title,
                {"key": result.call, "word": result.call.word, "tone": result.call.tone},
                explain.number(result.score),
                explain.flag_words(result),
                entry.signoff.word,
            )
            for result, entry in zip(results, report.entries, strict=True)
        ],
    }


def write_report_pdf(report: Report, path: Path, job: Job = UNWATCHED) -> list[str]:
    heads = list(
        dict.fromkeys([report.letterhead, *(entry.letterhead or report.letterhead for entry in report.entries)])
    )
    pages = []
    for done, entry in enumerate(report.entries):
        job.step(0.3 * done / len(report.entries), "Drawing charts")
        pages.append(_page(entry) | {"head": heads.index(entry.letterhead or report.letterhead)})
    summary = _summary(report) if len(pages) > 1 else None
    spellings = _compile("results.typ", heads, {"summary": summary, "pages": pages}, path, job)
    changed = [
        entry.result.sample
        for entry, page in zip(report.entries, pages, strict=True)
        if spellings and fonts.spelled_out(_json(page), spellings) != _json(page)
    ]
    return _font_notes(spellings, changed)


def _table(table: Table) -> dict[str, Any]:
    rows = [[shown(value) for value in row] for row in table.head]
    return {"title": table.title, "header": table.header, "numeric": table.numeric, "rows": rows, "more": table.more}


def write_document_pdf(document: Document, head: Letterhead, path: Path, job: Job = UNWATCHED) -> list[str]:
    sections = [
        {
            "title": section.title,
            "text": section.text,
            "facts": section.facts,
            "charts": [_chart(chart) for chart in section.charts],
            "tables": [_table(table) for table in section.tables if table.head],
        }
        for section in document.sections
    ]
    data = {
        "title": document.title,
        "subtitle": document.subtitle,
        "date": minute(now()),
        "sections": sections,
        "watermark": "SIMULATED" if document.simulated else "",
        "signed": document.signed,
    }
    return _font_notes(_compile("document.typ", [head], data, path, job))
