"""What a test is worth to a patient: predictive values, calibration and net benefit."""

import math

import numpy as np
from numpy.typing import ArrayLike

from engine.core.arrays import Floats
from engine.stats.intervals import Interval, wilson_brown


def predictive_values(sensitivity: float, specificity: float, prevalence: float) -> tuple[float | None, float | None]:
    """PPV and NPV by Bayes' rule; None where no sample would get that call."""
    true_positive, true_negative = sensitivity * prevalence, specificity * (1 - prevalence)
    positive = true_positive + (1 - specificity) * (1 - prevalence)
    negative = true_negative + (1 - sensitivity) * prevalence
    return true_positive / positive if positive else None, true_negative / negative if negative else None


def predictive_intervals(sensitivity: Interval, specificity: Interval, prevalence: float) -> list[Interval | None]:
    """PPV and NPV, with limits from those of each call's likelihood ratio (Donner and Zou 2012)."""

    def rest(share: Interval) -> Interval:
        return Interval(1 - share.value, 1 - share.high, 1 - share.low)

    def lowest_ratio(top: Interval, bottom: Interval) -> float:
        product, reach = top.value * bottom.value, top.low * (2 * top.value - top.low)
        root = math.sqrt(max(0, product**2 - reach * bottom.high * (2 * bottom.value - bottom.high)))
        return reach / (product + root) if reach else 0

    def interval(value: float, right: Interval, wrong: Interval, odds: float) -> Interval:
        low, high = odds * lowest_ratio(right, wrong), lowest_ratio(wrong, right) / odds
        return Interval(value, low / (1 + low), 1 / (1 + high))

    ppv, npv = predictive_values(sensitivity.value, specificity.value, prevalence)
    odds = min(max(prevalence, 1e-9), 1 - 1e-9) / max(1 - prevalence, 1e-9)
    return [
        None if ppv is None else interval(ppv, sensitivity, rest(specificity), odds),
        None if npv is None else interval(npv, specificity, rest(sensitivity), 1 / odds),
    ]


def calibration(labels: ArrayLike, scores: ArrayLike, groups: int = 5) -> list[tuple[float, Interval]]:
    """Mean score and observed share of cancer, in groups of about equal size. Equal scores stay together."""
    cancer, values = np.asarray(labels, dtype=bool), np.asarray(scores, dtype=float)
    group = np.searchsorted(np.quantile(values, np.linspace(0, 1, groups + 1)[1:-1]), values)
    members = [group == each for each in np.unique(group)]
    return [(float(values[m].mean()), wilson_brown(int(cancer[m].sum()), int(m.sum()))) for m in members]


def net_benefit(labels: ArrayLike, positive: ArrayLike, thresholds: Floats) -> Floats:
    """Vickers and Elkin's net benefit of acting on these calls, at each threshold probability."""
    cancer, called = np.asarray(labels, dtype=bool), np.asarray(positive, dtype=bool)
    benefit: Floats = np.mean(called & cancer) - np.mean(called & ~cancer) * thresholds / (1 - thresholds)
    return benefit
