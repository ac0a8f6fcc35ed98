"""How much of a sample a negative control could explain."""

import numpy as np

from engine.assays.urobiome.index import Index
from engine.assays.urobiome.profiles import MicrobiomeSample
from engine.core.arrays import Floats
from engine.stats.intervals import count_limits

# So few reads stray in from neighbouring samples on the sequencer, and show no mix of contaminants.
_MOST_STRAY_READS = 20
# Contaminants vary from tube to tube, so taxa that make up this much of the blank need not fit.
_MAY_NOT_FIT = 0.1


def explained_by(blank: MicrobiomeSample, sample: MicrobiomeSample, index: Index) -> Floats:
    """The most of each signature taxon, in the sample's unit, that may have come with the blank's contaminants.

    A blank's depth says little: it has hardly any DNA, and is sequenced less. Its mix is what a sample would carry.
    """
    mix = blank.by_name(index.level, counted_only=False)
    in_blank = np.array([mix.get(member.key, 0) for member in index.members])
    if not in_blank.any():
        return in_blank
    if blank.has_depth and sample.has_depth and sum(mix.values()) <= _MOST_STRAY_READS:
        return np.where(in_blank > 0, count_limits(in_blank)[1], 0)
    own = sample.by_name(index.level, counted_only=False)
    amounts = np.array(list(mix.values()))
    least = count_limits(amounts)[0] if blank.has_depth else amounts
    room = np.array([own.get(name, 0) for name in mix], dtype=float)
    if sample.has_depth:
        room = count_limits(room)[1]
    times = room / least
    order = np.argsort(times)
    tightest = order[np.searchsorted(np.cumsum(amounts[order]), _MAY_NOT_FIT * amounts.sum())]
    return np.asarray(in_blank * times[tightest])
