"""Estimates with 95% confidence intervals."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from engine.core.arrays import Bools, Floats

Z95 = 1.959963984540054

# Half the 5% quantile of chi-square with 2x degrees of freedom: Brown, Cai and DasGupta's one-sided Poisson limits.
_POISSON_LIMITS = {1: 0.05129329438755053, 2: 0.35536151069866206, 3: 0.8176914471639534}


@dataclass(frozen=True)
class Interval:
    value: float
    low: float
    high: float

    def __str__(self) -> str:
        return f"{self.value:.3f} ({self.low:.3f}–{self.high:.3f})"

    @property
    def percent(self) -> str:
        return f"{self.value:.1%} ({100 * self.low:.1f}–{self.high:.1%})"


def wilson_brown(successes: int, trials: int) -> Interval:
    """Wilson's interval, with Brown's correction where a count is close to none or all."""
    share = successes / trials
    spread = Z95**2 / trials
    centre = (share + spread / 2) / (1 + spread)
    reach = Z95 * math.sqrt(share * (1 - share) / trials + spread / (4 * trials)) / (1 + spread)
    low, high = centre - reach, centre + reach
    most = 2 if trials <= 50 else 3
    if 0 < successes <= most:
        low = _POISSON_LIMITS[successes] / trials
    if 0 < trials - successes <= most:
        high = 1 - _POISSON_LIMITS[trials - successes] / trials
    return Interval(share, low if successes else 0.0, high if successes < trials else 1.0)


def count_limits(counts: Floats) -> tuple[Floats, Floats]:
    """95% score limits of Poisson counts. No reads at all may be nearly four."""
    centre, reach = counts + Z95**2 / 2, Z95 * np.sqrt(counts + Z95**2 / 4)
    return centre - reach, centre + reach


def effective_count(patients: ArrayLike) -> float:
    """How many independent samples these are worth, if a patient's samples all agree (Kish)."""
    sizes = np.unique(np.asarray(patients), return_counts=True)[1]
    return float(sizes.sum() ** 2 / (sizes**2).sum())


def share_of(hits: Bools, patients: ArrayLike) -> Interval:
    """A patient's further samples never narrow the interval."""
    share, trials = float(hits.mean()), int(effective_count(patients) + 1e-9)
    low = wilson_brown(math.floor(share * trials + 1e-9), trials).low
    return Interval(share, low, wilson_brown(math.ceil(share * trials - 1e-9), trials).high)


def patients_for_precision(share: Interval, reach: float) -> int:
    """For a 95% interval of ± `reach`, if the share is in the middle of its present interval (Buderer 1996)."""
    middle = (share.low + share.high) / 2
    return math.ceil(Z95**2 * middle * (1 - middle) / reach**2)


def mean_interval(values: ArrayLike) -> Interval:
    """The mean of shares, with Student's t interval."""
    from scipy.special import stdtrit

    found = np.asarray(values, dtype=float)
    mean = float(found.mean())
    reach = float(stdtrit(found.size - 1, 0.975) * found.std(ddof=1) / math.sqrt(found.size)) if found.size > 1 else 0
    return Interval(mean, max(0, mean - reach), min(1, mean + reach))
