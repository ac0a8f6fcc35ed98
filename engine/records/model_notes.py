"""What the lab keeps about a model, and its file must not hold: its report, and whom it was fitted to."""

import zlib
from collections.abc import Collection

import msgspec
from msgspec import Struct

from engine.charts.shapes import Chart
from engine.domain.document import Document, Section, Table
from engine.domain.model import Model, ModelState
from engine.records import set_up_samples
from engine.records.controls import keep_set_up_limits
from engine.records.model_states import keep_state
from engine.records.store import Store, transaction
from engine.records.stored_charts import StoredChart
from engine.workflow.evaluation.own_patients import Met
from engine.workflow.evaluation.proof import Proof
from engine.workflow.models.stored import converted


class _Table(Struct):
    title: str
    header: tuple[str, ...]
    rows: list[tuple[str | float | None, ...]]
    shown: int


class _Section(Struct):
    title: str
    text: str
    facts: list[tuple[str, str]]
    charts: list[StoredChart]
    tables: list[_Table]


class _Report(Struct):
    title: str
    subtitle: str
    sections: list[_Section]
    simulated: bool
    signed: bool


def _packed(report: _Report) -> bytes:
    return zlib.compress(msgspec.msgpack.encode(report))


def _unpacked(body: bytes) -> _Report:
    return msgspec.msgpack.decode(zlib.decompress(body), type=_Report)


def keep(proof: Proof, who: str = "") -> None:
    """All that the record holds on a new model, or nothing."""
    plain = msgspec.to_builtins(proof.report, enc_hook=lambda value: value.item())  # NumPy's own numbers
    key, body = proof.model.key, _packed(msgspec.convert(plain, _Report))
    with transaction(writing=True) as store:
        store.execute("INSERT OR REPLACE INTO model_reports VALUES (?, ?)", (key, body))
        rows = [(key, each.sample, each.patient, each.collected) for each in proof.met]
        store.executemany("INSERT OR IGNORE INTO model_patients VALUES (?, ?, ?, ?)", rows)
        if proof.state is ModelState.DEMO:
            return
        keep_state(store, proof.model, proof.state, proof.reason, who)
        pairs = zip(proof.group.samples, proof.group.infos, strict=True)
        marks = [(key, mark) for sample, info in pairs for mark in sample.marks(info.patient.id)]
        store.executemany("INSERT OR IGNORE INTO model_samples VALUES (?, ?)", marks)
        keep_set_up_limits(store, (control.run for control in proof.controls if control.run), who)
        if proof.is_calibration:
            set_up_samples.keep(store, proof.model, proof.group)


def patients_of(model: Model) -> frozenset[Met]:
    with transaction() as store:
        found = store.execute("SELECT sample, patient, collected FROM model_patients WHERE model = ?", (model.key,))
        return frozenset(Met(*row) for row in found)


def with_reports(models: Collection[Model]) -> set[str]:
    with transaction() as store:
        kept = {row[0] for row in store.execute("SELECT model FROM model_reports")}
    return {model.card.name for model in models if model.key in kept}


def report_of(model: Model) -> Document | None:
    with transaction() as store:
        row = store.execute("SELECT body FROM model_reports WHERE model = ?", (model.key,)).fetchone()
        if row is None:
            return None
        stored = _unpacked(row[0])
    sections = [
        Section(s.title, s.text, s.facts, converted(s.charts, list[Chart]), converted(s.tables, list[Table]))
        for s in stored.sections
    ]
    return Document(stored.title, stored.subtitle, sections, stored.simulated, stored.signed)


def forget(store: Store, patient: str, samples: Collection[str]) -> bool:
    """An erased patient leaves the lists of samples; False if none had them. The figures stay, as they name nobody."""
    changes = store.total_changes
    names = {name.casefold() for name in (patient, *samples) if name}
    store.executemany(
        "DELETE FROM model_patients WHERE patient = ?1 OR (sample = ?1 AND patient = '')", [(name,) for name in names]
    )
    set_up_samples.forget(store, names)
    for key, body in store.execute("SELECT model, body FROM model_reports").fetchall():
        report = _unpacked(body)
        for section in report.sections:
            section.facts = [fact for fact in section.facts if not _quotes(fact[1], names)]
            for table in (table for table in section.tables if table.header[0] == "Sample"):
                table.rows = [row for row in table.rows if not _is_about(row, table.header, names)]
        if report != _unpacked(body):
            store.execute("UPDATE model_reports SET body = ? WHERE model = ?", (_packed(report), key))
    return store.total_changes > changes


def _quotes(text: str, names: Collection[str]) -> bool:
    return any(f"“{name}”" in text.casefold() or f"patient {name} " in text.casefold() for name in names)


def _is_about(row: tuple[str | float | None, ...], header: tuple[str, ...], names: Collection[str]) -> bool:
    ids = {
        str(cell).casefold().partition(" (record ")[0]
        for cell, column in zip(row, header, strict=True)
        if column in ("Sample", "Patient")
    }
    return not ids.isdisjoint(names) or any(_quotes(cell, names) for cell in row if isinstance(cell, str))
