"""A cfDNA result's own charts."""

import numpy as np

from engine.assays.cfdna import genome
from engine.assays.cfdna.tracks import Track
from engine.charts import build
from engine.charts.shapes import Axis, Bars, Chart, Points
from engine.core.arrays import Floats

_ENDS = np.cumsum(np.array(genome.LENGTHS["hg19"][: genome.AUTOSOMES + 1]) // genome.BIN + 3)
_STARTS = np.append(0, _ENDS[:-1])
_MOST_MARKERS = 300


def chromosome_axis(starts: Floats, ends: Floats) -> Axis:
    """Each chromosome named at its middle; the short ones take turns."""
    named = zip(genome.CHROMOSOMES, ((starts + ends) / 2).tolist(), (ends > starts).tolist(), strict=False)
    ticks = tuple(
        (middle, name) for number, (name, middle, used) in enumerate(named) if used and (number < 13 or number % 2 == 0)
    )
    return Axis("Chromosome", 0, float(ends[-1]), ticks)


def copy_number_chart(bins: Track) -> Chart:
    chromosomes, starts = genome.split_keys(bins.keys.read(), genome.BIN)
    shown = chromosomes < len(_ENDS)
    x = np.minimum(_STARTS[chromosomes[shown]] + starts[shown] // genome.BIN, _ENDS[-1])
    values = bins.values.read()[shown]
    reach = max(0.5, 1.3 * float(np.quantile(abs(values), 0.998))) if values.size else 0.5
    y = build.number_axis("log2 ratio", [-reach, reach], pad=0.02)
    across = chromosome_axis(_STARTS, _ENDS)
    bands = Bars(
        tuple((float(a), float(b), y.low, y.high) for a, b in zip(_STARTS[1::2], _ENDS[1::2], strict=True)),
        "muted",
        opacity=0.1,
    )
    points = Points(build.series(x, 0), build.series(values.clip(-reach, reach), 3), "accent", size=2.2, opacity=0.7)
    return Chart(
        "Copy number across the genome",
        across,
        y,
        (bands,),
        lines=(build.level(0, across),),
        points=(points,),
        height=165,
        wide=True,
    )


def methylation_chart(values: Floats, healthy: Floats) -> Chart:
    present = np.flatnonzero(~np.isnan(values))
    shown = present[:: 1 + len(present) // _MOST_MARKERS]
    points = Points(build.series(healthy[shown], 3), build.series(values[shown], 3), "accent", size=3.5, opacity=0.6)
    return Chart(
        "Marker methylation against healthy",
        build.percent_axis("Healthy median"),
        build.percent_axis("This sample"),
        lines=(build.DIAGONAL,),
        points=(points,),
        caption="A point a marker window. A healthy sample lies along the line.",
        height=170,
    )
