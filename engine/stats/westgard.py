"""Westgard's rules for one control across runs."""

from collections.abc import Sequence

import numpy as np

WARNING = "1-2s"


def baseline_runs(runs: int) -> int:
    """The first 20 runs set the mean and SD; until there are 20, the first 10 do."""
    return 20 if runs >= 20 else 10 if runs >= 10 else 0


def broken_rules(values: Sequence[float]) -> list[list[str]]:
    """For each run, the rules that it breaks or completes."""
    baseline = np.array(values[: baseline_runs(len(values))])
    if not baseline.size:
        return [[] for _ in values]
    z = (np.array(values) - baseline.mean()) / max(float(baseline.std(ddof=1)), 1e-9)

    def same_side(end: int, count: int, beyond: float) -> bool:
        last = z[max(0, end + 1 - count) : end + 1]
        return len(last) == count and bool((last > beyond).all() or (last < -beyond).all())

    def rules(end: int) -> list[str]:
        opposite = end > 0 and min(abs(z[end]), abs(z[end - 1])) > 2 and z[end] * z[end - 1] < 0
        broken = {
            WARNING: same_side(end, 1, 2),
            "1-3s": same_side(end, 1, 3),
            "2-2s": same_side(end, 2, 2),
            "R-4s": opposite,
            "4-1s": same_side(end, 4, 1),
            "10-x": same_side(end, 10, 0),
        }
        return [name for name, is_broken in broken.items() if is_broken]

    return [rules(end) for end in range(len(values))]
