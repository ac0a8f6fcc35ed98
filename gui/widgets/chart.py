"""The one renderer of the engine's charts on screen."""

from typing import Any

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QRectF, Qt, Signal
from PySide6.QtGui import QColor, QFont, QFontMetrics, QPainterPath, QWheelEvent
from PySide6.QtWidgets import QGraphicsPathItem, QWidget

from engine.charts.palette import heat_colours, heat_step
from engine.charts.shapes import Axis, Chart, Heat, Line, Points
from gui.theme import theme
from gui.widgets.basics import STRETCH, column, label
from gui.widgets.text import RichText, span

_GLYPHS = {"square": "■", "line": "━", "dashes": "╍", "circle": "●", "diamond": "◆", "ring": "○"}


def _colour(tone: str, opacity: float = 1) -> QColor:
    colour = QColor(theme[tone])
    colour.setAlphaF(opacity)
    return colour


class _Canvas(pg.GraphicsView):  # type: ignore[misc]
    def wheelEvent(self, event: QWheelEvent) -> None:
        event.ignore()  # the page scrolls; a chart does not zoom


class ChartView(QWidget):
    dragged = Signal(float)
    dropped = Signal()

    def __init__(self, chart: Chart | None = None) -> None:
        super().__init__()
        self.chart: Chart | None = None
        self.handle: Any = None
        self._title, self._legend, self._caption = (
            label(kind="strong", wrap=True),
            RichText(),
            label(kind="small", wrap=True),
        )
        self._font = QFont(self.font())
        self._font.setPixelSize(11)
        # A bare view box with two axes is built several times faster than a PlotWidget, and has no export menu.
        self.canvas = _Canvas(background=None)
        self.canvas.setStyleSheet("background: transparent")
        self.canvas.setAntialiasing(True)
        self.canvas.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.canvas.setMinimumWidth(200)
        self._view = pg.ViewBox(enableMenu=False, enableMouse=False)
        self._view.disableAutoRange()
        self._x, self._y = pg.AxisItem("bottom", linkView=self._view), pg.AxisItem("left", linkView=self._view)
        grid = pg.GraphicsLayout()
        grid.layout.setContentsMargins(0, 8, 14, 0)
        grid.layout.setSpacing(0)
        grid.addItem(self._y, 0, 0)
        grid.addItem(self._view, 0, 1)
        grid.addItem(self._x, 1, 1)
        self.canvas.setCentralItem(grid)
        self.setLayout(column(self._title, self._legend, self.canvas, self._caption, STRETCH, gap=3))
        theme.changed.connect(self._draw)
        if chart:
            self.show_chart(chart)

    def show_chart(self, chart: Chart) -> None:
        if chart != self.chart:
            self.chart = chart
            self._draw()

    def add_handle(self, at: float) -> None:
        """An upright line that the user can drag."""
        assert self.chart
        pens = {"pen": pg.mkPen(theme["accent"], width=3), "hoverPen": pg.mkPen(theme["accent"], width=5)}
        self.handle = pg.InfiniteLine(at, movable=True, bounds=(self.chart.x.low, self.chart.x.high), **pens)
        self.handle.setCursor(Qt.CursorShape.SizeHorCursor)
        self.handle.sigDragged.connect(lambda line: self.dragged.emit(float(line.value())))
        self.handle.sigPositionChangeFinished.connect(lambda: self.dropped.emit())
        self._view.addItem(self.handle, ignoreBounds=True)

    def _draw(self) -> None:
        if (chart := self.chart) is None:
            return
        self._title.setText(chart.title)
        self.setAccessibleName(chart.title)
        self._caption.setText(chart.caption)
        self._caption.setHidden(not chart.caption)
        self._legend.compose(lambda: _legend(chart))
        self.canvas.setFixedHeight(chart.height)
        for item in [item for item in self._view.childGroup.childItems() if item is not self.handle]:
            self._view.removeItem(item)
        self._set_axis(self._x, chart.x)
        self._set_axis(self._y, chart.y)
        widest = max((QFontMetrics(self._font).horizontalAdvance(words) for _, words in chart.y.ticks), default=0)
        self._y.setWidth(widest + 10 + 20 * bool(chart.y.label))
        self._x.setHeight(38 if chart.x.label else 20)
        self._view.setRange(xRange=(chart.x.low, chart.x.high), yRange=(chart.y.low, chart.y.high), padding=0)

        items = [
            _line(Line((chart.x.low, chart.x.high), (at, at), "grid", width=1))
            for at, _ in chart.y.ticks
            if chart.y.label
        ]
        items += [_heat(chart.heat)] if chart.heat else []
        for bars in chart.bars:
            path = QPainterPath()
            for left, right, bottom, top in bars.spans:
                path.addRect(QRectF(left, bottom, right - left, top - bottom))
            items.append(filled := QGraphicsPathItem(path))
            filled.setPen(Qt.PenStyle.NoPen)
            filled.setBrush(_colour(bars.tone, bars.opacity))
        items += [_points(points) for points in chart.points if points.shape == "circle"]
        items += map(_line, chart.lines)
        items += [_points(points) for points in chart.points if points.shape != "circle"]
        for note in chart.notes:
            anchor = {"start": 0, "middle": 0.5, "end": 1}[note.anchor], 0.5
            items.append(text := pg.TextItem(note.text, theme["ink"], anchor=anchor))
            text.setPos(note.x, note.y)
        for item in items:
            self._view.addItem(item, ignoreBounds=True)

    def _set_axis(self, item: Any, axis: Axis) -> None:
        item.setPen(theme["edge"])
        item.setTextPen(theme["muted"])
        item.setStyle(tickFont=self._font, tickLength=3, hideOverlappingLabels=False)
        item.enableAutoSIPrefix(False)
        item.setTicks([list(axis.ticks), []])
        item.setLabel(span(axis.label, "muted", "font-size:11px") if axis.label else None)


def _line(line: Line) -> Any:
    item = QGraphicsPathItem(pg.arrayToQPath(np.array(line.x, dtype=float), np.array(line.y, dtype=float)))
    item.setPen(
        pg.mkPen(
            theme[line.tone], width=line.width, style=Qt.PenStyle.DashLine if line.dashed else Qt.PenStyle.SolidLine
        )
    )
    return item


def _points(points: Points) -> Any:
    colour = _colour(points.tone, points.opacity)
    pen, brush = (pg.mkPen(colour, width=1.5), None) if points.shape == "ring" else (None, colour)
    if points.shape == "diamond":
        return pg.ScatterPlotItem(
            points.x,
            points.y,
            size=points.size * 1.2,
            symbol="d",
            pen=pg.mkPen(theme["paper"]),
            brush=brush,
            antialias=True,
        )
    return pg.ScatterPlotItem(points.x, points.y, size=points.size, pen=pen, brush=brush, antialias=True)


def _heat(heat: Heat) -> Any:
    colours = np.array(
        [*(QColor(colour).getRgb() for colour in heat_colours(heat.scale, theme.colours)), (0, 0, 0, 0)], dtype=np.uint8
    )
    steps = [
        [-1 if value is None else heat_step(value, heat.low, heat.high) for value in row] for row in reversed(heat.rows)
    ]
    return pg.ImageItem(colours[steps], axisOrder="row-major", levels=(0, 255))


def _legend(chart: Chart) -> str:
    small = "font-size:12px"
    keys = [
        span(_GLYPHS[symbol], tone, small) + span("\xa0" + name.replace(" ", "\xa0").replace("-", "‑"), "muted", small)
        for name, tone, symbol in chart.legend
    ]
    if chart.heat and chart.heat.label:
        ramp = "".join(
            f'<span style="background:{colour};{small}">&nbsp;&nbsp;</span>'
            for colour in heat_colours(chart.heat.scale, theme.colours, 9)
        )
        keys.append(
            span(f"{chart.heat.label} {chart.heat.low:g} ", "muted", small)
            + ramp
            + span(f" {chart.heat.high:g}", "muted", small)
        )
    return " &nbsp; ".join(keys)
