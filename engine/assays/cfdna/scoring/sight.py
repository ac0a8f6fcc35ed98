"""How little tumour a sample could have shown: typical tumours are mixed into its own noise until they are found."""

import math
from bisect import bisect_left
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from engine.assays.cfdna import genome
from engine.assays.cfdna.ensemble import NOISE_FLOOR, Booster, Ensemble
from engine.core.arrays import Floats
from engine.domain.model import Model

# The mean change in copy ratio of each arm, 1p to 22q, in 409 bladder tumours of The Cancer Genome Atlas.
_ARM_MEANS = (
    0.02, 0.10, 0.07, -0.03, 0.04, 0.12, -0.03, -0.04, 0.18, -0.08, 0.07, -0.06, 0.11, 0.07, -0.09, 0.18,
    -0.06, -0.07, 0.08, -0.05, -0.08, -0.01, 0.06, 0.04, 0, 0.02, 0, -0.02, 0, -0.04, 0, 0,
    -0.09, 0.10, 0.07, -0.05, -0.01, 0.09, 0.11, 0.16, 0, 0.04, 0, -0.02,
)  # fmt: skip
_ARM_SD = 0.135  # between those tumours
_WEAKER = 0.85  # real tumours of another centre need this much more of a share than such made-up ones
_TUMOURS = 7
_SHARES = np.geomspace(0.01, 1, 31).tolist()
_CLEARLY_NOISIER, _CLEARLY_WORSE = 1.5, 2


@dataclass(frozen=True)
class Sight:
    """The smallest tumour share at which most tumours are found; infinite if there is none."""

    own: float
    usual: float  # at the noise of the model's references
    is_noisier: bool

    @property
    def is_clearly_worse(self) -> bool:
        return self.is_noisier and self.own >= _CLEARLY_WORSE * self.usual


def share_words(share: float) -> str:
    return f"about {share:.0%}" if math.isfinite(share) else "none"


def sight(model: Model, bins: Floats, noise: float, cutoff: float) -> Sight:
    """`bins` are the sample's, at the model's own places, and `cutoff` is that of the copy-number score."""
    own = _least_share(model, _backgrounds(_booster(model), bins), cutoff)
    return Sight(own, _usual_share(model, cutoff), noise > _CLEARLY_NOISIER * _usual_noise(model))


def _backgrounds(booster: Booster, bins: Floats) -> Floats:
    """The sample's own noise and gaps, shuffled. A tumour that it already hides would else make it look keen-eyed."""
    healthy, measured = np.array(booster.healthy), ~np.isnan(bins)
    deviations = bins - healthy
    if booster.arms:  # what the model takes out, such as a GC trend, hides nothing
        deviations = booster.arms.residuals(deviations[None])[0]
    deviations = deviations[measured]
    noise = (deviations - np.roll(deviations, 1)) / math.sqrt(2)
    backgrounds = np.full((_TUMOURS, len(bins)), np.nan)
    backgrounds[:, measured] = np.random.default_rng(0).permuted(np.tile(noise, (_TUMOURS, 1)), axis=1)
    return np.asarray(healthy + backgrounds)


def _booster(model: Model) -> Booster:
    booster = model.typed(Ensemble).cnv
    assert booster
    return booster


def _usual_noise(model: Model) -> float:
    return max(model.typed(Ensemble).noise, NOISE_FLOOR)


@lru_cache(maxsize=8)
def _tumours(model: Model) -> Floats:
    """Made-up tumours' changes in copy ratio, at the model's bins."""
    arms = np.array(_ARM_MEANS) + np.random.default_rng(0).normal(0, _ARM_SD, (_TUMOURS, len(_ARM_MEANS)))
    return np.asarray(_WEAKER * arms[:, genome.arm_numbers(_booster(model).wanted)])


@lru_cache(maxsize=32)
def _usual_share(model: Model, cutoff: float) -> float:
    healthy = np.array(_booster(model).healthy)
    backgrounds = healthy + np.random.default_rng(0).normal(0, _usual_noise(model), (_TUMOURS, len(healthy)))
    return _least_share(model, backgrounds, cutoff)


def _least_share(model: Model, background: Floats, cutoff: float) -> float:
    def is_found(share: float) -> bool:
        scores = _booster(model).scores(background + np.log2(1 + share * _tumours(model)))
        return bool(np.median(scores) >= cutoff)

    first = bisect_left(_SHARES, True, key=is_found)
    return float(_SHARES[first]) if first < len(_SHARES) else math.inf
