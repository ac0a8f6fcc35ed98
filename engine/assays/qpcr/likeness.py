"""What shows that two qPCR samples are one."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from engine.assays.qpcr.samples import QpcrSample
from engine.core.arrays import Floats

_MOST_MARKERS = 200


def profiles(samples: Sequence[QpcrSample]) -> Floats:
    """A non-detect is left out, since its value would dwarf the rest. The references' Ct is one more column."""
    names = [name for name, _ in Counter(name for each in samples for name in each.values).most_common(_MOST_MARKERS)]

    def row(sample: QpcrSample) -> list[float]:
        seen = {name: value for name, value in sample.values.items() if sample.markers[name].cts}
        reference = sample.reference_ct(next(iter(seen))) if seen and not sample.normalised else np.nan
        return [*(seen.get(name, np.nan) for name in names), reference]

    rows = np.array([row(sample) for sample in samples]).reshape(len(samples), len(names) + 1)
    return rows[:, ~np.isnan(rows).all(axis=0)]


def telling_values(sample: QpcrSample, inputs: Sequence[str]) -> list[list[str]]:
    if not all(name in sample.values for name in inputs):
        return []
    values = [f"{name} {sample.values[name] + 1e-6:.2f}" for name in sorted(inputs)]
    # Two values would recur in other patients by chance.
    more = [f"{sample.reference_ct(inputs[0]) + 1e-6:.2f}"] if sample.is_raw(inputs[0]) else []
    return [values] if len(values) > 2 else [[*values, *(more if more and len(values) > 1 else [*more, sample.id])]]
