"""Shapley values: each input's share of the change from a baseline's score to a sample's."""

import math
from collections.abc import Callable
from functools import cache

import numpy as np

from engine.core.arrays import Bools, Floats

MOST_EXACT = 12
_ORDERS = 32


@cache
def coalitions(count: int) -> Bools:
    """Every choice of inputs to take from the sample. The first input is the highest bit."""
    return np.asarray((np.arange(1 << count)[:, None] >> np.arange(count)[::-1]) & 1 == 1)


@cache
def _weights(count: int) -> Floats:
    taken = coalitions(count)
    by_size = np.array([1 / (count * math.comb(count - 1, size)) for size in range(count)] + [0])
    sizes = taken.sum(axis=1, keepdims=True)
    return np.asarray(np.where(taken, by_size[sizes - 1], -by_size[sizes]))


def exact(scores: Floats) -> Floats:
    """From a sample's score under each of `coalitions`."""
    return np.asarray(scores @ _weights(len(scores).bit_length() - 1))


def sampled(score: Callable[[Floats], Floats], row: Floats, baseline: Floats) -> Floats:
    """The inputs are switched in fixed random orders, and in their reverses. The shares still add up exactly."""
    count = len(row)
    ranks = np.random.default_rng(0).permuted(np.tile(np.arange(count), (_ORDERS // 2, 1)), axis=1)
    ranks = np.vstack([ranks, count - 1 - ranks])
    steps = np.where(ranks[:, None, :] < np.arange(count + 1)[:, None], row, baseline)  # order, step, input
    changes = np.diff(score(steps.reshape(-1, count)).reshape(len(ranks), count + 1), axis=1)
    return np.asarray(np.take_along_axis(changes, ranks, axis=1).mean(axis=0))
