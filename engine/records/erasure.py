"""Erasing one patient on request."""

from dataclasses import dataclass

from engine.core.errors import InputError, counted
from engine.records import rows
from engine.records.model_notes import forget
from engine.records.runs import forget_runs
from engine.records.store import Store, StoreError, connection, log, required, transaction


@dataclass(frozen=True)
class Erasure:
    records: list[int]
    files: set[str]  # checksums
    runs: set[int]  # which cannot be opened again


def _reach(store: Store, record: int) -> Erasure:
    chosen, records = rows.row_of(store, record), rows.records_of_patient(store, record)
    name = (chosen["patient"] or chosen["sample"]).casefold()
    files = {row[0] for row in store.execute("SELECT sha256 FROM mentions WHERE folded(name) = ?", (name,))}
    for each in records:
        files.update(row[0] for row in store.execute("SELECT sha256 FROM result_files WHERE result = ?", (each,)))
    numbers = {row[0] for file in files for row in store.execute("SELECT run FROM run_files WHERE sha256 = ?", (file,))}
    return Erasure(records, files, numbers | {rows.row_of(store, each)["run"] for each in records})


def what_would_go(record: int) -> list[tuple[str, str]]:
    with transaction() as store:
        reach = _reach(store, record)
        results = [
            (
                f"Record {e.signoff.record}",
                ", ".join([e.result.sample, e.result.test, e.result.call.word, e.signoff.word]),
            )
            for e in rows.entries_of(store, sorted(reach.records))
        ]
        query = "SELECT name FROM run_files JOIN files USING (sha256) WHERE sha256 = ? AND content IS NOT NULL"
        names = sorted({row[0] for file in reach.files for row in store.execute(query, (file,))})
    return [
        *results,
        *(("Stored copy", name) for name in names),
        *(
            (f"Run {number}", "Its layouts and typed details. Other patients' results stay")
            for number in sorted(reach.runs)
        ),
    ]


def erase_patient(record: int, who: str) -> str:
    """Removes this record's patient: their results, and what is stored behind those. Returns what happened."""
    required(who, "your name")
    with transaction(writing=True) as store:
        chosen = rows.row_of(store, record)
        reach, name = _reach(store, record), chosen["patient"] or chosen["sample"]
        records, files = reach.records, reach.files
        forget_runs(store, reach.runs)
        forget(store, chosen["patient"], {rows.row_of(store, each)["sample"] for each in records})
        for each in records:
            store.execute("DELETE FROM audit_details WHERE audit IN (SELECT id FROM audit WHERE result = ?)", (each,))
            store.execute("DELETE FROM results WHERE id = ?", (each,))
            log(store, who, "Erased", each)
        store.execute("DELETE FROM audit_details WHERE instr(detail, ?)", (f"“{name}”",))
        for statement in ("UPDATE files SET content = NULL WHERE sha256 = ?", "DELETE FROM mentions WHERE sha256 = ?"):
            store.executemany(statement, [(checksum,) for checksum in files])
        store.execute("DELETE FROM control_states WHERE id NOT IN (SELECT controls FROM results)")
        log(store, who, f"Patient erased: {counted(len(records), 'result')}")
    return _compacted(f"{counted(len(records), 'result')} erased.")


def erase_set_up_patient(name: str, who: str) -> str:
    """For one whom a model was set up or trained on, and who has no result. `name` is their ID, or their sample's."""
    name, who = required(name, "the ID"), required(who, "your name")
    with transaction(writing=True) as store:
        if store.execute("SELECT 1 FROM results WHERE folded(patient) = ?", (name.casefold(),)).fetchone():
            raise InputError(f"{name} has results too. Select one, and use “Erase this patient…”, which erases all.")
        if not forget(store, name, [name]):
            raise InputError(f"No model's samples or report has the ID {name}.")
        log(store, who, "Set-up patient erased")
    return _compacted("The patient is erased from the models' samples and reports.")


def _compacted(done: str) -> str:
    try:
        with connection(create=True) as store:
            store.execute("VACUUM")  # also clears what index pages still held
    except StoreError:
        return f"{done} The file could not be compacted, so scraps of the IDs may stay in it until the next erasure."
    return done
