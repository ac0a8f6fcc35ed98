"""Gradient boosting by XGBoost, on one core so that folds can run side by side.

The bins and the random draws are NumPy's. XGBoost's own differ between its versions, and between Linux and Windows.
"""

import json
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import xgboost
from numpy.typing import ArrayLike

from engine.core.arrays import Bools, Floats, Ints
from engine.core.jobs import Job
from engine.stats.trees import Trees, join_trees, logistic

Settings = Mapping[str, object]

_FIXED = {"objective": "binary:logistic", "base_score": 0.5, "nthread": 1, "verbosity": 0}
_COLUMN_SETS = 5


class _Booster(xgboost.Booster):
    def _assign_dmatrix_features(self, data: xgboost.DMatrix) -> None:
        """Our columns have no names. Asking for them every round makes threads queue for Python's lock."""


def bin_edges(features: Floats, bins: int) -> Floats:
    """A row for each edge. They part each column into equal shares, halfway between two neighbouring values."""
    ordered = np.sort(features.astype(np.float32), axis=0)
    above = np.unique(np.arange(1, bins) * len(ordered) // bins).clip(1, len(ordered) - 1)
    return np.asarray((ordered[above - 1] + ordered[above]) / 2)


def binned(features: Floats, edges: Floats) -> Floats:
    values, bins = features.astype(np.float32), np.zeros(features.shape, dtype=np.float32)
    for edge in edges:
        bins += values > edge
    return bins


def boost(bins: Floats, labels: Bools, settings: Settings, rounds: int, weights: Floats) -> tuple[Floats, Floats]:
    """Every row's prediction, and each column's total gain. Every tree sees every row and column."""
    data = xgboost.DMatrix(bins, labels, weight=weights, nthread=1)
    booster = _Booster({**_FIXED, **settings}, [data])
    for done in range(rounds):
        booster.update(data, done)
    used = booster.get_score(importance_type="total_gain")
    gains = np.array([used.get(f"f{at}", 0) for at in range(bins.shape[1])])
    return booster.predict(data, validate_features=False), gains


@dataclass(frozen=True)
class Boosting:
    """Each tree sees these shares of the rows and columns."""

    settings: Settings
    rounds: int
    bins: int
    rows: float = 1
    columns: float = 1
    rising: bool = False

    def fit(self, features: Floats, labels: Bools, seed: int, job: Job, weights: Floats | float = 1) -> Trees:
        """`logistic(trees.total(x))` is the prediction."""
        edges = bin_edges(features, self.bins)
        boosters, _ = self._grow(binned(features, edges), labels, np.reshape(weights, (-1, 1)), seed, job)
        return join_trees(tree for booster, columns in boosters for tree in _trees(booster, columns, edges))

    def predictions(self, features: Floats, labels: Bools, seed: int, job: Job, weights: Floats) -> Floats:
        """Of every row, by a model for each column of weights. A row that weighs 0 gives that model no label.

        The models share their bins, and grow in one call: on small data the calls cost more than the trees.
        """
        return logistic(self._grow(binned(features, bin_edges(features, self.bins)), labels, weights, seed, job)[1])

    def _grow(
        self, bins: Floats, labels: Bools, weights: Floats, seed: int, job: Job
    ) -> tuple[Sequence[tuple[xgboost.Booster, Ints]], Floats]:
        random, shape = np.random.default_rng(seed), (len(labels), weights.shape[1])
        sets = _column_sets(random.permutation(bins.shape[1]), self.columns)
        data = [xgboost.DMatrix(bins[:, own], nthread=1) for own in sets]
        settings = {**_FIXED, **self.settings, "num_target": shape[1]}
        if self.rising:
            settings["monotone_constraints"] = (1,) * len(sets[0])
        boosters = [_Booster(settings, [each]) for each in data]
        margins = np.zeros((len(sets), *shape))
        for done, drawn in enumerate(random.random((self.rounds, len(labels), 1)) < self.rows):
            job.check()
            turn, chance, weight = done % len(sets), logistic(margins.sum(axis=0)), drawn * weights
            slope, curve = weight * (chance - labels[:, None]), weight * chance * (1 - chance)
            boosters[turn].boost(
                data[turn], done // len(sets), grad=slope.astype(np.float32), hess=curve.astype(np.float32)
            )
            margins[turn] = (
                boosters[turn].predict(data[turn], output_margin=True, validate_features=False).reshape(shape)
            )
        return list(zip(boosters, sets, strict=True)), margins.sum(axis=0)


def _column_sets(shuffled: Ints, share: float) -> list[Ints]:
    """The trees take turns at a few overlapping sets, since XGBoost must index each set anew."""
    size = max(1, round(share * len(shuffled)))
    starts = dict.fromkeys(turn * len(shuffled) // _COLUMN_SETS for turn in range(_COLUMN_SETS))
    return [np.sort(np.roll(shuffled, start)[:size]) for start in (starts if size < len(shuffled) else [0])]


def _trees(booster: xgboost.Booster, columns: Ints, edges: Floats) -> Iterator[tuple[ArrayLike, ...]]:
    for tree in json.loads(booster.save_raw("json"))["learner"]["gradient_booster"]["model"]["trees"]:
        # XGBoost goes left when strictly under a bin, which is at or under that bin's lower edge.
        features, conditions = columns[tree["split_indices"]], tree["split_conditions"]
        lower = (np.ceil(conditions).astype(int) - 1).clip(0, len(edges) - 1)
        yield features, edges[lower, features], tree["left_children"], tree["right_children"], conditions
