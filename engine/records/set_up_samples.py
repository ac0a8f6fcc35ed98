"""The samples that a test was last calibrated on. History's cancers join them to verify the model."""

import sqlite3
import zlib
from collections import Counter
from collections.abc import Collection, Iterator
from dataclasses import replace

from msgspec import Struct

from engine.domain.assay import Assay
from engine.domain.cohort import Group
from engine.domain.model import Model
from engine.domain.patient import Patient
from engine.domain.sample import Sample
from engine.domain.sample_info import SampleInfo
from engine.files.source import SourceFile
from engine.records.store import Store
from engine.records.stored import StoredDetails, StoredFile, info_of, pack, stored_details, unpack
from engine.workflow.assays import assay_named
from engine.workflow.models.stored import converted

# Once History has a diagnosis for the same values, that one counts, with any correction of it.
_DIAGNOSED_IN_HISTORY = "SELECT fingerprint FROM measurements JOIN diagnoses USING (result)"
_MARK = " (record of the set-up)"


class _Details(Struct):
    details: StoredDetails
    sources: tuple[StoredFile, ...]


def keep(store: Store, model: Model, group: Group[Sample]) -> None:
    assay = assay_named(model.card.assay)
    in_history = {row[0] for row in store.execute(_DIAGNOSED_IN_HISTORY)}
    # A column that differs for everyone, such as an address, is no batch or kit, and may name the patient.
    cells = Counter(column for column, _ in {cell for info in group.infos for cell in info.extra.items()})
    strata = {column for column, count in cells.items() if 2 * count <= len(group.infos)}
    store.execute("DELETE FROM set_up_samples WHERE assay = ?", (assay.key,))
    for sample, info in zip(group.samples, group.infos, strict=True):
        if sample.fingerprint in in_history or not (values := assay.stored_values(sample, model)):
            continue
        name, patient = sample.id.removesuffix(_MARK), Patient(info.patient.id, sex=info.patient.sex, age=info.years)
        extra = {column: cell for column, cell in info.extra.items() if column in strata}
        needed = replace(info.named(name), patient=patient, extra=extra, requester="", comment="")
        details = pack(_Details(stored_details(needed), converted(sample.sources, tuple[StoredFile, ...])))
        row = (assay.key, name, patient.id, info.diagnosis.value, sample.fingerprint, details, zlib.compress(values, 1))
        store.execute("INSERT OR REPLACE INTO set_up_samples VALUES (?, ?, ?, ?, ?, ?, ?)", row)


def rows_of(store: Store, assay: str) -> list[sqlite3.Row]:
    query = f"SELECT * FROM set_up_samples WHERE assay = ? AND fingerprint NOT IN ({_DIAGNOSED_IN_HISTORY})"
    return store.execute(query, (assay,)).fetchall()


def restored(store: Store, assay: Assay[Sample], taken: Collection[str]) -> Iterator[tuple[Sample, SampleInfo]]:
    """`taken` are the IDs that History's own samples have."""
    for row in rows_of(store, assay.key):
        stored, name = unpack(row["details"], _Details), row["sample"] + (_MARK if row["sample"] in taken else "")
        named = Sample(id=name, sources=converted(stored.sources, tuple[SourceFile, ...]))
        yield assay.restored(named, zlib.decompress(row["body"])), info_of(stored.details).named(name)


def forget(store: Store, names: Collection[str]) -> None:
    statement = "DELETE FROM set_up_samples WHERE folded(patient) = ?1 OR (folded(sample) = ?1 AND patient = '')"
    store.executemany(statement, [(name,) for name in names])
