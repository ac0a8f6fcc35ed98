"""A model's card and file as they are stored. These names are the format: one that is released never changes.

They are converted by name, so renaming a field in the code fails here, and adding one stores nothing new.
"""

from typing import TypeVar

import msgspec
from msgspec import Struct

from engine.domain.model import Evidence

Shape = TypeVar("Shape")


def converted(value: object, shape: type[Shape]) -> Shape:
    """From the code's class to its stored shape, or back."""
    return msgspec.convert(value, shape, from_attributes=True)


class StoredInterval(Struct):
    value: float
    low: float
    high: float


class StoredReference(Struct):
    cutoff: float
    cutoff_origin: str
    cancer: tuple[float, ...]
    benign: tuple[float, ...]
    auc: StoredInterval | None
    origin: str
    reconstructed: bool
    elsewhere: str = ""
    specificity: StoredInterval | None = None
    source: "StoredReference | None" = None


class StoredPopulation(Struct):
    men_only: bool
    older_than: int | None
    women_only: bool = False


class StoredCard(Struct):
    name: str
    title: str
    version: str
    assay: str
    evidence: Evidence
    population: StoredPopulation
    inputs: tuple[str, ...]
    references: dict[str, StoredReference]
    source: str
    limits: str
    paper_claim: str
    figures: tuple[tuple[str, str], ...]
    fitted_to: tuple[str, ...]
    lab: str = ""
    weights_of: str = ""


class StoredKnownAnswers(Struct):
    inputs: tuple[tuple[float, ...], ...]
    scores: tuple[float, ...]


class StoredModel(Struct):
    card: StoredCard
    parameters: dict[str, object]
    known: StoredKnownAnswers
