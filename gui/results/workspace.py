"""The run on screen: scored whenever it changes, and saved as it is scored."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

from PySide6.QtCore import QObject, Signal

from engine.core.errors import InputError
from engine.core.jobs import Job
from engine.domain.letterhead import letterhead
from engine.domain.report import Entry
from engine.records import runs
from engine.records.reopening import Placed, joined, place, reopen
from engine.records.saving import Saved, save_batch, withdraw_run
from engine.workflow.open_batch import OpenBatch
from engine.workflow.scoring import ScoredBatch, unsaved_entries
from gui.files.file_set import FileSet
from gui.lab import Lab
from gui.tasks import Runner
from gui.widgets.gradual import let_go


class Workspace(QObject):
    changed = Signal()
    run_changed = Signal()  # another run is on screen, or none

    def __init__(self, lab: Lab, parent: QObject) -> None:
        super().__init__(parent)
        self.lab, self.files = lab, FileSet(lab, self, is_cohort=False)
        self.batch, self.placed, self.saved = ScoredBatch(), Placed(self.files.batch), Saved([])
        self.entries: list[Entry] = []
        self.unsaved = ""  # why some or all of the results are not in the record
        self.scoring, self.saving = Runner(self), Runner(self, must_finish=True)
        self._holding = False
        self._token = self.files.batch.run.token
        self._waiting: list[Callable[[], None]] = []
        self._own: dict[str, frozenset[int]] = {}  # by run; touched only by the saving thread
        self.scoring.failed.connect(lambda: self._show(ScoredBatch()))
        self.saving.failed.connect(self._not_saved)
        for runner in (self.files.reading, self.scoring, self.saving):
            runner.busy_changed.connect(self._go_on)
        self.files.changed.connect(self._score)
        self.files.about_to_lose.connect(self.flush)
        lab.records_changed.connect(self.save)
        lab.records_replaced.connect(self.files.clear)

    def describe(self, **facts: Any) -> None:
        """The run's operator, instrument or lots. The controls' limits go with the lot, so it is scored again."""
        batch = self.files.batch
        if (run := replace(batch.run, **facts)) != batch.run:
            batch.run = run
            if batch.files or self.scoring.busy:  # or that scoring would bring back the run as it was
                self.files.announce()

    @property
    def settled(self) -> bool:
        """False while what is on screen may be out of date."""
        return not (self.files.reading.busy or self.scoring.busy)

    def when_saved(self, action: Callable[[], None]) -> None:
        """Only then do the entries say whether they are drafts or released."""
        self._waiting.append(action)
        self._go_on()

    def _go_on(self) -> None:
        while self._waiting and self.settled and not self.saving.busy:
            self._waiting.pop(0)()

    def resume(self) -> None:
        like = self.files.batch.copy()
        self.files.open(lambda job: reopen(number, like, job) if (number := runs.left_open()) else None)

    def open_run(self, number: int) -> None:
        self.when_saved(lambda: self.files.open(partial(reopen, number, self.files.batch.copy())))

    def start_another_run(self) -> None:
        here = self.files.batch
        newcomers, token = here.newcomers(here.run.scored_from), here.run.token

        def work(job: Job) -> OpenBatch:
            runs.give_up_files(token, {each.file.sha256 for each in newcomers.new_files})
            return newcomers

        self.when_saved(lambda: self.files.open(work))

    def add_to_run(self, number: int) -> None:
        """The files on screen go to that run, and their own is withdrawn."""

        def go() -> None:
            here, own = self.files.batch.copy(), self.saved.run

            def work(job: Job) -> OpenBatch:
                batch = joined(number, list(here.files.values()), here, job)
                if own:
                    withdraw_run(own, here.run.operator, f"Its files were added to run {number}")
                return batch

            self.files.open(work)

        self.when_saved(go)

    def _score(self) -> None:
        self.scoring.start(partial(_place_and_score, self.files.batch.copy()), self._scored)

    def cancel_scoring(self) -> None:
        self._waiting.clear()
        self.scoring.cancel()
        self._show(ScoredBatch(notes=("Scoring was cancelled. Drop a file again to score.",)))

    def _scored(self, outcome: tuple[Placed, ScoredBatch]) -> None:
        placed, scored = outcome
        if self.files.reading.busy:  # more files are on their way, and it is scored again when they have come
            return
        batch = placed.batch
        if scored.run:
            batch.resumed = batch.resumed and not batch.new_files
            batch.run = scored.run
        self.files.batch = batch
        if is_another := batch.run.token != self._token:
            self._token, self.placed, self.saved = batch.run.token, placed, Saved([])
            self._waiting.clear()
            self.files.listed.emit()
            self.run_changed.emit()
        self._show(scored)
        self._save(lambda job: scored, marks=is_another)

    def _show(self, batch: ScoredBatch) -> None:
        let_go(self.batch.results, self.batch.samples.values(), self.batch.identities.values())
        self.batch, self.unsaved, self.entries = batch, "", unsaved_entries(batch)
        self.saved = Saved([], run=self.saved.run)
        self.changed.emit()

    def hold_saving(self, holding: bool) -> None:
        """While a plate is being laid out, the run is saved, but not each keystroke's half-named results."""
        was, self._holding = self._holding, holding
        if was and not holding:
            self.flush()
            self.save()

    def flush(self) -> None:
        """A pending rescore would die with a Clear or a Quit, and take the last change with it."""
        if self.scoring.busy and not self.files.reading.busy:
            batch = self.files.batch.copy()
            self._save(lambda job: _place_and_score(batch, job)[1])

    def save(self, insist: bool = False) -> None:
        """Also brings the entries up to date with the record."""
        if self.settled:
            scored = self.batch
            self._save(lambda job: scored, insist)

    def _save(self, scored: Callable[[Job], ScoredBatch], insist: bool = False, marks: bool = False) -> None:
        settings, holding = self.lab.settings, self._holding

        def work(job: Job) -> tuple[ScoredBatch, Saved | None]:
            run = (batch := scored(job)).run
            if run is None or not run.files:
                if marks and run:
                    runs.mark_open("")
                return batch, None
            own = self._own.get(run.token, frozenset())
            to_save = ScoredBatch(run=run, listed_in=batch.listed_in) if holding else batch
            saved = save_batch(to_save, letterhead(settings), own, insist, job)
            if saved.run and (marks or run.token not in self._own):
                runs.mark_open(run.token)
            self._own = {run.token: saved.own | (own if batch.problems or not to_save.files else frozenset())}
            return batch, None if holding else saved

        self.saving.queue(work, self._saved)

    def _saved(self, outcome: tuple[ScoredBatch, Saved | None]) -> None:
        batch, saved = outcome
        if saved and batch is self.batch:
            self.saved, self.entries, self.unsaved = saved, saved.entries, saved.withheld
        if batch is self.batch:
            self.changed.emit()

    def _not_saved(self, problem: InputError) -> None:
        self.unsaved = f"These results are not saved, but can still be exported. {problem}" if self.entries else ""
        self.changed.emit()


def _place_and_score(batch: OpenBatch, job: Job) -> tuple[Placed, ScoredBatch]:
    placed = place(batch, job) if batch.new_files else Placed(batch)
    return placed, placed.batch.score(None, job)
