"""The Weighted Composite Index: its taxa, their weights and its denominator."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from engine.assays.urobiome.lookalikes import may_be
from engine.assays.urobiome.profiles import Rank
from engine.core.arrays import Floats


@dataclass(frozen=True)
class Member:
    key: str
    name: str
    mda: float
    in_cancer: bool


@dataclass(frozen=True)
class Index:
    level: Rank
    members: tuple[Member, ...]
    denominator: tuple[str, ...] | None = None  # a trained index keeps the taxa that passed its filters
    healthy_side: tuple[float, float] | None = None  # the lab's least share of those taxa, and its 90th percentile

    @cached_property
    def weights(self) -> Floats:
        total = sum(member.mda for member in self.members)
        return np.array([member.mda / total * (1 if member.in_cancer else -1) for member in self.members])

    @cached_property
    def _kept(self) -> frozenset[str]:
        return frozenset(self.denominator or ())

    def counts_in_total(self, name: str) -> bool:
        return self.denominator is None or name in self._kept

    @cached_property
    def _resemblances(self) -> dict[str, list[int]]:
        # A name that it learned from is known to be a taxon of its own.
        return {name: [] for name in (*self._kept, *(member.key for member in self.members))}

    def resembled_by(self, name: str) -> list[int]:
        """The places of the members that this name may stand for."""
        if name not in self._resemblances:
            self._resemblances[name] = [at for at, member in enumerate(self.members) if may_be(name, member.key)]
        return self._resemblances[name]

    def total(self, amounts: dict[str, float]) -> float:
        if self.denominator is None:
            return sum(amounts.values())
        return sum(amount for name, amount in amounts.items() if name in self._kept)

    def shares(self, amounts: dict[str, float]) -> Floats:
        total = self.total(amounts) or 1
        return np.array([amounts.get(member.key, 0) / total for member in self.members])
