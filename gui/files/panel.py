"""The list of dropped files: what each was read as, its progress, and a way to cancel or remove it."""

from PySide6.QtCore import QModelIndex, Qt, QTimer
from PySide6.QtGui import QKeySequence, QPixmap, QShortcut

from gui import icons
from gui.files.file_set import FileItem, FileSet
from gui.widgets.table import Column, ItemTable

_ROW = 24


def _state(item: FileItem) -> str:
    if item.task or not item.loaded:
        return f"Reading, {item.task.fraction:.0%}" if item.task and item.task.fraction else "Waiting"
    if item.loaded.problem:
        return "Skipped" if item.loaded.skipped else "Not read"
    return "; ".join(reading.kind for reading in item.readings)


def _mark(item: FileItem) -> QPixmap:
    if item.task or not item.loaded or item.loaded.skipped:
        return icons.pixmap("no_call" if item.loaded and not item.task else "history", size=14)
    return icons.pixmap("warning", "cancer", 14) if item.loaded.problem else icons.pixmap("tick", "accent", 14)


class FilesPanel(ItemTable):
    def __init__(self, files: FileSet, rows: int) -> None:
        columns: list[Column[FileItem]] = [
            Column("File", lambda item: item.dropped.path.name, 200, _mark, lambda item: str(item.dropped.path)),
            Column("Read as", _state, hint=lambda item: str((item.loaded and item.loaded.problem) or _state(item))),
            Column(
                "",
                lambda item: "",
                26,
                lambda item: icons.pixmap("close", size=13),
                lambda item: "Cancel" if item.task else "Remove from the list",
            ),
        ]
        super().__init__("Files", columns, sortable=False)
        self._files, self._most_rows = files, rows
        self.horizontalHeader().hide()
        self.verticalHeader().setMinimumSectionSize(_ROW)
        self.verticalHeader().setDefaultSectionSize(_ROW)
        self._soon = QTimer(self, singleShot=True, interval=30)  # many small files would redraw it once each
        self._soon.timeout.connect(self._refresh)
        files.listed.connect(lambda: self._soon.isActive() or self._soon.start())
        files.reading.progressed.connect(lambda: self.viewport().update())
        self.clicked.connect(self._clicked)
        QShortcut(
            QKeySequence.StandardKey.Delete,
            self,
            lambda: files.remove(self.chosen),
            context=Qt.ShortcutContext.WidgetShortcut,
        )
        self._refresh()

    def _refresh(self) -> None:
        self.show_items(self._files.items, select=False)
        self.setFixedHeight(_ROW * min(self._most_rows, len(self.items)) + 2)

    def _clicked(self, index: QModelIndex) -> None:
        if index.column() == 2:
            self._files.remove([self.items[index.row()]])
