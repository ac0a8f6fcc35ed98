"""The batch on screen: scored whenever its files change, and saved as it is scored."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import QObject, Signal

from engine.core.errors import InputError
from engine.core.jobs import Job
from engine.domain.letterhead import letterhead
from engine.domain.report import Entry, unsaved_entries
from engine.records.saving import Saved, save_batch
from engine.workflow.scoring import ScoredBatch
from gui.files.file_set import FileSet
from gui.lab import Lab
from gui.tasks import Runner


class Workspace(QObject):
    changed = Signal()
    cleared = Signal()

    def __init__(self, lab: Lab, parent: QObject) -> None:
        super().__init__(parent)
        self.lab, self.files = lab, FileSet(lab, self, lot="")
        self.batch = ScoredBatch()
        self.entries: list[Entry] = []
        self.notes: list[str] = []
        self.unsaved = ""  # why some or all of the results are not in the record
        self.scoring, self.saving = Runner(self), Runner(self, must_finish=True)
        self._holding = False
        self._waiting: list[Callable[[], None]] = []
        self._stored: list[Entry] = []  # touched only by the saving thread
        self.scoring.failed.connect(lambda: self._scored(ScoredBatch()))
        self.saving.failed.connect(self._not_saved)
        for runner in (self.files.reading, self.scoring, self.saving):
            runner.busy_changed.connect(self._go_on)
        self.files.changed.connect(self._score)
        lab.records_changed.connect(self.save)
        lab.records_replaced.connect(self.files.clear)

    @property
    def lot(self) -> str:
        return self.files.batch.lot or ""

    def set_lot(self, lot: str) -> None:
        """The controls' limits go with the lot, so the batch is scored again."""
        if lot != self.lot:
            self.files.batch.lot = lot
            if self.files.batch.files:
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

    def _scorer(self) -> Callable[[Job], ScoredBatch]:
        return partial(self.files.batch.copy().score, None)

    def _score(self) -> None:
        if not self.files.items:
            self.files.batch.lot = ""  # the next run may use another
            self._waiting.clear()
            self.saving.queue(lambda job: self._stored.clear(), lambda _: None)
            self.cleared.emit()
        self.scoring.start(self._scorer(), self._scored)

    def cancel_scoring(self) -> None:
        self._waiting.clear()
        self.scoring.cancel()
        self._scored(ScoredBatch(notes=("Scoring was cancelled. Drop a file again to score.",)))

    def _scored(self, batch: ScoredBatch) -> None:
        self.batch, self.notes, self.unsaved = batch, list(batch.notes), ""
        self._stamp()
        self._save(lambda job: batch)

    def _stamp(self) -> None:
        self.entries = unsaved_entries(self.batch.results, self.lab.settings.operator, self.lot)
        self.changed.emit()

    def hold_saving(self, holding: bool) -> None:
        """While a plate is being laid out, each keystroke's half-named result is not worth a version in the record."""
        was, self._holding = self._holding, holding
        if was and not holding:
            # A pending rescore would die with a Clear or a Quit, and take the whole layout with it.
            self._save(self._scorer()) if self.scoring.busy else self.save()

    def save(self, insist: bool = False) -> None:
        """Also brings the entries up to date with the record, the operator and the lot."""
        if self.settled:
            batch = self.batch
            self._save(lambda job: batch, insist)

    def _save(self, scored: Callable[[Job], ScoredBatch], insist: bool = False) -> None:
        settings, lot = self.lab.settings, self.lot

        def work(job: Job) -> tuple[ScoredBatch, Saved | None]:
            if not (batch := scored(job)).files:
                return batch, None
            saved = save_batch(batch, letterhead(settings), settings.operator, lot, self._stored, insist, job)
            held_back = self._stored if batch.problems else []
            self._stored = list({entry.signoff.record: entry for entry in (*held_back, *saved.entries)}.values())
            return batch, saved

        if not self._holding:
            self.saving.queue(work, self._saved)

    def _saved(self, outcome: tuple[ScoredBatch, Saved | None]) -> None:
        batch, saved = outcome
        if saved and batch is self.batch:
            self.entries, self.unsaved = saved.entries, saved.withheld
            self.notes = [*batch.notes, *saved.notes]
            self.changed.emit()

    def _not_saved(self, problem: InputError) -> None:
        self.unsaved = f"These results are not saved, but can still be exported. {problem}"
        if any(entry.signoff.record for entry in self.entries):
            self.changed.emit()
        else:
            self._stamp()
