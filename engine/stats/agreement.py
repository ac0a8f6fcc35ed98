"""How closely repeated measurements agree."""

import math
from dataclasses import dataclass

import pandas as pd
from scipy import stats

from engine.stats.intervals import Z95, Interval


@dataclass(frozen=True)
class Precision:
    count: int
    mean: float
    repeatability: Interval  # the SD within a run
    within_lab: Interval


def _sd(variance: float, freedom: float) -> Interval:
    low, high = (math.sqrt(freedom * variance / stats.chi2.ppf(tail, freedom)) for tail in (0.975, 0.025))
    return Interval(math.sqrt(variance), low, high)


def precision(values: "pd.Series[float]") -> Precision | None:
    """One-way ANOVA of values indexed by run, balanced or not. None without 3 runs and 2 repeats within them."""
    runs = values.groupby(level=0)
    sizes, count = runs.size(), len(values)
    between_df, within_df = len(sizes) - 1, count - len(sizes)
    if between_df < 2 or within_df < 2:
        return None
    within = float(((values - runs.transform("mean")) ** 2).sum()) / within_df
    between = float((sizes * (runs.mean() - values.mean()) ** 2).sum()) / between_df
    size = (count - float((sizes**2).sum()) / count) / between_df
    total, freedom = within, float(within_df)
    if between > within:  # else the runs' variance is taken as 0
        parts = between / size, within * (1 - 1 / size)
        total = sum(parts)
        freedom = total**2 / (parts[0] ** 2 / between_df + parts[1] ** 2 / within_df)  # Satterthwaite
    return Precision(count, float(values.mean()), _sd(within, within_df), _sd(total, freedom))


@dataclass(frozen=True)
class Bias:
    mean: Interval
    agreement: tuple[float, float]  # Bland and Altman's limits


def bias(differences: "pd.Series[float]") -> Bias:
    mean, spread, count = float(differences.mean()), float(differences.std()), len(differences)
    reach = float(stats.t.ppf(0.975, count - 1)) * spread / math.sqrt(count)
    return Bias(Interval(mean, mean - reach, mean + reach), (mean - Z95 * spread, mean + Z95 * spread))
