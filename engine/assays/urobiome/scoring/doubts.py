"""What a profile's score would be with other luck in counting, without its blank's reads, or under other names."""

from collections.abc import Sequence

import numpy as np

from engine.assays.urobiome.index import Index
from engine.assays.urobiome.lineage import display_name
from engine.assays.urobiome.profiles import MicrobiomeSample
from engine.assays.urobiome.scoring.blanks import explained_by
from engine.core.errors import listed
from engine.domain.finding import Doubt, Effect, Flag
from engine.stats.intervals import count_limits

_UNUSUAL_TIMES, _UNUSUAL_SHARE = 10, 0.001


class Doubts:
    def __init__(self, profile: MicrobiomeSample, amounts: dict[str, float], index: Index) -> None:
        self._profile, self._amounts, self._index = profile, amounts, index
        self._own = np.array([amounts.get(member.key, 0) for member in index.members])
        self._total = index.total(amounts) or 1
        self._score = float(self._own / self._total @ index.weights)
        self._found: list[Doubt] = []
        self.notes: list[Flag] = []

    def _add(self, subject: str, next_step: str, down: float, up: float) -> None:
        """`down` and `up` are weighted amounts, in the table's own unit."""
        self._found.append(Doubt(subject, next_step, self._score - down / self._total, self._score + up / self._total))

    def add_counting_noise(self, fewest_reads: int) -> None:
        """Each taxon's limits, combined as Zou and Donner do for a weighted sum."""
        per_read = self._amount_per_read(fewest_reads)
        reads, weights = self._own / per_read, self._index.weights
        moves = (np.array(count_limits(reads)) - reads) * weights * per_read
        down, up = np.linalg.norm(moves.min(axis=0)), np.linalg.norm(moves.max(axis=0))
        if self._profile.has_depth:
            subject = f"chance in counting {reads.sum():,.0f} of {self._total:,.0f} reads"
            self._add(subject, "sequence the sample deeper", float(down), float(up))
        else:
            self._add("the read depth, which the table does not give", "export read counts", float(down), float(up))

    def _amount_per_read(self, fewest_reads: int) -> float:
        """Without counts, the rarest taxon was at least one read, and the sample is taken to pass the depth rule."""
        if self._profile.has_depth:
            return 1
        amounts = self._profile.amounts
        at_most = min(float(amounts[amounts > 0].min()), sum(self._amounts.values()) / fewest_reads)
        return at_most if self._profile.is_proportions else max(1, at_most)

    def add_blanks(self, blanks: Sequence[MicrobiomeSample]) -> None:
        """A blank's contaminants may be in the sample too. Those of either side may be, without the other's."""
        members, most = self._index.members, np.zeros(len(self._own))
        for blank in blanks:
            most = np.maximum(most, explained_by(blank, self._profile, self._index))
        explained = np.minimum(most, self._own) * self._index.weights
        if explained.any():
            taxa = listed(member.name for member, amount in zip(members, explained, strict=True) if amount)
            self._add(
                f"reads of {taxa} that the run's blank could explain",
                "repeat the extraction with clean reagents",
                float(explained[explained > 0].sum()),
                float(-explained[explained < 0].sum()),
            )

    def add_unusual_healthy_side(self) -> None:
        """In a lab that hardly sees these reagent organisms, a sample rich in them may be contaminated."""
        if self._index.healthy_side is None:
            return
        usual, healthy = self._index.healthy_side[1], self._index.weights < 0
        share = float(self._own[healthy].sum() / self._total)
        if share > max(_UNUSUAL_TIMES * usual, _UNUSUAL_SHARE):
            excess = float(self._own[healthy] @ -self._index.weights[healthy]) * (1 - usual / share)
            subject = f"healthy-side taxa that make up {share:.1%} of the reads, far more than this lab usually sees"
            self._add(subject, "repeat the extraction with clean reagents", 0, excess)

    def add_lookalikes(self) -> None:
        index, down, up, pairs = self._index, 0.0, 0.0, []
        for name, amount in self._amounts.items():
            if places := index.resembled_by(name):
                weights = index.weights[places]
                if not index.counts_in_total(name):  # its reads would join the denominator too
                    weights = (weights - self._score) * self._total / (self._total + amount)
                down, up = down - min(0, weights.min()) * amount, up + max(0, weights.max()) * amount
                pairs.append(f"“{display_name(name)}” is {' or '.join(index.members[at].name for at in places)}")
        if pairs:
            step = "classify the reads with the model's own database, and write each name in full"
            self._add(f"whether {listed(pairs, 3)}", step, down, up)
            message = f"It may be that {listed(pairs, 3)}. Those reads were not counted so."
            self.notes.append(Flag("ambiguous_taxon", message, Effect.NOTE))

    def with_joint(self) -> tuple[Doubt, ...]:
        """The index is a sum, so the doubts' shifts add up."""
        if len(self._found) < 2:
            return tuple(self._found)
        joint = Doubt(
            f"{' and on '.join(doubt.subject for doubt in self._found)}, together",
            self._found[-1].next_step,
            self._score + sum(doubt.lowest - self._score for doubt in self._found),
            self._score + sum(doubt.highest - self._score for doubt in self._found),
            joint=True,
        )
        return (*self._found, joint)
