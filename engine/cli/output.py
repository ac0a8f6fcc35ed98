"""What the command line prints."""

import errno
import re
import sys
from collections.abc import Mapping, Sequence
from typing import Any

import msgspec

from engine import RESEARCH_USE
from engine.core.errors import listed
from engine.core.jobs import Job
from engine.domain.assay import Inspection
from engine.domain.document import Document, shown
from engine.domain.reading import SAMPLE_SHEET, Reading
from engine.domain.report import Entry
from engine.domain.sample_info import COMMON_COLUMNS
from engine.workflow import explain
from engine.workflow.assays import sheet_fields


def _plain(text: str) -> str:
    """A terminal would act on control characters in a user's text."""
    return re.sub(r"[\x00-\x1f\x7f-\x9f]", " ", text)


def _say(line: str = "") -> None:
    try:
        print(line, flush=True)
    except OSError as error:
        if error.errno == errno.EINVAL:  # how Windows says that the reader has gone
            raise BrokenPipeError from error
        raise


def note(message: str) -> None:
    print(_plain(message), file=sys.stderr)


def progress_job() -> Job:
    if not (sys.stderr and sys.stderr.isatty()):
        return Job()
    return Job(lambda fraction, stage: print(f"{fraction:4.0%} {stage:<40}", end="\r", file=sys.stderr))


def print_json(content: object) -> None:
    _say(msgspec.json.format(msgspec.json.encode(content)).decode())


def print_rows(rows: Sequence[Sequence[str]]) -> None:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for row in rows:
        _say(_plain("  ".join(cell.ljust(width) for cell, width in zip(row, widths, strict=True)).rstrip()))


def print_inspection(readings: Sequence[Reading], found: Mapping[str, Inspection], as_json: bool) -> None:
    if as_json:
        each = [{"assay": assay, inspection.of: inspection.rows} for assay, inspection in found.items()]
        unknown = dict.fromkeys((*COMMON_COLUMNS, *(each.key for each in sheet_fields())))
        infos = [unknown | info.details | {"extra": info.extra} for reading in readings for info in reading.infos]
        whole = each[0] if len(each) == 1 else {"assay": "mixed", "assays": each}
        files = [{"name": each.title, "kind": each.kind, "not_used": _not_used(each)} for each in readings]
        print_json({**(whole if each else {"assay": SAMPLE_SHEET, "samples": infos}), "files": files})
        return
    print_rows(
        [
            (each.title, each.kind, f"Not used: {listed(names)}" if (names := _not_used(each)) else "")
            for each in readings
        ]
    )
    for rows in (inspection.rows for inspection in found.values() if inspection.rows):
        _say()
        print_rows([list(rows[0]), *(list(map(_in_brief, row.values())) for row in rows)])


def _not_used(reading: Reading) -> list[str]:
    account = reading.account
    if not (account and reading.assay):
        return list(reading.left_out)
    return [*account.unused_columns, *(f"row {line}" for line, _ in account.unused_rows), *reading.left_out]


def _in_brief(value: object) -> str:
    if isinstance(value, dict):
        return shown(len(value))
    return shown(value) if value is None or isinstance(value, str | float | int) else str(value)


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
        "patient": result.info.patient.id or None,
        "assay": result.card.assay,
        "model": result.card.name,
        "evidence": result.card.evidence,
        "model_state": result.model_state,
        "verified": result.is_verified,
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
            f"{r.card.name} ({r.model_state.word})",
            r.call.word,
            explain.score_of(r),
            explain.score_words(r.reference.cutoff, r.card.assay),
            explain.flag_words(r),
        )
        for r in (entry.result for entry in entries)
    ]
    print_rows([("Sample", "Model", "Call", "Score", "Cut-off", "Flags"), *rows])
    _say(f"\n{RESEARCH_USE}")


def print_document(document: Document) -> None:
    _say(_plain(f"{document.title}: {document.subtitle}{' (simulated)' if document.simulated else ''}"))
    for section in document.sections:
        if section.facts or section.text:
            _say(f"\n{section.title}")
            print_rows([("", section.text)] if section.text else [])
            print_rows([("", *fact) for fact in section.facts])
        for table in (table for table in section.tables if table.head):
            _say(f"\n{_plain(table.title)}")
            print_rows([("", *table.header), *(("", *map(shown, row)) for row in table.head)])
