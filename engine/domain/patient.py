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

    @property
    def lifelong(self) -> dict[str, object]:
        """What is known, of that which two accounts of one person must share."""
        name = frozenset(self.name.casefold().replace(",", " ").split())  # in either order
        return {column: value for column, value in (("sex", self.sex), ("born", self.born), ("name", name)) if value}

    def may_be(self, other: "Patient") -> bool:
        return all(other.lifelong.get(column, value) == value for column, value in self.lifelong.items())
