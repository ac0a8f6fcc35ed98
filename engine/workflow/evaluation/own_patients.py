"""Knowing again the patients that a model was fitted to."""

from collections.abc import Collection
from dataclasses import dataclass

from engine.domain.assay import Assay
from engine.domain.cohort import Group
from engine.domain.model import Model
from engine.domain.sample import Sample, fingerprint_of
from engine.domain.sample_info import SampleInfo


@dataclass(frozen=True)
class Met:
    """One sample that a model was fitted to. This stays in the lab's record, and never enters a model file."""

    sample: str
    patient: str
    collected: str


def met(*groups: Group[Sample]) -> frozenset[Met]:
    return frozenset(_met(info) for group in groups for info in group.infos)


def _met(info: SampleInfo) -> Met:
    return Met(info.sample.casefold(), info.patient.id.casefold(), str(info.specimen.collected or ""))


def fingerprints(assay: Assay[Sample], model: Model, sample: Sample) -> set[str]:
    """Any one of them gives the sample away, whatever its name, its unit or the table's other columns."""
    return {sample.fingerprint, *map(fingerprint_of, assay.telling_values(sample, model))}


def fitted_to(assay: Assay[Sample], model: Model, *groups: Group[Sample]) -> tuple[str, ...]:
    marks = (fingerprints(assay, model, sample) for group in groups for sample in group.samples)
    return tuple(sorted(set(model.card.fitted_to).union(*marks)))


def own_samples(assay: Assay[Sample], model: Model, group: Group[Sample], known: Collection[Met]) -> dict[str, str]:
    """By ID, each with how it was recognised."""
    marks, patients = set(model.card.fitted_to), {each.patient for each in known} - {""}
    namesakes = {each.sample: each for each in known}
    found = {}
    for sample, info in zip(group.samples, group.infos, strict=True):
        own = _met(info)
        other = namesakes.get(own.sample)
        if marks and marks & fingerprints(assay, model, sample):
            found[sample.id] = "The model was fitted to this sample"
        elif own.patient in patients:
            found[sample.id] = "The model was fitted to this patient"
        elif (
            other and not (own.patient and other.patient) and other.collected in ("", own.collected or other.collected)
        ):
            found[sample.id] = (
                "The model was fitted to a sample with this ID. If this is another, give it an ID of its own"
            )
    return found
