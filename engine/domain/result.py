"""The call that follows from a finding."""

from dataclasses import dataclass
from enum import StrEnum

from engine.domain.finding import Effect, Finding, Flag
from engine.domain.model import WHOLE, Evidence, ModelCard, ModelState, Reference
from engine.domain.sample_info import SampleInfo

EXAMPLE_PREFIX = "DEMO-"
IDENTITY_CODES = ("not_an_id", "not_in_sheet", "details_in_doubt")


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
    model_key: str = ""
    model_state: ModelState = ModelState.UNVERIFIED  # today's for a draft, and that at its release for any other
    prevalence: float | None = None

    @property
    def reference(self) -> Reference:
        return self.card.references[self.part]

    @property
    def is_verified(self) -> bool:
        return self.model_state is ModelState.VERIFIED

    @property
    def markers_positive(self) -> bool:
        """What the lab's measurement alone says, at the cut-off that is watched. PSA would hide a dead assay."""
        if self.marker_score is not None and WHOLE in self.card.references:
            return self.card.references[WHOLE].as_watched.is_positive(self.marker_score)
        return self.score is not None and self.reference.as_watched.is_positive(self.score)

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
    def is_in_doubt(self) -> bool:
        """It is not sure who the patient is."""
        return any(flag.code in IDENTITY_CODES for flag in self.flags)

    @property
    def needs_repeat(self) -> bool:
        """Running the sample again could give a call."""
        return self.call is Call.INVALID or any(
            flag.code in ("inconclusive", "markers_undetected", "measured_in_failure") for flag in self.flags
        )

    def changes_from(self, old: "Result") -> str:
        """For an amended report. It names no earlier detail, as that may be another patient's."""
        names = {"patient": "patient ID", "name": "name", "sex": "sex", "born": "birth date", "age": "age"}
        names |= {"collected": "collection date", "specimen": "specimen"}
        before, after = old.info.details, self.info.details
        changed = [name for column, name in names.items() if before.get(column) != after.get(column)]
        changed += ["model"] if (old.card.name, old.card.version) != (self.card.name, self.card.version) else []
        changed += ["measured values"] if old.features != self.features else []
        changed += ["score"] if None not in (old.score, self.score) and old.score != self.score else []
        call = f"the call, from {old.call.word} to {self.call.word}" if old.call != self.call else ""
        words = ", ".join(filter(None, [call, *changed])) or "the reasons given"
        return f"{words[0].upper()}{words[1:]}.{'' if call else ' The call is the same.'}"

    @property
    def is_example(self) -> bool:
        return is_example(self.sample)


def is_example(sample: str) -> bool:
    """Synthetic samples say so in their ID, which survives any copying or re-saving of the file."""
    return sample.upper().startswith(EXAMPLE_PREFIX)
