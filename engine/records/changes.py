"""What people do to stored results: release, amend and retract."""

import sqlite3
from collections.abc import Sequence
from dataclasses import replace
from datetime import date

from engine.core.clock import now
from engine.core.errors import InputError
from engine.domain.letterhead import Letterhead
from engine.domain.model import Evidence
from engine.domain.signoff import Signoff, Standing
from engine.records import rows
from engine.records.diagnoses import keep_from_sheet
from engine.records.saving import supersede
from engine.records.store import Store, log, required, transaction


def release(records: Sequence[int], approver: str, head: Letterhead, reason: str = "") -> None:
    """All or none. `reason` is for amendments that have none yet."""
    approver = required(approver, "the approver's name")
    with transaction(writing=True) as store:
        letterhead = rows.share_letterhead(store, head)
        for record in records:
            row = rows.row_of(store, record)
            if row["evidence"] == Evidence.SIMULATED:
                raise InputError(f"{row['sample']} was scored by a simulated model, so it cannot be released.")
            if row["state"] != Standing.DRAFT:
                raise InputError(f"{row['sample']} (record {record}) is already {row['state']}. Nothing was released.")
            _refuse_if_rejected_in_hindsight(store, record)
            why = required(row["reason"] or reason, f"the reason for amending {row['sample']}") if row["amends"] else ""
            store.execute(
                "UPDATE results SET state = 'released', approver = ?, released_at = ?, reason = "
                "?, letterhead = ? WHERE id = ?",
                (approver, now(), why, letterhead, record),
            )
            log(store, approver, "Released", record, why)
            if row["amends"]:
                supersede(store, row["amends"], approver, f"By record {record}")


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


def amend(record: int, who: str, reason: str, patient: str, name: str, collected: date | None) -> int:
    """A draft that corrects a released result's patient details. What could change the call is scored again instead."""
    who, reason = required(who, "your name"), required(reason, "the reason for the amendment")
    with transaction(writing=True) as store:
        row, (entry,) = rows.row_of(store, record), rows.entries_of(store, [record])
        if row["state"] != Standing.RELEASED:
            raise InputError(
                "Only a released result can be amended. To change a draft, correct its files and drop them again."
            )
        old = entry.result.info
        info = replace(
            old,
            patient=replace(old.patient, id=patient.strip(), name=name.strip()),
            specimen=replace(old.specimen, collected=collected),
        )
        age_then = replace(info, patient=replace(info.patient, age=None)).years
        if old.patient.born and collected != old.specimen.collected and age_then != old.patient.age:
            raise InputError(
                "That date changes the patient's age, which bears on the call. "
                "Correct the sample sheet and drop it again."
            )
        _drop_pending_amendments(store, row, who)
        version = rows.next_version(store, row["lineage"])
        signoff = Signoff(
            now(), who, row["lot"], version=version, amends=record, reason=reason, retest_of=row["retest_of"]
        )
        # It answers to the same input as the original, so that scoring those files again does not undo it.
        amended, digest = replace(entry.result, info=info), row["digest"]
        new = rows.insert(store, amended, digest, signoff, row["run"], row["card"], row["letterhead"], row["lineage"])
        store.execute(
            "INSERT INTO measurements SELECT ?, fingerprint, trainable, body FROM measurements WHERE result = ?",
            (new, record),
        )
        if old.patient.id in ("", info.patient.id) and old.patient.may_be(info.patient):
            keep_from_sheet(store, new, amended, who)
        before, after = old.details, info.details
        changed = [
            f"{column} “{before.get(column, '')}” to “{after.get(column, '')}”"
            for column in ("patient", "name", "collected")
            if before.get(column) != after.get(column)
        ]
        log(store, who, "Amended", new, "; ".join([reason, *changed]))
        return new


def retract(record: int, who: str, reason: str) -> None:
    """For a result that should never have been, such as one under the wrong sample's name. It stays, marked so."""
    who, reason = required(who, "your name"), required(reason, "the reason for retracting")
    with transaction(writing=True) as store:
        row = rows.row_of(store, record)
        if row["state"] not in (Standing.DRAFT, Standing.RELEASED):
            raise InputError(f"Record {record} is already {row['state']}.")
        _drop_pending_amendments(store, row, who)
        store.execute("UPDATE results SET state = 'retracted' WHERE id = ?", (record,))
        log(store, who, "Retracted", record, reason)


def _drop_pending_amendments(store: Store, row: sqlite3.Row, who: str) -> None:
    pending = "SELECT id FROM results WHERE lineage = ? AND amends = ? AND state = 'draft'"
    for draft in store.execute(pending, (row["lineage"], row["id"])).fetchall():
        supersede(store, draft["id"], who, "Overtaken by a later change")
