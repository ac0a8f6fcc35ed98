"""A chart as it is stored. These names are the format, whatever the code's become."""

from msgspec import Struct


class StoredAxis(Struct):
    label: str
    low: float
    high: float
    ticks: tuple[tuple[float, str], ...]


class StoredLine(Struct):
    x: tuple[float, ...]
    y: tuple[float, ...]
    tone: str
    label: str
    dashed: bool
    width: float


class StoredPoints(Struct):
    x: tuple[float, ...]
    y: tuple[float, ...]
    tone: str
    label: str
    size: float
    shape: str
    opacity: float


class StoredBars(Struct):
    spans: tuple[tuple[float, float, float, float], ...]
    tone: str
    label: str
    opacity: float


class StoredHeat(Struct):
    rows: tuple[tuple[float | None, ...], ...]
    low: float
    high: float
    scale: str
    label: str


class StoredNote(Struct):
    x: float
    y: float
    text: str
    anchor: str


class StoredChart(Struct):
    title: str
    x: StoredAxis
    y: StoredAxis
    bars: tuple[StoredBars, ...]
    heat: StoredHeat | None
    lines: tuple[StoredLine, ...]
    points: tuple[StoredPoints, ...]
    notes: tuple[StoredNote, ...]
    caption: str
    height: int
    wide: bool
