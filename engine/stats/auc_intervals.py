"""The AUC with an interval that still covers when patients are few, or the AUC is near 1."""

from collections.abc import Callable
from statistics import NormalDist

import numpy as np
from numpy.typing import ArrayLike

from engine.core.arrays import Bools, Floats, Ints
from engine.stats.intervals import Interval, effective_count
from engine.stats.roc import auc, placements

# Out-of-fold scores share training samples, so on noise their AUC varies about this much more than a fixed score's.
CROSS_VALIDATED = 1.6


def delong_variance(cancer: Bools, scores: Floats, patients: Ints) -> float:
    """A patient's samples count as one cluster (Obuchowski 1997). It is 0 with one patient on a side."""
    area, count = auc(cancer, scores), int(patients.max()) + 1
    sums, variance = [], 0.0
    for side, own in zip((cancer, ~cancer), placements(cancer, scores), strict=True):
        clusters = len(np.unique(patients[side]))
        if clusters < 2:
            return 0
        sums.append(np.bincount(patients[side], own - area, count) / side.sum())
        variance += clusters / (clusters - 1) * float(sums[-1] @ sums[-1])
    return max(0, variance + 2 * count / (count - 1) * float(sums[0] @ sums[1]))


def _model_variance(area: float, cases: Floats, controls: Floats) -> Floats:
    """Hanley and McNeil's, made symmetric as in Newcombe 2006, method 5."""
    shape = (1 - area) / (2 - area) + area / (1 + area)
    return np.asarray(area * (1 - area) * (1 + ((cases + controls) / 2 - 1) * shape) / (cases * controls))


def _edge(fits: Callable[[float], bool], inside: float, outside: float) -> float:
    for _ in range(40 * (inside != outside)):
        middle = (inside + outside) / 2
        inside, outside = (middle, outside) if fits(middle) else (inside, middle)
    return inside


def auc_interval(
    labels: ArrayLike,
    scores: ArrayLike,
    patients: ArrayLike | None = None,
    *,
    strata: ArrayLike | None = None,
    confidence: float = 0.95,
    inflation: float = 1,
) -> Interval:
    """Every AUC from which the observed one is within reach, as in Wilson's interval.

    With `strata`, only samples of one stratum are compared, and the strata have van Elteren's weights. At least one
    must hold both diagnoses.
    """
    cancer, values = np.asarray(labels, dtype=bool), np.asarray(scores, dtype=float)
    patient = np.arange(len(values)) if patients is None else np.unique(np.asarray(patients), return_inverse=True)[1]
    stratum = np.zeros(len(values)) if strata is None else np.asarray(strata)
    members = [stratum == each for each in np.intersect1d(stratum[cancer], stratum[~cancer])]
    cases, controls = (np.array([effective_count(patient[m & side]) for m in members]) for side in (cancer, ~cancer))
    weights = cases * controls / (cases + controls + 1)
    weights /= weights.sum()
    area = min(1, float(weights @ [auc(cancer[m], values[m]) for m in members]))

    def variance(at: float) -> float:
        return float(weights**2 @ _model_variance(at, cases, controls))

    # Where the scores themselves show more spread than the formula, they are believed.
    observed = float(weights**2 @ [delong_variance(cancer[m], values[m], patient[m]) for m in members])
    reach = NormalDist().inv_cdf((1 + confidence) / 2) ** 2 * inflation * max(1, observed / (variance(area) or 1))

    def fits(at: float) -> bool:
        return (area - at) ** 2 <= reach * variance(at)

    return Interval(area, _edge(fits, area, 0), _edge(fits, area, 1))
