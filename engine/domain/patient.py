"""The person that a sample came from."""

from dataclasses import dataclass
from datetime import date
from enum import StrEnum


class Sex(StrEnum):
    UNSTATED = ""
    MALE = "male"
    FEMALE = "female"


@dataclass(frozen=True)
class Patient:
    id: str = ""
    name: str = ""
    sex: Sex = Sex.UNSTATED
    born: date | None = None
    age: float | None = None  # as stated, in years
