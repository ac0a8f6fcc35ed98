"""The read depth that a table of shares gives away: shares of 75 reads are all multiples of 1/75."""

from dataclasses import dataclass

import numpy as np

from engine.core.arrays import Floats

_MOST_DECIMALS = 9
_SIX_DIGITS = 5e-6  # many programs write no more, however large the value
_MOST_VALUES, _MOST_READS = 40, 10_000
_BY_CHANCE = 1e-3
# People round to fifths and quarters, so such steps count only in a table whose own rounding is this much finer.
_FINER_THAN_ROUND_STEPS = 100


@dataclass(frozen=True)
class Rounding:
    """How a table's shares are written."""

    whole: float  # 1, or 100 for percentages
    step: float  # the last decimal place, as a share of the whole


def rounding_of(values: Floats) -> Rounding:
    """From a row for each sample."""
    whole = 100 if values.sum(axis=1).max() > 1.01 else 1
    written = values[values > 0][:100_000]
    for decimals in range(_MOST_DECIMALS + 1):
        if np.allclose(written, written.round(decimals), rtol=0, atol=1e-11):
            break
    return Rounding(whole, 10.0**-decimals / whole)


def hidden_depth(amounts: Floats, rounding: Rounding, under: int) -> int | None:
    """The fewest reads, under `under`, of which all these are whole numbers; None if chance could make it so."""
    shares = np.unique(amounts[amounts > 0] / rounding.whole)[:_MOST_VALUES]
    if len(shares) < 2 or (shares[0] + rounding.step) * under < 1:
        return None
    depths = np.arange(2, min(under, _MOST_READS))
    reads = np.outer(depths, shares)
    slack = np.outer(depths, np.maximum(rounding.step / 2, _SIX_DIGITS * shares)) * 1.001
    fits = ((abs(reads - reads.round()) <= slack) & (reads > 0.5)).all(axis=1)
    if not fits.any():
        return None
    first = int(fits.argmax())
    depth = int(depths[first])
    # The largest share may follow from the others, and every smaller depth was tried too.
    chance = depth * np.minimum(1, 2 * slack[first, :-1]).prod()
    is_round = 10**_MOST_DECIMALS % depth == 0 and depth * rounding.step * _FINER_THAN_ROUND_STEPS > 1
    return None if chance > _BY_CHANCE or is_round else depth
