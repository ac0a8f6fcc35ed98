"""What people do to stored results: release, amend, name the lot, erase."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import date

from engine.errors import InputError, counted
from engine.models.card import Evidence
from engine.records import rows
from engine.records.saving import supersede
from engine.records.store import Store, connection, log, transaction
from engine.reports.content import Letterhead, Signoff, State, now


def _require(text: str, what: str) -> str:
    if not text.strip():
        raise InputError(f"Enter {what}.")
    return text.strip()


def release(records: Sequence[int], approver: str, head: Letterhead, reason: str = "") -> None:
    """All or none. `reason` is for amendments that have none yet."""
    approver = _require(approver, "the approver's name")
    with transaction(writing=True) as store:
        letterhead = rows.share(store, head)
        for record in records:
            row = rows.row_of(store, record)
            if row["evidence"] == Evidence.SIMULATED:
                raise InputError(f"{row['sample']} was scored by a simulated model, so it cannot be released.")
            if row["state"] != State.DRAFT:
                raise InputError(f"{row['sample']} (record {record}) is already {row['state']}. Nothing was released.")
            why = _require(row["reason"] or reason, f"the reason for amending {row['sample']}") if row["amends"] else ""
            store.execute(
                "UPDATE results SET state = 'released', approver = ?, released_at = ?, reason = "
                "?, letterhead = ? WHERE id = ?",
                (approver, now(), why, letterhead, record),
            )
            log(store, approver, "Released", record, why)
            if row["amends"]:
                supersede(store, row["amends"], approver, f"By record {record}")


def amend(record: int, who: str, reason: str, patient: str, name: str, collected: date | None) -> int:
    """A draft that corrects a released result's patient details. What could change the call is scored again instead."""
    who, reason = _require(who, "your name"), _require(reason, "the reason for the amendment")
    with transaction(writing=True) as store:
        row, (entry,) = rows.row_of(store, record), rows.entries_of(store, [record])
        if row["state"] != State.RELEASED:
            raise InputError(
                "Only a released result can be amended. To change a draft, correct its files and drop them again."
            )
        old, version = entry.result.info, entry.signoff.version
        for pending in store.execute(
            "SELECT id, version FROM results WHERE sample = ? AND amends = ? AND state = 'draft'",
            (row["sample"], record),
        ).fetchall():
            supersede(store, pending["id"], who, "By a later amendment")
            version = max(version, pending["version"])
        info = replace(old, patient=patient.strip(), name=name.strip(), collected=collected)
        signoff = Signoff(
            now(), who, row["lot"], version=version + 1, amends=record, reason=reason, retest_of=row["retest_of"]
        )
        new = rows.insert(store, replace(entry.result, info=info), signoff, row["run"], row["card"], row["letterhead"])
        changed = [
            f"{field} “{getattr(old, field) or ''}” to “{getattr(info, field) or ''}”"
            for field in ("patient", "name", "collected")
            if getattr(old, field) != getattr(info, field)
        ]
        log(store, who, "Amended", new, "; ".join([reason, *changed]))
        return new


def set_lot(records: Sequence[int], who: str, lot: str) -> None:
    """On those that are still drafts, and on the controls of their plates."""
    with transaction(writing=True) as store:
        for entry in rows.entries_of(store, records):
            record, old = entry.signoff.record, entry.signoff.lot
            if entry.signoff.state is State.DRAFT and old != lot:
                store.execute(
                    "UPDATE results SET lot = ?, words = ? WHERE id = ?",
                    (lot, rows.search_words(entry.result, replace(entry.signoff, lot=lot)), record),
                )
                store.executemany(
                    "UPDATE controls SET lot = ? WHERE sha256 = ?",
                    [(lot, file.sha256) for file in entry.result.sources],
                )
                log(store, who, "Lot changed", record, f"From “{old}” to “{lot}”")


def records_of_patient(store: Store, patient: str, sample: str) -> list[int]:
    """The patient's results, with those of their samples that name no patient. With no patient, the sample's."""
    found = store.execute(
        "SELECT id FROM results WHERE patient = ?1 AND ?1 != '' UNION SELECT id FROM results WHERE +patient = '' "
        "AND sample IN (SELECT sample FROM results WHERE patient = ?1 AND ?1 != '' UNION SELECT ?2)",
        (patient, sample),
    )
    return [row[0] for row in found]


def erase_patient(patient: str, sample: str, who: str) -> int:
    """Removes the results, and every stored file that they came from or that lists the patient. Counts the results."""
    who = _require(who, "your name")
    with transaction(writing=True) as store:
        records = set(records_of_patient(store, patient, sample))
        for record in list(records):  # an original that an amendment moved to this patient is theirs too
            while record := rows.row_of(store, record)["amends"]:
                if not store.execute("SELECT 1 FROM results WHERE id = ?", (record,)).fetchone():
                    break
                records.add(record)
        names = {patient, sample} - {""}
        files: set[str] = set()
        for record in records:
            names.add(rows.row_of(store, record)["sample"])
            files.update(row[0] for row in store.execute("SELECT sha256 FROM result_files WHERE result = ?", (record,)))
            store.execute("DELETE FROM audit_details WHERE audit IN (SELECT id FROM audit WHERE result = ?)", (record,))
            store.execute("DELETE FROM results WHERE id = ?", (record,))
            log(store, who, "Erased", record)
        for name in names:
            files.update(row[0] for row in store.execute("SELECT sha256 FROM mentions WHERE name = ?", (name,)))
            store.execute("DELETE FROM mentions WHERE name = ?", (name,))
            store.execute("DELETE FROM audit_details WHERE instr(detail, ?)", (f"“{name}”",))
        store.executemany("UPDATE files SET content = NULL WHERE sha256 = ?", [(checksum,) for checksum in files])
        store.execute("DELETE FROM runs WHERE id NOT IN (SELECT run FROM results)")
        log(store, who, f"Patient erased: {counted(len(records), 'result')}")
    with connection(create=True) as store:
        store.execute("VACUUM")  # also clears what index pages still held
    return len(records)
