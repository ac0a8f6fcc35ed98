"""What people do to stored results: release, retract and export."""

import sqlite3
from collections.abc import Sequence

from engine.core.clock import now
from engine.core.errors import InputError
from engine.core.folders import home
from engine.domain.model import Evidence, ModelState
from engine.domain.signoff import Standing
from engine.records import rows
from engine.records.model_states import recorded_in
from engine.records.store import FILE_NAME, Store, StoreError, log, required, transaction


def supersede(store: Store, record: int, who: str, why: str) -> None:
    store.execute("UPDATE results SET state = 'superseded' WHERE id = ?", (record,))
    log(store, who, "Superseded", record, why)


def release_one(store: Store, record: int, approver: str, letterhead: str, reason: str) -> None:
    row = rows.row_of(store, record)
    if row["evidence"] == Evidence.SIMULATED:
        raise InputError(f"{row['sample']} was scored by a simulated model, so it cannot be released.")
    if (state := recorded_in(store, row["model_key"]) or ModelState.UNVERIFIED) is not ModelState.VERIFIED:
        raise InputError(
            f"{row['sample']} cannot be released: its model, {row['model']}, is {state.word}. {state.meaning} "
            "Nothing was released."
        )
    _refuse_if_rejected_in_hindsight(store, record)
    why = required(row["reason"] or reason, f"the reason for amending {row['sample']}") if row["amends"] else ""
    store.execute(
        "UPDATE results SET state = 'released', verified = 1, approver = ?, released_at = ?, reason = ?, "
        "letterhead = ? WHERE id = ?",
        (approver, now(), why, letterhead, record),
    )
    also = "The approver is also the operator" if rows.signoff_of(row).is_operator(approver) else ""
    log(store, approver, "Released", record, "; ".join(filter(None, [why, also])))
    if row["amends"]:
        supersede(store, row["amends"], approver, f"By record {record}")


def note_change(who: str, action: str, change: str, reason: str) -> None:
    who, reason = required(who, "your name"), required(reason, "the reason")
    with transaction(writing=True) as store:
        log(store, who, action, detail=f"{change}. {reason}")


def note_export(who: str, what: str, records: Sequence[int] = ()) -> list[str]:
    """Returns a note if the trail could not be written. A lab with no record yet gets none for this."""
    try:
        if (home() / FILE_NAME).exists():
            with transaction(writing=True) as store:
                for record in (*records, *([] if records else [None])):
                    log(store, who, f"Exported: {what}", record)
    except StoreError as problem:
        return [f"The export is not in the audit trail. {problem}"]
    return []


def _refuse_if_rejected_in_hindsight(store: Store, record: int) -> None:
    """A draft from a version-1 record was called before its run had a verdict."""
    found = store.execute(
        "SELECT target FROM control_runs JOIN result_files USING (sha256) "
        "WHERE result = ? AND result <= judged_after AND verdict = 'rejected'",
        (record,),
    ).fetchall()
    if not found:
        return
    result = rows.entries_of(store, [record])[0].result
    unused = set(result.features) - set(result.card.inputs)
    if result.score is not None and (rejected := [row["target"] for row in found if row["target"] not in unused]):
        raise InputError(
            f"The positive control of {rejected[0]} rejects the run of record {record}. "
            "Drop its files again to score it under that verdict. Nothing was released."
        )


def retract(record: int, who: str, reason: str) -> None:
    """For a result that should never have been, such as one under the wrong sample's name. It stays, marked so."""
    who, reason = required(who, "your name"), required(reason, "the reason for retracting")
    with transaction(writing=True) as store:
        row = rows.row_of(store, record)
        if row["state"] not in (Standing.DRAFT, Standing.RELEASED):
            raise InputError(f"Record {record} is already {row['state']}.")
        drop_pending_amendments(store, row, who)
        store.execute("UPDATE results SET state = 'retracted' WHERE id = ?", (record,))
        log(store, who, "Retracted", record, reason)


def drop_pending_amendments(store: Store, row: sqlite3.Row, who: str) -> None:
    pending = "SELECT id FROM results WHERE lineage = ? AND amends = ? AND state = 'draft'"
    for draft in store.execute(pending, (row["lineage"], row["id"])).fetchall():
        supersede(store, draft["id"], who, "Overtaken by a later change")
