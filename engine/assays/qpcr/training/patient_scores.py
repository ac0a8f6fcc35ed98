"""Each held-out sample's score, by panel and classifier."""

from collections.abc import Mapping, Sequence

import numpy as np

from engine.assays.qpcr.panel import CUTOFF, Kind
from engine.assays.qpcr.training.classifiers import NAMES
from engine.assays.qpcr.training.comparison import Trial
from engine.charts import build
from engine.charts.palette import SERIES
from engine.charts.shapes import Axis, Chart, Points
from engine.core.arrays import Bools, Floats
from engine.domain.document import Section, Table, Value


def _chart(panel: str, cancer: Bools, scores: Mapping[Kind, Floats]) -> Chart:
    """The benign samples come first."""
    places, benign = np.arange(len(cancer)) + 0.5, int((~cancer).sum())
    ticks = ((benign / 2, f"Benign, {benign}"), ((benign + len(cancer)) / 2, f"Cancer, {len(cancer) - benign}"))
    x, y = Axis("", 0, len(cancer), ticks), build.number_axis("Score", [0, 1])
    points = []
    for (kind, own), tone in zip(scores.items(), SERIES, strict=False):
        points += [
            Points(build.series(places[~cancer]), build.series(own[~cancer]), tone, size=5, shape="ring"),
            Points(build.series(places[cancer]), build.series(own[cancer]), tone, NAMES[kind], 6, opacity=0.85),
        ]
    lines = (build.level(CUTOFF, x, "Cut-off"), build.upright(benign, y))
    return Chart(panel, x, y, lines=lines, points=tuple(points), wide=True)


def patient_section(samples: Sequence[str], trials: Mapping[tuple[str, Kind], Trial]) -> Section:
    """`samples` are the IDs of the 25% held out."""
    main = next(iter(trials.values()))
    order = np.lexsort((main.test_scores, main.test_labels))
    cancer = main.test_labels[order]
    scores = {key: trial.test_scores[order] for key, trial in trials.items()}
    charts = [
        _chart(panel, cancer, {kind: own for (each, kind), own in scores.items() if each == panel})
        for panel in dict.fromkeys(panel for panel, _ in trials)
    ]
    rows: list[tuple[Value, ...]] = [
        (samples[at], "cancer" if has_cancer else "benign", *own)
        for at, has_cancer, own in zip(order, cancer, np.column_stack(list(scores.values())).tolist(), strict=True)
    ]
    header = ("Sample", "Diagnosis", *(f"{panel}, {NAMES[kind]}" for panel, kind in trials))
    return Section(
        "Scores of the 25% held out",
        "A column a sample, in the same order in each chart. A ring (benign) above the cut-off, or a dot (cancer) "
        "below it, is a wrong call. Optimistic for the selected panel, which was chosen on the whole cohort.",
        charts=charts,
        tables=[Table("Scores of the 25% held out", header, rows, shown=0)],
    )
