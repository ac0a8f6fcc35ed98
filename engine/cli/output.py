"""What the command line prints."""

import re
import sys
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import msgspec

from engine.core.jobs import Job
from engine.domain.document import Document, shown
from engine.domain.reading import Reading
from engine.domain.report import Entry
from engine.workflow import explain

if TYPE_CHECKING:
    from engine.workflow.evaluation.performance_sections import Performance


def _plain(text: str) -> str:
    """A terminal would act on control characters in a user's text."""
    return re.sub(r"[\x00-\x1f\x7f-\x9f]", " ", text)


def note(message: str) -> None:
    print(_plain(message), file=sys.stderr)


def progress_job() -> Job:
    if not (sys.stderr and sys.stderr.isatty()):
        return Job()
    return Job(lambda fraction, stage: print(f"{fraction:4.0%} {stage:<40}", end="\r", file=sys.stderr))


def print_json(content: object) -> None:
    print(msgspec.json.format(msgspec.json.encode(content)).decode())


def print_rows(rows: Sequence[Sequence[str]]) -> None:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for row in rows:
        print(_plain("  ".join(cell.ljust(width) for cell, width in zip(row, widths, strict=True)).rstrip()))


def print_inspection(readings: Sequence[Reading], found: Sequence[dict[str, Any]]) -> None:
    print_rows([(reading.title, reading.kind) for reading in readings])
    for each in found:
        if items := each.get("wells") or each.get("samples"):
            print()
            print_rows(
                [
                    list(items[0]),
                    *([shown(len(v) if isinstance(v, dict) else v) for v in item.values()] for item in items),
                ]
            )


def result_json(entry: Entry) -> dict[str, Any]:
    result, signoff = entry.result, entry.signoff
    stored = {
        "record": signoff.record,
        "status": signoff.state,
        "version": signoff.version,
        "lot": signoff.lot,
        "scored_at": signoff.scored_at,
    }
    return {
        "sample": result.sample,
        "patient": result.info.patient or None,
        "assay": result.card.assay,
        "model": result.card.name,
        "evidence": result.card.evidence,
        "call": result.call,
        "combined_call": result.combined_call,
        "score": result.score,
        "cutoff": result.reference.cutoff,
        "features": result.features,
        "flags": [{"code": flag.code, "message": flag.message, "effect": flag.effect} for flag in result.flags],
        "checks": result.checks,
        **(stored if signoff.record else {}),
    }


def print_results(entries: Sequence[Entry], as_json: bool, notes: Sequence[str]) -> None:
    for each in notes:
        note(each)
    if as_json:
        print_json({"results": list(map(result_json, entries)), "notes": notes})
        return
    rows = [
        (
            r.sample,
            r.card.name,
            r.call.word,
            explain.number(r.score),
            explain.number(r.reference.cutoff),
            explain.flag_words(r),
        )
        for r in (entry.result for entry in entries)
    ]
    print_rows([("Sample", "Model", "Call", "Score", "Cut-off", "Flags"), *rows])
    print(f"\n{explain.RESEARCH_USE}")


def performance_json(performance: "Performance", cutoff: float) -> dict[str, Any]:
    cancer = performance.group.labels
    return {
        "cases": int(cancer.sum()),
        "controls": int((~cancer).sum()),
        "auc": performance.auc,
        "sensitivity": performance.sensitivity.value,
        "specificity": performance.specificity.value,
        "sensitivity_interval": performance.sensitivity,
        "specificity_interval": performance.specificity,
        "cutoff": cutoff,
    }


def print_document(document: Document) -> None:
    print(_plain(f"{document.title}: {document.subtitle}{' (simulated)' * document.simulated}"))
    for section in document.sections:
        if section.facts or section.text:
            print(f"\n{section.title}")
            print_rows([("", section.text)] if section.text else [])
            print_rows([("", *fact) for fact in section.facts])
