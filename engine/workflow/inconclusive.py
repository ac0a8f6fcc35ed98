"""The rule by which a doubt withholds a call."""

from collections.abc import Sequence

from engine.domain.finding import Doubt, Effect, Flag
from engine.domain.model import Reference


def inconclusive_flags(score: float, doubts: Sequence[Doubt], reference: Reference) -> list[Flag]:
    """A call stands only if it survives the sample's own doubts. There is a flag for each that it does not."""
    positive = reference.is_positive(score)
    deciding = [
        doubt for doubt in doubts if reference.is_positive(doubt.lowest if positive else doubt.highest) != positive
    ]
    return [
        Flag("inconclusive", f"The call depends on {doubt.subject}: {doubt.next_step}.", Effect.NO_CALL)
        for doubt in [doubt for doubt in deciding if not doubt.joint] or deciding
    ]
