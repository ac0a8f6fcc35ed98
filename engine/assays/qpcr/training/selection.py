"""Choosing markers by recursive elimination, and a classifier's settings by grid search."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from engine.assays.qpcr.panel import CUTOFF, Kind, MarkerRange, Panel, min_max
from engine.assays.qpcr.training.classifiers import Recipe, balanced_weights, grid, ranking_booster
from engine.core.arrays import Bools, Floats, Ints
from engine.core.jobs import CORES, Job
from engine.stats.crossval import Split, cross_validate, patient_folds

INNER_FOLDS = 5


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
    selected: list[str]


def _eliminate(
    values: Floats, labels: Bools, held_out: Floats, sizes: list[int], job: Job
) -> tuple[list[Floats], Ints]:
    """The held-out scores at each panel size, and the markers left at the last."""
    left = np.arange(values.shape[1])
    scores = []
    for size in [*sizes[1:], 0]:
        booster = ranking_booster(values[:, left], labels, job)
        scores.append(booster.inplace_predict(held_out[:, left]))
        gains = booster.get_score(importance_type="total_gain")
        if size:
            left = np.sort(
                left[np.argsort([gains.get(f"f{at}", 0.0) for at in range(len(left))], kind="stable")[-size:]]
            )
    return scores, left


def eliminate(data: Data, splits: list[Split], job: Job, threads: int = CORES) -> Elimination:
    """Drop the weakest marker again and again, inside every fold; keep the size that is most often right."""
    sizes = [len(data.names)]
    while sizes[-1] > 1:
        sizes.append(sizes[-1] - (1 if sizes[-1] <= 30 else sizes[-1] // 8))

    def learn(rows: Ints, held_out: Ints) -> list[tuple[Floats, float]]:
        scores, _ = _eliminate(data.values[rows], data.labels[rows], data.values[held_out], sizes, job)
        return [(each, CUTOFF) for each in scores]

    accuracies = [
        float(np.mean(each.positive == data.labels))
        for each in cross_validate(learn, data.labels, [splits], job, threads)
    ]
    best = max(range(len(sizes)), key=lambda at: (accuracies[at], at))
    _, left = _eliminate(data.values, data.labels, data.values[:1], sizes[: best + 1], job)
    return Elimination(sizes, accuracies, [data.names[at] for at in left])


def out_of_fold(recipe: Recipe, data: Data, splits: list[Split], seed: int, job: Job, threads: int = CORES) -> Floats:
    def learn(rows: Ints, held_out: Ints) -> list[tuple[Floats, float]]:
        return [
            (recipe.held_out_scores(data.values[rows], data.labels[rows], data.values[held_out], seed, job), CUTOFF)
        ]

    scores: Floats = cross_validate(learn, data.labels, [splits], job, threads)[0].scores[0]
    return scores


def tune(kind: Kind, data: Data, seed: int, job: Job) -> Recipe:
    """The recipe with the lowest class-balanced Brier score, which is steadier than accuracy on few samples."""
    splits, weights = data.folds(INNER_FOLDS, seed), balanced_weights(data.labels)
    return min(
        grid(kind),
        key=lambda recipe: float(
            weights @ (out_of_fold(recipe, data, splits, seed, job.quiet(), 1) - data.labels) ** 2
        ),
    )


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
