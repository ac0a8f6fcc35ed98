"""Samples with diagnoses, and what a test's trainer makes of them."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Generic

import numpy as np
from numpy.typing import NDArray

from engine.core.arrays import Bools, Floats
from engine.core.errors import counted
from engine.core.jobs import Job
from engine.domain.document import Section
from engine.domain.model import Model, Population, Reference, measured_reference
from engine.domain.patient import Sex
from engine.domain.result import Result, is_example
from engine.domain.sample import SampleT
from engine.domain.sample_info import Diagnosis, SampleInfo, patient_of
from engine.files.source import SourceFile
from engine.stats.crossval import OutOfFold


@dataclass(frozen=True)
class Group(Generic[SampleT]):
    samples: Sequence[SampleT]
    infos: Sequence[SampleInfo]

    @cached_property
    def labels(self) -> Bools:
        return np.array([info.diagnosis is Diagnosis.CANCER for info in self.infos], dtype=bool)

    @cached_property
    def patients(self) -> NDArray[np.str_]:
        return np.array([patient_of(info) for info in self.infos], dtype=str)

    def population(self, men_only: bool, within: Population) -> Population:
        """A model is not offered to a kind of patient that its cohort lacked."""
        if men_only:
            return replace(within, men_only=True)
        ages = [info.years for info in self.infos if info.years is not None]
        sexes = {info.patient.sex for info in self.infos} - {Sex.UNSTATED}
        # A few stated ages or sexes say little of the rest.
        if 2 * sum(bool(info.patient.sex) for info in self.infos) < len(self.infos):
            sexes = set()
        older_than = within.older_than or (
            50 if 2 * len(ages) >= len(self.infos) and min(ages, default=0) >= 51 else None
        )
        return Population(
            within.men_only or sexes == {Sex.MALE}, older_than, within.women_only or sexes == {Sex.FEMALE}
        )

    def patient_count(self, cancer: bool) -> int:
        return len(set(self.patients[self.labels == cancer]))

    def __str__(self) -> str:
        return (
            f"{self.labels.sum():,} cancer and {(~self.labels).sum():,} benign samples from "
            f"{counted(len(set(self.patients)), 'patient')}"
        )


@dataclass(frozen=True)
class ListedSamples(Generic[SampleT]):
    """The dropped samples of one test, with their sample-sheet entries."""

    samples: Sequence[SampleT]
    infos: Mapping[str, SampleInfo]
    unmatched: Mapping[str, str]  # the IDs that lack data or a sound entry in the sheet, each with the reason
    files: Sequence[SourceFile]
    # Inconclusive samples keep their scores: they lie near the cut-off, so leaving them out would flatter the model.
    score: Callable[[Group[SampleT], Model, Job], list[Result]]

    @property
    def is_example(self) -> bool:
        return any(is_example(sample.id) for sample in self.samples)

    def group(self, samples: Sequence[SampleT]) -> Group[SampleT]:
        ordered = sorted(samples, key=lambda sample: sample.id)  # so that the order of the files never changes a model
        return Group(ordered, [self.infos[sample.id] for sample in ordered])

    def unlabelled(self) -> dict[str, str]:
        reasons = {}
        for name, info in self.infos.items():
            if info.diagnosis is Diagnosis.OTHER:
                reasons[name] = f"The diagnosis “{info.diagnosis_word}” is neither cancer nor benign"
            elif info.diagnosis is Diagnosis.UNSTATED:
                reasons[name] = "No diagnosis"
        return {**reasons, **self.unmatched}


@dataclass(frozen=True)
class Cohort(Generic[SampleT]):
    training: Group[SampleT]
    test: Group[SampleT]  # set = test: scored once, by the finished model
    markers: Group[SampleT]  # set = markers: used for nothing but finding markers


@dataclass(frozen=True)
class Fitted:
    """A trained model's parameters, and the evidence on it."""

    parameters: object  # the test's own dataclass
    inputs: tuple[str, ...]
    selected: tuple[str, ...]
    known_inputs: Floats  # made-up rows, never a patient's
    honest: OutOfFold
    cutoff: float
    cutoff_origin: str
    method: str
    optimistic: Sequence[tuple[str, str]]  # figures by the paper's protocol, each named as such
    sections: Sequence[Section]
    caveat: str = ""  # what the honest estimate could not repeat inside its folds
    parts: Mapping[str, Reference] = field(default_factory=dict)


def out_of_fold_reference(honest: OutOfFold, group: Group[SampleT], cutoff: float, cutoff_origin: str) -> Reference:
    origin = f"Out-of-fold scores of the training cohort: {group}."
    return measured_reference(
        group.labels, honest.scores[honest.typical], group.patients, cutoff, cutoff_origin, origin
    )
