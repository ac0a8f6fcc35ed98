"""One screen's open batch, with its files read in the background."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

from PySide6.QtCore import QObject, Signal

from engine.core.errors import Cancelled, InputError, report_bug
from engine.core.folders import EXAMPLES
from engine.core.jobs import Job
from engine.domain.correction import Correction
from engine.domain.reading import Reading
from engine.domain.settings import Settings
from engine.records.view import LabRecord
from engine.workflow.intake import Dropped, Loaded, expand, load
from engine.workflow.open_batch import OpenBatch
from gui.lab import Lab
from gui.tasks import Runner, Task
from gui.widgets.gradual import let_go


class FileSet(QObject):
    listed = Signal()  # the list of files, or a file's state
    about_to_lose = Signal()  # some of its files
    changed = Signal()  # what there is to score

    def __init__(self, lab: Lab, parent: QObject, is_cohort: bool = True) -> None:
        super().__init__(parent)
        self.lab = lab
        self.batch = OpenBatch(
            lab.settings, LabRecord(), is_cohort=is_cohort, unreadable_settings=lab.unreadable
        ).afresh()
        lab.file_sets.append(lambda: list(self.batch.files))
        self._tasks: dict[Path, Task] = {}
        self.reading = Runner(self)
        self.reading.busy_changed.connect(self._reading_changed)
        lab.settings_changed.connect(self._settings_changed)
        lab.settings_reloaded.connect(self._settings_reloaded)

    @property
    def items(self) -> list[Loaded]:
        return list(self.batch.files.values())

    def task_of(self, item: Loaded) -> Task | None:
        """While it is being read."""
        return self._tasks.get(item.dropped.place)

    def add(self, paths: Sequence[Path]) -> None:
        if not all(path.is_relative_to(EXAMPLES) for path in paths):  # a lab's own files push the examples out
            self._forget([item for item in self.items if item.dropped.is_example])
        self.reading.queue(lambda job: list(map(Loaded, expand(paths, job))), self._enlist)

    def open(self, work: Callable[[Job], OpenBatch | None]) -> None:
        """Another run takes this one's place."""

        def opened(batch: OpenBatch | None) -> None:
            if batch:
                self.batch = replace(batch, settings=self.lab.settings, unreadable_settings=self.lab.unreadable)
                self.listed.emit()

        self.reading.queue(work, opened)

    def _enlist(self, found: list[Loaded]) -> None:
        if not found:
            self.reading.failed.emit(InputError("That folder is empty."))
        # A known one is read again, as it may have been corrected.
        self._read(list(map(self.batch.enlist, found)))

    def _read(self, items: Sequence[Loaded]) -> None:
        settings, places = self.batch.settings, [item.dropped.place for item in items]

        def work(at: int, job: Job) -> Loaded:
            return _load(items[at].dropped, settings, job.part(0, 1, f"Reading file {at + 1:,} of {len(items):,}"))

        self._cancel(items)
        self._tasks.update(zip(places, self.reading.queue_each(len(items), work, self._arrived), strict=True))
        self.listed.emit()

    def _arrived(self, loaded: Loaded) -> None:
        self._tasks.pop(loaded.dropped.place, None)
        self.batch.take(loaded)
        self.listed.emit()

    def _reading_changed(self, busy: bool) -> None:
        if not busy:
            self._tasks.clear()
            self._forget([item for item in self.items if not item.is_read])  # they were cancelled
            self.listed.emit()
            # Only now: a table scored before its sample sheet arrives could show a call that the sheet forbids.
            self.changed.emit()

    def _cancel(self, items: Sequence[Loaded]) -> None:
        for item in items if self._tasks else ():
            if task := self._tasks.pop(item.dropped.place, None):
                task.cancelled = True

    def _forget(self, items: Sequence[Loaded]) -> None:
        self._cancel(items)
        let_go(items)
        self.batch.remove(item.dropped for item in items)

    def remove(self, items: Sequence[Loaded]) -> None:
        self.about_to_lose.emit()
        self._forget(items)
        if not self.batch.files:
            self.batch = self.batch.afresh()
            self.reading.cancel()
        self.listed.emit()
        self.announce()

    def clear(self) -> None:
        self.remove(self.items)

    def answer(self, answers: dict[str, str]) -> None:
        self.batch.answer(answers)
        self.announce()

    def correct(self, corrections: Sequence[Correction]) -> None:
        self.batch.correct(corrections)
        self.announce()

    def edit(self, reading: Reading) -> None:
        self.batch.edit(reading)
        self.announce()

    def forget_edits(self, reading: Reading) -> None:
        self.batch.edit(replace(reading, edited=False))
        self._read([item for item in self.items if any(each.key == reading.key for each in item.readings)])

    def announce(self) -> None:
        if not self.reading.busy:
            self.changed.emit()

    def _settings_reloaded(self) -> None:
        self.batch.settings, self.batch.unreadable_settings = self.lab.settings, self.lab.unreadable
        self._read(self.items)
        self.announce()

    def _settings_changed(self, names: set[str]) -> None:
        self.batch.settings = self.lab.settings
        if names & {"column_mappings", "date_order"}:
            self._read(
                [item for item in self.items if item.problem or any(r.infos or r.account for r in item.readings)]
            )
        if names & {"options", "prevalence", "default_models", "aliases", "bands"} and self.batch.files:
            self.announce()


def _load(dropped: Dropped, settings: Settings, job: Job) -> Loaded:
    try:
        return load(dropped, settings, job)
    except Cancelled:
        raise
    except Exception as bug:  # the file stays in the list, with its message
        return Loaded(dropped, problem=InputError(f"{dropped.path.name}: {report_bug(bug)}"))
