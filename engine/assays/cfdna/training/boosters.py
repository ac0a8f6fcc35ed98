"""Fitting the methylation and CNV boosters."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from engine.assays.cfdna.ensemble import ArmView, Booster, column_medians
from engine.core.arrays import Bools, Floats, Ints
from engine.core.jobs import Job
from engine.stats.boosting import Boosting
from engine.stats.trees import require_split

ROUNDS = 200
METHYLATION_ETA, CNV_ETA = 0.01, 0.1
SCREENED = 2000
METHYLATION_BINS, CNV_BINS = 16, 128

Fitter = Callable[[Ints], tuple[Booster, Ints]]
"""Learns from these rows alone; returns the booster and the columns that it reads."""


def boosting(samples: int, eta: float, bins: int, rising: bool = False) -> Boosting:
    # The paper's min_child_weight of 5 is read as five samples, each weighing at most 0.25. Literally, nothing splits.
    # Five samples a leaf leaves no split to a small fold, so there the leaf shrinks with the fold.
    settings = {"max_depth": 3, "eta": eta, "min_child_weight": min(1.25, samples / 36)}
    return Boosting(settings, ROUNDS, bins, rows=0.7, columns=0.6, rising=rising)


def checked(booster: Booster, what: str) -> Booster:
    require_split(booster.trees, what)
    return booster


def screening_fitter(
    keys: Ints, values: Floats, labels: Bools, eta: float, seed: int, job: Job, most: int = SCREENED
) -> Fitter:
    """The paper's booster, on the columns that best tell the training rows apart.

    A few dozen samples can use only the strongest columns, and searching all the others is nearly all of the cost.
    """
    present = ~np.isnan(values)
    moments = [present.astype(np.float32), np.where(present, values, 0).astype(np.float32)]
    moments.append(moments[1] ** 2)

    def fit(rows: Ints) -> tuple[Booster, Ints]:
        sides = np.zeros((2, len(labels)), dtype=np.float32)
        sides[labels[rows].astype(int), rows] = 1
        count, total, squares = (sides @ moment for moment in moments)
        usable = (count >= np.maximum(2, sides.sum(axis=1, keepdims=True) / 2)).all(axis=0)
        count = np.maximum(count, 2)
        error = (np.maximum(squares - total**2 / count, 0) / (count - 1) / count).sum(axis=0)
        strength = np.where(usable, np.diff(total / count, axis=0)[0] ** 2 / (error + 1e-7), -1)
        columns = np.argpartition(-strength, min(most, len(strength)) - 1)[:most]
        columns = np.sort(columns[usable[columns]] if usable.any() else columns[:1])
        known = values[np.ix_(rows, columns)]
        healthy = np.nan_to_num(column_medians(known[~labels[rows]])).astype(float).round(5)
        trees = boosting(len(rows), eta, METHYLATION_BINS).fit(
            np.where(np.isnan(known), healthy, known), labels[rows], seed, job
        )
        return Booster(keys[columns].tolist(), healthy.tolist(), trees), columns

    return fit


def fit_arms(keys: Ints, values: Floats, labels: Bools, panel: Floats, seed: int, job: Job) -> Booster:
    """A booster on measures of whole arms. `panel` holds the healthy profiles that say what flat looks like."""
    healthy = np.nan_to_num(column_medians(panel)).astype(float).round(4)
    deviations = np.nan_to_num(panel - healthy)
    deviations -= np.median(deviations, axis=1, keepdims=True)
    components = np.linalg.svd(deviations - deviations.mean(axis=0), full_matrices=False)[2][:2]
    # The healthy median is a trend too, so it does not matter whether ichorCNA has already subtracted a panel.
    view = ArmView(keys.tolist(), np.vstack([healthy - healthy.mean(), components]).round(5).tolist(), [])
    standard = view.standardised(values - healthy)
    sums, counts = (standard[labels].sum(axis=0), standard[~labels].sum(axis=0)), (labels.sum(), (~labels).sum())
    own = labels[:, None]
    # Each training row meets a shape learned without it, as a new sample will.
    shapes = (sums[0] - standard * own) / (counts[0] - own) - (sums[1] - standard * ~own) / (counts[1] - ~own)
    view = replace(view, tumour_shape=(sums[0] / counts[0] - sums[1] / counts[1]).round(4).tolist())
    features = view.measures(standard, shapes)
    # It may only rise, so that a flatter profile never scores higher.
    trees = boosting(len(labels), CNV_ETA, CNV_BINS, rising=True).fit(features, labels, seed, job)
    return Booster(keys.tolist(), healthy.tolist(), trees, view)


def arm_fitter(keys: Ints, values: Floats, labels: Bools, seed: int, job: Job) -> Fitter:
    def fit(rows: Ints) -> tuple[Booster, Ints]:
        columns = np.flatnonzero(np.isnan(values[rows]).mean(axis=0) <= 0.5)
        known = values[np.ix_(rows, columns)]
        return fit_arms(keys[columns], known, labels[rows], known[~labels[rows]], seed, job), columns

    return fit
