"""Choosing markers by recursive elimination, and a classifier's settings by grid search."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from engine.assays.qpcr.panel import CUTOFF, Kind, MarkerRange, Panel, min_max
from engine.assays.qpcr.training.classifiers import Recipe, balanced_weights, grid
from engine.core.arrays import Bools, Floats, Ints
from engine.core.jobs import CORES, Job
from engine.stats.boosting import bin_edges, binned, boost
from engine.stats.crossval import Split, cross_validate, patient_folds

INNER_FOLDS = 5
# The quick booster of recursive elimination: few rounds with long steps.
RANKING = {"max_depth": 3, "eta": 0.5, "min_child_weight": 0, "reg_lambda": 0}
RANKING_ROUNDS, RANKING_BINS = 10, 16
_FOLDS_AT_ONCE = 25


@dataclass(frozen=True)
class Data:
    names: list[str]
    values: Floats
    labels: Bools
    patients: NDArray[np.str_]

    def rows(self, rows: Ints | Bools) -> "Data":
        return Data(self.names, self.values[rows], self.labels[rows], self.patients[rows])

    def markers(self, names: list[str]) -> "Data":
        return Data(names, self.values[:, [self.names.index(name) for name in names]], self.labels, self.patients)

    def folds(self, count: int, seed: int) -> list[Split]:
        return patient_folds(self.labels, self.patients, count, seed)


@dataclass(frozen=True)
class Elimination:
    sizes: list[int]  # from all markers down to one
    accuracies: list[float]
    aucs: list[float]
    selected: list[str]


def _eliminate(
    values: Floats, labels: Bools, held_out: Floats, sizes: list[int], job: Job
) -> tuple[list[Floats], Ints]:
    """The held-out scores at each panel size, and the markers left at the last."""
    left = np.arange(values.shape[1])
    # The held-out rows go along with no weight, which is quicker than asking for their scores afterwards.
    bins, extra = binned(np.vstack([values, held_out]), bin_edges(values, RANKING_BINS)), (0, len(held_out))
    weights, labels = np.pad(balanced_weights(labels), extra), np.pad(labels, extra)
    scores = []
    for size in [*sizes[1:], 0]:
        job.check()
        predicted, gains = boost(bins[:, left], labels, RANKING, RANKING_ROUNDS, weights)
        scores.append(predicted[len(values) :])
        if size:
            left = np.sort(left[np.argsort(gains, kind="stable")[-size:]])
    return scores, left


def eliminate(data: Data, splits: list[Split], job: Job, threads: int = CORES) -> Elimination:
    """Drop the weakest marker again and again, inside every fold; keep the size with the best AUC."""
    sizes = [len(data.names)]
    while sizes[-1] > 1:
        sizes.append(sizes[-1] - (1 if sizes[-1] <= 30 else sizes[-1] // 8))

    def learn(rows: Ints, held_out: Ints) -> list[tuple[Floats, float]]:
        scores, _ = _eliminate(data.values[rows], data.labels[rows], data.values[held_out], sizes, job)
        return [(each, CUTOFF) for each in scores]

    found = cross_validate(learn, data.labels, [splits], job, threads)
    accuracies = [float(np.mean(each.positive == data.labels)) for each in found]
    aucs = [each.aucs[0] for each in found]
    # Each size is judged with its neighbours, or the luckiest would win.
    steadied = np.convolve(np.pad(aucs, 1, "edge"), np.ones(3), "valid")
    best = max(range(len(sizes)), key=lambda at: (steadied[at], at))
    _, left = _eliminate(data.values, data.labels, data.values[:1], sizes[: best + 1], job)
    return Elimination(sizes, accuracies, aucs, [data.names[at] for at in left])


def out_of_fold(recipe: Recipe, data: Data, splits: list[Split], seed: int, job: Job, threads: int = CORES) -> Floats:
    if recipe.kind == "boosting":
        return _boosted_out_of_fold(recipe, data, splits, seed, job, threads)

    def learn(rows: Ints, held_out: Ints) -> list[tuple[Floats, float]]:
        return [
            (recipe.held_out_scores(data.values[rows], data.labels[rows], data.values[held_out], seed, job), CUTOFF)
        ]

    scores: Floats = cross_validate(learn, data.labels, [splits], job, threads)[0].scores[0]
    return scores


def _boosted_out_of_fold(recipe: Recipe, data: Data, splits: list[Split], seed: int, job: Job, threads: int) -> Floats:
    scores = np.zeros(len(data.labels))

    def learn(together: list[Split]) -> None:
        weights = np.zeros((len(scores), len(together)))
        for fold, (rows, _) in enumerate(together):
            weights[rows, fold] = balanced_weights(data.labels[rows])
        predicted = recipe.boosting.predictions(data.values, data.labels, seed, job, weights)
        for fold, (_, held_out) in enumerate(together):
            scores[held_out] = predicted[held_out, fold]

    job.map(learn, [splits[at : at + _FOLDS_AT_ONCE] for at in range(0, len(splits), _FOLDS_AT_ONCE)], threads)
    return scores


def tune(kind: Kind, data: Data, seed: int, job: Job) -> Recipe:
    """The recipe with the lowest class-balanced Brier score, which is steadier than accuracy on few samples."""
    splits, weights = data.folds(INNER_FOLDS, seed), balanced_weights(data.labels)

    def brier_score(recipe: Recipe) -> float:
        scores = out_of_fold(replace(recipe, bins=RANKING_BINS), data, splits, seed, job.quiet(), 1)
        return float(weights @ (scores - data.labels) ** 2)

    return min(grid(kind), key=brier_score)


def fit_panel(recipe: Recipe, data: Data, from_ct: bool, seed: int, job: Job) -> Panel:
    low, high = data.values.min(axis=0), data.values.max(axis=0)
    cancer, benign = (
        np.quantile(data.values[side], [0.1, 0.5, 0.9], axis=0).round(3).T.tolist()
        for side in (data.labels, ~data.labels)
    )
    markers = tuple(
        MarkerRange(name, float(low[at]), float(high[at]), tuple(cancer[at]), tuple(benign[at]))
        for at, name in enumerate(data.names)
    )
    return Panel(markers, recipe.fit(min_max(data.values, low, high), data.labels, seed, job), from_ct)


def made_up_rows(panel: Panel) -> Floats:
    low, high = np.array([(marker.low, marker.high) for marker in panel.markers]).T
    return np.random.default_rng(0).uniform(low, high, (6, len(low)))
