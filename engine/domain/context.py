"""Everything besides the files that a result depends on."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field

from engine.core.options import Choices
from engine.domain.control_limits import ControlHistory
from engine.domain.correction import Correction
from engine.domain.model import Model, ModelState
from engine.domain.past import Past
from engine.domain.patient import Patient
from engine.domain.settings import Settings


@dataclass(frozen=True)
class Context:
    settings: Settings = field(default_factory=Settings)
    answers: Mapping[str, str] = field(default_factory=dict)
    # What the record holds on the controls of these files, by their checksums. Asked for only by a test that has some.
    control_history: Callable[[str, Collection[str]], ControlHistory] = lambda assay, checksums: ControlHistory()
    corrections: Sequence[Correction] = ()
    # What it holds on these patient IDs, other than from these files, each with a record that says so.
    known_patients: Callable[[Collection[str], Collection[str]], Mapping[str, tuple[Patient, int]]] = (
        lambda ids, files: {}
    )
    model_state: Callable[[Model], ModelState | None] = lambda model: None  # None if the record does not know it
    # For a Verified model: fingerprints of the samples that were measured while an earlier one was failing.
    measured_in_failure: Callable[[Model], Collection[str]] = lambda model: ()
    past: Callable[[str], Past] = lambda assay: Past()

    def limits(self, assay: str) -> Choices:
        return Choices(self.settings.options_of(assay))
