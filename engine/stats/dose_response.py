"""A straight line and a probit curve, each against the logarithm of a quantity."""

from dataclasses import dataclass

import numpy as np
from scipy import stats

from engine.core.arrays import Bools, Floats
from engine.stats.intervals import Z95, Interval


@dataclass(frozen=True)
class StraightLine:
    slope: Interval
    intercept: float
    r2: float

    def at(self, x: Floats) -> Floats:
        return self.intercept + self.slope.value * x


def fit_line(x: Floats, y: Floats) -> StraightLine:
    fit = stats.linregress(x, y)
    slope, reach = float(fit.slope), float(stats.t.ppf(0.975, len(x) - 2) * fit.stderr)
    return StraightLine(Interval(slope, slope - reach, slope + reach), float(fit.intercept), float(fit.rvalue**2))


def probit_dose(x: Floats, hits: Bools, share: float) -> Interval | None:
    """The x at which this share are hits, with the delta method's interval. None if the data cannot place it."""
    if hits.all() or not hits.any() or x[hits].min() >= x[~hits].max():  # the likelihood then has no maximum
        return None
    design, weights = np.column_stack([np.ones(len(x)), x - x.mean()]), np.zeros(2)
    for _ in range(100):  # Fisher scoring
        linear = (design @ weights).clip(-7, 7)
        chance, density = stats.norm.cdf(linear), stats.norm.pdf(linear)
        scale = density / (chance * (1 - chance))
        covariance = np.linalg.pinv(design.T @ (design * (scale * density)[:, None]))
        weights = weights + (step := covariance @ design.T @ (scale * (hits - chance)))
        if abs(step).max() < 1e-8:
            break
    if abs(step).max() > 1e-4 or weights[1] <= 0:
        return None
    dose = (stats.norm.ppf(share) - weights[0]) / weights[1]
    gradient = np.array([1, dose]) / weights[1]
    value, reach = float(dose + x.mean()), Z95 * float(np.sqrt(gradient @ covariance @ gradient))
    return Interval(value, value - reach, value + reach)
