"""What a test finds in one sample. The call is not its to make."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from enum import StrEnum

from engine.charts.shapes import Chart
from engine.domain.control_limits import ControlRun
from engine.domain.model import WHOLE
from engine.files.source import SourceFile

# Flags that hold a result back from release.
CONTROL_MISSING, CONTROL_UNSCORED = "control_missing", "control_unscored"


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


@dataclass(frozen=True, slots=True)
class Replicate:
    """One well's reading, behind a measured value."""

    plate: str
    well: str
    target: str
    ct: float | None
    left_out: str = ""  # why it does not count


@dataclass(frozen=True)
class SecondResult:
    """Another test's result, from the sample sheet, that this test's call is combined with."""

    name: str
    positive: bool


@dataclass(frozen=True, kw_only=True)
class Finding:
    """One test's account of one sample."""

    sample: str
    sources: tuple[SourceFile, ...]
    companions: tuple[SourceFile, ...] = ()  # layout, taxonomy, sample sheet
    score: float | None = None
    part: str = WHOLE  # which of the model's references the score belongs to
    marker_score: float | None = None  # that of the whole model, where `score` also has the patient's own details in it
    flags: tuple[Flag, ...] = ()
    doubts: tuple[Doubt, ...] = ()  # weighed when the call is made, and not kept
    checks: tuple[Check, ...] = ()
    features: dict[str, float] = field(default_factory=dict)
    unit: str = ""
    remarks: dict[str, str] = field(default_factory=dict)  # on each feature: its wells, or the names it was found under
    contributions: dict[str, float] = field(default_factory=dict)
    two_sided: bool = True  # a contribution's sign says which way it pushes; else they are just the score's parts
    baseline: str = ""  # what the contributions are measured from
    starts_from: float | None = None  # the score from which they lead to this one, if that is not 0
    replicates: tuple[Replicate, ...] = ()
    pictures: tuple[Chart, ...] = ()
    facts: tuple[tuple[str, str], ...] = ()
    adjustments: tuple[str, ...] = ()  # exclusions, and choices that the user made
    second_result: SecondResult | None = None


def why_invalid(flags: Iterable[Flag]) -> str:
    """For the list of those whom a cohort leaves out; "" if no flag makes it so."""
    return next((f"Invalid: {flag.code.replace('_', ' ')}" for flag in flags if flag.effect is Effect.INVALID), "")
