"""Finding and reading stored results."""

import zlib
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from engine.core.clock import minute
from engine.core.errors import InputError
from engine.domain.document import Table
from engine.domain.finding import Control
from engine.domain.report import Entry, Report
from engine.domain.result import Call
from engine.domain.signoff import Signoff
from engine.files.source import SourceFile
from engine.files.stored import write_whole
from engine.records import rows
from engine.records.diagnoses import DIAGNOSED
from engine.records.store import transaction
from engine.records.stored import StoredControl, control_of, unpack


@dataclass(frozen=True)
class Search:
    text: str = ""  # part of a sample, patient, name, model, lot or ISO date
    assay: str = ""
    call: str = ""
    state: str = ""  # "" for all but superseded versions; "all" for those too
    since: str = ""  # an ISO date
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


def search(wanted: Search) -> list[Listed]:
    """The latest first."""
    conditions = {
        "instr(words || folded(lot), ?)": wanted.text.strip().casefold(),
        "assay = ?": wanted.assay,
        "call = ?": wanted.call,
        "state = ?" if wanted.state else "state != ?": "" if wanted.state == "all" else wanted.state or "superseded",
        "scored_at >= ?": wanted.since,
    }
    used = {condition: value for condition, value in conditions.items() if value}
    with transaction() as store:
        found = store.execute(
            f"SELECT * FROM results WHERE {' AND '.join(used) or 1} ORDER BY id DESC LIMIT ?",
            (*used.values(), wanted.most),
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
        controls: dict[Control, None] = {}
        for run in sorted({rows.row_of(store, record)["run"] for record in records}):
            body = store.execute("SELECT controls FROM runs WHERE id = ?", (run,)).fetchone()[0]
            controls |= dict.fromkeys(map(control_of, unpack(body, list[StoredControl])))
    return Report(found[0].letterhead, found, list(controls))


def audit_trail(records: Sequence[int] | None = None, most: int = 1000) -> Table:
    """Of these records, or of everything; the latest first."""
    where = "" if records is None else f"WHERE result IN ({', '.join(str(int(record)) for record in records)})"
    with transaction() as store:
        found = store.execute(
            f"SELECT * FROM audit LEFT JOIN audit_details ON audit = id {where} ORDER BY id DESC LIMIT ?", (most,)
        )
        lines = [
            (minute(r["at"]), r["action"], str(r["result"] or ""), r["who"], r["account"], r["detail"] or "")
            for r in found
        ]
    return Table("Audit trail", ("When", "What", "Record", "Who", "Account", "Detail"), lines, shown=most)


def save_stored_copy(file: SourceFile, path: Path) -> None:
    with transaction() as store:
        row = store.execute("SELECT content FROM files WHERE sha256 = ?", (file.sha256,)).fetchone()
        content = zlib.decompress(row[0]) if row and row[0] else None
    if content is None:
        raise InputError(
            f"No copy of {file.name} is stored: it was over 5 MB, or went when a patient in it was erased."
        )
    write_whole(path, content, private=True)
