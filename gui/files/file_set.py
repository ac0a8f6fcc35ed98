"""The files that have been dropped on one screen, and the user's answers about them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from PySide6.QtCore import QObject, Signal

from engine.core.errors import Cancelled, InputError, report_bug
from engine.core.jobs import Job
from engine.domain.assay import Context
from engine.domain.reading import Reading
from engine.records.controls import control_history
from engine.workflow.examples import EXAMPLES
from engine.workflow.intake import Dropped, Loaded, expand, load
from gui.lab import Lab
from gui.tasks import Runner, Task


@dataclass(eq=False)
class FileItem:
    dropped: Dropped
    loaded: Loaded | None = None
    task: Task | None = None

    @property
    def readings(self) -> tuple[Reading, ...]:
        return self.loaded.readings if self.loaded else ()


class FileSet(QObject):
    listed = Signal()  # the list of files, or a file's state
    changed = Signal()  # what there is to score

    def __init__(self, lab: Lab, parent: QObject) -> None:
        super().__init__(parent)
        self.lab = lab
        self.items: list[FileItem] = []
        self.answers: dict[str, str] = {}
        self.lot: str | None = None  # None for a cohort, whose plates are of many lots
        self.reading = Runner(self)
        self.reading.busy_changed.connect(self._reading_changed)
        lab.settings_changed.connect(self._settings_changed)
        lab.settings_reloaded.connect(self._read_again)

    @property
    def readings(self) -> list[Reading]:
        return [reading for item in self.items for reading in item.readings]

    @property
    def context(self) -> Context:
        return Context(self.lab.settings, dict(self.answers), partial(control_history, self.lot))

    def add(self, paths: Sequence[Path]) -> None:
        if not all(EXAMPLES in path.parents for path in paths):  # a lab's own files push the examples out
            self.items = [item for item in self.items if EXAMPLES not in item.dropped.path.parents]
        self.reading.queue(lambda job: expand(paths, job), self._enlist)

    def _enlist(self, found: list[Dropped]) -> None:
        if not found:
            self.reading.failed.emit(InputError("That folder is empty."))
        known = {item.dropped.path.absolute(): item for item in self.items}
        for dropped in found:
            item = known.get(dropped.path.absolute()) or FileItem(dropped)
            if dropped.path.absolute() not in known:
                self.items.append(item)
            self._read(item)  # again, as it may have been corrected
        self.listed.emit()

    def _read(self, item: FileItem) -> None:
        if item.task:
            item.task.cancelled = True
        work = partial(_load, item.dropped, self.context, (self.items.index(item), len(self.items)))
        item.task = self.reading.queue(work, partial(self._arrived, item))

    def _arrived(self, item: FileItem, loaded: Loaded) -> None:
        same = [r.key for r in loaded.readings] == [r.key for r in item.readings] != []
        edited = any(getattr(reading, "edited", False) for reading in item.readings)
        item.task, item.loaded = None, item.loaded if same and edited else loaded  # the same file keeps its plate edits
        self.listed.emit()

    def _reading_changed(self, busy: bool) -> None:
        if not busy:
            self.items = [item for item in self.items if item.loaded]  # the others were cancelled
            for item in self.items:
                item.task = None
            self.listed.emit()
            # Only now: a table scored before its sample sheet arrives could show a call that the sheet forbids.
            self.changed.emit()

    def remove(self, items: Sequence[FileItem]) -> None:
        for item in items:
            if item.task:
                item.task.cancelled = True
        gone = set(items)
        self.items = [item for item in self.items if item not in gone]
        if not self.items:
            self.answers.clear()
            self.reading.cancel()
        self.listed.emit()
        self._announce()

    def clear(self) -> None:
        self.remove(self.items)

    def answer(self, answers: dict[str, str]) -> None:
        self.answers |= answers
        self._announce()

    def swap(self, reading: Reading) -> None:
        """Put an edited reading in the place of its original."""
        for item in self.items:
            if item.loaded:
                item.loaded = replace(
                    item.loaded, readings=tuple(reading if old.key == reading.key else old for old in item.readings)
                )
        self._announce()

    def _announce(self) -> None:
        if not self.reading.busy:
            self.changed.emit()

    def _read_again(self) -> None:
        for item in self.items:
            self._read(item)
        self._announce()

    def _settings_changed(self, names: set[str]) -> None:
        if names & {"column_mappings", "date_order"}:
            for item in self.items:
                if item.loaded and (item.loaded.problem or any(reading.infos for reading in item.readings)):
                    self._read(item)
        if names & {"options", "prevalence", "default_models", "aliases"} and self.items:
            self._announce()


def _load(dropped: Dropped, context: Context, place: tuple[int, int], job: Job) -> Loaded:
    def progress(fraction: float, stage: str) -> None:
        job.progress(fraction, f"Reading file {place[0] + 1} of {place[1]}")

    try:
        return load(dropped, context, Job(progress, job.cancelled))
    except Cancelled:
        raise
    except Exception as bug:  # the file stays in the list, with its message
        return Loaded(dropped, problem=InputError(f"{dropped.path.name}: {report_bug(bug)}"))
