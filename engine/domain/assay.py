"""What a test implements. Shared code knows a test through this alone."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Generic, Protocol

import numpy as np

from engine.core.arrays import Floats
from engine.core.errors import InputError
from engine.core.jobs import Job
from engine.core.options import Choices, Option, Value
from engine.domain.cohort import Cohort, Fitted, Group, ListedSamples
from engine.domain.context import Context
from engine.domain.details import SheetField
from engine.domain.document import Document, Section
from engine.domain.finding import Control, Finding
from engine.domain.model import Model
from engine.domain.reading import FileReader, Reading, SheetReader
from engine.domain.sample import Measured, Sample, SampleT
from engine.domain.sample_info import SampleInfo
from engine.domain.settings import Settings


class Trainer(Protocol[SampleT]):
    options: tuple[Option, ...]

    def exclusions(
        self, samples: Sequence[SampleT], infos: Mapping[str, SampleInfo], choices: Choices, context: Context
    ) -> dict[str, str]:
        """Why each sample that cannot be learned from cannot, by ID."""

    def fit(self, cohort: Cohort[SampleT], choices: Choices, context: Context, job: Job) -> Fitted: ...


class Calibrator(Protocol[SampleT]):
    keeps_scale: bool  # a score then means what it did elsewhere, so healthy scores there bound the cut-off

    def fit(self, model: Model, references: Group[SampleT], context: Context) -> object:
        """The model's parameters with this lab's baseline. A few bad references must not sway it."""

    def scores(self, model: Model, group: Group[SampleT]) -> Mapping[str, Floats]:
        """By part of the model, for samples that pass its checks. NaN where one lacks that part's inputs."""

    def baseline_facts(self, model: Model, references: Group[SampleT]) -> list[tuple[str, str]]: ...


@dataclass(frozen=True)
class Inspection:
    """What a test's files hold, before any model."""

    of: str  # what a row is: "samples"
    rows: Sequence[Mapping[str, object]]


@dataclass(frozen=True)
class InputSwitch:
    """A command-line flag that answers one of a test's questions. The files concerned are then read as that test's."""

    name: str
    help: str
    choices: tuple[str, ...] = ()  # with none, it takes a file, and the answer is "given"


@dataclass(frozen=True)
class Export:
    """A kind of file that a test can write."""

    name: str  # its command-line flag
    label: str  # its button
    help: str
    file_name: str
    other_suffixes: tuple[str, ...] = ()


@dataclass(frozen=True)
class ReadingsExport(Export):
    write: Callable[[Sequence[Reading], Mapping[str, str], Path, Job], None] = field(kw_only=True)


@dataclass(frozen=True)
class Proposal:
    """A change of settings that a study supports."""

    button: str
    words: str
    changes: Callable[[Settings], dict[str, object]]


@dataclass(frozen=True)
class Analysed:
    document: Document
    figures: Mapping[str, object]  # for the command line's JSON
    writers: Mapping[Export, Callable[[Path], None]]
    proposal: Proposal | None = None


@dataclass(frozen=True)
class QualityStudy:
    """A study of a test's own measurements, which needs no patients."""

    command: str
    title: str
    advice: str
    run: Callable[[Sequence[Reading], Context], Analysed]


class Analysis(Protocol[SampleT]):
    """A study of a cohort that only this test offers."""

    command: str
    help: str
    title: str
    verb: str
    button: str
    hint: str
    options: tuple[Option, ...]
    example_options: Mapping[str, Value]
    exports: tuple[Export, ...]

    def describe(self, cohort: ListedSamples[SampleT], choices: Choices, context: Context) -> Section:
        """Who would be included."""

    def run(
        self, cohort: ListedSamples[SampleT], model: Model, choices: Choices, context: Context, job: Job
    ) -> Analysed: ...


class Assay(ABC, Generic[SampleT]):
    key: str
    title: str
    short_title: str
    organ = ""  # whose cancer it looks for
    tag: str  # one word, for a list
    score_decimals = 3
    input_title: str  # what is dropped for it
    looks_for: str  # what its files are known by
    blurb: str
    icon: str  # an SVG path on a 24-unit grid
    default_model: str
    calibration_model = ""  # the one that calibration starts from
    to_collect = ""  # for calibration
    causes_of_no_signal: tuple[tuple[str, str], ...] = ()  # each with what to check
    training_goal = "a model of the lab's own"
    men_only = False  # by its nature, so that a patient of unstated sex is a man
    limits: tuple[Option, ...] = ()
    sheet_fields: tuple[SheetField, ...] = ()
    file_readers: tuple[FileReader, ...] = ()
    # Of equally sure ones, the first reads. The last is tried on a table that the user says is this test's.
    sheet_readers: tuple[SheetReader, ...] = ()
    column_roles: tuple[str, ...] = ()  # header words that the user can give to columns
    side_sheets: tuple[str, ...] = ()  # words in the names of bulky sheets that its instruments add to the results
    switches: tuple[InputSwitch, ...] = ()
    exports: tuple[ReadingsExport, ...] = ()
    analyses: tuple[Analysis[SampleT], ...] = ()
    quality_studies: tuple[QualityStudy, ...] = ()

    @abstractmethod
    def measure(
        self, readings: Sequence[Reading], infos: Mapping[str, SampleInfo], context: Context
    ) -> Measured[SampleT]:
        """Joins this test's readings into samples."""

    @abstractmethod
    def assess(
        self, measured: Measured[SampleT], infos: Mapping[str, SampleInfo], model: Model, context: Context, job: Job
    ) -> tuple[list[Finding], Sequence[Control]]:
        """Features, flags, doubts and score of each sample, in order, and the state of the run's controls."""

    @abstractmethod
    def predict(self, model: Model, features: Floats) -> Floats:
        """Scores of rows of the model's inputs. The known answers are checked through this."""

    def inspect(self, readings: Sequence[Reading], context: Context) -> Inspection:
        return Inspection("samples", [{"id": sample.id} for sample in self.measure(readings, {}, context).samples])

    def trainer(self) -> Trainer[SampleT]:
        """Imported on demand, since training needs libraries that are slow to load."""
        raise InputError(f"{self.short_title} has no training.")

    def calibrator(self) -> Calibrator[SampleT]:
        raise InputError(f"{self.short_title} has no calibration.")

    def adopted_parameters(self, model: Model, cohort: Group[SampleT]) -> object:
        """A validated model's parameters. They give the same scores, but may note the cohort's ranges."""
        return model.parameters

    def stored_values(self, sample: SampleT, model: Model) -> bytes:
        """All that a later calibration or training needs of a sample, and nothing of other patients."""
        return b""

    def restored(self, named: Sample, values: bytes) -> SampleT:
        raise InputError(f"{self.short_title} keeps no measured values in History.")

    def serves_training_goal(self, sample: SampleT) -> bool:
        return True

    def profiles(self, samples: Sequence[SampleT]) -> Floats:
        """A row for each, on a common scale, in which one sample listed twice stands out."""
        return np.empty((len(samples), 0))

    def telling_values(self, sample: SampleT, model: Model) -> list[list[str]]:
        """Each list tells this sample from other patients', whatever the unit or the other columns of its file."""
        return []

    def stored_edits(self, reading: Reading) -> bytes:
        """What the user has changed in one of this test's readings."""
        return b""

    def planned_readings(self, plan: bytes) -> int:
        """How many a run with this plan waits for."""
        return 0

    def with_edits(self, reading: Reading, edits: bytes) -> Reading:
        return reading
