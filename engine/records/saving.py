"""Saving a batch as it is scored. Scoring a sample again makes a new version; nothing is overwritten."""

import hashlib
import sqlite3
import zlib
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

from engine.core.clock import now
from engine.core.errors import listed
from engine.core.jobs import UNWATCHED, Job
from engine.domain.finding import Control, Effect
from engine.domain.letterhead import Letterhead
from engine.domain.report import Entry
from engine.domain.result import Call, Result
from engine.domain.signoff import Signoff, Standing
from engine.files import sizes
from engine.files.source import SourceFile
from engine.records import rows
from engine.records.controls import forget_corrected, save_verdicts
from engine.records.diagnoses import keep_from_sheet
from engine.records.digest import digest
from engine.records.store import Store, log, transaction
from engine.records.stored import StoredResult, pack, stored_control, stored_result, unpack
from engine.records.versions import Versions
from engine.workflow.assays import ASSAYS, assay_named
from engine.workflow.models.stored import StoredCard, converted
from engine.workflow.scoring import ScoredBatch

COPIED_BYTES = 5 * sizes.MB
WITHHELD = (
    "Not saved: {}. The record has a version with more behind it, such as a sample sheet, another plate or excluded "
    "wells, and that one stands."
)
_NOTES = {
    "seen": "Scored before from these files, and not saved twice: {}.",
    "amends": "Different from what was released: {}. The released result stands until the amendment is released.",
    "namesake": "The record has another result for {}, from other files. "
    "Both stand; if one is wrong, retract it in History.",
    "orphan": "These files no longer yield {}, but its result still stands. If it is wrong, retract it in History.",
}


@dataclass(frozen=True)
class Saved:
    entries: list[Entry]  # one for each result, saved or not
    notes: list[str]
    withheld: str = ""  # says which results were not saved, since `insist` was not given


def save_batch(
    batch: ScoredBatch,
    head: Letterhead,
    operator: str,
    lot: str,
    on_screen: Sequence[Entry] = (),
    insist: bool = False,
    job: Job = UNWATCHED,
) -> Saved:
    """`on_screen` is what this batch's last save returned, before the user's latest change."""
    fresh = Signoff(now(), operator, lot)
    controls = _real_controls(batch)
    judged = [control.run for control in controls if control.run]
    if all(r.is_example for r in batch.results) and not judged and not any(e.signoff.record for e in on_screen):
        return Saved([Entry(result, fresh) for result in batch.results], [])
    with transaction(writing=True) as store:
        saver = _Saver(store, batch, head, fresh, Versions(store, batch, on_screen))
        entries = []
        for done, result in enumerate(batch.results):
            job.step(done / len(batch.results), "Saving")
            entries.append(Entry(result, fresh) if result.is_example else saver.save(result, insist))
        if not batch.problems:  # else a sample may only be waiting for an answer
            saver.withdraw_the_vanished()
        save_verdicts(store, judged, {control.source.sha256 for control in controls}, operator)
    notes = [words.format(listed(saver.noted[kind])) for kind, words in _NOTES.items() if saver.noted[kind]]
    return Saved(entries, notes, WITHHELD.format(listed(saver.noted["withheld"])) if saver.noted["withheld"] else "")


def _real_controls(batch: ScoredBatch) -> list[Control]:
    examples = {file for result in batch.results if result.is_example for file in result.sources}
    return [control for control in batch.controls if control.source not in examples]


def supersede(store: Store, record: int, who: str, why: str) -> None:
    store.execute("UPDATE results SET state = 'superseded' WHERE id = ?", (record,))
    log(store, who, "Superseded", record, why)


class _Saver:
    def __init__(self, store: Store, batch: ScoredBatch, head: Letterhead, fresh: Signoff, versions: Versions) -> None:
        self.store, self.batch, self.fresh, self.versions = store, batch, fresh, versions
        self.noted: dict[str, list[str]] = defaultdict(list)
        self._letterhead = rows.share_letterhead(store, head)
        cards = {id(result.card): result.card for result in batch.results}
        self._cards = {key: converted(card, StoredCard) for key, card in cards.items()}
        self._card_keys = {key: rows.share(store, card) for key, card in self._cards.items()}
        self._files: set[str] = set()

    def save(self, result: Result, insist: bool) -> Entry:
        namesakes = self.versions.namesakes(result)
        earlier = [row for row in namesakes if self.versions.is_earlier_version(row, result)]
        facts = digest(stored_result(replace(result, pictures=())), self._cards[id(result.card)])
        same = next(
            (row for row in reversed(earlier) if row["digest"] == facts and not self._is_stale(row, result)), None
        )
        if earlier and same is not earlier[-1] and not insist and self.versions.would_lose_work(earlier[-1], result):
            self.noted["withheld"].append(result.sample)
            return Entry(result, self.fresh)
        for row in earlier:
            if row["state"] == Standing.DRAFT and row is not same:
                supersede(self.store, row["id"], self.fresh.operator, "Scored again, with other input or settings")
        entry = self._add(result, facts, earlier) if same is None else self._keep_up(same, result)
        self._keep_values(entry.signoff.record or 0, result)
        if same is None and any(row not in earlier and _may_be_confused(row, result) for row in namesakes):
            self.noted["namesake"].append(result.sample)
        if entry.signoff.amends and entry.signoff.state is Standing.DRAFT:
            self.noted["amends"].append(result.sample)
        return entry

    def _keep_values(self, record: int, result: Result) -> None:
        organs = {each.organ for each in ASSAYS if (each.key, result.sample) in self.batch.samples}
        if len(organs) == 1 or "organ" in result.info.fields:  # else it does not say which cancer it is about
            keep_from_sheet(self.store, record, result, self.fresh.operator)
        if self.store.execute("SELECT 1 FROM measurements WHERE result = ?", (record,)).fetchone():
            return
        assay, (sample, model) = assay_named(result.card.assay), self.batch.samples[result.card.assay, result.sample]
        if body := assay.stored_values(sample, model):
            values = record, sample.fingerprint, assay.serves_training_goal(sample), zlib.compress(body, 1)
            self.store.execute("INSERT INTO measurements VALUES (?, ?, ?, ?)", values)

    def _is_stale(self, row: sqlite3.Row, result: Result) -> bool:
        """A draft also follows what stands beside its call, since the approver releases what the screen shows."""
        if row["state"] != Standing.DRAFT or row["reason"]:
            return False
        old = unpack(rows.row_of(self.store, row["id"])["body"], StoredResult)
        new = stored_result(replace(result, pictures=()))
        statuses = {check.name: check.status for check in old.checks}
        return (
            (old.details, old.adjustments) != (new.details, new.adjustments)
            or any(statuses.get(check.name, check.status) != check.status for check in new.checks)
            or not _warnings(old) <= {flag.code for flag in new.flags}
            or not _warnings(new) <= {flag.code for flag in old.flags}
        )

    def _keep_up(self, row: sqlite3.Row, result: Result) -> Entry:
        """The result is already stored. A draft follows the operator, lot and prevalence that are now in force."""
        record, seen = row["id"], row["id"] in self.versions.in_batch
        if not any(self.versions.in_batch):
            self.noted["seen"].append(result.sample)
        wanted = {"prevalence": result.prevalence, "lot": self.fresh.lot or row["lot"]}
        wanted |= {"operator": self.fresh.operator} if seen and self.fresh.operator and not row["reason"] else {}
        for column, value in wanted.items():
            if row["state"] == Standing.DRAFT and value != row[column]:
                self.store.execute(f"UPDATE results SET {column} = ? WHERE id = ?", (value, record))
                log(
                    self.store,
                    self.fresh.operator,
                    f"{column.capitalize()} changed",
                    record,
                    f"From “{row[column] or ''}” to “{value or ''}”",
                )
        if row["state"] == Standing.DRAFT and not row["reason"]:
            return Entry(result, rows.signoff_of(rows.row_of(self.store, record)))
        stored = rows.entries_of(self.store, [record])[0]  # released, or amended by hand: what is stored is what counts
        return replace(stored, letterhead=None) if row["state"] == Standing.DRAFT else stored

    def _add(self, result: Result, facts: str, earlier: Sequence[sqlite3.Row]) -> Entry:
        if earlier:
            last = earlier[-1]
            signoff = replace(
                self.fresh,
                version=rows.next_version(self.store, last["lineage"]),
                amends=next((row["id"] for row in reversed(earlier) if row["state"] == Standing.RELEASED), None),
                lot=self.fresh.lot or last["lot"],
                retest_of=last["retest_of"] or self.versions.invalid_attempt(result),
            )
            forget_corrected(self.store, self.versions.sources(last["id"]) - self.versions.dropped)
        else:
            signoff = replace(self.fresh, retest_of=self.versions.invalid_attempt(result))
        for file in (*result.sources, *result.companions):
            self._copy(file)
        card = self._card_keys[id(result.card)]
        lineage = earlier[-1]["lineage"] if earlier else None
        record = rows.insert(self.store, result, facts, signoff, self._run, card, self._letterhead, lineage)
        log(self.store, signoff.operator, "Scored", record, "; ".join([result.call.word, *result.adjustments]))
        return Entry(result, replace(signoff, record=record))

    @cached_property
    def _run(self) -> int:
        """Made when the first new result needs it."""
        controls = _real_controls(self.batch)
        return (
            self.store.execute(
                "INSERT INTO runs VALUES (NULL, ?)", (pack(list(map(stored_control, controls))),)
            ).lastrowid
            or 0
        )

    def _copy(self, file: SourceFile) -> None:
        known = file.sha256 in self._files
        self._files.add(file.sha256)
        if known or self.store.execute("SELECT 1 FROM files WHERE sha256 = ?", (file.sha256,)).fetchone():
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

    def withdraw_the_vanished(self) -> None:
        """Results of samples that their files no longer yield, as when wells are given another name."""
        yielded = {(result.sample, result.card.assay) for result in self.batch.results}
        for row in self.versions.from_these_files():
            if (row["sample"], row["assay"]) in yielded:
                continue
            if row["state"] == Standing.DRAFT and row["id"] in self.versions.in_batch:
                supersede(self.store, row["id"], self.fresh.operator, "Its files no longer yield this sample")
            else:
                self.noted["orphan"].append(row["sample"])


def _may_be_confused(row: sqlite3.Row, result: Result) -> bool:
    other_patient = row["patient"] and result.info.patient.id and row["patient"] != result.info.patient.id
    other_day = (
        row["collected"] and result.info.specimen.collected and row["collected"] != str(result.info.specimen.collected)
    )
    return row["call"] != Call.INVALID and row["state"] != Standing.RETRACTED and not (other_patient or other_day)


def _warnings(result: StoredResult) -> set[str]:
    return {flag.code for flag in result.flags if flag.effect is Effect.WARN}
