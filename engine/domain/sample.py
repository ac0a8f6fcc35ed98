"""One sample's measurements, in a test's own terms."""

import hashlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import PurePath
from typing import Generic, TypeVar

from engine.core.errors import InputError
from engine.domain.finding import Control
from engine.files.sheet import composed
from engine.files.source import SourceFile


@dataclass(frozen=True, kw_only=True, eq=False)
class Sample:
    """Joined from all of its files. Each test has its own kind."""

    id: str
    sources: tuple[SourceFile, ...]
    companions: tuple[SourceFile, ...] = ()

    def fingerprint_values(self) -> list[float]:
        """Measurements that tell this sample from others, whatever its name or file."""
        return []

    @property
    def fingerprint(self) -> str:
        values = [f"{value:.3f}" for value in self.fingerprint_values()]
        if len(values) < 3:  # a value or two would recur in other patients by chance
            values.append(self.id)
        return fingerprint_of(values)

    def marks(self, patient: str) -> set[str]:
        """Fingerprints, of which one outlives a change of the sample's ID even if it has few values."""
        values = [f"{value:.3f}" for value in self.fingerprint_values()]
        return {self.fingerprint, *([fingerprint_of([*values, patient.casefold()])] if patient and values else [])}

    @property
    def plate(self) -> str:
        """Equal for samples that were run together; empty if the files do not show it."""
        return ""

    @property
    def covariates(self) -> dict[str, float]:
        """Measures of how much material there was. A model could learn those in place of the disease."""
        return {}

    @property
    def run_folders(self) -> set[PurePath]:
        """Those of its files; the one above, where each sample has a folder of its own."""
        folders = (PurePath(file.path).parent for file in self.sources)
        return {folder.parent if composed(folder.name) == self.id else folder for folder in folders}


def fingerprint_of(values: Sequence[str]) -> str:
    return hashlib.sha256(" ".join(values).encode()).hexdigest()[:12]


SampleT = TypeVar("SampleT", bound=Sample)


@dataclass(frozen=True)
class KnownControl:
    expected: str  # its call: "negative" or "positive"
    run: str  # the batch that the sample sheet puts it in


@dataclass(frozen=True)
class Measured(Generic[SampleT]):
    samples: Sequence[SampleT]
    problems: Sequence[InputError] = ()  # each holds back its own samples only
    notes: Sequence[str] = ()
    controls: Sequence[Control] = ()  # those that need no model to be judged
    blanks: Sequence[SampleT] = ()  # negative controls that do
    known: Mapping[SampleT, KnownControl] = field(default_factory=dict)  # controls to score
