"""Whether a model's latest patients still score like its first ones."""

from collections.abc import Sequence

import numpy as np

from engine.stats.roc import auc

BASELINE, WINDOW = 100, 60
_WIDEST_GAP = 0.18  # 3.8 standard errors, since every run is another look


def drift(first: Sequence[float], latest: Sequence[float]) -> str:
    """ "higher" or "lower"; empty while they are alike, or too few."""
    if len(first) < BASELINE or len(latest) < WINDOW:
        return ""
    gap = auc(np.arange(len(first) + len(latest)) >= len(first), np.array([*first, *latest])) - 0.5
    return "" if abs(gap) <= _WIDEST_GAP else "higher" if gap > 0 else "lower"


def drift_at(scores: Sequence[float], count: int) -> str:
    """As it stood once this many had been scored."""
    return drift(scores[:BASELINE], scores[max(BASELINE, count - WINDOW) : count])
