"""A result to rows of the store, and back."""

import hashlib
import sqlite3
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache, partial
from typing import Any

import msgspec

from engine.core.errors import InputError
from engine.domain.finding import Control
from engine.domain.letterhead import Letterhead
from engine.domain.model import ModelCard, ModelState
from engine.domain.report import Entry
from engine.domain.result import Result
from engine.domain.signoff import Signoff, Standing
from engine.records.model_states import recorded_in
from engine.records.store import Store
from engine.records.stored import (
    StoredControl,
    StoredLetterhead,
    StoredResult,
    control_of,
    pack,
    result_of,
    stored_result,
    unpack,
)
from engine.workflow.models.file import upgraded
from engine.workflow.models.stored import StoredCard, converted

# A released version stands until its amendment is released. It takes the name of the table of results.
STANDING = "({0}.state = 'released' OR ({0}.state = 'draft' AND {0}.amends IS NULL))"
# A diagnosis that was entered outranks the sample sheet's. It follows the result, but never to another patient.
DIAGNOSED = """
    SELECT current.*, diagnosis, stage, grade, from_sheet, max((NOT from_sheet) * 1e12 + diagnoses.id) FROM diagnoses
    JOIN results AS entered ON entered.id = diagnoses.result
    JOIN results AS current ON current.lineage = entered.lineage AND CASE
        WHEN from_sheet THEN current.id = entered.id
        WHEN entered.patient != '' THEN folded(entered.patient) = folded(current.patient)
        ELSE folded(entered.name) IN ('', folded(current.name)) END
    WHERE {} GROUP BY current.id
"""
_SIGNOFF_COLUMNS = (
    "scored_at",
    "operator",
    "lot",
    "version",
    "approver",
    "released_at",
    "amends",
    "reason",
    "retest_of",
    "instrument",
    "changes",
    "held",
    "comment",
)


def share(store: Store, value: StoredCard | StoredLetterhead) -> str:
    """Stored once, however many results use it."""
    key = hashlib.sha256(msgspec.json.encode(value)).hexdigest()
    store.execute("INSERT OR IGNORE INTO shared VALUES (?, ?)", (key, pack(value)))
    return key


def share_letterhead(store: Store, head: Letterhead) -> str:
    return share(store, converted(head, StoredLetterhead))


def search_words(result: Result, signoff: Signoff) -> str:
    info = result.info
    words = (
        result.sample,
        info.patient.id,
        info.patient.name,
        result.card.name,
        signoff.scored_at[:10],
        str(info.specimen.collected or ""),
    )
    return "\n".join([*words, ""]).casefold()


@dataclass(frozen=True)
class Links:
    """The rows of other tables that a result points to."""

    run: int
    controls: int
    card: str
    letterhead: str
    lineage: int | None


def insert(store: Store, result: Result, digest: str, signoff: Signoff, links: Links) -> int:
    patient = result.info.patient
    values = {name: getattr(signoff, name) for name in _SIGNOFF_COLUMNS} | {
        "run": links.run,
        "controls": links.controls,
        "needs_repeat": result.needs_repeat,
        "name": patient.name,
        "patient_key": "" if result.is_in_doubt else patient.id.casefold(),
        "sex": patient.sex.value,
        "born": str(patient.born or ""),
        "sample": result.sample,
        "patient": result.info.patient.id,
        "assay": result.card.assay,
        "model": result.card.name,
        "model_key": result.model_key,
        "markers_positive": result.markers_positive,
        "evidence": result.card.evidence.value,
        "call": result.call.value,
        "score": result.score,
        "prevalence": result.prevalence,
        "collected": str(result.info.specimen.collected or ""),
        "state": signoff.state.value,
        "letterhead": links.letterhead,
        "digest": digest,
        "words": search_words(result, signoff),
    }
    record = store.execute(
        f"INSERT INTO results ({', '.join(values)}) VALUES ({', '.join('?' * len(values))})", tuple(values.values())
    ).lastrowid
    assert record is not None
    store.execute("UPDATE results SET lineage = ? WHERE id = ?", (links.lineage or record, record))
    store.execute("INSERT INTO contents VALUES (?, ?, ?)", (record, links.card, pack(stored_result(result))))
    files = [(record, file.sha256, file in result.sources) for file in (*result.sources, *result.companions)]
    store.executemany("INSERT OR IGNORE INTO result_files VALUES (?, ?, ?)", files)
    return record


def next_version(store: Store, lineage: int) -> int:
    return int(store.execute("SELECT max(version) + 1 FROM results WHERE lineage = ?", (lineage,)).fetchone()[0])


def records_of_patient(store: Store, record: int) -> list[int]:
    """Every record under this one's patient ID, with the earlier versions of their results, whoever those named."""
    row = row_of(store, record)
    if not row["patient"]:
        return [each[0] for each in store.execute("SELECT id FROM results WHERE lineage = ?", (row["lineage"],))]
    found = store.execute(
        "SELECT id FROM results WHERE folded(patient) = ?1 UNION SELECT id FROM results WHERE +state = 'superseded' "
        "AND lineage IN (SELECT lineage FROM results WHERE folded(patient) = ?1 AND state != 'superseded')",
        (row["patient"].casefold(),),
    )
    return [each[0] for each in found]


def signoff_of(row: sqlite3.Row) -> Signoff:
    columns: dict[str, Any] = {name: row[name] for name in _SIGNOFF_COLUMNS} | {"held": bool(row["held"])}
    columns["is_outdated"] = bool(row["is_outdated"])
    return Signoff(record=row["id"], run=row["run"], state=Standing(row["state"]), **columns)


def row_of(store: Store, record: int) -> sqlite3.Row:
    row: sqlite3.Row | None = store.execute(
        "SELECT * FROM results JOIN contents ON result = id WHERE id = ?", (record,)
    ).fetchone()
    if row is None:
        raise InputError(f"Record {record} is no longer in the lab's record.")
    return row


def entries_of(store: Store, records: Iterable[int]) -> list[Entry]:
    def shared(key: str) -> bytes:
        return bytes(store.execute("SELECT body FROM shared WHERE digest = ?", (key,)).fetchone()[0])

    @cache
    def card(key: str) -> ModelCard:
        return upgraded(converted(unpack(shared(key), StoredCard), ModelCard))

    @cache
    def head(key: str) -> Letterhead:
        return converted(unpack(shared(key), StoredLetterhead), Letterhead)

    recorded = cache(partial(recorded_in, store))
    entries = []
    for record in records:
        row = row_of(store, record)
        at_release = ModelState.VERIFIED if row["verified"] else None
        own, key = card(row["card"]), row["model_key"]
        state = own.state(at_release if row["approver"] else recorded(key))
        result = result_of(unpack(row["body"], StoredResult), own, key, state, row["prevalence"])
        entries.append(Entry(result, signoff_of(row), head(row["letterhead"])))
    return entries


def controls_of(store: Store, states: Iterable[int]) -> list[Control]:
    """Each once, from these rows of `control_states`."""
    bodies = (
        store.execute("SELECT controls FROM control_states WHERE id = ?", (each,)).fetchone()[0] for each in states
    )
    return list(dict.fromkeys(control_of(each) for body in bodies for each in unpack(body, list[StoredControl])))
