"""What a model says about itself. Every result carries its model's card."""

import hashlib
from dataclasses import dataclass, replace
from enum import StrEnum
from functools import cached_property
from typing import TypeVar

import msgspec
import numpy as np
from numpy.typing import ArrayLike

from engine.core.arrays import Bools, Floats
from engine.stats.auc_intervals import auc_interval
from engine.stats.intervals import Interval, wilson_brown
from engine.stats.roc import is_positive, just_above

Parameters = TypeVar("Parameters")

WHOLE = "whole"  # the reference of the full model, as against one of its parts


class Evidence(StrEnum):
    PUBLISHED = "published"
    EXTERNAL = "external"
    CALIBRATED = "calibrated"
    LOCAL = "local"
    SIMULATED = "simulated"

    @property
    def meaning(self) -> str:
        return {
            "published": "Its weights are printed in a paper.",
            "external": "Fitted to real data from elsewhere. It gives no call until this lab calibrates it.",
            "calibrated": "A lab's cancer-free patients set its baseline and cut-off. Its weights come from elsewhere.",
            "local": "Trained or validated on a lab's own samples with known diagnoses.",
            "simulated": "Fitted to simulated patients. Its calls are demonstrations and say nothing about a patient.",
        }[self.value]


class ModelState(StrEnum):
    """What this lab has shown of a model. The record holds it, and no model file does."""

    DEMO = "demo"
    UNVERIFIED = "unverified"
    VERIFIED = "verified"
    SUSPENDED = "suspended"

    @property
    def word(self) -> str:
        return self.value.capitalize()

    @property
    def tone(self) -> str:
        return {"demo": "purple", "unverified": "amber", "verified": "accent", "suspended": "cancer"}[self.value]

    @property
    def meaning(self) -> str:
        return {
            "demo": "It is a demonstration, and says nothing about a patient.",
            "unverified": "This lab has not shown that it finds cancer with this model.",
            "verified": "This lab has shown, on its own patients, that it finds cancer with this model.",
            "suspended": "This lab's later diagnoses contradict the accuracy that it was verified with.",
        }[self.value]


@dataclass(frozen=True)
class Reference:
    """A cut-off and the scores of known samples that give it context."""

    cutoff: float
    cutoff_origin: str
    cancer: tuple[float, ...]  # none in a calibration that no cancers have verified
    benign: tuple[float, ...]
    auc: Interval | None
    origin: str
    reconstructed: bool = False  # rebuilt from a paper's summary, so not UroCall's own measurement
    elsewhere: str = ""  # how the model has done in labs other than the one that the curve is from
    specificity: Interval | None = None  # as calibrated
    source: "Reference | None" = None  # of the model that it was calibrated from, whose scores are on another scale

    @property
    def curve(self) -> "Reference | None":
        """The one that has cancers to draw an ROC curve from."""
        return self if self.cancer else self.source

    @property
    def labels(self) -> Bools:
        return np.arange(len(self.cancer) + len(self.benign)) < len(self.cancer)

    @property
    def scores(self) -> Floats:
        return np.array(self.cancer + self.benign)

    @cached_property
    def near(self) -> float:
        """A score this close to the cut-off is flagged."""
        return 0.1 * float((self.curve or self).scores.std())

    def is_positive(self, score: float) -> bool:
        return bool(is_positive(score, self.cutoff))

    def rates(self, threshold: float) -> tuple[float, float]:
        """Sensitivity and specificity if the cut-off stood here."""
        return float(is_positive(self.cancer, threshold).mean()), float((~is_positive(self.benign, threshold)).mean())

    @cached_property
    def as_watched(self) -> "Reference":
        """With the cut-off at which later cancers are watched. Under a low one, a dead assay finds most of them."""
        balanced = just_above(float(np.quantile(self.benign, 0.8, method="higher")))
        return self if self.cutoff >= balanced else replace(self, cutoff=balanced, specificity=None)

    @property
    def measured_rates(self) -> tuple[Interval, Interval]:
        """Sensitivity and specificity at its cut-off."""
        found, cleared = is_positive(self.cancer, self.cutoff), ~is_positive(self.benign, self.cutoff)
        specificity = self.specificity or wilson_brown(int(cleared.sum()), len(cleared))
        return wilson_brown(int(found.sum()), len(found)), specificity


def measured_reference(
    labels: Bools, scores: Floats, patients: ArrayLike | None, cutoff: float, cutoff_origin: str, origin: str
) -> Reference:
    # Sorted, so that the scores cannot be traced back to samples by their order.
    cancer, benign = (tuple(np.sort(scores[side]).tolist()) for side in (labels, ~labels))
    return Reference(cutoff, cutoff_origin, cancer, benign, auc_interval(labels, scores, patients), origin)


@dataclass(frozen=True)
class Population:
    men_only: bool = False
    older_than: int | None = None
    women_only: bool = False

    def __str__(self) -> str:
        who = "Men" if self.men_only else "Women" if self.women_only else "Men and women"
        return f"{who} over {self.older_than}" if self.older_than else who


@dataclass(frozen=True)
class ModelCard:
    name: str
    title: str
    version: str
    assay: str
    evidence: Evidence
    population: Population
    inputs: tuple[str, ...]
    references: dict[str, Reference]
    source: str
    limits: str
    paper_claim: str = ""
    figures: tuple[tuple[str, str], ...] = ()
    fitted_to: tuple[str, ...] = ()  # fingerprints of the samples that chose its weights or its cut-off
    lab: str = ""  # the one that made it
    weights_of: str = ""  # the model that first had its weights, if it was calibrated or adopted

    @property
    def reference(self) -> Reference:
        return next(iter(self.references.values()))

    @property
    def is_calibrated(self) -> bool:
        """Its baseline is one lab's own."""
        return self.evidence is Evidence.CALIBRATED or self.reference.source is not None

    def state(self, recorded: ModelState | None) -> ModelState:
        """`recorded` is what this lab's record says of it, if anything."""
        return ModelState.DEMO if self.evidence is Evidence.SIMULATED else recorded or ModelState.UNVERIFIED

    def why_no_calls(self, recorded: ModelState | None) -> str:
        """Empty if it gives calls in this lab."""
        if self.evidence is Evidence.EXTERNAL:
            return "This model gives no call until this lab calibrates it."
        if self.is_calibrated and self.lab and self.state(recorded) is not ModelState.DEMO and not recorded:
            return f"This model was calibrated elsewhere ({self.lab}). It gives no call until it is set up here."
        return ""

    @property
    def has_simulated_weights(self) -> bool:
        """Adoption keeps the weights, and names their evidence in `source`."""
        return self.evidence is Evidence.SIMULATED or f"({Evidence.SIMULATED}), validated on" in self.source


@dataclass(frozen=True)
class KnownAnswers:
    """Made-up inputs and their scores. A model that no longer gives these scores is refused."""

    inputs: tuple[tuple[float, ...], ...]
    scores: tuple[float, ...]


@dataclass(frozen=True, eq=False)
class Model:
    card: ModelCard
    parameters: dict[str, object]  # plain JSON values, which only the model's own test interprets
    known: KnownAnswers

    @cached_property
    def key(self) -> str:
        """What the record knows it by: the same under any name, and after an export and an import. A stored format."""
        references = self.card.references.values()
        facts = [self.known.scores, [(each.cutoff, each.benign) for each in references], self.card.fitted_to]
        cancers = [each.cancer for each in references] if self.card.lab else []
        return hashlib.sha256(msgspec.json.encode([*facts, *cancers])).hexdigest()

    def typed(self, kind: type[Parameters]) -> Parameters:
        """The parameters as the test's own dataclass, checked once."""
        if "_typed" not in self.__dict__:
            self.__dict__["_typed"] = msgspec.convert(self.parameters, kind)
        typed: Parameters = self.__dict__["_typed"]
        return typed
