"""The chart types that more than one test uses."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from itertools import accumulate, cycle, pairwise

import numpy as np
from numpy.typing import ArrayLike

from engine.charts.palette import SERIES
from engine.charts.shapes import Axis, Bars, Chart, Heat, Line, Note, Points, Series
from engine.stats.roc import auc, roc_curve

PERCENT_TICKS = tuple((share / 100, f"{share}%") for share in range(0, 101, 25))
DIAGONAL = Line((0, 1), (0, 1), "muted", dashed=True, width=1)


def series(values: ArrayLike, digits: int = 6) -> Series:
    return tuple(np.round(np.asarray(values, dtype=float), digits).tolist())


def number_axis(label: str, values: Iterable[float], pad: float = 0.05) -> Axis:
    """An axis that spans the values, with round ticks."""
    finite = [float(value) for value in values if math.isfinite(value)] or [0.0]
    low, high = min(finite), max(finite)
    span = high - low if high - low > 1e-9 else abs(high) if abs(high) > 1e-9 else 1
    low, high = low - span * pad, high + span * (pad or low == high)
    unit = 10.0 ** math.floor(math.log10((high - low) / 5))
    step = next(unit * factor for factor in (1, 2, 5, 10) if (high - low) / (unit * factor) <= 6.5)
    positions = [round(n * step, 12) for n in range(math.ceil(low / step), math.floor(high / step) + 1)]
    return Axis(label, low, high, tuple((at, f"{at:g}".replace("-", "−")) for at in positions))


def percent_axis(label: str) -> Axis:
    return Axis(label, -0.025, 1.025, PERCENT_TICKS)


def short(name: str, most: int = 30) -> str:
    return name if len(name) <= most else name[: most - 1] + "…"


def row_axis(names: Sequence[str]) -> Axis:
    """One row a name, the first on top; `row_at` gives each row's centre."""
    return Axis("", 0, max(1, len(names)), tuple((row_at(i, len(names)), short(n)) for i, n in enumerate(names)))


def row_at(index: int, count: int) -> float:
    return count - index - 0.5


def rows_height(count: int) -> int:
    return 56 + 21 * count


def upright(at: float, axis: Axis, label: str = "", tone: str = "muted", dashed: bool = False) -> Line:
    return Line((at, at), (axis.low, axis.high), tone, label, dashed, 1)


def level(at: float, axis: Axis, label: str = "") -> Line:
    return Line((axis.low, axis.high), (at, at), "muted", label, dashed=True, width=1)


def scatter_offsets(count: int, reach: float) -> Series:
    """Evenly mixed offsets that keep points apart, and are the same every time."""
    return series((np.arange(count) * 0.618034 % 1 * 2 - 1) * reach, 3)


def bar_chart(title: str, label: str, values: Mapping[str, float], signed: bool = False, caption: str = "") -> Chart:
    """Horizontal bars. Signed bars are coloured by the way they push the score."""
    rows = row_axis(list(values))
    spans = [
        (min(0, value), max(0, value), at - 0.32, at + 0.32)
        for (at, _), value in zip(rows.ticks, values.values(), strict=True)
    ]
    bars = (
        (
            Bars(tuple(span for span in spans if span[0] < 0), "benign", "Towards benign"),
            Bars(tuple(span for span in spans if span[1] > 0), "cancer", "Towards cancer"),
        )
        if signed
        else (Bars(tuple(spans), "accent"),)
    )
    axis = number_axis(label, [0, *values.values()])
    return Chart(title, axis, rows, bars, lines=(upright(0, rows),), caption=caption, height=rows_height(len(values)))


def waterfall(title: str, start: float, steps: Mapping[str, float], cutoff: float, caption: str) -> Chart:
    """Each bar begins where the last one ended, so the eye follows the score from its baseline past the cut-off."""
    rows, ends = row_axis(list(steps)), list(accumulate(steps.values(), initial=start))
    spans = [(a, b, at - 0.32, at + 0.32) for (at, _), (a, b) in zip(rows.ticks, pairwise(ends), strict=True)]
    bars = (
        Bars(tuple((b, a, low, high) for a, b, low, high in spans if b < a), "benign", "Towards benign"),
        Bars(tuple(span for span in spans if span[1] > span[0]), "cancer", "Towards cancer"),
    )
    lines = (upright(start, rows, "Baseline"), upright(cutoff, rows, "Cut-off", "ink", dashed=True))
    end = Points((ends[-1],), (rows.ticks[-1][0],), "ink", "This sample", 9, "diamond")
    axis = number_axis("Score", [*ends, cutoff])
    return Chart(title, axis, rows, bars, lines=lines, points=(end,), caption=caption, height=rows_height(len(steps)))


def box_chart(
    title: str, label: str, groups: Mapping[str, ArrayLike], caption: str = "", rule: float | None = None
) -> Chart:
    """For each group: quartile box, median, full range and up to 150 of its values."""
    found = {name: np.sort(np.asarray(values, dtype=float)) for name, values in groups.items()}
    found = {name: values[np.isfinite(values)] for name, values in found.items() if np.isfinite(values).any()}
    rows = row_axis(list(found))
    bars, lines, points = [], [], []
    for (at, _), (name, values) in zip(rows.ticks, found.items(), strict=True):
        tone = next((tone for tone in ("cancer", "benign") if name.lower().endswith(tone)), "accent")
        low, lower, median, upper, high = np.quantile(values, [0, 0.25, 0.5, 0.75, 1]).tolist()
        bars.append(Bars(((lower, upper, at - 0.3, at + 0.3),), tone, opacity=0.25))
        lines += [Line((low, high), (at, at), tone, width=0.8), Line((median, median), (at - 0.3, at + 0.3), tone)]
        shown = values[:: math.ceil(len(values) / 150)]
        heights = tuple(at + offset for offset in scatter_offsets(len(shown), 0.22))
        points.append(Points(series(shown), heights, tone, size=3.5, opacity=0.6))
    rules = [] if rule is None else [rule]
    lines += [upright(at, rows, dashed=True) for at in rules]
    axis = number_axis(label, [*rules, *(x for line in lines for x in line.x)])
    height = 56 + (36 if len(found) < 7 else 24) * len(found)
    return Chart(title, axis, rows, tuple(bars), None, tuple(lines), tuple(points), caption=caption, height=height)


def roc_frame(title: str, lines: Iterable[Line], points: Iterable[Points] = (), bars: Iterable[Bars] = ()) -> Chart:
    x, y = percent_axis("1 − specificity"), percent_axis("Sensitivity")
    return Chart(title, x, y, tuple(bars), None, (DIAGONAL, *lines), tuple(points), height=260)


def roc_line(labels: ArrayLike, scores: ArrayLike, tone: str = "accent", label: str = "") -> Line:
    false_rate, true_rate, _ = roc_curve(labels, scores)
    return Line(series(false_rate, 4), series(true_rate, 4), tone, label)


def roc_chart(title: str, labels: ArrayLike, scores: Mapping[str, ArrayLike]) -> Chart:
    lines = [
        roc_line(labels, values, tone, f"{short(name, 26)} {auc(labels, values):.2f}")
        for (name, values), tone in zip(scores.items(), cycle(SERIES))
    ]
    return roc_frame(title, lines)


def line_chart(
    title: str, x_label: str, y_label: str, x: ArrayLike, lines: Mapping[str, ArrayLike], caption: str = ""
) -> Chart:
    drawn = tuple(Line(series(x), series(y), tone, name) for (name, y), tone in zip(lines.items(), cycle(SERIES)))
    y_axis = number_axis(y_label, (y for line in drawn for y in line.y))
    return Chart(title, number_axis(x_label, series(x)), y_axis, lines=drawn, caption=caption)


def scatter_chart(title: str, x_label: str, y_label: str, x: ArrayLike, y: ArrayLike, groups: Sequence[str]) -> Chart:
    """Points coloured by group. Past seven groups, the smallest are drawn together."""
    xs, ys = np.asarray(x, dtype=float), np.asarray(y, dtype=float)
    names = sorted(sorted(set(groups), key=lambda name: (-groups.count(name), name))[: len(SERIES) - 1])
    shown = np.array([name if name in names else "Other" for name in groups])
    diagnoses = set(groups) <= {"cancer", "benign"}
    points = tuple(
        Points(
            series(xs[shown == name]),
            series(ys[shown == name]),
            name if diagnoses else tone,
            short(name),
            6,
            opacity=0.8,
        )
        for name, tone in zip(dict.fromkeys([*names, "Other"]), SERIES, strict=False)
        if (shown == name).any()
    )
    return Chart(title, number_axis(x_label, xs), number_axis(y_label, ys), points=points, height=260)


def grid_chart(
    title: str,
    rows: Sequence[str],
    columns: Sequence[str],
    matrix: ArrayLike,
    neutral: float,
    caption: str = "",
) -> Chart:
    """A small table of values up to 1, each coloured by its distance from the neutral one."""
    notes = tuple(
        Note(column + 0.5, row_at(row, len(rows)), f"{value:.2f}")
        for (row, column), value in np.ndenumerate(np.asarray(matrix, dtype=float))
        if not math.isnan(value)
    )
    x = Axis("", 0, len(columns), tuple((at + 0.5, name) for at, name in enumerate(columns)))
    reach = 1.6 * max(neutral, 1 - neutral)  # the wider range keeps the cells pale enough to read on
    heat = Heat(heat_rows(matrix), neutral - reach, neutral + reach, "diverging", "")
    return Chart(title, x, row_axis(rows), heat=heat, notes=notes, caption=caption, height=rows_height(len(rows)))


def matrix_chart(title: str, label: str, names: Sequence[str], matrix: ArrayLike) -> Chart:
    """A small square table of values from -1 to 1, as a labelled heat map."""
    numbers = [str(at + 1) for at in range(len(names))]
    rows = [f"{name} ({number})" for name, number in zip(names, numbers, strict=True)]
    chart = grid_chart(title, rows, numbers, matrix, 0, f"{label}.")
    return replace(chart, height=56 + 30 * len(names))


def heat_rows(matrix: ArrayLike) -> tuple[tuple[float | None, ...], ...]:
    rows = np.round(np.asarray(matrix, dtype=float), 3).tolist()
    return tuple(tuple(None if math.isnan(value) else value for value in row) for row in rows)
