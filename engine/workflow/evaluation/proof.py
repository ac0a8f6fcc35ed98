"""What the lab's record keeps with a model that the lab has made."""

from collections.abc import Sequence
from dataclasses import dataclass

from engine.domain.cohort import Group
from engine.domain.document import Document
from engine.domain.finding import Control
from engine.domain.model import Model, ModelState
from engine.domain.sample import Sample
from engine.workflow.evaluation.own_patients import Met


@dataclass(frozen=True)
class Proof:
    model: Model
    state: ModelState
    reason: str
    report: Document
    met: frozenset[Met]  # whom it was fitted to
    group: Group[Sample]  # all on whom it was set up
    controls: Sequence[Control]  # of their plates
    is_calibration: bool = False  # its samples are then kept, for the cancers that come later to join
