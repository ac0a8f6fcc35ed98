"""A study's samples, by specimen, diagnosis and patient."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import compress
from typing import TypeVar

from engine.assays.cfdna.samples import CfdnaSample
from engine.assays.cfdna.sheet_fields import mutation_word
from engine.assays.cfdna.tracks import Track
from engine.domain.result import Result
from engine.domain.sample_info import Diagnosis, SampleInfo, patient_of
from engine.domain.specimen import SpecimenKind
from engine.stats.compare import first_of_each

FEWEST_PAIRS = 3


class Lacking(Exception):
    """An analysis cannot run; the message says in one line what it needs."""


@dataclass(frozen=True)
class Member:
    genome: CfdnaSample
    info: SampleInfo

    @property
    def specimen(self) -> str:
        return self.info.specimen.word or SpecimenKind.URINE

    def column(self, name: str) -> str:
        """Any column of the sample sheet, as text."""
        own = {"specimen": self.specimen, "mutation": mutation_word(self.info)}
        extra = {header.casefold(): value for header, value in self.info.extra.items()}
        key = name.strip().casefold()
        return own[key] if key in own else extra.get(key) or str(self.info.details.get(key, ""))


def of(members: Sequence[Member], specimen: SpecimenKind, diagnosis: Diagnosis | None = None) -> list[Member]:
    return [member for member in members if member.specimen == specimen and diagnosis in (None, member.info.diagnosis)]


Described = TypeVar("Described", Member, Result)


def once_each(members: Sequence[Described]) -> list[Described]:
    """Each patient's first sample by ID, so that the samples are independent."""
    return list(compress(members, first_of_each(patient_of(member.info) for member in members)))


def pairs(first: Sequence[Member], second: Sequence[Member]) -> list[tuple[Member, Member]]:
    left, right = ({patient_of(m.info): m for m in once_each(side) if m.info.patient.id} for side in (first, second))
    return [(left[patient], right[patient]) for patient in sorted(left.keys() & right.keys())]


def windows(members: Sequence[Member]) -> list[Track]:
    return [member.genome.windows for member in members if member.genome.windows]


def with_windows(members: Sequence[Member]) -> list[Member]:
    return [member for member in members if member.genome.windows]
