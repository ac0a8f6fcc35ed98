"""What shows that two microbiome samples are one."""

import math
from collections import Counter
from collections.abc import Sequence

import numpy as np

from engine.assays.urobiome.index import Index
from engine.assays.urobiome.profiles import MicrobiomeSample
from engine.core.arrays import Floats

_MOST_GENERA, _FEWEST_GENERA = 100, 4
_RAREST = 1e-3  # a share under this is mostly counting noise
_COMMONEST = 6


def profiles(samples: Sequence[MicrobiomeSample]) -> Floats:
    """Log shares of the usual genera. A sample of very few is like many others, and is left out."""
    shares = [_shares(sample.by_name("genus")) for sample in samples]
    seen = [[name for name, share in own.items() if share > _RAREST] for own in shares]
    names = [name for name, _ in Counter(name for own in seen for name in own).most_common(_MOST_GENERA)]
    rows = np.log(np.array([[own.get(name, 0) for name in names] for own in shares]) + _RAREST)
    rows[[len(set(own) & set(names)) < _FEWEST_GENERA for own in seen]] = np.nan
    return np.asarray(rows)


def _shares(amounts: dict[str, float]) -> dict[str, float]:
    total = sum(amounts.values())
    return {name: amount / total for name, amount in amounts.items()}


def telling_values(sample: MicrobiomeSample, index: Index) -> list[list[str]]:
    amounts = sample.by_name(index.level)
    own = {member.key: amounts[member.key] for member in index.members if member.key in amounts}
    commonest = dict(sorted(sample.by_name("genus").items(), key=lambda item: (-item[1], item[0]))[:_COMMONEST])
    # Rounded percentages may cross a step of one grid, and seldom of both.
    return [_ratios(each, shift, sample.id) for each in (own, commonest) if len(each) > 1 for shift in (0, 0.5)]


def _ratios(amounts: dict[str, float], shift: float, name: str) -> list[str]:
    """To the largest, on a grid that is the finer the fewer they are."""
    steps, largest = 20 if len(amounts) > 4 else 200, max(amounts.values())
    ratios = [f"{key} {math.floor(steps * math.log(amounts[key] / largest) + shift + 0.25)}" for key in sorted(amounts)]
    return [str(shift), *ratios, *([name] if len(amounts) < 3 else [])]
