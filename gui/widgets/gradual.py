"""Building a large view a piece at a time, so that the window never stalls."""

from collections.abc import Iterable, Iterator
from itertools import chain

from PySide6.QtCore import QObject, QTimer

_FREED_AT_ONCE = 300


class Gradual(QObject):
    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self._steps: Iterator[None] = iter(())
        self._timer = QTimer(self, interval=1)
        self._timer.timeout.connect(self._step)

    @property
    def busy(self) -> bool:
        return self._timer.isActive()

    def run(self, steps: Iterator[None]) -> None:
        """Takes the first step now, and drops what was left of the last run."""
        self._steps = steps
        self._timer.start()
        self._step()

    def _step(self) -> None:
        if next(self._steps, True):
            self._timer.stop()


def let_go(*collections: Iterable[object]) -> None:
    """Holds on to these items, and frees them a few at a time. All at once, a large batch would stall the window."""
    held = list(chain.from_iterable(collections))

    def free_some() -> None:
        del held[-_FREED_AT_ONCE:]
        if held:
            QTimer.singleShot(2, free_some)

    if len(held) > _FREED_AT_ONCE:
        QTimer.singleShot(500, free_some)  # by then the views have dropped theirs
