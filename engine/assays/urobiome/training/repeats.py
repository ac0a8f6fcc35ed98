"""The repeated cross-validation, repeat by repeat."""

from collections.abc import Mapping, Sequence

import numpy as np

from engine.charts import build
from engine.charts.shapes import Axis, Chart, Line, Points
from engine.core.arrays import Floats
from engine.domain.document import Section, Table, Value
from engine.stats.crossval import OutOfFold, Split
from engine.stats.intervals import mean_interval
from engine.stats.roc import auc

_TONES = {"AUC": "ink", "Sensitivity": "cancer", "Specificity": "benign"}
_MEASURES = tuple(_TONES)


def fold_means(outcome: OutOfFold, repeats: Sequence[Sequence[Split]]) -> dict[str, Floats]:
    """Each repeat's mean over its folds. Pooled, a fixed index would have the same AUC in every repeat."""
    labels, means = outcome.labels, []
    for scores, positive, splits in zip(outcome.scores, outcome.positive, repeats, strict=True):
        folds = [(labels[rows], scores[rows], positive[rows]) for _, rows in splits]
        areas = [auc(cancer, values) for cancer, values, _ in folds if cancer.any() and not cancer.all()]
        sensitivities = [called[cancer].mean() for cancer, _, called in folds if cancer.any()]
        specificities = [1 - called[~cancer].mean() for cancer, _, called in folds if not cancer.all()]
        means.append([np.mean(areas), np.mean(sensitivities), np.mean(specificities)])
    return dict(zip(_MEASURES, np.array(means).T, strict=True))


def _chart(protocol: str, measures: Mapping[str, Floats], y: Axis) -> Chart:
    numbers = range(1, len(measures["AUC"]) + 1)
    x = Axis("Repeat", 0.5, len(numbers) + 0.5, tuple((n, str(n)) for n in numbers[:: 1 + len(numbers) // 13]))
    lines = tuple(Line(build.series(numbers), build.series(own), _TONES[name], name) for name, own in measures.items())
    return Chart(protocol, x, y, lines=lines, points=tuple(Points(line.x, line.y, line.tone) for line in lines))


def repeats_section(protocols: Mapping[str, Mapping[str, Floats]], facts: Sequence[tuple[str, str]]) -> Section:
    """`protocols` holds the `fold_means` of each, by its name."""
    every = [(protocol, name, values) for protocol, own in protocols.items() for name, values in own.items()]
    y = build.number_axis("Mean over the folds", [0.5, 1, *(values.min() for *_, values in every)])
    summary: list[tuple[Value, ...]] = [
        (protocol, name, str(mean_interval(values)), float(values.min()), float(values.max()))
        for protocol, name, values in every
    ]
    each: list[tuple[Value, ...]] = [
        (protocol, number, *values)
        for protocol, own in protocols.items()
        for number, values in enumerate(np.column_stack(list(own.values())).tolist(), 1)
    ]
    return Section(
        "Repeated cross-validation",
        "The honest protocol learns the index again in each fold. The paper's keeps one index, learned from all "
        "samples, and sets only the cut-off in each fold. A repeat's figure is the mean over its folds, so it "
        "can differ from the headline, which pools them. "
        "The t intervals show how the repeats differ, not how well the cohort pins the figure down.",
        facts,
        [_chart(protocol, measures, y) for protocol, measures in protocols.items()],
        [
            Table("Repeats", ("Protocol", "Measure", "Mean (95% t interval)", "Lowest", "Highest"), summary),
            Table("Each repeat", ("Protocol", "Repeat", *_MEASURES), each, shown=0),
        ],
    )
