"""Sections of text, facts, charts and tables, apart from how they are drawn."""

from collections.abc import Sequence
from dataclasses import dataclass

from engine.charts.shapes import Chart

Value = str | float | None


@dataclass(frozen=True)
class Table:
    title: str
    header: tuple[str, ...]
    rows: Sequence[tuple[Value, ...]]
    shown: int = 60  # on screen and in the PDF; the workbook has them all

    @property
    def head(self) -> Sequence[tuple[Value, ...]]:
        return self.rows[: self.shown]

    @property
    def numeric(self) -> list[bool]:
        return [not any(isinstance(row[column], str) for row in self.head) for column in range(len(self.header))]

    @property
    def more(self) -> str:
        return (
            f"{len(self.rows) - self.shown:,} more rows are in the Excel report." if len(self.rows) > self.shown else ""
        )


@dataclass(frozen=True)
class Section:
    title: str
    text: str = ""
    facts: Sequence[tuple[str, str]] = ()
    charts: Sequence[Chart] = ()
    tables: Sequence[Table] = ()


@dataclass(frozen=True)
class Document:
    """A validation or study report."""

    title: str
    subtitle: str
    sections: Sequence[Section]
    simulated: bool = False
    signed: bool = False  # ends with a block for the director's signature


def shown(value: Value) -> str:
    if isinstance(value, str):
        return value
    if value is None or value != value:
        return "–"
    if float(value).is_integer():
        return f"{int(value):,}".replace("-", "−")
    return (f"{value:.1e}" if abs(value) < 0.001 else f"{value:.3f}" if abs(value) < 100 else f"{value:,.1f}").replace(
        "-", "−"
    )
