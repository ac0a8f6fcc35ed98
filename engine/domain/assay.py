"""The protocol that each test implements, and what crosses it."""

import hashlib
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Protocol

from engine.core.arrays import Floats
from engine.core.errors import InputError
from engine.core.jobs import Job
from engine.core.options import Choices, Option
from engine.domain.control_limits import ControlHistory
from engine.domain.details import SampleInfo
from engine.domain.finding import Control, Finding
from engine.domain.model import Model
from engine.domain.reading import Claim, Reading
from engine.domain.settings import Settings
from engine.files.sheet import Sheet
from engine.files.source import Source, SourceFile

if TYPE_CHECKING:
    from engine.workflow.evaluation.enrolment import Cohort, Fitted


@dataclass(frozen=True)
class Context:
    """Everything besides the files that a result depends on."""

    settings: Settings = field(default_factory=Settings)
    answers: Mapping[str, str] = field(default_factory=dict)
    # What the record holds on the controls of these files, by their checksums. Asked for only by a test that has some.
    control_history: Callable[[Collection[str]], ControlHistory] = lambda checksums: ControlHistory()

    @property
    def limits(self) -> Choices:
        return Choices(self.settings.options)


@dataclass(frozen=True, kw_only=True, eq=False)
class Sample:
    """One sample's measurements, joined from all of its files."""

    id: str
    sources: tuple[SourceFile, ...]
    companions: tuple[SourceFile, ...] = ()

    def fingerprint_values(self) -> list[float]:
        """Measurements that tell this sample from others, whatever its name or file."""
        raise NotImplementedError

    @property
    def fingerprint(self) -> str:
        values = [f"{value:.3f}" for value in self.fingerprint_values()]
        # A value or two would recur in other patients by chance.
        return hashlib.sha256(" ".join(values + [self.id] * (len(values) < 3)).encode()).hexdigest()[:12]


@dataclass(frozen=True)
class Measured:
    samples: Sequence[Any]  # of the test's own kind of Sample
    problems: Sequence[InputError] = ()  # each holds back its own samples only
    controls: Sequence[Any] = ()  # in the test's own terms; `assess` says how they stand
    notes: Sequence[str] = ()


class Trainer(Protocol):
    options: tuple[Option, ...]

    def exclusions(
        self, samples: Sequence[Any], infos: Mapping[str, SampleInfo], choices: Choices, context: Context
    ) -> dict[str, str]:
        """Why each sample that cannot be learned from cannot, by ID."""

    def fit(self, cohort: "Cohort", choices: Choices, context: Context, job: Job) -> "Fitted": ...


class Assay(Protocol):
    key: str
    title: str
    short_title: str
    default_model: str
    men_only: bool  # by its nature, so that a patient of unstated sex is a man
    limits: tuple[Option, ...]
    column_roles: tuple[str, ...]  # header words that the user can give to columns
    side_sheets: tuple[str, ...]  # words in the names of bulky sheets that its instruments write beside the results

    def read_file(self, source: Source, context: Context) -> Sequence[Reading] | None:
        """Read a format with a signature of its own; None if the file has none of this test's."""

    def claim(self, sheet: Sheet, context: Context) -> Claim: ...

    def read_sheet(self, sheet: Sheet, source: Source, context: Context) -> Sequence[Reading]: ...

    def inspect(self, readings: Sequence[Reading], context: Context) -> dict[str, Any]: ...

    def measure(self, readings: Sequence[Reading], infos: Mapping[str, SampleInfo], context: Context) -> Measured: ...

    def assess(
        self, measured: Measured, infos: Mapping[str, SampleInfo], model: Model, context: Context, job: Job
    ) -> tuple[list[Finding], list[Control]]:
        """Features, flags and score of each sample, in order, and the state of the run's controls."""

    def predict(self, model: Model, features: Floats) -> Floats:
        """Scores of rows of the model's inputs. The known answers are checked through this."""

    def trainer(self) -> Trainer:
        """Imported on demand, since training needs libraries that are slow to load."""
