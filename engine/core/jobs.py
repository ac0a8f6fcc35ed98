"""How a long engine call reports progress, hears Cancel and uses the cores."""

import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TypeVar

from engine.core.errors import Cancelled

Item = TypeVar("Item")
Outcome = TypeVar("Outcome")

CORES = min(8, len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1)


@dataclass(frozen=True)
class Job:
    progress: Callable[[float, str], None] = lambda fraction, stage: None
    cancelled: Callable[[], bool] = lambda: False

    def check(self) -> None:
        if self.cancelled():
            raise Cancelled

    def step(self, fraction: float, stage: str = "") -> None:
        self.check()
        self.progress(fraction, stage)

    def part(self, start: float, end: float, stage: str = "") -> "Job":
        """A job whose 0 to 1 fills this one's `start` to `end`."""
        return Job(lambda done, inner: self.progress(start + (end - start) * done, stage or inner), self.cancelled)

    def quiet(self) -> "Job":
        """For inner work that must stop on Cancel but has no share of the progress bar."""
        return Job(cancelled=self.cancelled)

    def map(self, work: Callable[[Item], Outcome], items: Sequence[Item], threads: int = CORES) -> list[Outcome]:
        """`work` on every item, in order."""
        # joblib's default backend starts processes, which re-enter main() in a frozen app.
        from joblib import Parallel, delayed

        def checked(item: Item) -> Outcome:
            self.check()
            return work(item)

        outcomes: list[Outcome] = []
        with Parallel(threads, backend="threading", return_as="generator") as pool:
            for outcome in pool(delayed(checked)(item) for item in items):
                outcomes.append(outcome)
                self.progress(len(outcomes) / len(items), "")
        return outcomes


UNWATCHED = Job()
