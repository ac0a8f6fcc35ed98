"""Erasing one patient on request."""

from dataclasses import dataclass

from engine.core.errors import counted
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
    done = f"{counted(len(records), 'result')} erased."
    try:
        with connection(create=True) as store:
            store.execute("VACUUM")  # also clears what index pages still held
    except StoreError:
        return f"{done} The file could not be compacted, so scraps of the IDs may stay in it until the next erasure."
    return done
