"""A quick table over a list of anything."""

import heapq
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

from PySide6.QtCore import (
    QAbstractTableModel,
    QItemSelection,
    QItemSelectionModel,
    QModelIndex,
    QPersistentModelIndex,
    Qt,
    Signal,
)
from PySide6.QtGui import QPixmap
from PySide6.QtWidgets import QAbstractItemView, QHeaderView, QTableView

from gui.widgets.basics import tip

Item = TypeVar("Item")
Index = QModelIndex | QPersistentModelIndex
# Plain numbers, since comparing Qt's enums is most of the cost of painting a cell.
_DISPLAY, _DECORATION, _TIP, _ALIGNMENT = (
    role.value
    for role in (
        Qt.ItemDataRole.DisplayRole,
        Qt.ItemDataRole.DecorationRole,
        Qt.ItemDataRole.ToolTipRole,
        Qt.ItemDataRole.TextAlignmentRole,
    )
)
_LEFT, _RIGHT = (
    side | Qt.AlignmentFlag.AlignVCenter for side in (Qt.AlignmentFlag.AlignLeft, Qt.AlignmentFlag.AlignRight)
)
FIT, _WIDEST = -1, 420
_DIGITS = re.compile(r"\d+")


@dataclass(frozen=True)
class Column(Generic[Item]):
    title: str
    text: Callable[[Item], str]
    width: int = 0  # 0 takes what is left; FIT follows the text
    picture: Callable[[Item], QPixmap | None] | None = None
    hint: Callable[[Item], str] | None = None
    order: Callable[[Item], Any] | None = None
    right: bool = False
    wanted: Callable[[Sequence[Item]], bool] | None = None  # whether these rows need it
    widest: int = _WIDEST


def natural_order(text: str) -> str:
    """S2 before S10."""
    return _DIGITS.sub(lambda digits: digits[0].zfill(12), text.casefold())


class _Rows(QAbstractTableModel):
    def __init__(self, columns: Sequence[Column[Any]]) -> None:
        super().__init__()
        self.columns = columns
        self.items: list[Any] = []

    def rowCount(self, parent: Index | None = None) -> int:
        return len(self.items)

    def columnCount(self, parent: Index | None = None) -> int:
        return len(self.columns)

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = 0) -> Any:
        if role in (_DISPLAY, _ALIGNMENT) and orientation == Qt.Orientation.Horizontal:
            column = self.columns[section]
            return column.title if role == _DISPLAY else _RIGHT if column.right else _LEFT
        return None

    def data(self, index: Index, role: int = 0) -> Any:
        if role not in (_DISPLAY, _DECORATION, _TIP, _ALIGNMENT):
            return None
        column, item = self.columns[index.column()], self.items[index.row()]
        if role == _DISPLAY:
            return column.text(item)
        if role == _DECORATION:
            return column.picture and column.picture(item)
        return tip((column.hint or column.text)(item)) if role == _TIP else _RIGHT if column.right else None


class ItemTable(QTableView):
    current_changed = Signal()
    scope_changed = Signal()

    def __init__(
        self, name: str, columns: Sequence[Column[Any]], identity: Callable[[Any], object] = id, sortable: bool = True
    ) -> None:
        super().__init__()
        self._rows, self._identity = _Rows(columns), identity
        self.setAccessibleName(name)
        self.setModel(self._rows)
        self.setShowGrid(False)
        self.setWordWrap(False)
        self.setHorizontalScrollMode(QAbstractItemView.ScrollMode.ScrollPerPixel)
        self.setTextElideMode(Qt.TextElideMode.ElideMiddle)  # IDs differ at their ends
        self.setTabKeyNavigation(False)
        self.setSelectionBehavior(QAbstractItemView.SelectionBehavior.SelectRows)
        self.verticalHeader().hide()
        self.verticalHeader().setDefaultSectionSize(30)
        header = self.horizontalHeader()
        header.setHighlightSections(False)
        header.setMinimumSectionSize(24)
        for at, column in enumerate(columns):
            header.setSectionResizeMode(
                at, QHeaderView.ResizeMode.Interactive if column.width else QHeaderView.ResizeMode.Stretch
            )
            header.resizeSection(at, max(column.width, 24))
        header.setStretchLastSection(all(column.width for column in columns))
        header.setSortIndicator(-1, Qt.SortOrder.AscendingOrder)
        if sortable:
            header.setSortIndicatorShown(True)
            header.sortIndicatorChanged.connect(lambda: self.show_items(self.items, telling=self._telling))
        self._is_picked = self._is_filling = False
        self._telling: Sequence[Any] = ()
        self.selectionModel().selectionChanged.connect(self._note_pick)
        self.clicked.connect(self._note_pick)
        self.selectionModel().currentRowChanged.connect(lambda: self.current_changed.emit())

    @property
    def picked(self) -> list[Any]:
        """The rows that the user has selected, and not the one that was selected for them."""
        return self.chosen if self._is_picked else []

    def _note_pick(self) -> None:
        if not self._is_filling:
            self._is_picked = True
            self.scope_changed.emit()

    @property
    def scope(self) -> list[Any]:
        """What an action takes: the rows that the user has selected, or else all that are in view."""
        return self.picked or self.items

    @property
    def items(self) -> list[Any]:
        return self._rows.items

    @property
    def current(self) -> Any:
        return self.items[self.currentIndex().row()] if self.currentIndex().isValid() else None

    @property
    def chosen(self) -> list[Any]:
        ranges: QItemSelection = self.selectionModel().selection()
        rows = {row for at in range(ranges.count()) for row in range(ranges.at(at).top(), ranges.at(at).bottom() + 1)}
        return [self.items[row] for row in sorted(rows)]

    def show_items(self, items: Sequence[Any], select: bool = True, telling: Sequence[Any] | None = None) -> None:
        """Keeps the sort order, and the current row where it is still there.

        The columns are chosen and sized by the `telling` items, where there are too many to look at all.
        """
        was, scrolled, header = self.current, self.verticalScrollBar().value(), self.horizontalHeader()
        ordered, self._telling = list(items), items if telling is None else telling
        picked = {self._identity(item) for item in self.picked}
        self._is_filling = True
        if header.isSortIndicatorShown() and 0 <= header.sortIndicatorSection() < len(self._rows.columns):
            column = self._rows.columns[header.sortIndicatorSection()]
            ordered.sort(
                key=column.order or (lambda item: natural_order(column.text(item))),
                reverse=header.sortIndicatorOrder() == Qt.SortOrder.DescendingOrder,
            )
        self._rows.beginResetModel()
        self._rows.items = ordered
        self._rows.endResetModel()
        for place, each in enumerate(self._rows.columns):
            self.setColumnHidden(place, bool(each.wanted and not each.wanted(self._telling)))
            if each.width == FIT:
                longest = heapq.nlargest(8, set(map(each.text, self._telling)), key=len)
                width = max(map(self.fontMetrics().horizontalAdvance, (*longest, each.title)))
                header.resizeSection(place, min(each.widest, width + 20 + 20 * bool(each.picture)))
        self.verticalScrollBar().setValue(scrolled)
        wanted = was and self._identity(was)
        same = (row for row, item in enumerate(ordered if was else ()) if self._identity(item) == wanted)
        at = next(same, 0 if select else None)
        if ordered and at is not None:
            self.selectRow(at)
        else:
            self.current_changed.emit()
        kept = [row for row, item in enumerate(ordered) if self._identity(item) in picked] if picked else []
        if len(kept) > 1:
            selection = QItemSelection()
            for row in kept:
                selection.select(self._rows.index(row, 0), self._rows.index(row, len(self._rows.columns) - 1))
            self.selectionModel().select(selection, QItemSelectionModel.SelectionFlag.ClearAndSelect)
        self._is_picked, self._is_filling = bool(kept), False
        self.scope_changed.emit()
