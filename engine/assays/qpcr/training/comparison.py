"""The paper's comparisons of panels and classifiers. All of them use panels chosen on the whole cohort."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import combinations

import numpy as np
from scipy.stats import ks_2samp

from engine.assays.qpcr.panel import CUTOFF, Kind
from engine.assays.qpcr.training.classifiers import NAMES, grid
from engine.assays.qpcr.training.selection import INNER_FOLDS, Data, out_of_fold, tune
from engine.charts import build
from engine.core.arrays import Bools, Floats
from engine.core.jobs import Job
from engine.domain.document import Section, Table, Value
from engine.stats.crossval import Split, leave_one_out
from engine.stats.roc import auc, compare_aucs, is_positive

SELECTED, BASELINE = "Selected panel", "Baseline panel"
MOST_LEFT_OUT = 250


def one_out(data: Data, seed: int) -> list[Split]:
    """Leave-one-out by patient; in a large cohort, where that costs much and adds nothing, 50 folds."""
    return (
        leave_one_out(data.labels, data.patients) if len(set(data.patients)) <= MOST_LEFT_OUT else data.folds(50, seed)
    )


def held_out_split(data: Data, seed: int) -> Split:
    """The paper's 75/25."""
    return data.folds(4, seed)[0]


@dataclass(frozen=True)
class Trial:
    """One classifier on one panel, by the paper's three protocols."""

    test_labels: Bools
    test_scores: Floats  # of the 25%
    k_fold_accuracy: float
    one_out_scores: Floats
    one_out_accuracy: float


def _accuracy(data: Data, scores: Floats) -> float:
    return float(np.mean(is_positive(scores, CUTOFF) == data.labels))


def trial(kind: Kind, data: Data, seed: int, job: Job) -> Trial:
    rows, test = held_out_split(data, seed)
    recipe = tune(kind, data.rows(rows), seed, job)
    test_scores = recipe.held_out_scores(data.values[rows], data.labels[rows], data.values[test], seed, job)
    smaller_class = min(int(data.labels.sum()), int((~data.labels).sum()), 100)
    k_fold = out_of_fold(recipe, data, data.folds(smaller_class, seed), seed, job.part(0, 0.3))
    left_out = out_of_fold(recipe, data, one_out(data, seed), seed, job.part(0.3, 1))
    return Trial(data.labels[test], test_scores, _accuracy(data, k_fold), left_out, _accuracy(data, left_out))


@dataclass(frozen=True)
class MarkerTrial:
    """One classifier, with its default settings, on one marker."""

    test_scores: Floats  # of the 25%
    area: float
    accuracy: float  # by 5-fold


def marker_trial(marker: str, kind: Kind, data: Data, seed: int, job: Job) -> MarkerTrial:
    one, recipe = data.markers([marker]), grid(kind)[0]
    rows, test = held_out_split(one, seed)
    scores = recipe.held_out_scores(one.values[rows], one.labels[rows], one.values[test], seed, job)
    folded = out_of_fold(recipe, one, one.folds(INNER_FOLDS, seed), seed, job.quiet(), 1)
    return MarkerTrial(scores, auc(one.labels[test], scores), _accuracy(one, folded))


def run_trials(
    kinds: Sequence[Kind], data: Data, panels: Mapping[str, list[str]], seed: int, job: Job
) -> dict[tuple[str, Kind], Trial]:
    work = [(panel, kind) for panel in panels for kind in kinds]
    return {
        (panel, kind): trial(kind, data.markers(panels[panel]), seed, job.part(at / len(work), (at + 1) / len(work)))
        for at, (panel, kind) in enumerate(work)
    }


def comparison_section(
    title: str, data: Data, trials: Mapping[tuple[str, Kind], Trial], rivals: Mapping[str, Floats]
) -> Section:
    """`rivals` are plain scores, such as PSA, to set the first trial against."""
    labels = data.labels
    (_, kind), main = next(iter(trials.items()))
    rows: list[tuple[Value, ...]] = [
        (
            panel,
            NAMES[each],
            auc(t.test_labels, t.test_scores),
            t.k_fold_accuracy,
            t.one_out_accuracy,
            auc(labels, t.one_out_scores),
        )
        for (panel, each), t in trials.items()
    ]
    others = {panel: t.one_out_scores for (panel, each), t in trials.items() if each == kind and t is not main} | dict(
        rivals
    )
    against: list[tuple[Value, ...]] = [
        (
            name,
            auc(labels, scores),
            auc(labels, main.one_out_scores),
            compare_aucs(labels, main.one_out_scores, scores, data.patients),
        )
        for name, scores in others.items()
    ]
    charts = [build.roc_chart(f"{NAMES[kind]}, leave-one-out", labels, {SELECTED: main.one_out_scores, **others})]
    charts += [
        build.roc_chart(
            f"{panel}, on the 25% held out",
            main.test_labels,
            {NAMES[k]: t.test_scores for (p, k), t in trials.items() if p == panel},
        )
        for panel in dict.fromkeys(panel for panel, _ in trials)
    ]
    return Section(
        title,
        f"By the paper's protocol, on {labels.sum()} cancer and {(~labels).sum()} benign samples. "
        "Optimistic for the selected panel, which was chosen on the whole cohort.",
        charts=charts,
        tables=[
            Table(
                title,
                (
                    "Panel",
                    "Classifier",
                    "AUC, 75/25 split",
                    "K-fold accuracy",
                    "Leave-one-out accuracy",
                    "Leave-one-out AUC",
                ),
                rows,
            ),
            Table(
                f"ROC tests: {title.lower()}", ("Against", "Its AUC", "Selected panel's AUC", "Bootstrap p"), against
            ),
        ],
    )


def margin_section(data: Data, trials: Mapping[tuple[str, Kind], Trial]) -> Section:
    margins = {key: np.where(data.labels, 1, -1) * (t.one_out_scores - CUTOFF) for key, t in trials.items()}
    kinds = list(dict.fromkeys(kind for _, kind in trials))
    tests: list[tuple[Value, ...]] = [
        (
            NAMES[kind],
            float(np.median(margins[SELECTED, kind])),
            float(np.median(margins[BASELINE, kind])),
            float(ks_2samp(margins[SELECTED, kind], margins[BASELINE, kind], method="asymp").pvalue),
        )
        for kind in kinds
        if (BASELINE, kind) in margins
    ]
    right = {kind: margins[SELECTED, kind] > 0 for kind in kinds}
    agreement: list[tuple[Value, ...]] = [
        (NAMES[a], NAMES[b], float(np.mean(right[a] == right[b])), int((~right[a] & ~right[b]).sum()))
        for a, b in combinations(kinds, 2)
    ]
    boxes = build.box_chart(
        "Decision margins",
        "Margin",
        {f"{NAMES[kind]}, {panel.split()[0].lower()}": m for (panel, kind), m in margins.items()},
        rule=0,
    )
    return Section(
        "Decision margins and agreement",
        "A margin is a leave-one-out score's distance from 0.5, negative when the call is wrong."
        + (" Agreement between classifiers needs the full comparison to be ticked." if len(kinds) == 1 else ""),
        charts=[replace(boxes, wide=True)],
        tables=[
            Table(
                "Margins by panel",
                ("Classifier", "Median, selected", "Median, baseline", "Kolmogorov-Smirnov p"),
                tests,
            ),
            Table("Agreement", ("Classifier", "With", "Share of equal calls", "Both wrong"), agreement),
        ],
    )
