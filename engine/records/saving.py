"""Saving a batch as it is scored. Scoring a sample again makes a new version; nothing is overwritten."""

import hashlib
import sqlite3
import zlib
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from engine.errors import counted
from engine.files import limits
from engine.files.source import SourceFile
from engine.jobs import UNWATCHED, Job
from engine.records import rows
from engine.records.store import Store, log, transaction
from engine.reports.content import Entry, Letterhead, Signoff, State, minute, now
from engine.results import Call, Result
from engine.scoring import Batch

COPIED_BYTES = 5 * limits.MB


@dataclass(frozen=True)
class Saved:
    entries: list[Entry]  # one for each result, examples included
    notes: list[str]


def save_batch(
    batch: Batch, head: Letterhead, operator: str, lot: str, on_screen: Collection[int] = (), job: Job = UNWATCHED
) -> Saved:
    """`on_screen` holds the records of this batch as it stood before the user's last change."""
    fresh = Signoff(now(), operator, lot)
    if all(result.is_example for result in batch.results):
        return Saved([Entry(result, fresh) for result in batch.results], [])
    with transaction(writing=True) as store:
        saver = _Saver(store, batch, head, fresh)
        entries = []
        for done, result in enumerate(batch.results):
            job.step(done / len(batch.results), "Saving")
            entries.append(Entry(result, fresh) if result.is_example else saver.save(result))
        kept = {entry.signoff.record for entry in entries}
        saver.withdraw([record for record in on_screen if record not in kept])
    earlier = [signoff for signoff in saver.earlier if signoff.record not in on_screen]
    notes = []
    if earlier:
        first = minute(min(signoff.scored_at for signoff in earlier))
        notes.append(
            f"These files were scored before, first on {first}: {counted(len(earlier), 'sample')} already "
            "had a record. Nothing was saved twice."
        )
    if amendments := sum(bool(entry.signoff.amends) and entry.signoff.state is State.DRAFT for entry in entries):
        notes.append(
            f"{counted(amendments, 'result')} now differs from what was released. "
            "The released one stands until its amendment is released."
        )
    return Saved(entries, notes)


def supersede(store: Store, record: int, who: str, why: str) -> None:
    store.execute("UPDATE results SET state = 'superseded' WHERE id = ?", (record,))
    log(store, who, "Superseded", record, why)


class _Saver:
    def __init__(self, store: Store, batch: Batch, head: Letterhead, fresh: Signoff) -> None:
        self.store, self.batch, self.fresh = store, batch, fresh
        self.earlier: list[Signoff] = []
        self._letterhead = rows.share(store, head)
        self._cards = {
            id(card): rows.share(store, card) for card in {id(r.card): r.card for r in batch.results}.values()
        }
        self._run: int | None = None
        self._files: set[str] = set()

    def _sources(self, record: int) -> set[str]:
        return {
            row[0]
            for row in self.store.execute("SELECT sha256 FROM result_files WHERE result = ? AND is_source", (record,))
        }

    def save(self, result: Result) -> Entry:
        live = "SELECT * FROM results WHERE sample = ? AND assay = ? AND state != 'superseded' ORDER BY id"
        checksums = {file.sha256 for file in result.sources}
        versions = [
            row
            for row in self.store.execute(live, (result.sample, result.card.assay)).fetchall()
            if self._sources(row["id"]) & checksums
        ]
        self.earlier += map(rows.signoff_of, versions[-1:])
        card = self._cards[id(result.card)]
        digest = rows.digest_of(result, card)
        same = next((row for row in reversed(versions) if row["digest"] == digest), None)
        for row in versions:
            if row["state"] == State.DRAFT and row is not same:
                supersede(self.store, row["id"], self.fresh.operator, "Scored again, with other input or settings")
        if same is not None:
            if same["state"] == State.DRAFT and same["prevalence"] != result.prevalence:
                self.store.execute("UPDATE results SET prevalence = ? WHERE id = ?", (result.prevalence, same["id"]))
                log(
                    self.store,
                    self.fresh.operator,
                    "Prevalence changed",
                    same["id"],
                    f"From {same['prevalence']} to {result.prevalence}",
                )
            return (
                rows.entries_of(self.store, [same["id"]])[0]
                if same["state"] == State.RELEASED
                else Entry(result, rows.signoff_of(same))
            )

        signoff = replace(self.fresh, retest_of=self._invalid_attempt(result, versions))
        if versions:
            released = next((row["id"] for row in reversed(versions) if row["state"] == State.RELEASED), None)
            last = versions[-1]
            signoff = replace(signoff, version=last["version"] + 1, amends=released, lot=last["lot"] or signoff.lot)
        for file in (*result.sources, *result.companions):
            self._keep(file)
        record = rows.insert(self.store, result, signoff, self._run_id(), card, self._letterhead)
        log(self.store, signoff.operator, "Scored", record, "; ".join([result.call.word, *result.adjustments]))
        return Entry(result, replace(signoff, record=record))

    def _invalid_attempt(self, result: Result, versions: Sequence[sqlite3.Row]) -> int | None:
        """The latest other result of this sample or patient in this test, if it was invalid."""
        if versions and versions[-1]["retest_of"]:
            return int(versions[-1]["retest_of"])
        found = self.store.execute(
            "SELECT id, call FROM results WHERE id IN (SELECT id FROM results WHERE sample = ? UNION "
            "SELECT id FROM results WHERE patient = ?) "
            "AND assay = ? AND state != 'superseded' ORDER BY id DESC",
            (result.sample, result.info.patient or None, result.card.assay),
        ).fetchall()
        checksums = {file.sha256 for file in result.sources}
        latest = next((row for row in found if not self._sources(row["id"]) & checksums), None)
        return latest["id"] if latest and latest["call"] == Call.INVALID else None

    def _run_id(self) -> int:
        if self._run is None:
            sources = {file.sha256 for result in self.batch.results if not result.is_example for file in result.sources}
            examples = {file.sha256 for result in self.batch.results for file in result.sources} - sources
            controls = [control for control in self.batch.controls if control.source.sha256 not in examples]
            self._run = self.store.execute("INSERT INTO runs VALUES (NULL, ?)", (rows.pack(controls),)).lastrowid
            self.store.executemany(
                "INSERT INTO controls VALUES (NULL, ?, ?, ?, ?, ?, ?) ON CONFLICT DO UPDATE SET ct = excluded.ct",
                [
                    (
                        c.source.sha256,
                        c.plate.removeprefix(c.source.name),
                        c.target,
                        c.ct,
                        self.fresh.lot,
                        self.fresh.scored_at,
                    )
                    for c in controls
                    if c.ct is not None
                ],
            )
        assert self._run is not None
        return self._run

    def _keep(self, file: SourceFile) -> None:
        if file.sha256 in self._files:
            return
        self._files.add(file.sha256)
        if self.store.execute("SELECT 1 FROM files WHERE sha256 = ?", (file.sha256,)).fetchone():
            return
        try:
            content = Path(file.path).read_bytes() if file.size <= COPIED_BYTES else b""
        except OSError:
            content = b""
        unchanged = hashlib.sha256(content).hexdigest() == file.sha256
        self.store.execute(
            "INSERT INTO files VALUES (?, ?)", (file.sha256, zlib.compress(content, 1) if unchanged else None)
        )
        names = self.batch.listed_in.get(file.sha256, ())
        self.store.executemany("INSERT OR IGNORE INTO mentions VALUES (?, ?)", [(name, file.sha256) for name in names])

    def withdraw(self, records: Sequence[int]) -> None:
        """Drafts of samples that their files no longer yield, as when a well is given another name."""
        sources = {file.sha256 for result in self.batch.results for file in result.sources}
        for record in records:
            is_draft = self.store.execute(
                "SELECT 1 FROM results WHERE id = ? AND state = 'draft'", (record,)
            ).fetchone()
            if is_draft and self._sources(record) <= sources:
                supersede(self.store, record, self.fresh.operator, "Its files no longer yield this sample")
