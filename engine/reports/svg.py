"""A chart as SVG, for the PDF. Lengths are in points."""

import re
from collections import defaultdict
from collections.abc import Iterator
from html import escape

from engine.charts.palette import LIGHT, heat_colours, heat_step
from engine.charts.shapes import Chart, Heat, Points

FONTS = ("Inter", "Segoe UI", "Helvetica Neue", "Noto Sans", "Arial", "Liberation Sans", "DejaVu Sans")
_SCALE = 0.5  # points to a screen pixel
_TEXT = 6.4
_LETTER = 0.56 * _TEXT
_LEGEND_LINE = 10


def _length(label: str) -> float:
    """Roughly: capitals and Asian letters are wider."""
    return _LETTER * sum(
        1.8 if ord(letter) > 0x2E80 else 1.25 if letter.isupper() or letter in "%mw" else 1 for letter in label
    )


def _text(x: float, y: float, content: str, anchor: str = "middle", extra: str = "") -> str:
    safe = escape(re.sub(r"[\x00-\x1f\ufffe\uffff]", " ", content))
    return f'<text x="{x:.1f}" y="{y + _TEXT * 0.35:.1f}" text-anchor="{anchor}"{extra}>{safe}</text>'


def _marks(spots: list[tuple[float, float]], tone: str, shape: str, size: float, opacity: float = 1) -> str:
    colour, r = LIGHT[tone], size / 2
    if shape == "circle":  # a round-capped stroke of no length is the cheapest dot
        path = "".join(f"M{x:.1f} {y:.1f}h.01" for x, y in spots)
        return (
            f'<path d="{path}" stroke="{colour}" stroke-width="{size:.1f}" '
            f'stroke-linecap="round" stroke-opacity="{opacity}"/>'
        )
    if shape == "ring":
        return "".join(
            f'<circle cx="{x:.1f}" cy="{y:.1f}" r="{r:.1f}" fill="none" stroke="{colour}"/>' for x, y in spots
        )
    path = "".join(f"M{x:.1f} {y - r:.1f}l{r} {r}l{-r} {r}l{-r} {-r}z" for x, y in spots)
    return f'<path d="{path}" fill="{colour}" stroke="#fff" stroke-width=".4"/>'


def _legend(chart: Chart, width: float) -> tuple[list[str], float]:
    parts = []
    x, y = 0.0, _LEGEND_LINE / 2
    for label, tone, symbol in chart.legend:
        length = 20 + _length(label)
        if x and x + length > width + 8:
            x, y = 0, y + _LEGEND_LINE
        if symbol in ("line", "dashes", "square"):
            style = {"line": 'stroke-width="1.2"', "dashes": 'stroke-dasharray="2.5 1.5"', "square": 'stroke-width="5"'}
            parts.append(f'<path d="M{x + 1:.1f} {y}h9" stroke="{LIGHT[tone]}" {style[symbol]}/>')
        else:
            parts.append(_marks([(x + 6, y)], tone, symbol, 5))
        parts.append(_text(x + 13, y, label, "start"))
        x += length
    if chart.heat and chart.heat.label:
        if x + _LETTER * len(chart.heat.label) + 90 > width and x:
            x, y = 0, y + _LEGEND_LINE
        parts.append(_text(x, y, f"{chart.heat.label} {chart.heat.low:g}", "start"))
        x += _LETTER * len(f"{chart.heat.label} {chart.heat.low:g}") + 3
        for step, colour in enumerate(heat_colours(chart.heat.scale, LIGHT, 9)):
            parts.append(f'<path d="M{x + 5 * step:.1f} {y}h5" stroke="{colour}" stroke-width="5"/>')
        parts.append(_text(x + 48, y, f"{chart.heat.high:g}", "start"))
    return parts, y + _LEGEND_LINE / 2 if parts else 0


class _Plot:
    def __init__(self, chart: Chart, width: float, top: float) -> None:
        self.chart = chart
        self.left = 5 + max((_length(label) for _, label in chart.y.ticks), default=0) + 10 * bool(chart.y.label)
        self.right, self.top = width - 8, top + 3
        self.height = top + chart.height * _SCALE
        self.bottom = self.height - 11 - 10 * bool(chart.x.label)
        self._across = (self.right - self.left) / (chart.x.high - chart.x.low)
        self._up = (self.bottom - self.top) / (chart.y.high - chart.y.low)

    def x(self, value: float) -> float:
        return self.left + (value - self.chart.x.low) * self._across

    def y(self, value: float) -> float:
        return self.bottom - (value - self.chart.y.low) * self._up

    def box(self, left: float, right: float, bottom: float, top: float) -> str:
        return f"M{self.x(left):.1f} {self.y(bottom):.1f}H{self.x(right):.1f}V{self.y(top):.1f}H{self.x(left):.1f}z"

    def axes(self) -> Iterator[str]:
        x, y = self.chart.x, self.chart.y
        grid = "".join(f"M{self.left:.1f} {self.y(at):.1f}H{self.right:.1f}" for at, _ in y.ticks if y.label)
        yield (
            f'<path d="{grid}M{self.left:.1f} {self.top:.1f}V{self.bottom:.1f}H{self.right:.1f}" fill="none" '
            f'stroke="{LIGHT["grid"]}" stroke-width=".6"/>'
        )
        yield from (_text(self.x(at), self.bottom + 6, label) for at, label in x.ticks)
        yield from (_text(self.left - 3, self.y(at), label, "end") for at, label in y.ticks)
        yield _text((self.left + self.right) / 2, self.bottom + 16, x.label)
        middle = (self.top + self.bottom) / 2
        yield _text(4, middle, y.label, extra=f' transform="rotate(-90 4 {middle:.1f})"')

    def heat(self, heat: Heat) -> Iterator[str]:
        cells = defaultdict(list)
        for above, row in enumerate(heat.rows):
            top = len(heat.rows) - above
            for column, value in enumerate(row):
                if value is not None:
                    cells[heat_step(value, heat.low, heat.high)].append(self.box(column, column + 1, top - 1, top))
        colours = heat_colours(heat.scale, LIGHT)
        yield from (f'<path d="{"".join(boxes)}" fill="{colours[step]}"/>' for step, boxes in cells.items())

    def points(self, points: Points) -> str:
        spots = [(self.x(x), self.y(y)) for x, y in zip(points.x, points.y, strict=True)]
        return _marks(spots, points.tone, points.shape, round(points.size * _SCALE * 1.1, 1), points.opacity)

    def marks(self) -> Iterator[str]:
        if self.chart.heat:
            yield from self.heat(self.chart.heat)
        for bars in self.chart.bars:
            path = "".join(self.box(*span) for span in bars.spans)
            yield f'<path d="{path}" fill="{LIGHT[bars.tone]}" fill-opacity="{bars.opacity}"/>'
        dots = [points for points in self.chart.points if points.shape == "circle"]
        yield from map(self.points, dots)
        for line in self.chart.lines:
            path = "L".join(f"{self.x(x):.1f} {self.y(y):.1f}" for x, y in zip(line.x, line.y, strict=True))
            dashes = ' stroke-dasharray="2.5 2"' * line.dashed
            yield (
                f'<path d="M{path}" fill="none" stroke="{LIGHT[line.tone]}" '
                f'stroke-width="{line.width * 0.65:.1f}"{dashes}/>'
            )
        yield from (self.points(points) for points in self.chart.points if points.shape != "circle")
        ink = f' fill="{LIGHT["ink"]}"'
        yield from (_text(self.x(note.x), self.y(note.y), note.text, note.anchor, ink) for note in self.chart.notes)


def render_svg(chart: Chart, width: float) -> str:
    legend, top = _legend(chart, width)
    plot = _Plot(chart, width, top)
    fonts = ", ".join(f"'{font}'" for font in FONTS)
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {width} {plot.height:.1f}" font-family="{fonts}, serif" '
        f'font-size="{_TEXT}" fill="{LIGHT["muted"]}">{"".join([*legend, *plot.axes(), *plot.marks()])}</svg>'
    )
