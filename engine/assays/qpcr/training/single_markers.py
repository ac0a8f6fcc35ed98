"""Each marker alone: its level, and the paper's six classifiers on it."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from engine.assays.qpcr.panel import Kind
from engine.assays.qpcr.training.classifiers import NAMES
from engine.assays.qpcr.training.comparison import held_out_split, marker_trial
from engine.assays.qpcr.training.selection import Data
from engine.charts import build
from engine.charts.shapes import Chart
from engine.core.arrays import Bools, Floats
from engine.core.jobs import Job
from engine.domain.document import Section, Table, Value
from engine.stats.compare import benjamini_hochberg, first_of_each, rank_sum_p
from engine.stats.roc import auc, bootstrap_interval

_TITLE = "Classifiers on single markers"
NOT_COMPARED = Section(_TITLE, "Not run. Needs “Compare all six classifiers” to be ticked.")
_MOST_MARKERS, _NAMED_CURVES = 30, 3
_COLUMNS = [name if name.isupper() else kind.capitalize() for kind, name in NAMES.items()]


def rising(data: Data) -> dict[str, Floats]:
    """Each marker, signed so that it is higher in cancer, the strongest first."""
    signed = {
        name: column if auc(data.labels, column) >= 0.5 else -column
        for name, column in zip(data.names, data.values.T, strict=True)
    }
    return dict(sorted(signed.items(), key=lambda item: -auc(data.labels, item[1])))


def marker_section(data: Data, job: Job) -> Section:
    markers, labels = rising(data), data.labels
    columns = {name: data.values[:, data.names.index(name)] for name in markers}
    once = first_of_each(zip(data.patients, labels, strict=True))
    p = [rank_sum_p(column[labels & once], column[~labels & once]) for column in columns.values()]
    areas = job.map(lambda scores: str(bootstrap_interval(labels, scores, data.patients)), list(markers.values()))
    rows: list[tuple[Value, ...]] = [
        (
            name,
            float(np.median(column[labels])),
            float(np.median(column[~labels])),
            "Up" if auc(labels, column) >= 0.5 else "Down",
            area,
            raw,
            float(adjusted),
        )
        for (name, column), area, raw, adjusted in zip(columns.items(), areas, p, benjamini_hochberg(p), strict=True)
    ]
    strongest = list(markers)[:5]
    boxes = {
        f"{name}, {side}": columns[name][labels == (side == "cancer")]
        for name in strongest
        for side in ("cancer", "benign")
    }
    return Section(
        "Single markers",
        "Wilcoxon rank-sum tests on one sample a patient, with Benjamini-Hochberg adjustment, "
        "and AUCs with intervals from 2,000 bootstraps. The strongest were picked on these samples, so theirs are "
        "optimistic.",
        charts=[
            build.roc_chart("The strongest markers", labels, {name: markers[name] for name in strongest}),
            build.box_chart("Their levels", "Normalised expression", boxes),
        ],
        tables=[
            Table(
                "Markers",
                ("Marker", "Median, cancer", "Median, benign", "In cancer", "AUC (95% CI)", "p", "Adjusted p"),
                rows,
            )
        ],
    )


def _roc_chart(kind: Kind, labels: Bools, scores: Mapping[str, Floats]) -> Chart:
    """Only the first markers are named, so that each keeps its colour in all six charts."""
    curves = list(scores.items())
    chart = build.roc_chart(f"{NAMES[kind]}, on the 25% held out", labels, dict(curves[:_NAMED_CURVES]))
    others = (replace(build.roc_line(labels, own, "grid"), width=1.4) for _, own in curves[_NAMED_CURVES:])
    return replace(chart, lines=(*others, *chart.lines))


def classifier_section(data: Data, seed: int, job: Job) -> Section:
    names, labels = list(rising(data))[:_MOST_MARKERS], data.labels[held_out_split(data, seed)[1]]

    work = [(name, kind) for name in names for kind in NAMES]
    found = dict(zip(work, job.map(lambda each: marker_trial(*each, data, seed, job), work), strict=True))
    charts = [_roc_chart(kind, labels, {name: found[name, kind].test_scores for name in names}) for kind in NAMES]
    areas, accuracies = np.array([(each.area, each.accuracy) for each in found.values()]).T.reshape(2, len(names), -1)
    commoner = max(data.labels.mean(), 1 - data.labels.mean())
    charts += [
        build.grid_chart("AUC on the 25% held out", names, _COLUMNS, areas, 0.5, "Orange is above chance, 0.50."),
        build.grid_chart(
            "5-fold accuracy",
            names,
            _COLUMNS,
            accuracies,
            commoner,
            f"Orange is above {commoner:.2f}, which calling every sample alike would reach.",
        ),
    ]
    table: list[tuple[Value, ...]] = [
        (name, NAMES[kind], own.area, own.accuracy) for (name, kind), own in found.items()
    ]
    return Section(
        _TITLE,
        "With default settings, the strongest markers first. They were ranked on the whole cohort, so the first "
        "are optimistic." + (" Grey curves are the other markers." if len(names) > _NAMED_CURVES else ""),
        charts=charts,
        tables=[Table(_TITLE, ("Marker", "Classifier", "AUC, 75/25 split", "5-fold accuracy"), table, shown=0)],
    )
