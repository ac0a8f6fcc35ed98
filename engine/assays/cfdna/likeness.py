"""What shows that two cfDNA samples are one."""

from collections.abc import Sequence

import numpy as np

from engine.assays.cfdna.ensemble import Ensemble
from engine.assays.cfdna.samples import CfdnaSample
from engine.core.arrays import Floats

_MOST_REGIONS = 300
_STRETCHES, _IN_EACH = 4, 10


def profiles(samples: Sequence[CfdnaSample]) -> Floats:
    """Differences between neighbouring regions: a sample's own noise, and not its tumour's shape."""
    tracks = [sample.bins for sample in samples]
    if 2 * sum(track is None for track in tracks) > len(tracks):
        tracks = [sample.windows for sample in samples]
    first = next(filter(None, tracks), None)
    keys = first.keys.read(0, min(first.keys.length, _MOST_REGIONS)) if first else np.empty(0, dtype=int)
    rows = np.array([track.at(keys) if track else np.full(len(keys), np.nan) for track in tracks], dtype=float)
    return np.diff(rows.reshape(len(samples), len(keys)), axis=1)


def telling_values(sample: CfdnaSample, ensemble: Ensemble) -> list[list[str]]:
    """Short stretches of the model's regions, so that a region more or less, or a rounded one, hides nothing."""
    found = []
    for booster, track in ((ensemble.cnv, sample.bins), (ensemble.methylation, sample.windows)):
        if booster and track:
            for own in np.array_split(track.at(booster.wanted).astype(float), _STRETCHES):
                values = np.round(own[:_IN_EACH] + 1e-6, 2) + 0
                if len(set(values[~np.isnan(values)])) > _IN_EACH // 2:
                    found.append(list(map(str, values)))
    return found
