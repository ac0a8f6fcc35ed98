"""A random forest with the mean decrease in accuracy of R's randomForest, which scikit-learn does not offer."""

import math
from dataclasses import dataclass

import numpy as np
import sklearn
from sklearn.tree import DecisionTreeRegressor

from engine.core.arrays import Bools, Floats
from engine.core.jobs import Job
from engine.stats.roc import times_drawn
from engine.stats.trees import from_scikit_learn

_TREES_AT_ONCE = 250


@dataclass(frozen=True)
class Importance:
    mda: Floats  # the mean over trees of the drop in out-of-bag accuracy, divided by its standard error
    out_of_bag_error: float


def forest_importance(features: Floats, labels: Bools, trees: int, seed: int, job: Job) -> Importance:
    samples, width = features.shape
    cells, targets = np.ascontiguousarray(features, dtype=np.float32), labels.astype(float)
    random = np.random.default_rng(seed)
    # On labels of 0 and 1, squared error picks the same splits as Gini, and a regressor has less to set up.
    grower = DecisionTreeRegressor(max_features=max(1, math.isqrt(width)), random_state=np.random.RandomState(seed))
    drops, votes = np.zeros((trees, width)), np.zeros(samples)
    judged = np.zeros(samples, dtype=bool)
    for start in range(0, trees, _TREES_AT_ONCE):
        bags = times_drawn(random, samples, min(_TREES_AT_ONCE, trees - start))
        grown = []
        with sklearn.config_context(skip_parameter_validation=True, assume_finite=True):
            for bag in bags:
                job.check()
                rows = np.arange(samples).repeat(bag)  # as weights, they would take longer to check than to grow
                grown.append(grower.fit(cells[rows], targets[rows], check_input=False).tree_)
        forest = from_scikit_learn(grown)
        roots = np.array(forest.roots)

        tree, sample = np.nonzero(bags == 0)
        says_cancer = forest.descend(roots[tree], sample * width, cells.ravel()) > 0.5
        right = says_cancer == labels[sample]
        votes += np.bincount(sample, np.where(says_cancer, 1, -1), samples)
        judged[sample] = True

        # Shuffling a feature can change only the trees that split on it.
        uses = np.zeros((len(grown), width), dtype=bool)
        splits = np.flatnonzero(np.array(forest.left) != np.array(forest.right))
        uses[np.searchsorted(roots, splits, "right") - 1, np.take(forest.feature, splits)] = True
        feature, case = np.nonzero(uses[tree].T)
        shuffle = tree[case] * width + feature
        donors = sample[case][np.argsort(feature * len(grown) + tree[case] + random.random(len(case)))]
        swapped = (feature, cells[donors, feature])
        still_right = (forest.descend(roots[tree[case]], sample[case] * width, cells.ravel(), swapped) > 0.5) == labels[
            sample[case]
        ]
        lost = np.bincount(shuffle, right[case].astype(float) - still_right, uses.size).reshape(uses.shape)
        drops[start : start + len(grown)] = lost / np.maximum(1, (bags == 0).sum(axis=1))[:, None]
    error = drops.std(axis=0) / math.sqrt(trees)
    mda = np.divide(drops.mean(axis=0), error, out=np.zeros(width), where=error > 0)
    return Importance(mda, float(np.mean(((votes > 0) != labels)[judged])))
