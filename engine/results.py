"""What a test finds in one sample, and the call that follows from it."""

from dataclasses import dataclass, field
from enum import StrEnum

from engine.charts.shapes import Chart
from engine.control_limits import ControlRun
from engine.files.details import SampleInfo
from engine.files.source import SourceFile
from engine.models.card import WHOLE, Evidence, ModelCard, Reference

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


class Effect(StrEnum):
    """What a flag does to the call."""

    NOTE = "note"  # changes nothing, and does not count as a flag on screen
    WARN = "warn"
    NO_CALL = "no_call"
    INVALID = "invalid"

    @property
    def blocks(self) -> bool:
        return self in (Effect.NO_CALL, Effect.INVALID)


@dataclass(frozen=True)
class Flag:
    code: str
    message: str
    effect: Effect = Effect.WARN


@dataclass(frozen=True)
class Doubt:
    """Something in a sample that may be other than it reads, and the range of scores that would follow."""

    subject: str  # "well A8"
    next_step: str  # "exclude it, or repeat PCA3"
    lowest: float
    highest: float
    joint: bool = False  # the sample's other doubts taken together


class Status(StrEnum):
    PASSED = "Passed"
    WARNING = "Warning"
    FAILED = "Failed"
    NOT_ASSESSED = "Not assessed"
    NO_LIMITS = "No limits yet"

    @property
    def tone(self) -> str:
        return {"Passed": "accent", "Warning": "amber", "Failed": "cancer"}.get(self, "muted")


@dataclass(frozen=True)
class Check:
    name: str
    found: str
    limit: str
    status: Status


@dataclass(frozen=True)
class Control:
    """A control's state in a run. A positive control is judged against limits, and followed across runs."""

    assay: str
    source: SourceFile
    plate: str
    kind: str
    target: str
    found: str
    status: Status
    run: ControlRun | None = None


@dataclass(frozen=True, kw_only=True)
class Finding:
    """One test's account of one sample. The call is not the test's to make: see engine.scoring."""

    sample: str
    sources: tuple[SourceFile, ...]
    companions: tuple[SourceFile, ...] = ()  # layout, taxonomy, sample sheet
    score: float | None = None
    part: str = WHOLE  # which of the model's references the score belongs to
    flags: tuple[Flag, ...] = ()
    doubts: tuple[Doubt, ...] = ()  # weighed when the call is made, and not kept
    checks: tuple[Check, ...] = ()
    features: dict[str, float] = field(default_factory=dict)
    unit: str = ""
    remarks: dict[str, str] = field(default_factory=dict)  # on each feature: its wells, or the names it was found under
    contributions: dict[str, float] = field(default_factory=dict)
    two_sided: bool = True  # a contribution's sign says which way it pushes; else they are just the score's parts
    baseline: str = ""  # what the contributions are measured from
    pictures: tuple[Chart, ...] = ()
    facts: tuple[tuple[str, str], ...] = ()
    adjustments: tuple[str, ...] = ()  # exclusions, and choices that the user made
    mutation: bool | None = None  # a result from the sample sheet that this test's call is combined with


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
        """Positive if either this test or the mutation result is."""
        if self.mutation is None or self.score is None:
            return None
        return call_for(self.card.evidence, self.mutation or self.call.is_positive)

    @property
    def is_example(self) -> bool:
        return is_example(self.sample)


def is_example(sample: str) -> bool:
    """Synthetic samples say so in their ID, which survives any copying or re-saving of the file."""
    return sample.upper().startswith(EXAMPLE_PREFIX)
