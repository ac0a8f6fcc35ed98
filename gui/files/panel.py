"""The list of dropped files: what each was read as, its progress, and a way to cancel or remove it."""

from functools import partial

from PySide6.QtCore import QModelIndex, Qt, QTimer, Signal
from PySide6.QtGui import QKeySequence, QPixmap, QShortcut

from engine.files.account import Unconfirmed
from engine.workflow.intake import Loaded
from gui import icons
from gui.files.file_set import FileSet
from gui.widgets.table import Column, ItemTable

_ROW = 24


def _state(files: FileSet, item: Loaded) -> str:
    task = files.task_of(item)
    if task or not item.is_read:
        return f"Reading, {task.fraction:.0%}" if task and task.fraction else "Waiting"
    if item.problem:
        return "Skipped" if item.skipped else "To be checked" if isinstance(item.problem, Unconfirmed) else "Not read"
    return "; ".join(reading.summary for reading in item.readings)


def _mark(files: FileSet, item: Loaded) -> QPixmap:
    if files.task_of(item) or not item.is_read:
        return icons.pixmap("history", size=14)
    if item.skipped:
        return icons.pixmap("no_call", size=14)
    return icons.pixmap("warning", "cancer", 14) if item.problem else icons.pixmap("tick", "accent", 14)


class FilesPanel(ItemTable):
    refreshed = Signal()
    opened = Signal(Loaded)

    def __init__(self, files: FileSet, rows: int) -> None:
        columns: list[Column[Loaded]] = [
            Column(
                "File",
                lambda item: item.dropped.path.name,
                200,
                partial(_mark, files),
                lambda item: str(item.dropped.path),
            ),
            Column("Read as", partial(_state, files), hint=lambda item: str(item.problem or _state(files, item))),
            Column("", lambda item: "", 26, lambda item: icons.pixmap("view", size=14), lambda item: "How it was read"),
            Column(
                "",
                lambda item: "",
                26,
                lambda item: icons.pixmap("close", size=13),
                lambda item: "Cancel" if files.task_of(item) else "Remove from the list",
            ),
        ]
        super().__init__("Files", columns, lambda item: item.dropped.place, sortable=False)
        self._files, self._most_rows = files, rows
        self.horizontalHeader().hide()
        self.verticalHeader().setMinimumSectionSize(_ROW)
        self.verticalHeader().setDefaultSectionSize(_ROW)
        self._soon = QTimer(self, singleShot=True)  # many small files would redraw it once each
        self._soon.timeout.connect(self._refresh)
        files.listed.connect(lambda: self._soon.isActive() or self._soon.start(30 + len(files.batch.files) // 40))
        files.reading.progressed.connect(lambda: self.viewport().update())
        self.clicked.connect(self._clicked)
        self.activated.connect(self._activated)
        removing = QShortcut(self)
        removing.setContext(Qt.ShortcutContext.WidgetShortcut)
        removing.setKeys([QKeySequence("Del"), QKeySequence("Backspace")])  # a Mac's delete key is Backspace
        removing.activated.connect(lambda: files.remove(self.chosen))
        self._refresh()

    def show_up_to(self, rows: int) -> None:
        self._most_rows = rows
        self.setFixedHeight(_ROW * min(rows, len(self.items)) + 2)

    def _refresh(self) -> None:
        self.show_items(self._files.items, select=False)
        self.show_up_to(self._most_rows)
        self.refreshed.emit()

    def _activated(self, index: QModelIndex) -> None:
        if index.column() < 2:
            self.opened.emit(self.items[index.row()])

    def _clicked(self, index: QModelIndex) -> None:
        if index.column() == 2:
            self.opened.emit(self.items[index.row()])
        elif index.column() == 3:
            self._files.remove([self.items[index.row()]])
