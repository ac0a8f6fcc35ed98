"""Erasing one patient on request."""

from engine.core.errors import counted
from engine.records import rows
from engine.records.model_notes import forget
from engine.records.store import connection, log, required, transaction


def erase_patient(record: int, who: str) -> int:
    """Removes this record's patient: their results, and the stored files behind those. Returns how many results."""
    required(who, "your name")
    with transaction(writing=True) as store:
        chosen = rows.row_of(store, record)
        records = rows.records_of_patient(store, record)
        name = chosen["patient"] or chosen["sample"]
        files = {
            row[0] for row in store.execute("SELECT sha256 FROM mentions WHERE folded(name) = ?", (name.casefold(),))
        }
        forget(store, chosen["patient"], {rows.row_of(store, each)["sample"] for each in records})
        for each in records:
            files.update(row[0] for row in store.execute("SELECT sha256 FROM result_files WHERE result = ?", (each,)))
            store.execute("DELETE FROM audit_details WHERE audit IN (SELECT id FROM audit WHERE result = ?)", (each,))
            store.execute("DELETE FROM results WHERE id = ?", (each,))
            log(store, who, "Erased", each)
        store.execute("DELETE FROM audit_details WHERE instr(detail, ?)", (f"“{name}”",))
        for statement in ("UPDATE files SET content = NULL WHERE sha256 = ?", "DELETE FROM mentions WHERE sha256 = ?"):
            store.executemany(statement, [(checksum,) for checksum in files])
        store.execute("DELETE FROM runs WHERE id NOT IN (SELECT run FROM results)")
        log(store, who, f"Patient erased: {counted(len(records), 'result')}")
    with connection(create=True) as store:
        store.execute("VACUUM")  # also clears what index pages still held
    return len(records)
