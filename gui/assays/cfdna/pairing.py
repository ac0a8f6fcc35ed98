"""Which cfDNA file belongs to which sample, for the user to check and correct."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QAbstractItemView, QHeaderView, QTableWidget, QTableWidgetItem, QWidget

from engine.assays.cfdna.pairing import paired
from gui.files.file_set import FileSet
from gui.widgets.basics import STRETCH, button, column, label, row
from gui.widgets.dialogs import Dialog


class PairingDialog(Dialog):
    def __init__(self, parent: QWidget, files: FileSet) -> None:
        super().__init__(parent, "Pair files")
        self._files = files
        self._lines = sorted(
            (sample, entry.holds, reading.title, reading.pairing_key(entry))
            for sample, reading, entry in paired(files.batch.readings, files.batch.run.answers)
        )
        self.table = QTableWidget(len(self._lines), 3)
        self.table.setHorizontalHeaderLabels(["Sample", "Holds", "File"])
        self.table.horizontalHeader().setSectionResizeMode(QHeaderView.ResizeMode.Stretch)
        self.table.horizontalHeader().setDefaultAlignment(Qt.AlignmentFlag.AlignLeft)
        self.table.verticalHeader().hide()
        self.table.setEditTriggers(QAbstractItemView.EditTrigger.AllEditTriggers)
        for at, line in enumerate(self._lines):
            for place, text in enumerate(line[:3]):
                self.table.setItem(at, place, cell := QTableWidgetItem(text))
                if place:
                    cell.setFlags(Qt.ItemFlag.ItemIsEnabled)
        advice = label(
            "Files with the same sample ID are scored together. "
            "Click an ID to change it; the change goes on the report.",
            "muted",
            wrap=True,
        )
        self.setLayout(
            column(
                label("Pair files", "heading"),
                advice,
                self.table,
                row(STRETCH, button("Cancel", self.reject), button("Apply", self._apply, "primary")),
                margin=18,
            )
        )
        self.resize(820, 500)

    def _apply(self) -> None:
        self.table.setCurrentCell(-1, -1)  # commits an edit under way
        typed = (cell.text().strip() if (cell := self.table.item(at, 0)) else "" for at in range(len(self._lines)))
        self._files.answer(
            {key: new for new, (old, _, _, key) in zip(typed, self._lines, strict=True) if new and new != old}
        )
        self.accept()
