"""Who is in a cohort, who is not and why, and what a test's trainer hands back."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from engine.core.arrays import Bools, Floats
from engine.core.errors import InputError, counted, listed
from engine.core.jobs import Job
from engine.core.options import Choices
from engine.domain.assay import Assay, Context, Measured
from engine.domain.details import NOT_URINE, SampleInfo
from engine.domain.document import Section, Table
from engine.domain.model import Model, Population, Reference
from engine.domain.reading import Reading
from engine.domain.result import Result, is_example
from engine.files.source import SourceFile
from engine.stats.crossval import OutOfFold
from engine.workflow.assays import ASSAYS
from engine.workflow.scoring import Directory, distinct, gather, score_samples

FEWEST_PATIENTS = 10  # of each diagnosis, for a model to be trained or adopted
DIAGNOSES = ("cancer", "benign")


@dataclass(frozen=True)
class Group:
    samples: Sequence[Any]
    infos: Sequence[SampleInfo]

    @cached_property
    def labels(self) -> Bools:
        return np.array([info.diagnosis == "cancer" for info in self.infos], dtype=bool)

    @cached_property
    def patients(self) -> NDArray[np.str_]:
        return np.array([patient_of(info) for info in self.infos], dtype=str)

    @cached_property
    def fingerprints(self) -> set[str]:
        return {sample.fingerprint for sample in self.samples}

    def population(self, assay: Assay, within: Population) -> Population:
        """A model is not offered to a kind of patient that its cohort lacked."""
        if assay.men_only:
            return replace(within, men_only=True)
        ages = [info.years for info in self.infos if info.years is not None]
        sexes = {info.sex for info in self.infos} - {""}
        older_than = within.older_than or (50 if ages and min(ages) >= 51 else None)
        return Population(within.men_only or sexes == {"male"}, older_than, within.women_only or sexes == {"female"})

    def patient_count(self, cancer: bool) -> int:
        return len(set(self.patients[self.labels == cancer]))

    def __str__(self) -> str:
        return (
            f"{self.labels.sum():,} cancer and {(~self.labels).sum():,} benign samples from "
            f"{counted(len(set(self.patients)), 'patient')}"
        )


def patient_of(info: SampleInfo) -> str:
    return f"patient {info.patient.casefold()}" if info.patient else f"sample {info.sample}"


@dataclass(frozen=True)
class Pool:
    """The dropped samples of one test, with their sample-sheet entries."""

    assay: Assay
    measured: Measured
    directory: Directory
    infos: Mapping[str, SampleInfo]
    files: Sequence[SourceFile]

    @property
    def is_example(self) -> bool:
        return any(is_example(sample.id) for sample in self.measured.samples)

    def group(self, samples: Sequence[Any]) -> Group:
        ordered = sorted(samples, key=lambda sample: sample.id)  # so that the order of the files never changes a model
        return Group(ordered, [self.infos[sample.id] for sample in ordered])

    def score(self, group: Group, model: Model, context: Context, job: Job) -> list[Result]:
        """Inconclusive samples keep their scores: they lie near the cut-off, so leaving them out would flatter."""
        measured = replace(self.measured, samples=group.samples)
        return score_samples(self.assay, measured, self.directory, model, context, job, weigh_doubts=False)[0]

    def unlabelled(self) -> dict[str, str]:
        reasons = {}
        for name, info in self.infos.items():
            if info.sample not in self.directory.infos:
                reasons[name] = "Not in the sample sheet"
            elif info.diagnosis not in DIAGNOSES:
                reasons[name] = (
                    f"The diagnosis “{info.diagnosis}” is neither cancer nor benign"
                    if info.diagnosis
                    else "No diagnosis"
                )
        return reasons | dict.fromkeys(self.directory.unused(), "In the sample sheet, but in no data file")


def make_pool(readings: Sequence[Reading], context: Context) -> Pool:
    readings = distinct(readings)
    present = [assay for assay in ASSAYS if any(reading.assay == assay.key for reading in readings)]
    if len(present) != 1:
        found = (
            f"These are files of {' and '.join(a.short_title for a in present)}."
            if present
            else "There are no measurements yet."
        )
        raise InputError(f"{found} Give the data files of one test, and a sample sheet.")
    directory = Directory(readings)
    measured = gather(present[0], readings, directory, context)
    if measured.problems:
        raise measured.problems[0]
    infos = directory.match(measured.samples)
    if not any(info.diagnosis for info in directory.infos.values()):
        raise InputError(
            "No sample has a diagnosis. Add a sample sheet with the columns “sample” and "
            "“diagnosis” (cancer or benign)."
        )
    if not any(info.sample in directory.infos for info in infos.values()):
        raise InputError(
            f"No ID in the sample sheet ({listed(directory.infos, 3)}) matches a sample in the data "
            f"({listed(infos, 3)}). Spell them alike."
        )
    return Pool(present[0], measured, directory, infos, list(dict.fromkeys(reading.file for reading in readings)))


@dataclass(frozen=True)
class Cohort:
    pool: Pool
    training: Group
    test: Group  # set = test: scored once, by the finished model
    markers: Group  # set = markers: used for nothing but finding markers
    left_out: Mapping[str, str]

    @property
    def groups(self) -> dict[str, Group]:
        return {"Training": self.training, "Test set": self.test, "Marker discovery": self.markers}

    @property
    def obstacle(self) -> str:
        """Why training cannot start; "" if it can."""
        return too_few(self.training, FEWEST_PATIENTS, "Training", self.left_out)


def too_few(group: Group, fewest: int, what: str, left_out: Mapping[str, str]) -> str:
    cancer, benign = group.patient_count(True), group.patient_count(False)
    if min(cancer, benign) >= fewest:
        return ""
    reasons = "".join(
        f" Left out, {counted(times, 'sample')}: {reason.rstrip('.')}."
        for reason, times in Counter(left_out.values()).most_common(2)
    )
    return (
        f"{what} needs at least {counted(fewest, 'patient')} with cancer and {fewest} benign; there "
        f"are {cancer} and {benign}.{reasons}"
    )


def enrol(pool: Pool, choices: Choices, context: Context) -> Cohort:
    left_out = pool.unlabelled()
    for name, info in pool.infos.items():
        if info.set not in ("", "markers", "train", "test"):
            left_out.setdefault(name, f"The set “{info.set}” is none of markers, train and test")
        elif info.specimen in NOT_URINE and info.set != "markers":
            left_out.setdefault(name, f"Not urine but {info.specimen}")
        elif info.specimen in NOT_URINE and (info.specimen, info.diagnosis) != ("tissue", "cancer"):
            left_out.setdefault(name, f"Markers come from tumour tissue and urine, and this is {info.specimen}")
    labelled = [sample for sample in pool.measured.samples if sample.id not in left_out]
    left_out |= pool.assay.trainer().exclusions(labelled, pool.infos, choices, context)

    groups = {}
    taken: dict[str, str] = {}
    for name in ("markers", "train", "test"):
        members = []
        for sample in labelled:
            info = pool.infos[sample.id]
            if (info.set or "train") == name and sample.id not in left_out:
                if taken.setdefault(patient_of(info), name) == name:
                    members.append(sample)
                else:
                    left_out[sample.id] = f"The same patient is in the {taken[patient_of(info)]} set"
        groups[name] = pool.group(members)
    return Cohort(pool, groups["train"], groups["test"], groups["markers"], left_out)


def left_out_table(left_out: Mapping[str, str]) -> Table:
    return Table("Left out", ("Sample", "Reason"), sorted(left_out.items(), key=lambda item: item[::-1]), shown=25)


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
