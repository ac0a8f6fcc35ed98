"""Cut-offs from cancer-free references alone."""

import math

import numpy as np

from engine.core.arrays import Bools, Floats
from engine.stats.intervals import Interval, wilson_brown
from engine.stats.roc import is_positive, just_above


def references_needed(specificity: float) -> int:
    return math.ceil(specificity / (1 - specificity) - 1e-9)


def reference_cutoff(scores: Floats, specificity: float, floor: float = -math.inf) -> tuple[float, Interval]:
    """The cut-off, and its specificity on new cancer-free patients.

    A new score falls under the k-th of n with probability k / (n + 1), and that share is Beta(k, n + 1 − k) whatever
    the scores' distribution (Wilks 1941). A cut-off held at `floor` was fixed in advance, so its interval is binomial.
    """
    from scipy.special import betaincinv

    count = len(scores)
    own = just_above(np.sort(scores)[math.ceil(specificity * (count + 1) - 1e-9) - 1])
    cutoff = max(own, floor)
    under = int((~is_positive(scores, cutoff)).sum())
    if floor > own:
        return cutoff, wilson_brown(under, count)
    low, high = betaincinv(under, count + 1 - under, [0.025, 0.975]).tolist()
    return cutoff, Interval(under / (count + 1), low, high if under < count else 1.0)


def far_out(scores: Floats, least: float) -> Bools:
    """Past Tukey's outer fences, and at least this far from the median."""
    lower, middle, upper = np.quantile(scores, [0.25, 0.5, 0.75])
    reach = 3 * (upper - lower)
    return np.asarray(((scores > upper + reach) | (scores < lower - reach)) & (abs(scores - middle) > least))
