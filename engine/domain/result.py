"""The call that follows from a finding."""

from dataclasses import dataclass
from enum import StrEnum

from engine.domain.finding import Effect, Finding, Flag
from engine.domain.model import Evidence, ModelCard, Reference
from engine.domain.sample_info import SampleInfo

EXAMPLE_PREFIX = "DEMO-"


class Call(StrEnum):
    POSITIVE = "positive"
    NEGATIVE = "negative"
    DEMO_POSITIVE = "demo_positive"
    DEMO_NEGATIVE = "demo_negative"
    INVALID = "invalid"
    NO_CALL = "no_call"

    @property
    def word(self) -> str:
        return self.value.replace("_", " ").capitalize()

    @property
    def tone(self) -> str:
        return {"positive": "cancer", "negative": "benign", "invalid": "amber", "no_call": "muted"}.get(self, "purple")

    @property
    def is_positive(self) -> bool:
        return self in (Call.POSITIVE, Call.DEMO_POSITIVE)


def call_for(evidence: Evidence, positive: bool) -> Call:
    if evidence is Evidence.SIMULATED:
        return Call.DEMO_POSITIVE if positive else Call.DEMO_NEGATIVE
    return Call.POSITIVE if positive else Call.NEGATIVE


@dataclass(frozen=True, kw_only=True)
class Result(Finding):
    test: str
    call: Call
    info: SampleInfo
    card: ModelCard
    prevalence: float | None = None

    @property
    def reference(self) -> Reference:
        return self.card.references[self.part]

    @property
    def alerts(self) -> list[Flag]:
        """The flags that call for a look."""
        return [flag for flag in self.flags if flag.effect is not Effect.NOTE]

    @property
    def combined_call(self) -> Call | None:
        """Positive if either this test or the second result is."""
        if self.second_result is None or self.score is None:
            return None
        return call_for(self.card.evidence, self.second_result.positive or self.call.is_positive)

    @property
    def is_example(self) -> bool:
        return is_example(self.sample)


def is_example(sample: str) -> bool:
    """Synthetic samples say so in their ID, which survives any copying or re-saving of the file."""
    return sample.upper().startswith(EXAMPLE_PREFIX)
