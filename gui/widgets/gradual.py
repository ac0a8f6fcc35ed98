"""Building a large view a piece at a time, so that the window never stalls."""

from collections.abc import Iterator

from PySide6.QtCore import QObject, QTimer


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
