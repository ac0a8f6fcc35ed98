"""What the record knows of each patient ID, in any letter case."""

import sqlite3
from collections.abc import Collection
from datetime import date

from engine.domain.patient import Patient, Sex
from engine.records.store import Store, StoreError, transaction


def rows_of(store: Store, patient: str) -> list[sqlite3.Row]:
    """Their standing results whose details were not in doubt, the latest first."""
    query = "SELECT * FROM results WHERE patient_key = ? AND state IN ('draft', 'released') ORDER BY id DESC"
    return store.execute(query, (patient.casefold(),)).fetchall()


def known(rows: Collection[sqlite3.Row]) -> Patient:
    """The latest word on each detail."""
    patient, name, sex, born = (next((r[c] for r in rows if r[c]), "") for c in ("patient", "name", "sex", "born"))
    return Patient(patient, name, Sex(sex), date.fromisoformat(born) if born else None)


def known_patients(token: str, ids: Collection[str], checksums: Collection[str]) -> dict[str, tuple[Patient, int]]:
    """By ID, each with a record that says so. This run and these files are left out, as they are being scored again."""
    try:
        with transaction() as store:
            own = {
                row[0]
                for row in store.execute(
                    "SELECT results.id FROM results JOIN runs ON run = runs.id WHERE token = ?", (token,)
                )
            }
            for checksum in checksums:
                own.update(
                    row[0]
                    for row in store.execute(
                        "SELECT result FROM result_files WHERE sha256 = ? AND is_source", (checksum,)
                    )
                )
            found = {name: [row for row in rows_of(store, name) if row["id"] not in own] for name in ids}
    except StoreError:  # then nothing is saved either, and a message says so
        return {}
    return {name: (known(rows), rows[0]["id"]) for name, rows in found.items() if rows}
