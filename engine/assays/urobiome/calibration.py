"""The index keeps its weights. What a lab adds is how much of the healthy side it usually sees."""

from dataclasses import replace

import numpy as np

from engine.assays.urobiome.index import Index
from engine.assays.urobiome.profiles import MicrobiomeSample
from engine.core.arrays import Floats
from engine.domain.cohort import Group
from engine.domain.context import Context
from engine.domain.model import WHOLE, Model


def _shares(index: Index, group: Group[MicrobiomeSample]) -> Floats:
    return np.array([index.shares(sample.by_name(index.level)) for sample in group.samples])


def with_own_range(index: Index, group: Group[MicrobiomeSample]) -> Index:
    healthy = _shares(index, group)[:, index.weights < 0].sum(axis=1)
    # One contaminated sample must not widen it.
    return replace(index, healthy_side=(float(healthy.min()), float(np.quantile(healthy, 0.9))))


class IndexCalibrator:
    keeps_scale = False

    def fit(self, model: Model, references: Group[MicrobiomeSample], context: Context) -> Index:
        return with_own_range(model.typed(Index), references)

    def scores(self, model: Model, group: Group[MicrobiomeSample]) -> dict[str, Floats]:
        index = model.typed(Index)
        return {WHOLE: _shares(index, group) @ index.weights}

    def baseline_facts(self, model: Model, references: Group[MicrobiomeSample]) -> list[tuple[str, str]]:
        index = model.typed(Index)
        return [
            (
                member.name,
                f"In {np.count_nonzero(own)} of {len(own)}; median {np.median(own):.2%}, most {own.max():.2%}",
            )
            for member, own in zip(index.members, _shares(index, references).T, strict=True)
        ]
