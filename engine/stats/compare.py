"""Tests between groups, with the corrections that go with them."""

import math
from collections.abc import Hashable, Iterable

import numpy as np
from numpy.typing import ArrayLike
from scipy import special, stats

from engine.core.arrays import Bools, Floats


def rank_sum_p(first: ArrayLike, second: ArrayLike) -> float:
    """Two-sided Mann-Whitney (Wilcoxon rank-sum) test."""
    p = float(stats.mannwhitneyu(first, second).pvalue)
    return 1.0 if math.isnan(p) else p


def signed_rank_p(first: ArrayLike, second: ArrayLike, alternative: str = "two-sided") -> float:
    differ = np.any(np.not_equal(first, second))
    return float(stats.wilcoxon(first, second, alternative=alternative).pvalue) if differ else 1.0


def first_of_each(patients: Iterable[Hashable]) -> Bools:
    """One sample for each patient, since these tests take their values to be independent."""
    firsts: dict[Hashable, int] = {}
    return np.array([firsts.setdefault(patient, at) == at for at, patient in enumerate(patients)], dtype=bool)


def groups_p(groups: list[Floats]) -> float:
    """Rank-sum for two groups, Kruskal-Wallis for more."""
    if np.ptp(np.concatenate(groups)) == 0:
        return 1.0
    return rank_sum_p(*groups) if len(groups) == 2 else float(stats.kruskal(*groups).pvalue)


def benjamini_hochberg(p_values: ArrayLike, tests: int | None = None) -> Floats:
    """Adjusted p-values. With `tests`, these are the smallest of that many, and the rest need not be computed."""
    p = np.asarray(p_values, dtype=float)
    order = np.argsort(p)
    adjusted = np.empty_like(p)
    scaled = p[order] * (tests or len(p)) / np.arange(1, len(p) + 1)
    adjusted[order] = np.minimum(1, np.minimum.accumulate(scaled[::-1])[::-1])
    return adjusted


def logistic_regression(labels: ArrayLike, predictors: Floats) -> tuple[Floats, Floats, Floats] | None:
    """Coefficients, standard errors and Wald p-values of the predictors; None if the classes are separated."""
    y = np.asarray(labels, dtype=float)
    design = np.column_stack([np.ones(len(y)), predictors])
    beta = np.zeros(design.shape[1])
    for _ in range(25):
        chance = special.expit(design @ beta)
        information = design.T @ (design * (chance * (1 - chance))[:, None])
        if np.linalg.cond(information) > 1e12:
            return None
        step = np.linalg.solve(information, design.T @ (y - chance))
        beta = beta + step
        if abs(step).max() < 1e-9:
            errors = np.sqrt(np.diag(np.linalg.inv(information)))
            return beta[1:], errors[1:], 2 * special.ndtr(-abs(beta / errors))[1:]
    return None
