"""What speaks against a Negative: a library too noisy to show a tumour, or other signs of one."""

import math
from dataclasses import dataclass, field

import numpy as np

from engine.assays.cfdna.ensemble import Ensemble, MarkerWatch
from engine.assays.cfdna.samples import CfdnaSample
from engine.assays.cfdna.scoring.sight import share_words, sight
from engine.core.arrays import Floats
from engine.domain.finding import Doubt
from engine.domain.model import Model

# ichorCNA gives some healthy samples a few percent, but not this.
_TELLING_FRACTION = 0.1
# One healthy patient in n + 1 lies above the range of n references, so a shift tells only well beyond it.
_TELLING_RANGES, _LEAST_TELLING_SHIFT = 0.5, 0.02


@dataclass
class Objections:
    """Each is a doubt whose score could be as high as any."""

    score: float
    doubts: list[Doubt] = field(default_factory=list)
    facts: list[tuple[str, str]] = field(default_factory=list)

    def _add(self, subject: str, next_step: str) -> None:
        self.doubts.append(Doubt(subject, next_step, self.score, math.inf))

    def weigh_noise(self, sample: CfdnaSample, model: Model, cutoff: float) -> None:
        booster = model.typed(Ensemble).cnv
        if not (booster and sample.bins and sample.noise):
            return
        seen = sight(model, sample.bins.at(booster.wanted).astype(float), sample.noise, cutoff)
        own, usual = share_words(seen.own), share_words(seen.usual)
        if math.isfinite(seen.own):
            words = f"Copy number would have shown most tumours at {own} of this sample's DNA, by simulation."
            self.facts.append(("Smallest tumour share", words))
        if seen.is_clearly_worse:
            shares = f" (the smallest share that would show is {own}, and {usual} in the references)"
            self._add(
                f"noise that could hide a tumour{shares if math.isfinite(seen.usual) else ''}",
                "sequence deeper, or a new library",
            )

    def weigh_tumour_fraction(self, fraction: float | None) -> None:
        if fraction is not None and fraction >= _TELLING_FRACTION:
            self._add(
                f"whether the tumour fraction of {fraction:.0%} is right",
                "check that it is this sample's, and review ichorCNA's solution",
            )

    def weigh_methylation(self, watch: MarkerWatch, values: Floats, most_missing: float) -> None:
        if np.isnan(values).mean() > most_missing:
            return
        low, high = watch.healthy_range
        if watch.shift(values) > high + max(_TELLING_RANGES * (high - low), _LEAST_TELLING_SHIFT):
            self._add(
                "copy number alone, while the marker methylation is far above this lab's healthy range",
                "test a new sample",
            )
