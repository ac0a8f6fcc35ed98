"""Gradient boosting by XGBoost, on one core so that folds can run side by side."""

import json
from collections.abc import Iterator, Mapping

import numpy as np
import xgboost
from numpy.typing import ArrayLike

from engine.core.arrays import Bools, Floats, Ints
from engine.core.jobs import Job
from engine.stats.trees import Trees, join_trees, logistic

Settings = Mapping[str, object]

_FIXED = {"objective": "binary:logistic", "base_score": 0.5, "nthread": 1, "verbosity": 0}
_COLUMN_SETS = 5


def boost(
    features: Floats, labels: Bools, settings: Settings, rounds: int, job: Job, weights: Floats
) -> xgboost.Booster:
    """Every tree sees every row and column."""
    data = xgboost.DMatrix(features, labels, weight=weights, nthread=1)
    booster = xgboost.Booster({**_FIXED, **settings}, [data])
    for done in range(rounds):
        job.check()
        booster.update(data, done)
    return booster


def boost_on_draws(
    features: Floats,
    labels: Bools,
    settings: Settings,
    rounds: int,
    seed: int,
    job: Job,
    *,
    rows: float,
    columns: float = 1,
    weights: Floats | float = 1,
    rising: bool = False,
) -> Trees:
    """Each tree sees these shares of the rows and columns. `logistic(trees.total(x))` is the prediction.

    The draws are NumPy's. XGBoost's own come from the C++ library, and differ between Linux and Windows.
    """
    random = np.random.default_rng(seed)
    sets = _column_sets(random.permutation(features.shape[1]), columns)
    data = [xgboost.DMatrix(features[:, own], nthread=1) for own in sets]
    if rising:
        settings = {**settings, "monotone_constraints": (1,) * len(sets[0])}
    boosters = [xgboost.Booster({**_FIXED, **settings}, [each]) for each in data]
    margins = np.zeros((len(sets), len(labels)))
    for done, drawn in enumerate((random.random((rounds, len(labels))) < rows) * weights):
        job.check()
        turn, chance = done % len(sets), logistic(margins.sum(axis=0))
        slope, curve = drawn * (chance - labels), drawn * chance * (1 - chance)
        boosters[turn].boost(
            data[turn], done // len(sets), grad=slope.astype(np.float32), hess=curve.astype(np.float32)
        )
        margins[turn] = boosters[turn].predict(data[turn], output_margin=True, validate_features=False)
    return join_trees(tree for booster, own in zip(boosters, sets, strict=True) for tree in _trees(booster, own))


def _column_sets(shuffled: Ints, share: float) -> list[Ints]:
    """The trees take turns at a few overlapping sets, since each set must be binned anew."""
    size = max(1, round(share * len(shuffled)))
    starts = dict.fromkeys(turn * len(shuffled) // _COLUMN_SETS for turn in range(_COLUMN_SETS))
    return [np.sort(np.roll(shuffled, start)[:size]) for start in (starts if size < len(shuffled) else [0])]


def _trees(booster: xgboost.Booster, columns: Ints) -> Iterator[tuple[ArrayLike, ...]]:
    for tree in json.loads(booster.save_raw("json"))["learner"]["gradient_booster"]["model"]["trees"]:
        # XGBoost goes left when strictly under the threshold, which is at or under the float before it.
        thresholds = np.nextafter(np.array(tree["split_conditions"], dtype=np.float32), np.float32(-np.inf))
        children = tree["left_children"], tree["right_children"]
        yield columns[tree["split_indices"]], thresholds, *children, tree["split_conditions"]
