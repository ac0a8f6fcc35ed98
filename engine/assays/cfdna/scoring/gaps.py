"""What a part's score might have been, had the sample's missing windows or bins been measured.

The healthy median stands in for them in the score, which pulls it towards Negative. Here the sample's own measured
values stand in, and where they say nothing, the worst is assumed.
"""

import numpy as np

from engine.assays.cfdna.ensemble import ArmView, Booster, Part
from engine.core.arrays import Bools, Floats, Ints, Random
from engine.stats.trees import logistic

_DRAWS = 39  # a 40th would fall within their range 19 times in 20
_FEWEST_MARKERS = 5
_REACH, _FEWEST_NEIGHBOURS = 7, 3  # in bins. Copy number runs in long stretches.


def score_range(booster: Booster, part: Part, values: Floats) -> tuple[float, float]:
    deviations = values - np.array(booster.healthy)
    random = np.random.default_rng(0)
    if booster.arms:
        totals = booster.trees.total(booster.arms.measures(_arm_completions(booster.arms, deviations, random)))
    else:
        if part == "methylation":
            completed = _like_other_markers(deviations, booster.directions, random)
        else:
            completed = _like_neighbours(deviations, booster.wanted, random)
        completed = np.where(np.isnan(values), completed + np.array(booster.healthy), values)
        totals = np.array(booster.trees.total_range(completed))
    return float(logistic(totals).min()), float(logistic(totals).max())


def _like_other_markers(deviations: Floats, directions: Floats, random: Random) -> Floats:
    """Each missing marker has moved as far towards the tumour's level as a measured one, drawn at random."""
    missing: Bools = np.isnan(deviations)
    moves = (deviations * directions)[~missing & (directions != 0)]
    completed = np.tile(deviations, (_DRAWS, 1))
    if len(moves) >= _FEWEST_MARKERS:
        completed[:, missing] = random.choice(moves, (_DRAWS, int(missing.sum()))) * directions[missing]
    return completed


def _like_neighbours(deviations: Floats, keys: Ints, random: Random) -> Floats:
    """Each missing bin is like a measured one near it, drawn at random. With too few near, it stays NaN."""
    missing: Bools = np.isnan(deviations)
    first, end = np.searchsorted(keys[~missing], [keys[missing] - _REACH, keys[missing] + _REACH + 1])
    seen = end - first >= _FEWEST_NEIGHBOURS
    drawn = random.integers(first[seen], end[seen], (_DRAWS, int(seen.sum())))
    completed = np.tile(deviations, (_DRAWS, 1))
    completed[:, np.flatnonzero(missing)[seen]] = deviations[~missing][drawn]
    return completed


def _arm_completions(arms: ArmView, deviations: Floats, random: Random) -> Floats:
    """A stretch that is out of sight is tried both as flat and as the typical tumour's."""
    standard = np.where(np.isnan(deviations), np.nan, arms.standardised(deviations[None])[0])
    completed = _like_neighbours(standard, np.array(arms.keys), random)
    return np.vstack([np.where(np.isnan(completed), fill, completed) for fill in (0, np.array(arms.tumour_shape))])
