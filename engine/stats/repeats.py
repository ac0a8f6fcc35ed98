"""Rows that are too alike to be different patients."""

import numpy as np
from scipy.special import chdtri

from engine.core.arrays import Floats

_FEWEST_FEATURES = 3
_FALSE_ALARMS = 0.01  # in a whole cohort
_NEAREST_BY_CHANCE = 0.2  # as a share of the usual distance. Real data is lumpier than the normal that is assumed
_BLOCK = 512


def repeated_pairs(values: Floats) -> list[tuple[int, int]]:
    """Each pair has the earlier row first. A missing value counts as typical, and a row of them as unlike any other."""
    rows = np.flatnonzero(np.isnan(values).mean(axis=1) < 0.5) if values.size else np.empty(0, dtype=int)
    known = values[rows][:, (~np.isnan(values[rows])).sum(axis=0) > 1]
    if known.shape[1] < _FEWEST_FEATURES:
        return []
    known = known[:, np.nanstd(known, axis=0) > 1e-9]
    if known.shape[1] < _FEWEST_FEATURES:
        return []
    standard = np.nan_to_num((known - np.nanmean(known, axis=0)) / np.nanstd(known, axis=0))
    spectrum = np.linalg.svd(standard, compute_uv=False) ** 2
    freedom = spectrum.sum() ** 2 / (spectrum**2).sum()  # as many independent features as these amount to
    by_chance = chdtri(freedom, 1 - _FALSE_ALARMS / (len(rows) ** 2 / 2)) / freedom
    lengths = (standard**2).sum(axis=1)
    nearest = 2 * lengths.mean() * np.clip(by_chance, 1e-9, _NEAREST_BY_CHANCE**2)
    pairs = []
    for start in range(0, len(rows), _BLOCK):
        block = slice(start, start + _BLOCK)
        near = lengths[block, None] + lengths - 2 * standard[block] @ standard.T < nearest
        np.fill_diagonal(near[:, start:], False)
        firsts = near.argmax(axis=1)
        pairs += [
            (int(rows[first]), int(rows[start + at]))
            for at, first in enumerate(firsts)
            if near[at, first] and first < start + at
        ]
    return pairs
