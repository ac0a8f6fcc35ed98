"""What quality studies need of the lab's stored results."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from engine.domain.control_limits import ControlRun
from engine.domain.finding import Control
from engine.domain.model import WHOLE
from engine.domain.result import Call


@dataclass(frozen=True, slots=True)
class Observation:
    """One standing result."""

    run: int
    day: str
    sample: str
    patient: str
    model: str  # its name; for one of its other parts, with a slash and the part
    call: Call
    score: float | None
    features: Mapping[str, float] = field(default_factory=dict)
    checks: Sequence[tuple[str, str]] = ()  # each one's name and state
    lot: str = ""
    instrument: str = ""
    collected: str = ""


@dataclass(frozen=True)
class DatedControl:
    day: str
    control: ControlRun
    run: int | None
    samples: Sequence[str]


@dataclass(frozen=True)
class Period:
    """One test's work between two days."""

    observations: Sequence[Observation]
    earlier: Mapping[str, Sequence[float]] = field(default_factory=dict)  # each model's scores before it, in order
    positives: Sequence[DatedControl] = ()
    controls: Sequence[Control] = ()
    references: Mapping[str, Sequence[float]] = field(default_factory=dict)  # each model's cancer-free scores
    notes: Sequence[tuple[str, str, str, str]] = ()  # corrective actions and sign-offs: when, what, who, detail


def scale_name(model: str, part: str) -> str:
    """Each part of a model has its own scale of scores."""
    return model if part == WHOLE else f"{model}/{part}"
