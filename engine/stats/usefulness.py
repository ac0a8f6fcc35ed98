"""What a test is worth to a patient: predictive values, calibration and net benefit."""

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
