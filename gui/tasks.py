"""Background work. The runner lives on the window's side and owns the signals, so no result is lost."""

import time
import weakref
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial
from typing import Any, ClassVar, TypeVar

from PySide6.QtCore import QObject, Qt, QTimer, Signal

from engine.core.errors import Cancelled, InputError, report_bug
from engine.core.jobs import Job

Outcome = TypeVar("Outcome")


@dataclass(eq=False, slots=True)
class Task:
    cancelled: bool = False
    fraction: float = 0


class Runner(QObject):
    """Does one piece of work at a time, in order. A cancelled task's outcome never arrives."""

    progressed = Signal(float, str)
    busy_changed = Signal(bool)
    failed = Signal(object)
    _posted = Signal(object)
    _all: ClassVar["weakref.WeakSet[Runner]"] = weakref.WeakSet()

    def __init__(self, parent: QObject, must_finish: bool = False) -> None:
        super().__init__(parent)
        self._must_finish = must_finish
        self._thread = ThreadPoolExecutor(1, "urocall-task")
        self._tasks: dict[Task, None] = {}
        self._closed = False
        self._posted.connect(self._call, Qt.ConnectionType.QueuedConnection)
        self._all.add(self)
        self._heard = self._told = 0.0
        pulse = QTimer(self, interval=4, timerType=Qt.TimerType.PreciseTimer)
        pulse.timeout.connect(self._hear)
        self.busy_changed.connect(lambda busy: pulse.start() if busy else pulse.stop())

    def _hear(self) -> None:
        self._heard = time.perf_counter()  # on Windows, monotonic() moves in steps of 15 ms

    def _give_way(self) -> None:
        """A worker pauses while the window is behind. Short NumPy calls would starve it of Python's lock."""
        while 0.008 < time.perf_counter() - self._heard < 0.2:
            time.sleep(0.002)

    @property
    def busy(self) -> bool:
        return bool(self._tasks)

    def start(self, work: Callable[[Job], Outcome], done: Callable[[Outcome], Any]) -> Task:
        """In place of whatever is under way."""
        for task in self._tasks:
            task.cancelled = True
        return self.queue(work, done)

    def queue(self, work: Callable[[Job], Outcome], done: Callable[[Outcome], Any]) -> Task:
        return self.queue_each(1, lambda _, job: work(job), done)[0]

    def queue_each(self, count: int, work: Callable[[int, Job], Outcome], done: Callable[[Outcome], Any]) -> list[Task]:
        """A task for each number under `count`."""
        tasks, was_busy = [Task() for _ in range(count)], self.busy

        def run_all() -> None:
            for at, task in enumerate(tasks):
                self._run(task, partial(work, at), done)

        if tasks and not self._closed:
            self._hear()
            self._tasks.update(dict.fromkeys(tasks))
            self._thread.submit(run_all)
            if not was_busy:
                self.busy_changed.emit(True)
        return tasks

    def cancel(self) -> None:
        if self._tasks:
            for task in self._tasks:
                task.cancelled = True
            self._tasks.clear()
            self.busy_changed.emit(False)

    def _run(self, task: Task, work: Callable[[Job], Outcome], done: Callable[[Outcome], Any]) -> None:
        def progress(fraction: float, stage: str) -> None:
            if time.perf_counter() - self._told > 0.08:
                self._told, task.fraction = time.perf_counter(), fraction
                self._posted.emit(lambda: None if task.cancelled else self.progressed.emit(fraction, stage))

        def is_cancelled() -> bool:
            self._give_way()
            return task.cancelled

        job = Job(progress, is_cancelled)
        outcome: Callable[[], Any] | None = None
        try:
            job.check()
            outcome = partial(done, work(job))
        except Cancelled:
            pass
        except InputError as refusal:
            outcome = partial(self.failed.emit, refusal)
        except Exception as bug:
            outcome = partial(self.failed.emit, InputError(report_bug(bug)))
        self._posted.emit(partial(self._finish, task, outcome))

    def _call(self, action: Callable[[], Any]) -> None:
        if not self._closed:
            action()

    def _finish(self, task: Task, outcome: Callable[[], Any] | None) -> None:
        if task not in self._tasks:
            return
        del self._tasks[task]
        try:
            if outcome and not task.cancelled:
                outcome()
        finally:
            if not self._tasks:
                self.busy_changed.emit(False)

    @classmethod
    def close_all(cls) -> None:
        """Stops all work and waits for it. Saving is left to finish, so that closing loses nothing."""
        runners = [runner for runner in cls._all if not runner._closed]
        for runner in runners:
            runner._closed = True
            for task in runner._tasks:
                task.cancelled = not runner._must_finish
        for runner in runners:
            runner._thread.shutdown()
