"""Finding and reading stored results."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from msgspec import Struct

from engine.core.clock import minute
from engine.core.errors import InputError
from engine.domain.document import Table
from engine.domain.finding import Effect
from engine.domain.report import Entry, Report
from engine.domain.result import Call
from engine.domain.signoff import Signoff
from engine.files.source import SourceFile
from engine.files.stored import write_whole
from engine.records import rows
from engine.records.rows import DIAGNOSED
from engine.records.runs import stored_copy
from engine.records.store import plain, transaction
from engine.records.stored import StoredFlag, unpack


@dataclass(frozen=True)
class Search:
    text: str = ""  # words of a sample, patient, name, model, lot or ISO date, in any order; or of a file's name
    assay: str = ""
    call: str = ""
    state: str = ""  # "" for all but superseded versions; "all" for those too
    since: str = ""  # an ISO date
    until: str = ""  # the last day that counts
    most: int = 500


@dataclass(frozen=True)
class Listed:
    """A stored result in brief."""

    sample: str
    patient: str
    assay: str
    model: str
    evidence: str
    call: Call
    score: float | None
    signoff: Signoff
    diagnosis: str
    name: str
    alerts: tuple[str, ...]  # the codes of the flags that call for a look


class _Flags(Struct):
    flags: tuple[StoredFlag, ...]


def in_brief(entry: Entry) -> Listed:
    result, card, patient = entry.result, entry.result.card, entry.result.info.patient
    own = (result.sample, patient.id, card.assay, card.name, card.evidence, result.call, result.score, entry.signoff)
    return Listed(*own, "", patient.name, tuple(flag.code for flag in result.alerts))


def search(wanted: Search) -> list[Listed]:
    """The latest first."""
    conditions = {
        "assay = ?": wanted.assay,
        "call = ?": wanted.call,
        "state = ?" if wanted.state else "state != ?": "" if wanted.state == "all" else wanted.state or "superseded",
        "scored_at >= ?": wanted.since,
        "substr(scored_at, 1, 10) <= ?": wanted.until,
    }
    used = {condition: value for condition, value in conditions.items() if value}
    words = plain(wanted.text).replace(",", " ").split()
    in_files = "run IN (SELECT run FROM run_files WHERE instr(plain(name), ?))"
    every_word = " AND ".join(["instr(plain(words || lot), ?)"] * len(words))
    where = [*used, *([f"(({every_word}) OR {in_files})"] if words else [])]
    values = [*used.values(), *words, *([plain(wanted.text.strip())] if words else [])]
    with transaction() as store:
        found = store.execute(
            f"SELECT * FROM (SELECT * FROM results WHERE {' AND '.join(where) or 1} ORDER BY id DESC LIMIT ?) "
            "JOIN contents ON result = id ORDER BY id DESC",
            (*values, wanted.most),
        ).fetchall()
        earliest = min((row["id"] for row in found), default=0)
        known = {row["id"]: row["diagnosis"] for row in store.execute(DIAGNOSED.format("current.id >= ?"), (earliest,))}
        return [
            Listed(
                r["sample"],
                r["patient"],
                r["assay"],
                r["model"],
                r["evidence"],
                Call(r["call"]),
                r["score"],
                rows.signoff_of(r),
                known.get(r["id"], ""),
                r["name"],
                tuple(flag.code for flag in unpack(r["body"], _Flags).flags if flag.effect is not Effect.NOTE),
            )
            for r in found
        ]


def entries(records: Sequence[int]) -> list[Entry]:
    with transaction() as store:
        return rows.entries_of(store, records)


def patient_entries(record: int) -> list[Entry]:
    with transaction() as store:
        return rows.entries_of(store, rows.records_of_patient(store, record))


def stored_report(records: Sequence[int]) -> Report:
    """Needs neither the model nor the files."""
    with transaction() as store:
        found = rows.entries_of(store, records)
        if not found or found[0].letterhead is None:
            raise InputError("There are no stored results to report.")
        controls = rows.controls_of(store, sorted({rows.row_of(store, record)["controls"] for record in records}))
    return Report(found[0].letterhead, found, controls)


def audit_trail(records: Sequence[int] | None = None, most: int = 1000, text: str = "") -> Table:
    """Of these records, or of everything; the latest first. Each word of `text` must be somewhere in the entry."""
    where = [] if records is None else [f"result IN ({', '.join(str(int(record)) for record in records)})"]
    words = plain(text).split()
    entry = "printf('%s %s %s %s %s %s %s', at, action, result, sample, who, account, detail)"
    where += [f"instr(plain({entry}), ?)"] * len(words)
    with transaction() as store:
        found = store.execute(
            "SELECT at, action, result, sample, who, account, detail FROM audit LEFT JOIN audit_details ON "
            "audit = audit.id "
            f"LEFT JOIN results ON results.id = result WHERE {' AND '.join(where) or 1} ORDER BY audit.id DESC LIMIT ?",
            (*words, most),
        )
        lines = [(minute(row[0]), *(str(cell or "") for cell in row[1:])) for row in found]
    return Table(
        "Audit trail", ("When", "What", "Record", "Sample", "Who", "Account", "Detail"), lines, shown=len(lines)
    )


def save_stored_copy(file: SourceFile, path: Path) -> None:
    with transaction() as store:
        content = stored_copy(store, file)
    if content is None:
        raise InputError(
            f"No copy of {file.name} is stored: it was over 5 MB, or went when a patient in it was erased."
        )
    write_whole(path, content, private=True)
