"""A plate of wells, to select from by mouse or keyboard."""

import re
from collections.abc import Mapping
from itertools import product

from PySide6.QtCore import QEvent, QPointF, QRectF, Qt, Signal
from PySide6.QtGui import QColor, QFont, QHelpEvent, QKeyEvent, QKeySequence, QMouseEvent, QPainter, QPaintEvent, QPen
from PySide6.QtWidgets import QToolTip, QWidget

from engine.assays.qpcr.scoring.pictures import CT_RANGE
from engine.assays.qpcr.wells import ROW_LETTERS, Role, Well, WellState
from engine.charts.palette import SERIES, blend, heat_colours, heat_step
from gui.theme import theme
from gui.widgets.basics import tip

Place = tuple[int, int]
BY_CT, BY_SAMPLE, BY_TARGET = "ct", "sample", "target"
_EDGE = 22
_STEPS = {Qt.Key.Key_Left: (0, -1), Qt.Key.Key_Right: (0, 1), Qt.Key.Key_Up: (-1, 0), Qt.Key.Key_Down: (1, 0)}
_ROLE_WORDS = {Role.NO_TEMPLATE: "NTC", Role.POSITIVE: "Positive", Role.OTHER: "Standard", Role.UNUSED: "Unused"}


def _reading(well: Well) -> str:
    return f"{well.ct:.1f}" if well.ct else "No Ct" if well.state is WellState.NOT_DETECTED else ""


def _short(target: str) -> str:
    """What tells one miRNA from another is in the middle of its name."""
    return re.sub(r"(?i)^(hsa-)?miR-?", "", target)


class PlateView(QWidget):
    selection_changed = Signal()
    typed = Signal(str)

    def __init__(self) -> None:
        super().__init__()
        self.wells: dict[Place, Well] = {}
        self.selected: set[Place] = set()
        self.marks: Mapping[Well, str] = {}
        self._shape, self._colouring = (8, 12), BY_CT
        self._anchor = self._reach = (0, 0)
        self._kept: set[Place] = set()
        self.setAccessibleName("Plate")
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.setMinimumSize(600, 380)

    def show_wells(self, shape: Place, wells: dict[Place, Well], marks: Mapping[Well, str] | None = None) -> None:
        self._shape, self.wells, self.marks = shape, wells, marks or {}
        self.update()

    def colour_by(self, colouring: str) -> None:
        self._colouring = colouring
        self.update()

    def fills(self) -> dict[Place, str]:
        """Pale, so that the names stay readable."""
        paper = theme["paper"]
        if self._colouring == BY_CT:
            shades = [blend(paper, shade, 0.55) for shade in heat_colours("sequential", theme.colours)]
            return {at: shades[heat_step(well.ct, *CT_RANGE)] if well.ct else paper for at, well in self.wells.items()}
        hues = [blend(paper, theme[name], share) for share in (0.2, 0.38) for name in SERIES[:-1]]
        names = {at: getattr(well, self._colouring) for at, well in sorted(self.wells.items())}
        order = {name: hues[n % len(hues)] for n, name in enumerate(dict.fromkeys(filter(None, names.values())))}
        return {at: order.get(name, paper) for at, name in names.items()}

    def cell(self, row: int, column: int) -> QRectF:
        width, height = (self.width() - _EDGE) / self._shape[1], (self.height() - _EDGE) / self._shape[0]
        return QRectF(_EDGE + column * width, _EDGE + row * height, width, height)

    def _place(self, point: QPointF) -> Place:
        """-1 on a row's or a column's header."""
        first = self.cell(0, 0)
        row, column = (point.y() - _EDGE) // first.height(), (point.x() - _EDGE) // first.width()
        return int(max(-1, min(row, self._shape[0] - 1))), int(max(-1, min(column, self._shape[1] - 1)))

    def _select_to(self, reach: Place) -> None:
        self._reach = reach
        rows, columns = (
            range(size) if a < 0 else range(max(0, min(a, b)), max(a, b) + 1)
            for a, b, size in zip(self._anchor, reach, self._shape, strict=True)
        )
        self.selected = self._kept | set(product(rows, columns))
        self.update()
        self.selection_changed.emit()

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self._kept = set(self.selected) if event.modifiers() & Qt.KeyboardModifier.ControlModifier else set()
        if not event.modifiers() & Qt.KeyboardModifier.ShiftModifier:
            self._anchor = self._place(event.position())
        self._select_to(self._place(event.position()))

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        self._select_to(self._place(event.position()))

    def keyPressEvent(self, event: QKeyEvent) -> None:
        self._kept = set()
        if event.matches(QKeySequence.StandardKey.SelectAll):
            self._anchor = (-1, -1)
            self._select_to((0, 0))
        elif step := next((step for key, step in _STEPS.items() if key == event.key()), None):
            row, column = (
                max(0, min(at + by, size - 1)) for at, by, size in zip(self._reach, step, self._shape, strict=True)
            )
            if not event.modifiers() & Qt.KeyboardModifier.ShiftModifier:
                self._anchor = (row, column)
            self._select_to((row, column))
        elif self.selected and event.text().strip() and event.text().isprintable():
            self.typed.emit(event.text())
        else:
            super().keyPressEvent(event)

    def event(self, event: QEvent) -> bool:
        if isinstance(event, QHelpEvent):
            well = self.wells.get(self._place(QPointF(event.pos())))
            parts = (
                [
                    well.position,
                    well.role,
                    well.sample,
                    well.target,
                    _reading(well),
                    self.marks.get(well),
                    well.exclusion and f"Excluded: {well.exclusion}",
                ]
                if well
                else []
            )
            QToolTip.showText(event.globalPos(), tip(" · ".join(filter(None, parts))), self)
            return True
        return super().event(event)

    def paintEvent(self, event: QPaintEvent) -> None:
        font = QFont(self.font())
        font.setPixelSize(10)
        centred = Qt.AlignmentFlag.AlignCenter
        is_rotor = any((well.position or "").isdecimal() for well in self.wells.values())
        fills = self.fills()
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setFont(font)
            painter.setPen(QColor(theme["muted"]))
            for row in range(self._shape[0]):
                painter.drawText(
                    QRectF(0, self.cell(row, 0).top(), _EDGE, self.cell(0, 0).height()),
                    centred,
                    str(12 * row + 1) if is_rotor else ROW_LETTERS[row],
                )
            for column in range(0 if is_rotor else self._shape[1]):
                painter.drawText(
                    QRectF(self.cell(0, column).left(), 0, self.cell(0, 0).width(), _EDGE), centred, str(column + 1)
                )
            for row, column in product(*map(range, self._shape)):
                well, box = self.wells.get((row, column)), self.cell(row, column).adjusted(1.5, 1.5, -1.5, -1.5)
                chosen, control = (
                    (row, column) in self.selected,
                    well is not None and well.role in (Role.NO_TEMPLATE, Role.POSITIVE),
                )
                painter.setPen(
                    QPen(QColor(theme["ink" if chosen else "purple" if control else "grid"]), 2 if chosen else 1)
                )
                painter.setBrush(QColor(fills.get((row, column), theme["ground"])))
                painter.drawRoundedRect(box, 5, 5)
                if well is None:
                    continue
                sample, target = _ROLE_WORDS.get(well.role) or well.sample or "", _short(well.target or "")
                lines = [sample, target, _reading(well)]
                if box.height() <= 40:
                    lines = [{BY_SAMPLE: sample, BY_TARGET: target}.get(self._colouring, _reading(well))]
                painter.setPen(QColor(theme["ink" if well.counts else "muted"]))
                fitted = (
                    painter.fontMetrics().elidedText(line, Qt.TextElideMode.ElideMiddle, int(box.width()) - 4)
                    for line in lines
                )
                painter.drawText(box, centred, "\n".join(fitted))
                if well in self.marks:
                    painter.setPen(QPen(QColor(theme["cancer"]), 2.5))
                    painter.setBrush(Qt.BrushStyle.NoBrush)
                    painter.drawRoundedRect(box.adjusted(2, 2, -2, -2), 4, 4)
                if well.exclusion or well.state is WellState.OMITTED:
                    painter.setPen(QPen(QColor(theme["cancer"]), 1.5))
                    painter.drawLine(box.bottomLeft(), box.topRight())
