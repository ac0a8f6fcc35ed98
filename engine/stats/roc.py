"""ROC curves, their areas and cut-offs. Labels are true for cancer, and a score at the cut-off is positive."""

import math
from collections.abc import Iterator

import numpy as np
from numpy.typing import ArrayLike

from engine.core.arrays import Bools, Floats, Ints, Random
from engine.stats.intervals import Interval

BOOTSTRAPS = 2000


def is_positive(scores: ArrayLike, cutoff: ArrayLike) -> Bools:
    return np.asarray(np.greater_equal(scores, cutoff))


def _arrays(labels: ArrayLike, scores: ArrayLike) -> tuple[Bools, Floats]:
    return np.asarray(labels, dtype=bool), np.asarray(scores, dtype=float)


def _share_below(values: Floats, others: Floats) -> Floats:
    """For each value, the share of `others` under it, ties counting half."""
    ordered = np.sort(others)
    return (np.searchsorted(ordered, values, "left") + np.searchsorted(ordered, values, "right")) / (2 * len(others))


def auc(labels: ArrayLike, scores: ArrayLike) -> float:
    cancer, values = _arrays(labels, scores)
    return float(_share_below(values[cancer], values[~cancer]).mean())


def placements(cancer: Bools, scores: Floats) -> tuple[Floats, Floats]:
    """For each cancer and each benign sample, the share of the other side that it is rightly ranked against."""
    return _share_below(scores[cancer], scores[~cancer]), 1 - _share_below(scores[~cancer], scores[cancer])


def roc_curve(labels: ArrayLike, scores: ArrayLike) -> tuple[Floats, Floats, Floats]:
    """False-positive rate, true-positive rate and the threshold of each point, from (0, 0) to (1, 1)."""
    cancer, values = _arrays(labels, scores)
    thresholds = np.append(np.inf, np.unique(values)[::-1])
    false_rate, true_rate = (
        1 - np.searchsorted(np.sort(group), thresholds, "left") / len(group)
        for group in (values[~cancer], values[cancer])
    )
    return false_rate, true_rate, thresholds


def just_above(score: float) -> float:
    return float(score + 1e-6 * max(1, abs(score)))


def youden_cutoff(labels: ArrayLike, scores: ArrayLike) -> float:
    """Midway between the two scores where sensitivity + specificity peaks."""
    false_rate, true_rate, thresholds = roc_curve(labels, scores)
    if len(thresholds) < 3:
        return just_above(thresholds[-1])
    best = 1 + int(np.argmax(np.round(true_rate - false_rate, 12)[1:-1]))
    return float(thresholds[best] + thresholds[best + 1]) / 2


def specificity_cutoff(benign_scores: ArrayLike, specificity: float) -> float:
    """The lowest cut-off, midway between two benign scores, that leaves this share of them negative."""
    benign = np.sort(np.asarray(benign_scores, dtype=float))
    last_negative = benign[max(0, math.ceil(specificity * len(benign) - 1e-9) - 1)]
    above = benign[benign > last_negative]
    return float((last_negative + above[0]) / 2) if above.size else just_above(last_negative)


def times_drawn(random: Random, size: int, resamples: int) -> Ints:
    """A row for each resample with replacement: how often it holds each of `size` items."""
    picks = random.integers(size, size=(resamples, size)) + size * np.arange(resamples)[:, None]
    return np.bincount(picks.ravel(), minlength=picks.size).reshape(picks.shape)


def _resamples(cancer: Bools, patients: ArrayLike | None) -> Iterator[Ints]:
    """How often each sample is drawn. Whole patients are drawn, within their class, in batches."""
    cluster = np.arange(len(cancer)) if patients is None else np.unique(np.asarray(patients), return_inverse=True)[1]
    kind = (np.bincount(cluster, cancer) > 0) + 2 * (np.bincount(cluster, ~cancer) > 0)
    random = np.random.default_rng(0)
    for start in range(0, BOOTSTRAPS, 250):
        drawn = np.zeros((min(250, BOOTSTRAPS - start), len(kind)), dtype=np.int64)
        for members in (np.flatnonzero(kind == each) for each in np.unique(kind)):
            drawn[:, members] = times_drawn(random, len(members), len(drawn))
        yield drawn[:, cluster]


def _resampled_curves(cancer: Bools, values: Floats, drawn: Ints) -> tuple[Floats, Floats]:
    order = np.argsort(-values, kind="stable")
    ends = np.flatnonzero(np.append(np.diff(values[order]) != 0, True))
    totals = [np.cumsum(drawn[:, order] * side[order], axis=1)[:, ends] for side in (~cancer, cancer)]
    false_rate, true_rate = (np.pad(total / total[:, -1:], ((0, 0), (1, 0))) for total in totals)
    return false_rate, true_rate


def bootstrap_aucs(labels: ArrayLike, scores: ArrayLike, patients: ArrayLike | None = None) -> Floats:
    cancer, values = _arrays(labels, scores)
    curves = (_resampled_curves(cancer, values, drawn) for drawn in _resamples(cancer, patients))
    return np.concatenate([np.trapezoid(true_rate, false_rate, axis=1) for false_rate, true_rate in curves])


def bootstrap_interval(labels: ArrayLike, scores: ArrayLike, patients: ArrayLike | None = None) -> Interval:
    low, high = np.quantile(bootstrap_aucs(labels, scores, patients), [0.025, 0.975]).tolist()
    return Interval(auc(labels, scores), low, high)


def compare_aucs(labels: ArrayLike, first: ArrayLike, second: ArrayLike, patients: ArrayLike | None = None) -> float:
    """Two-sided p for two scores on the same samples, by the paired bootstrap."""
    spread = float(np.std(bootstrap_aucs(labels, first, patients) - bootstrap_aucs(labels, second, patients), ddof=1))
    difference = abs(auc(labels, first) - auc(labels, second))
    return math.erfc(difference / spread / math.sqrt(2)) if spread else float(difference == 0)


def roc_band(labels: ArrayLike, scores: ArrayLike, patients: ArrayLike | None, false_rates: Floats) -> Floats:
    """Pointwise 95% limits of sensitivity at the given false-positive rates, as two rows."""
    cancer, values = _arrays(labels, scores)
    heights = [
        np.interp(false_rates, x, y)
        for drawn in _resamples(cancer, patients)
        for x, y in zip(*_resampled_curves(cancer, values, drawn), strict=True)
    ]
    return np.quantile(heights, [0.025, 0.975], axis=0)
