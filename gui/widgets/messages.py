"""Inline messages and progress. Nothing here is modal."""

import time
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

from PySide6.QtCore import QEvent, QObject, Qt, QTimer, QUrl, Signal
from PySide6.QtGui import QDesktopServices
from PySide6.QtWidgets import QFrame, QProgressBar, QScrollArea, QWidget

from engine.charts.build import short
from gui import icons
from gui.tasks import Runner
from gui.widgets.basics import button, clear, column, label, panel, row

Actions = Mapping[str, Callable[[], Any]]
_MOST_SHOWN = 3


def _wording(messages: Mapping[str, tuple[str, Actions]]) -> list[tuple[str, ...]]:
    return [(text, *actions) for text, (_, actions) in messages.items()]


class Messages(QWidget):
    """Kinds: "error", "question", "note" and "done". Past a few, the rest wait their turn."""

    drawn = Signal()

    def __init__(self) -> None:
        super().__init__()
        self._queue: dict[str, tuple[str, Actions]] = {}
        self.setLayout(layout := column(gap=6))
        self._layout = layout
        self.hide()

    @property
    def texts(self) -> list[str]:
        return list(self._queue)

    def replace_all(self, messages: Mapping[str, tuple[str, Actions]]) -> None:
        if _wording(messages) != _wording(self._queue):
            self._queue = dict(messages)
            self._draw()

    def add(self, text: str, kind: str = "note", actions: Actions | None = None) -> None:
        self.replace_all(
            {text: (kind, actions or {})}
            | {old: rest for old, rest in self._queue.items() if old != text and not rest[0] == kind == "done"}
        )

    def problem(self, problem: Exception) -> None:
        self.add(str(problem), "error")

    def saved(self, path: Path, contents: str = "") -> None:
        def show(target: Path) -> None:
            QDesktopServices.openUrl(QUrl.fromLocalFile(target))

        opening = {"Open": lambda: show(path)} if path.suffix in (".pdf", ".xlsx") else {}
        words = f"Saved {contents} in {path}" if contents else f"Saved {path}"
        self.add(words, "done", opening | {"Show folder": lambda: show(path if path.is_dir() else path.parent)})

    def dismiss(self, text: str) -> None:
        self.replace_all({old: rest for old, rest in self._queue.items() if old != text})

    def _draw(self) -> None:
        clear(self._layout)
        for text, (kind, actions) in list(self._queue.items())[:_MOST_SHOWN]:
            self._layout.addWidget(self._banner(text, kind, actions))
        if (waiting := len(self._queue) - _MOST_SHOWN) > 0:
            self._layout.addWidget(label(f"{waiting:,} more: dismiss one to see the next.", "small"))
        self.setVisible(bool(self._queue))
        self.drawn.emit()

    def _banner(self, text: str, kind: str, actions: Actions) -> QFrame:
        words = label(text, wrap=True)
        words.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        close = button("", lambda: self.dismiss(text), "quiet", "Dismiss")
        close.setIcon(icons.icon("close", size=14))
        close.setAccessibleName("Dismiss")
        line = row(
            words, *(button(short(name, 40), action, hint=name) for name, action in list(actions.items())[:4]), close
        )
        line.setStretch(0, 1)
        line.setContentsMargins(12, 5, 6, 5)
        return panel(line, kind)


class Tray(QScrollArea):
    """The one place for a screen's messages. It scrolls, so that they never push the work out of view."""

    _TALLEST = 136

    def __init__(self, first: Messages) -> None:
        super().__init__(widgetResizable=True)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self._lists: list[Messages] = []
        self._column = column(gap=6)
        self._content = panel(self._column)
        self.setWidget(self._content)
        self.hold(first)

    def hold(self, messages: Messages) -> None:
        """Above those that it holds already."""
        self._lists.append(messages)
        self._column.insertWidget(0, messages)
        messages.drawn.connect(self._fit)
        self._fit()

    def _fit(self) -> None:
        self.setVisible(any(each.texts for each in self._lists))
        self.verticalScrollBar().setValue(0)

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() in (QEvent.Type.LayoutRequest, QEvent.Type.Resize):
            self.setFixedHeight(max(0, min(self._TALLEST, self._column.heightForWidth(self.width()))))
        return super().eventFilter(watched, event)


class Progress(QWidget):
    """Shows a runner's stage, progress and time left, with Cancel. Work that ends at once never flashes it."""

    def __init__(self, runner: Runner, doing: str, cancel: Callable[[], Any] | None = None) -> None:
        super().__init__()
        self._doing, self._started = doing, 0.0
        self._words, self._bar = label(doing, "muted"), QProgressBar(maximum=1000, textVisible=False)
        self._words.setMinimumWidth(300)
        self._delay = QTimer(self, singleShot=True, interval=200)
        self._delay.timeout.connect(self.show)
        self.setLayout(row(self._words, self._bar, button("Cancel", cancel or runner.cancel)))
        runner.busy_changed.connect(self._set_busy)
        runner.progressed.connect(self._advance)
        self.hide()

    def _set_busy(self, busy: bool) -> None:
        self._delay.stop()
        if busy:
            self._started = time.monotonic()
            self._advance(0, "")
            self._delay.start()
        else:
            self.hide()

    def _advance(self, fraction: float, stage: str) -> None:
        spent = time.monotonic() - self._started
        left = spent * (1 - fraction) / fraction if spent > 2 and fraction > 0.02 else 0
        wait = (
            "" if not left else f", about {left / 60:.0f} min left" if left > 90 else f", about {left + 1:.0f} s left"
        )
        self._words.setText(f"{stage or self._doing}{wait}")
        self._bar.setValue(round(1000 * fraction))
