"""A heat map with a row for each sample."""

from collections.abc import Sequence

import numpy as np

from engine.charts import build
from engine.charts.shapes import Axis, Chart, Heat, Line
from engine.core.arrays import Floats, Ints

_ROWS, _COLUMNS = 160, 230


def averaged(values: Floats) -> tuple[Floats, Ints]:
    """Neighbouring columns averaged into as many as can be drawn, and the first column of each."""
    firsts = np.arange(0, values.shape[1], 1 + values.shape[1] // _COLUMNS)
    return np.add.reduceat(values, firsts, axis=1) / np.diff(firsts, append=values.shape[1]), firsts


def grouped(
    cells: Floats, groups: Sequence[str], strength: Floats, column: str, x: Axis, label: str, reach: float
) -> Chart:
    """The rows by group, and within a group by falling strength."""
    order = sorted(range(len(groups)), key=lambda at: (groups[at], -strength[at]))[:: 1 + (len(groups) - 1) // _ROWS]
    names, tops, sizes = np.unique([groups[at] for at in order], return_index=True, return_counts=True)
    labelled = [
        (float(len(order) - top - size / 2), build.short(str(name), 16))
        for name, top, size in zip(names, tops, sizes, strict=True)
        if size > len(order) / 25
    ]
    return Chart(
        f"Heat map, grouped by {column}",
        x,
        Axis("", 0, len(order), tuple(labelled)),
        heat=Heat(build.heat_rows(cells[order]), -reach, reach, "diverging", label),
        lines=tuple(Line((0, x.high), (float(len(order) - top),) * 2, "ink", width=0.8) for top in tops[1:12]),
        height=340,
        wide=True,
    )
