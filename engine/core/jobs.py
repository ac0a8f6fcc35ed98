"""How a long engine call reports progress, hears Cancel and uses the cores."""

import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import takewhile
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
        return list(self.each(work, items, threads))

    def each(self, work: Callable[[Item], Outcome], items: Sequence[Item], threads: int = CORES) -> Iterator[Outcome]:
        """`work` on every item, in order. After a failure or Cancel, work that is under way is waited for."""
        if min(threads, len(items)) == 1:
            outcomes: Iterable[Outcome] = (self._checked(work, item) for item in items)
        else:
            outcomes = _side_by_side(partial(self._checked, work), items, threads)
        for done, outcome in enumerate(outcomes, start=1):
            self.progress(done / len(items), "")
            yield outcome

    def _checked(self, work: Callable[[Item], Outcome], item: Item) -> Outcome:
        self.check()
        return work(item)


def _side_by_side(work: Callable[[Item], Outcome], items: Sequence[Item], threads: int) -> Iterator[Outcome]:
    from joblib import Parallel, delayed

    failures: list[Exception] = []

    def caught(item: Item) -> Outcome | None:  # joblib would raise it at once, and leave the other threads running
        try:
            return None if failures else work(item)
        except Exception as failure:
            failures.append(failure)
            return None

    # joblib's default backend starts processes, which re-enter main() in a frozen app.
    with Parallel(threads, backend="threading", return_as="generator") as pool:
        for outcome in pool(delayed(caught)(item) for item in takewhile(lambda _: not failures, items)):
            if not failures:
                yield outcome
    if failures:
        raise failures[0]


UNWATCHED = Job()
