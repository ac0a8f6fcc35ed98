"""Saving a run as it is scored. Scoring a sample again makes a new version in its own run; nothing is overwritten."""

import sqlite3
import zlib
from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

from engine.core.errors import listed
from engine.core.jobs import UNWATCHED, Job
from engine.domain.finding import Control, Effect
from engine.domain.letterhead import Letterhead
from engine.domain.model import Evidence
from engine.domain.report import Entry
from engine.domain.result import Result
from engine.domain.signoff import Signoff, Standing
from engine.records import rows, runs
from engine.records.changes import supersede
from engine.records.controls import forget_corrected, save_verdicts
from engine.records.diagnoses import keep_from_sheet
from engine.records.digest import digest
from engine.records.model_states import recorded_in
from engine.records.observations import drift_note
from engine.records.store import Store, log, transaction
from engine.records.stored import StoredResult, pack, stored_control, stored_result, unpack
from engine.records.suspension import review_models
from engine.workflow.assays import ASSAYS, assay_named
from engine.workflow.models.stored import StoredCard, converted
from engine.workflow.scoring import ScoredBatch, unsaved_entries

WITHHELD = (
    "Not saved: {}. The record's version is another patient's, was amended, or has more behind it, such as a sample "
    "sheet, another plate or excluded wells. That version stands, and is the one shown."
)
_NOTES = {
    "seen": "Scored before from these files, and not saved twice: {}.",
    "amends": "Different from what was released: {}. The released result stands until the amendment is released.",
    "namesake": "Another run has a result for {}. Both stand; if one is wrong, retract it in History.",
    "orphan": "These files no longer yield {}, but its result still stands. If it is wrong, retract it in History.",
}


@dataclass(frozen=True)
class Saved:
    entries: list[Entry]  # one for each result, saved or not
    notes: list[str] = field(default_factory=list)
    withheld: str = ""  # says which results were not saved, since `insist` was not given
    own: frozenset[int] = frozenset()  # the records that the batch's input accounts for in full
    run: int | None = None
    repeats: dict[int, str] = field(default_factory=dict)  # by another run: words on its samples that these may repeat

    @property
    def has_released(self) -> bool:
        return any(entry.signoff.state is Standing.RELEASED for entry in self.entries)


def save_batch(
    batch: ScoredBatch, head: Letterhead, own: Collection[int] = (), insist: bool = False, job: Job = UNWATCHED
) -> Saved:
    """`own` is from this run's last save in this sitting. What the user has changed since then, they meant to."""
    entries, run = unsaved_entries(batch), batch.run
    if run is None or not run.files or (entries and all(r.is_example for r in batch.results) and not own):
        return Saved(entries)
    controls = _real_controls(batch)
    with transaction(writing=True) as store:
        number = runs.number_of(store, run.token)
        borrowed = (
            None if number else next(iter(runs.with_data(store, (f.file.sha256 for f in run.files if f.assay))), None)
        )
        saver = _Saver(store, batch, head, number or borrowed or runs.start(store, run), own)
        files = [*(each.file for each in run.files), *(f for r in batch.results for f in (*r.sources, *r.companions))]
        runs.copy_files(store, files, batch.listed_in)
        for done, entry in enumerate(entries):
            job.step(done / len(entries), "Saving")
            entries[done] = entry if entry.result.is_example else saver.save(entry, insist)
        suspensions = review_models(store, _models_with_diagnoses(store, saver.run), run.operator)
        entries = _with_todays_states(store, entries)
        if batch.files:
            if not batch.problems:  # else a sample may only be waiting for an answer
                saver.withdraw_the_vanished(run.operator)
            judged = [control.run for control in controls if control.run]
            save_verdicts(store, judged, {control.source.sha256 for control in controls}, run.operator)
        if not (earlier := borrowed and runs.run_numbered(store, borrowed)):
            runs.keep_run(store, saver.run, run)
        elif not saver.noted["withheld"]:  # the command line has scored a stored run's files again
            runs.keep_run(store, saver.run, replace(earlier, files=run.files, scored_from=run.scored_from))
        real = (r for r in batch.results if r.card.evidence is not Evidence.SIMULATED and r.score is not None)
        models = {(result.card.name, result.part) for result in real}
        drifts = list(filter(None, (drift_note(store, *each) for each in sorted(models))))
        repeats = {n: f"{listed(ids)}: {runs.describe(store, n)} awaits a repeat." for n, ids in saver.repeats.items()}
    notes = [words.format(listed(saver.noted[kind])) for kind, words in _NOTES.items() if saver.noted[kind]]
    withheld = WITHHELD.format(listed(saver.noted["withheld"])) if saver.noted["withheld"] else ""
    return Saved(entries, suspensions + notes + drifts, withheld, frozenset(saver.accounted), saver.run, repeats)


def withdraw_run(number: int, who: str, why: str) -> None:
    """Its files have gone to another run."""
    with transaction(writing=True) as store:
        for row in store.execute("SELECT id FROM results WHERE run = ? AND state = 'draft'", (number,)).fetchall():
            supersede(store, row[0], who, why)
        runs.forget_runs(store, [number])


def _models_with_diagnoses(store: Store, run: int) -> list[str]:
    diagnosed = "SELECT 1 FROM results JOIN diagnoses ON result = results.id WHERE run = ?1"
    found = store.execute(f"SELECT DISTINCT model_key FROM results WHERE run = ?1 AND EXISTS ({diagnosed})", (run,))
    return [row[0] for row in found]


def _with_todays_states(store: Store, entries: Sequence[Entry]) -> list[Entry]:
    """A model may have been verified or suspended since these were scored."""
    recorded = {key: recorded_in(store, key) for key in {entry.result.model_key for entry in entries}}

    def today(entry: Entry) -> Entry:
        state = entry.result.card.state(recorded[entry.result.model_key])
        if entry.signoff.approver or state is entry.result.model_state:
            return entry
        return replace(entry, result=replace(entry.result, model_state=state))

    return list(map(today, entries))


def _real_controls(batch: ScoredBatch) -> list[Control]:
    examples = {file for result in batch.results if result.is_example for file in result.sources}
    return [control for control in batch.controls if control.source not in examples]


class _Saver:
    def __init__(self, store: Store, batch: ScoredBatch, head: Letterhead, run: int, own: Collection[int]) -> None:
        self.store, self.batch, self.run, self.own = store, batch, run, own
        self.noted: dict[str, list[str]] = defaultdict(list)
        self.repeats: dict[int, list[str]] = defaultdict(list)
        self.accounted: set[int] = set()
        self._dropped = {file.sha256 for file in batch.files}
        self._letterhead = rows.share_letterhead(store, head)
        cards = {id(result.card): result.card for result in batch.results}
        self._cards = {key: converted(card, StoredCard) for key, card in cards.items()}
        self._card_keys = {key: rows.share(store, card) for key, card in self._cards.items()}

    def _sources(self, record: int) -> set[str]:
        found = self.store.execute("SELECT sha256 FROM result_files WHERE result = ? AND is_source", (record,))
        return {row[0] for row in found}

    def save(self, fresh: Entry, insist: bool) -> Entry:
        result = fresh.result
        current = "SELECT * FROM results WHERE sample = ? AND assay = ? AND state != 'superseded' ORDER BY id"
        namesakes = self.store.execute(current, (result.sample, result.card.assay)).fetchall()
        earlier = [row for row in namesakes if row["run"] == self.run]
        facts = digest(stored_result(replace(result, pictures=())), self._cards[id(result.card)])
        alike = (row for row in reversed(earlier or namesakes) if row["digest"] == facts)
        same = next((row for row in alike if row["run"] != self.run or not self._is_stale(row, result)), None)
        rivals = earlier or [r for r in namesakes if r["state"] != Standing.RETRACTED and self._shares(r, result)]
        if rivals and same is not rivals[-1] and not insist and self._must_ask(rivals[-1], result):
            self.noted["withheld"].append(result.sample)
            return rows.entries_of(self.store, [rivals[-1]["id"]])[0]
        for row in earlier:
            if row["state"] == Standing.DRAFT and row is not same:
                supersede(self.store, row["id"], fresh.signoff.operator, "Scored again, with other input or settings")
        entry = self._add(fresh, facts, earlier) if same is None else self._keep_up(same, fresh)
        self.accounted.add(entry.signoff.record or 0)
        self._keep_values(entry, result)
        self._note_other_runs(
            [row for row in namesakes if row["run"] != self.run and row is not same], result, same is None
        )
        if entry.signoff.amends and entry.signoff.state is Standing.DRAFT:
            self.noted["amends"].append(result.sample)
        return entry

    def _shares(self, row: sqlite3.Row, result: Result) -> bool:
        return not self._sources(row["id"]).isdisjoint(file.sha256 for file in result.sources)

    def _must_ask(self, row: sqlite3.Row, result: Result) -> bool:
        old = rows.entries_of(self.store, [row["id"]])[0].result
        is_own = row["id"] in self.own
        by_hand = "SELECT 1 FROM results new JOIN results old ON new.amends = old.id AND new.digest = old.digest"
        whose = [(each.info.patient, each.info.specimen.collected) for each in (old, result)]
        if (
            whose[0] != whose[1]
            and self.store.execute(f"{by_hand} WHERE new.lineage = ?", (row["lineage"],)).fetchone()
        ):
            return True  # the files still name the patient that an amendment has corrected
        if row["patient"] and row["patient"].casefold() != result.info.patient.id.casefold():
            return not (is_own and any("by hand" in each for each in (*old.adjustments, *result.adjustments)))
        fewer_files = len(result.sources) < len(old.sources) or len(result.companions) < len(old.companions)
        return not is_own and (fewer_files or not set(old.adjustments) <= set(result.adjustments))

    def _note_other_runs(self, others: Sequence[sqlite3.Row], result: Result, is_new: bool) -> None:
        patient, day = result.info.patient.id.casefold(), str(result.info.specimen.collected or "")
        for row in others:
            differs = (patient and row["patient"] and row["patient"].casefold() != patient) or (
                day and row["collected"] not in ("", day)
            )
            if differs or row["state"] == Standing.RETRACTED:
                continue
            if row["needs_repeat"] and row["run"] < self.run:
                self.repeats[row["run"]].append(result.sample)
            elif is_new and not row["needs_repeat"]:
                self.noted["namesake"].append(result.sample)

    def _keep_values(self, entry: Entry, result: Result) -> None:
        record = entry.signoff.record or 0
        organs = {each.organ for each in ASSAYS if (each.key, result.sample) in self.batch.samples}
        # With two, the sheet may not say which cancer it is about. An amendment by hand may be another patient's.
        if (
            len(organs) == 1 or "organ" in result.info.fields
        ) and entry.result.info.patient.id == result.info.patient.id:
            keep_from_sheet(self.store, record, result, entry.signoff.operator)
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
        if row["is_outdated"] or row["model_key"] != result.model_key:
            return True
        old = unpack(rows.row_of(self.store, row["id"])["body"], StoredResult)
        new = stored_result(replace(result, pictures=()))
        statuses = {check.name: check.status for check in old.checks}
        return (
            (old.details, old.adjustments) != (new.details, new.adjustments)
            or any(statuses.get(check.name, check.status) != check.status for check in new.checks)
            or not _warnings(old) <= {flag.code for flag in new.flags}
            or not _warnings(new) <= {flag.code for flag in old.flags}
        )

    def _keep_up(self, row: sqlite3.Row, fresh: Entry) -> Entry:
        """The result is already stored. A draft follows its run's operator, instrument and lot, and the prevalence."""
        record, result, said = row["id"], fresh.result, fresh.signoff
        is_open = row["state"] == Standing.DRAFT and row["run"] == self.run
        if not self.batch.is_reopened and not self.own:
            self.noted["seen"].append(result.sample)
        wanted = {"prevalence": result.prevalence, "lot": said.lot or row["lot"]}
        if not row["reason"] and (self.own or not row["operator"]):
            wanted |= {name: getattr(said, name) or row[name] for name in ("operator", "instrument")}
        for column, value in wanted.items():
            if is_open and value != row[column]:
                self.store.execute(f"UPDATE results SET {column} = ? WHERE id = ?", (value, record))
                detail = f"From “{row[column] or ''}” to “{value or ''}”"
                log(self.store, said.operator, f"{column.capitalize()} changed", record, detail)
        if is_open and not row["reason"]:
            return Entry(result, rows.signoff_of(rows.row_of(self.store, record)))
        stored = rows.entries_of(self.store, [record])[0]  # released, or amended by hand: what is stored is what counts
        return replace(stored, letterhead=None) if row["state"] == Standing.DRAFT else stored

    def _add(self, fresh: Entry, facts: str, earlier: Sequence[sqlite3.Row]) -> Entry:
        result, signoff, lineage = fresh.result, fresh.signoff, None
        if earlier:
            last, lineage = earlier[-1], earlier[-1]["lineage"]
            released = next((row["id"] for row in reversed(earlier) if row["state"] == Standing.RELEASED), None)
            sources = self._sources(last["id"])
            is_retest = last["needs_repeat"] and any(each.startswith("Retested") for each in result.adjustments)
            signoff = replace(
                signoff,
                version=rows.next_version(self.store, lineage),
                amends=released,
                changes=result.changes_from(rows.entries_of(self.store, [released])[0].result) if released else "",
                lot=signoff.lot or last["lot"],
                retest_of=last["id"] if is_retest else last["retest_of"],
                held=bool(last["held"]) and last["state"] == Standing.DRAFT,
                comment=last["comment"] if last["held"] and last["state"] == Standing.DRAFT else "",
            )
            forget_corrected(self.store, sources - self._dropped)
        else:
            signoff = self._with_its_hold(signoff, result)
        links = rows.Links(self.run, self._controls, self._card_keys[id(result.card)], self._letterhead, lineage)
        record = rows.insert(self.store, result, facts, signoff, links)
        log(self.store, signoff.operator, "Scored", record, "; ".join([result.call.word, *result.adjustments]))
        return Entry(result, replace(signoff, record=record, run=self.run))

    def _with_its_hold(self, signoff: Signoff, result: Result) -> Signoff:
        """From the run that its files were moved out of."""
        moved = (
            "SELECT results.* FROM results JOIN runs ON run = runs.id WHERE sample = ? AND assay = ? AND body IS NULL"
        )
        found = self.store.execute(f"{moved} ORDER BY results.id DESC", (result.sample, result.card.assay)).fetchall()
        row = next((row for row in found if self._shares(row, result)), None)
        return replace(signoff, held=True, comment=row["comment"]) if row and row["held"] else signoff

    @cached_property
    def _controls(self) -> int:
        """Stored when the first new result needs them."""
        body = pack(list(map(stored_control, _real_controls(self.batch))))
        return self.store.execute("INSERT INTO control_states VALUES (NULL, ?)", (body,)).lastrowid or 0

    def withdraw_the_vanished(self, who: str) -> None:
        """Results of samples that their files no longer yield, as when wells are given another name."""
        yielded = {(result.sample, result.card.assay) for result in self.batch.results}
        standing = "SELECT * FROM results WHERE run = ? AND state IN ('draft', 'released')"
        gone = {each.file.sha256 for each in self.batch.run.scored_from} - self._dropped if self.batch.run else set()
        for row in self.store.execute(standing, (self.run,)).fetchall():
            if (row["sample"], row["assay"]) in yielded or self._sources(row["id"]) & gone:
                continue
            if row["state"] == Standing.DRAFT and row["id"] in self.own:
                supersede(self.store, row["id"], who, "Its files no longer yield this sample")
            elif self._sources(row["id"]) <= self._dropped:
                self.noted["orphan"].append(row["sample"])


def _warnings(result: StoredResult) -> set[str]:
    return {flag.code for flag in result.flags if flag.effect is Effect.WARN}
