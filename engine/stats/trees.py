"""Decision trees as plain arrays, so that a stored model scores alike under any later xgboost or scikit-learn."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from engine.core.arrays import Bools, Floats, Ints
from engine.core.errors import InputError

_DEEPEST = 200


@dataclass(frozen=True)
class Trees:
    """The nodes of all trees in one list. A leaf is its own child; a value at or under the threshold goes left."""

    roots: list[int]
    feature: list[int]
    threshold: list[float]
    left: list[int]
    right: list[int]
    value: list[float]

    @cached_property
    def _arrays(self) -> tuple[Ints, Floats, Ints, Floats]:
        children = np.column_stack([self.left, self.right]).ravel()
        return np.array(self.feature), np.array(self.threshold), children, np.array(self.value)

    def descend(self, nodes: Ints, offsets: Ints, cells: Floats, swapped: tuple[Ints, Floats] | None = None) -> Floats:
        """The leaf value reached from each node by the sample whose features start at that offset in `cells`.

        `swapped` gives, for each, one feature and the value to use in its place.
        """
        feature, threshold, children, value = self._arrays
        for _ in range(_DEEPEST):
            asked = feature.take(nodes)
            found = cells.take(offsets + asked)
            if swapped:
                found = np.where(asked == swapped[0], swapped[1], found)
            below = children.take(2 * nodes + (found > threshold.take(nodes)))
            if np.array_equal(below, nodes):
                return value.take(nodes)
            nodes = below
        raise ValueError("a tree has no end")

    def total(self, features: Floats) -> Floats:
        """For each row, the sum of its leaves."""
        # Both libraries learn their thresholds in single precision.
        cells = np.ascontiguousarray(features, dtype=np.float32).ravel()
        starts = np.arange(len(features))[:, None] * features.shape[1]
        step = max(1, 30_000 // len(self.roots))  # stays in the processor's cache
        chunks = (starts[at : at + step] for at in range(0, len(features), step))
        sums = [self.descend(np.tile(self.roots, (len(rows), 1)), rows, cells).sum(axis=1) for rows in chunks]
        return np.concatenate([np.empty(0), *sums])

    @cached_property
    def _leaves(self) -> tuple[Floats, Floats, Floats]:
        """Each leaf's value, and the range of each feature that leads to it: over the first, up to the second."""
        width, found = max(self.feature) + 1, []
        waiting = [(root, np.full(width, -np.inf), np.full(width, np.inf)) for root in self.roots]
        while waiting:
            node, low, high = waiting.pop()
            if self.left[node] == node:
                found.append((self.value[node], low, high))
                continue
            asked, threshold = np.arange(width) == self.feature[node], self.threshold[node]
            waiting.append((self.left[node], low, np.where(asked, np.minimum(high, threshold), high)))
            waiting.append((self.right[node], np.where(asked, np.maximum(low, threshold), low), high))
        values, lows, highs = map(np.array, zip(*found, strict=True))
        return values, lows.T, highs.T

    def totals_between(self, row: Floats, baseline: Floats) -> Floats:
        """The total for every mix of the two, in the order of `shapley.coalitions`."""
        values, low, high = self._leaves
        ends = np.array([baseline, row], dtype=np.float32).T[: len(low), :, None]
        inside = np.ones((len(row), 2, len(values)), dtype=bool)  # feature, whose value, leaf
        inside[: len(low)] = (ends > low[:, None]) & (ends <= high[:, None])
        reached = inside.any(axis=1).all(axis=0)
        inside, values = inside[:, :, reached], values[reached]

        def mixes(features: Bools) -> Floats:
            found = np.ones((1, len(values)))
            for own in features:
                found = (found[:, None] * own).reshape(-1, len(values))
            return found

        # A leaf is reached if both halves of the features allow it, so the halves need not be mixed with each other.
        half = len(row) // 2
        return np.asarray(((mixes(inside[:half]) * values) @ mixes(inside[half:]).T).ravel())

    def _reachable(self, features: Floats, extreme: np.ufunc) -> Floats:
        """For each row and node, the lowest or highest leaf under it, going both ways where a feature is NaN."""
        feature, threshold, children, value = self._arrays
        found = features.astype(np.float32)[:, feature]
        left, right = children.reshape(-1, 2).T
        reached = np.tile(value, (len(features), 1))
        for _ in range(_DEEPEST):  # each pass carries the leaves one level up
            on_left, on_right = reached[:, left], reached[:, right]
            above = np.where(
                np.isnan(found), extreme(on_left, on_right), np.where(found > threshold, on_right, on_left)
            )
            if np.array_equal(above, reached):
                break
            reached = above
        return reached

    def total_range(self, features: Floats) -> tuple[float, float]:
        """Bounds on the rows' totals, whatever their NaN features hold."""
        lowest, highest = (
            self._reachable(features, end)[:, self.roots].sum(axis=1) for end in (np.minimum, np.maximum)
        )
        return float(lowest.min()), float(highest.max())

    def directions(self, width: int) -> Floats:
        """For each feature, 1 if more of it raises the total, −1 if it lowers it, and 0 if no tree asks for it."""
        middles = sum(self._reachable(np.full((1, width), np.nan), end)[0] for end in (np.minimum, np.maximum))
        return np.sign(np.bincount(self.feature, np.take(middles, self.right) - np.take(middles, self.left), width))


def join_trees(trees: Iterable[tuple[ArrayLike, ...]]) -> Trees:
    """Each tree is (feature, threshold, left, right, value), with a negative child at a leaf."""
    columns = list(zip(*trees, strict=True))
    sizes = np.array([np.size(part) for part in columns[0]])
    feature, threshold, left, right, value = (np.concatenate(column) for column in columns)
    roots = np.cumsum(sizes) - sizes
    leaf, shift, own = left < 0, np.repeat(roots, sizes), np.arange(len(left))
    return Trees(
        roots.tolist(),
        np.where(leaf, 0, feature).tolist(),
        np.where(leaf, 0.0, threshold).tolist(),
        np.where(leaf, own, left + shift).tolist(),
        np.where(leaf, own, right + shift).tolist(),
        np.where(leaf, value, 0.0).tolist(),
    )


def from_scikit_learn(trees: Iterable[Any]) -> Trees:
    """Leaves hold a regression tree's mean, or a classifier's share of the last class."""
    return join_trees((t.feature, t.threshold, t.children_left, t.children_right, t.value[:, 0, -1]) for t in trees)


def logistic(margin: Floats) -> Floats:
    return np.asarray(0.5 * (1 + np.tanh(margin / 2)))


def require_split(trees: Trees, what: str) -> None:
    if len(trees.left) == len(trees.roots):
        raise InputError(
            f"The {what} model found no split, so it would give everyone the same score. "
            "It needs more samples, or features that vary between them."
        )
