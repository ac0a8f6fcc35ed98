"""The few kinds of mark that every chart is made of. Colours are named tones of engine.charts.palette."""

from dataclasses import dataclass
from typing import Literal

Series = tuple[float, ...]
Shape = Literal["circle", "diamond", "ring"]


@dataclass(frozen=True)
class Axis:
    label: str
    low: float
    high: float
    ticks: tuple[tuple[float, str], ...] = ()


@dataclass(frozen=True)
class Line:
    x: Series
    y: Series
    tone: str
    label: str = ""
    dashed: bool = False
    width: float = 1.8


@dataclass(frozen=True)
class Points:
    x: Series
    y: Series
    tone: str
    label: str = ""
    size: float = 5
    shape: Shape = "circle"
    opacity: float = 1


@dataclass(frozen=True)
class Bars:
    """Rectangles, each as (left, right, bottom, top)."""

    spans: tuple[tuple[float, float, float, float], ...]
    tone: str
    label: str = ""
    opacity: float = 1


@dataclass(frozen=True)
class Heat:
    """Unit cells from x = 0 rightwards, with the first row on top."""

    rows: tuple[tuple[float | None, ...], ...]
    low: float
    high: float
    scale: Literal["sequential", "diverging"]
    label: str


@dataclass(frozen=True)
class Note:
    x: float
    y: float
    text: str
    anchor: Literal["start", "middle", "end"] = "middle"


@dataclass(frozen=True)
class Chart:
    title: str
    x: Axis
    y: Axis
    bars: tuple[Bars, ...] = ()
    heat: Heat | None = None
    lines: tuple[Line, ...] = ()
    points: tuple[Points, ...] = ()
    notes: tuple[Note, ...] = ()
    caption: str = ""
    height: int = 230  # in screen pixels; the PDF scales it
    wide: bool = False  # needs the full width

    @property
    def legend(self) -> list[tuple[str, str, str]]:
        """(label, tone, symbol) for each labelled mark."""
        marks = [
            *((bars.label, bars.tone, "square") for bars in self.bars),
            *((line.label, line.tone, "dashes" if line.dashed else "line") for line in self.lines),
            *((points.label, points.tone, points.shape) for points in self.points),
        ]
        return list({mark[0]: mark for mark in marks if mark[0]}.values())
