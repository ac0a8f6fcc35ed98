"""Whether a result is a new version of a stored one, a retest, or another sample that has the same ID."""

import sqlite3
from collections.abc import Sequence

from engine.domain.report import Entry
from engine.domain.result import Call, Result
from engine.records import rows
from engine.records.store import Store
from engine.workflow.scoring import ScoredBatch


class Versions:
    def __init__(self, store: Store, batch: ScoredBatch, on_screen: Sequence[Entry]) -> None:
        self._store = store
        self.dropped = {file.sha256 for file in batch.files}
        here = self.dropped | {file.path for file in batch.files}
        # Their files are still in the batch, as they were or corrected.
        self.in_batch = {
            entry.signoff.record
            for entry in on_screen
            if all(file.sha256 in here or file.path in here for file in entry.result.sources)
        }

    def sources(self, record: int) -> set[str]:
        found = self._store.execute("SELECT sha256 FROM result_files WHERE result = ? AND is_source", (record,))
        return {row[0] for row in found}

    def namesakes(self, result: Result) -> list[sqlite3.Row]:
        """The current records of this sample ID in this test, the oldest first."""
        current = "SELECT * FROM results WHERE sample = ? AND assay = ? AND state != 'superseded' ORDER BY id"
        return self._store.execute(current, (result.sample, result.card.assay)).fetchall()

    def is_earlier_version(self, row: sqlite3.Row, result: Result) -> bool:
        """An ID alone proves nothing: labs use S1 again and again."""
        if self.sources(row["id"]) & {file.sha256 for file in result.sources}:
            return True
        info = result.info
        if row["id"] in self.in_batch:
            return "" in (row["patient"], info.patient.id) or row["patient"] == info.patient.id
        if not info.patient.id or (row["patient"], row["collected"]) != (
            info.patient.id,
            str(info.specimen.collected or ""),
        ):
            return False
        names = {file.name for file in rows.entries_of(self._store, [row["id"]])[0].result.sources}
        return row["call"] != Call.INVALID and bool(
            info.specimen.collected or names & {file.name for file in result.sources}
        )

    def would_lose_work(self, row: sqlite3.Row, result: Result) -> bool:
        """As when a file is dropped again days later, without its sample sheet or its excluded wells."""
        if row["id"] in self.in_batch:
            return False
        old = rows.entries_of(self._store, [row["id"]])[0].result
        fewer_files = len(result.sources) < len(old.sources) or len(result.companions) < len(old.companions)
        return fewer_files or not set(old.adjustments) <= set(result.adjustments)

    def invalid_attempt(self, result: Result) -> int | None:
        """The latest result of this sample or patient in this test from other files, if it was invalid."""
        found = self._store.execute(
            "SELECT id, call, patient FROM results WHERE id IN "
            "(SELECT id FROM results WHERE sample = ? UNION SELECT id FROM results WHERE patient = ?) "
            "AND assay = ? AND state IN ('draft', 'released') ORDER BY id DESC",
            (result.sample, result.info.patient.id or None, result.card.assay),
        ).fetchall()
        checksums = {file.sha256 for file in result.sources}
        own = (row for row in found if row["patient"] in ("", result.info.patient.id))
        latest = next((row for row in own if not self.sources(row["id"]) & checksums), None)
        return latest["id"] if latest and latest["call"] == Call.INVALID else None

    def from_these_files(self) -> list[sqlite3.Row]:
        """The drafts and released results that came from nothing but the batch's files."""
        records = set(self.in_batch)
        for checksum in self.dropped:
            found = self._store.execute("SELECT result FROM result_files WHERE sha256 = ? AND is_source", (checksum,))
            records.update(row[0] for row in found.fetchall() if self.sources(row[0]) <= self.dropped)
        current = "SELECT * FROM results WHERE id = ? AND state IN ('draft', 'released')"
        return [row for record in sorted(filter(None, records)) for row in self._store.execute(current, (record,))]
