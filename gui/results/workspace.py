"""The batch on screen: scored whenever its files change, and saved as it is scored."""

from dataclasses import replace

from PySide6.QtCore import QObject, Signal

from engine.jobs import Job
from engine.records import changes, queries
from engine.records.saving import Saved, save_batch
from engine.reports.content import Entry, letterhead, unsaved_entries
from engine.scoring import Batch, score_batch
from gui.files.file_set import FileSet
from gui.lab import Lab
from gui.tasks import Runner


class Workspace(QObject):
    changed = Signal()

    def __init__(self, lab: Lab, parent: QObject) -> None:
        super().__init__(parent)
        self.lab, self.files = lab, FileSet(lab, self)
        self.batch = Batch()
        self.entries: list[Entry] = []
        self.notes: list[str] = []
        self.lot = ""
        self.scoring, self.saving = Runner(self), Runner(self, must_finish=True)
        self._holding = False
        self._records: set[int] = set()  # touched only by the saving thread
        self.scoring.failed.connect(lambda: self._scored(Batch()))
        self.files.changed.connect(self._score)
        lab.records_changed.connect(self._reload)
        lab.records_replaced.connect(self.files.clear)

    @property
    def settled(self) -> bool:
        """False while what is on screen may be out of date."""
        return not (self.files.reading.busy or self.scoring.busy)

    def _score(self) -> None:
        readings, context = self.files.readings, self.files.context
        if not self.files.items:
            self.lot = ""  # the next run may use another
            self.saving.queue(lambda job: self._records.clear(), lambda _: None)
        self.scoring.start(lambda job: score_batch(readings, context, job=job), self._scored)

    def cancel_scoring(self) -> None:
        self.scoring.cancel()
        self._scored(Batch(notes=("Scoring was cancelled. Drop a file again to score.",)))

    def _scored(self, batch: Batch) -> None:
        self.batch, self.notes = batch, list(batch.notes)
        self.entries = unsaved_entries(batch.results, self.lab.settings.operator, self.lot)
        self.changed.emit()
        self._save()

    def hold_saving(self, holding: bool) -> None:
        """While a plate is being laid out, each keystroke's half-named result is not worth a version in the record."""
        self._holding = holding
        if self.settled:
            self._save()

    def _save(self) -> None:
        if self._holding or not self.batch.results:
            return
        batch, settings, lot = self.batch, self.lab.settings, self.lot

        def work(job: Job) -> Saved:
            saved = save_batch(batch, letterhead(settings), settings.operator, lot, self._records, job)
            self._records = {entry.signoff.record for entry in saved.entries if entry.signoff.record}
            return saved

        def done(saved: Saved) -> None:
            if batch is self.batch:
                self.entries, self.notes = saved.entries, [*batch.notes, *saved.notes]
                self.changed.emit()

        self.saving.queue(work, done)

    def set_lot(self, lot: str) -> None:
        if lot != self.lot:
            self.lot, operator = lot, self.lab.settings.operator
            self.entries = [
                e if e.signoff.record else replace(e, signoff=replace(e.signoff, lot=lot)) for e in self.entries
            ]
            self.saving.queue(
                lambda job: changes.set_lot(sorted(self._records), operator, lot) if self._records else None,
                lambda _: self._reload(),
            )

    def _reload(self) -> None:
        batch = self.batch

        def done(stored: list[Entry]) -> None:
            if batch is self.batch:
                by_record = {entry.signoff.record: entry for entry in stored}
                self.entries = [by_record.get(entry.signoff.record, entry) for entry in self.entries]
                self.changed.emit()

        def work(job: Job) -> list[Entry]:
            return (
                [
                    e if e.signoff.approver else replace(e, letterhead=None)
                    for e in queries.entries(sorted(self._records))
                ]
                if self._records
                else []
            )

        self.saving.queue(work, done)
