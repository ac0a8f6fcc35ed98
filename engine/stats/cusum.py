"""Watching a run of right and wrong calls for a fall in the share that is right (Page's CUSUM)."""

import math
from collections.abc import Sequence

from engine.stats.intervals import Interval

# A stretch must be this much likelier under the fall than without it. That allows for looking after every patient.
_ODDS = 1000
_HIGHEST_WATCHED = 0.8  # else three misses in a row would contradict a claim of 20 in 20


def failing_stretch(right: Sequence[bool], claimed: Interval, by_chance: float = 1) -> range | None:
    """The first stretch that contradicts the claim. `by_chance` is the share that a dead assay would get right."""
    # A claim from a few patients is often a lucky one, so it is taken halfway down its interval.
    good = min((claimed.value + claimed.low) / 2, _HIGHEST_WATCHED)
    if good <= 0:
        return None
    bad = min(good / 2, max(by_chance, 0.01))
    if_right, if_wrong = math.log(bad / good), math.log((1 - bad) / (1 - good))
    total, start = 0.0, 0
    for at, is_right in enumerate(right):
        total += if_right if is_right else if_wrong
        if total <= 0:
            total, start = 0, at + 1
        elif total >= math.log(_ODDS):
            return range(start, at + 1)
    return None
