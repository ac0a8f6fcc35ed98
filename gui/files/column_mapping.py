"""A preview of a table that UroCall could not read, for the user to say what its columns are."""

from PySide6.QtWidgets import QAbstractItemView, QComboBox, QTableWidget, QTableWidgetItem, QWidget

from engine.domain.reading import SAMPLE_SHEET
from engine.files.column_mapping import KEEP, ColumnMapping, UnknownColumns
from engine.workflow.assays import ASSAYS, sheet_fields
from gui.lab import Lab
from gui.widgets.basics import STRETCH, button, chooser, column, label, row
from gui.widgets.dialogs import Dialog

_SHEET_ROLES = (
    "Sample",
    "Patient",
    "Name",
    "Sex",
    "Age",
    "Birth date",
    "Collected",
    "Diagnosis",
    "Stage",
    "Grade",
    "Specimen",
    "Set",
)
_MOST_COLUMNS = 60


class MappingDialog(Dialog):
    def __init__(self, parent: QWidget, lab: Lab, problem: UnknownColumns) -> None:
        super().__init__(parent, "Point at the columns")
        self._lab, self._rows = lab, problem.preview
        self._roles = {assay.key: assay.column_roles for assay in ASSAYS} | {
            SAMPLE_SHEET: (*_SHEET_ROLES, *(each.label for each in sheet_fields()))
        }
        self.kind = chooser(
            "Kind of table", {assay.key: assay.short_title for assay in ASSAYS} | {SAMPLE_SHEET: "Sample sheet"}
        )
        width = min(len(self._rows[0]), _MOST_COLUMNS)
        self.preview = QTableWidget(len(self._rows) + 1, width)
        self.preview.setEditTriggers(QAbstractItemView.EditTrigger.NoEditTriggers)
        self.preview.setSelectionBehavior(QAbstractItemView.SelectionBehavior.SelectRows)
        self.preview.setSelectionMode(QAbstractItemView.SelectionMode.SingleSelection)
        self.preview.horizontalHeader().hide()
        self.preview.horizontalHeader().setDefaultSectionSize(150)
        self.preview.verticalHeader().hide()
        self.preview.setRowHeight(0, 36)
        for at, cells in enumerate(self._rows, start=1):
            for place, cell in enumerate(cells[:width]):
                self.preview.setItem(at, place, QTableWidgetItem(cell[:100]))
        self.columns = [QComboBox() for _ in range(width)]
        for place, box in enumerate(self.columns):
            self.preview.setCellWidget(0, place, box)
        self.preview.selectRow(1 + max(range(len(self._rows)), key=lambda at: sum(map(bool, self._rows[at]))))
        self.kind.currentIndexChanged.connect(self._offer_roles)
        self._offer_roles()
        advice = (
            "Click the header row, then say what each column holds. "
            "Leave a column of counts or values under its own name. UroCall will remember this header."
        )
        self.setLayout(
            column(
                label(problem.title, "heading", wrap=True),
                label(advice, "muted", wrap=True),
                row(label("This table is for"), self.kind, STRETCH),
                self.preview,
                row(STRETCH, button("Cancel", self.reject), button("Read the table", self._remember, "primary")),
                margin=18,
            )
        )
        self.resize(900, 520)

    def _offer_roles(self) -> None:
        for box in self.columns:
            box.clear()
            for words, value in (
                ("Its own name", KEEP),
                ("Leave out", ""),
                *((role, role) for role in self._roles[self.kind.currentData()]),
            ):
                box.addItem(words, value)

    def _remember(self) -> None:
        header = self._rows[max(0, self.preview.currentRow() - 1)]
        words = (*(box.currentData() for box in self.columns), *[KEEP] * (len(header) - len(self.columns)))
        others = tuple(each for each in self._lab.settings.column_mappings if each.header != header)
        self._lab.change(column_mappings=(*others, ColumnMapping(self.kind.currentData(), header, words)))
        self.accept()
