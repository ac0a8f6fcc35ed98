"""What UroCall made of a file, column by column, for the user to check and correct."""

from collections.abc import Sequence
from functools import partial
from itertools import islice

from PySide6.QtGui import QColor
from PySide6.QtWidgets import QAbstractItemView, QComboBox, QDialog, QTableWidget, QTableWidgetItem, QTabWidget, QWidget

from engine.core.errors import counted, listed
from engine.domain.reading import SAMPLE_SHEET, Reading
from engine.files.account import SHOWN_COLUMNS, Account, Unconfirmed
from engine.files.column_mapping import UnknownColumns
from engine.files.sheet import text
from engine.workflow.assays import ASSAYS
from engine.workflow.column_choices import NOT_USED, mapping_of, uses_offered
from engine.workflow.intake import Loaded
from gui.lab import Lab
from gui.theme import theme
from gui.widgets.basics import STRETCH, Chooser, button, chooser, column, label, literal, panel, row
from gui.widgets.dialogs import Dialog

_ONE_COLUMN_EACH = ("Sample", "Patient ID")


class ReadingDialog(Dialog):
    def __init__(self, parent: QWidget, lab: Lab, item: Loaded) -> None:
        super().__init__(parent, "How the file is read")
        self.pages = pages = _pages(self, lab, item)
        content: QWidget = pages[0]
        if len(pages) > 1:
            content = tabs = QTabWidget()
            for page, reading in zip(pages, item.readings, strict=True):
                tabs.addTab(page, literal(reading.sheet or reading.kind))
        self.setLayout(column(label(item.dropped.path.name, "heading", wrap=True), content, margin=18))
        self.resize(*((980, 580) if any(page.account for page in pages) else (560, 200)))


def _pages(dialog: QDialog, lab: Lab, item: Loaded) -> list["_Page"]:
    page, problem = partial(_Page, dialog, lab), item.problem
    if isinstance(problem, Unconfirmed):
        doubt = problem.doubt[0].upper() + problem.doubt[1:]
        return [
            page(["This is UroCall's guess. Correct any column that is wrong.", doubt], problem.account, problem.kind)
        ]
    if isinstance(problem, UnknownColumns):
        return [page(["Click the header row, then say what each column holds."], problem.account)]
    return [page(_summary(each), each.account, each.assay, True) for each in item.readings] or [page([str(problem)])]


def _summary(reading: Reading) -> list[str]:
    ids = list(dict.fromkeys(reading.sample_ids))
    return [f"{reading.kind}." + (f" IDs: {listed(ids, 12)}." if ids else ""), *reading.left_out]


def _not_used(account: Account) -> str:
    columns = account.unused_columns if account.header is not None else []
    lines = [f"{line} (“{first[:30]}”)" for line, first in account.unused_rows]
    parts = [
        f"{counted(len(names), noun)} not used: {listed(names, 8)}."
        for names, noun in ((columns, "column"), (lines, "row"))
        if names
    ]
    return " ".join(parts) or ("Every column and row is used." if account.header is not None else "")


class _Page(QWidget):
    def __init__(
        self,
        dialog: QDialog,
        lab: Lab,
        lines: Sequence[str],
        account: Account | None = None,
        kind: str = "",
        is_read: bool = False,
    ) -> None:
        super().__init__()
        self.account, self._dialog, self._lab = account, dialog, lab
        self._changed: dict[int, str] = {}
        self.columns: list[QComboBox] = []
        words = [label(line, "muted" if at else "", wrap=True) for at, line in enumerate(lines)]
        buttons = row(STRETCH, button("Close" if is_read or not account else "Cancel", dialog.reject))
        if not account:
            self.setLayout(column(*words, STRETCH, buttons))
            return
        kinds = {assay.key: assay.short_title for assay in ASSAYS} | {SAMPLE_SHEET: "Sample sheet"}
        self.kind = chooser("Kind of table", kinds, kind)
        self._guessed_kind = kind
        self.preview = _preview(account, choose_header=not kind)
        self._go = button("Read it this way", partial(self._remember, account), "primary")
        self._go.setEnabled(not (is_read and kind))
        parts = [*words, self.preview, label(_not_used(account), "muted", wrap=True)]
        if account.fixed or (account.header is None and kind):  # then there is no header to remember
            self.preview.hideRow(0)
            self.setLayout(column(*parts, buttons))
            return
        for place in range(self.preview.columnCount()):
            self.columns.append(box := Chooser())
            box.setAccessibleName(f"Use of column {place + 1}")
            box.activated.connect(lambda _, place=place: self._choose(place))
            self.preview.setCellWidget(0, place, box)
        self.kind.currentIndexChanged.connect(lambda: self._offer_uses(account))
        self.kind.currentIndexChanged.connect(lambda: self._go.setEnabled(True))
        self._offer_uses(account)
        buttons.insertWidget(0, label("This table is for"))
        buttons.insertWidget(1, self.kind)
        buttons.insertWidget(3, label("Remembered for this header", "small"))
        buttons.addWidget(self._go)
        self.setLayout(column(*parts[:-2], panel(column(self.preview, margin=6), "card"), parts[-1], buttons))

    def _offer_uses(self, account: Account) -> None:
        kind = self.kind.currentData()
        offered = uses_offered(kind)
        as_guessed = kind == self._guessed_kind
        self._changed = {} if as_guessed else dict.fromkeys(range(len(account.header_cells)), offered[0])
        for place, box in enumerate(self.columns):
            use = account.uses.get(place, NOT_USED) if as_guessed else offered[0]
            box.clear()
            box.addItems(list(dict.fromkeys([*offered, use])))
            box.setCurrentText(use)

    def _choose(self, place: int) -> None:
        use = self._changed[place] = self.columns[place].currentText()
        for other, box in enumerate(self.columns):
            if other != place and box.currentText() == use and use in _ONE_COLUMN_EACH:
                box.setCurrentText(NOT_USED)
                self._changed[other] = NOT_USED
        self._go.setEnabled(True)

    def _remember(self, account: Account) -> None:
        header = max(0, self.preview.currentRow() - 1) if account.header is None else account.header
        known = self._lab.settings.column_mappings
        mapping = mapping_of(self.kind.currentData(), account, header, self._changed, known)
        self._lab.change(column_mappings=(*(each for each in known if each.header != mapping.header), mapping))
        self._dialog.accept()


def _preview(account: Account, choose_header: bool) -> QTableWidget:
    """Its first row is left for the choosers."""
    rows = [tuple(islice(cells, SHOWN_COLUMNS)) for cells in account.top]
    table = QTableWidget(len(rows) + 1, len(rows[0]))
    table.setAccessibleName("The file's first rows")
    table.setEditTriggers(QAbstractItemView.EditTrigger.NoEditTriggers)
    table.setSelectionBehavior(QAbstractItemView.SelectionBehavior.SelectRows)
    modes = QAbstractItemView.SelectionMode
    table.setSelectionMode(modes.SingleSelection if choose_header else modes.NoSelection)
    table.setWordWrap(False)
    table.horizontalHeader().hide()
    table.horizontalHeader().setDefaultSectionSize(150)
    table.setVerticalHeaderLabels(["", *map(str, account.lines)])
    table.setRowHeight(0, 36)
    unused = {line for line, _ in account.unused_rows}
    for at, cells in enumerate(rows):
        for place, cell in enumerate(cells):
            item = QTableWidgetItem(text(cell)[:100])
            left_out = account.header is not None and (at < account.header or place not in account.uses)
            item.setForeground(QColor(theme["muted" if left_out or account.lines[at] in unused else "ink"]))
            font = item.font()
            font.setBold(at == account.header)
            item.setFont(font)
            table.setItem(at + 1, place, item)
    for at in range(max(0, (account.header or 0) - 3)):  # a long preamble would push the header out of sight
        table.hideRow(at + 1)
    if choose_header:
        table.selectRow(1 + max(range(len(rows)), key=lambda at: sum(cell != "" for cell in rows[at])))
    return table
