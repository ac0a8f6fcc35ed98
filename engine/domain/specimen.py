"""What was collected, and when."""

from dataclasses import dataclass
from datetime import date
from enum import StrEnum


class SpecimenKind(StrEnum):
    UNSTATED = ""
    URINE = "urine"
    PLASMA = "plasma"
    TISSUE = "tissue"
    SERUM = "serum"
    BLOOD = "blood"
    STOOL = "stool"
    SALIVA = "saliva"
    SWAB = "swab"
    SEMEN = "semen"
    BLANK = "blank"  # a negative control
    OTHER = "other"

    @property
    def is_not_urine(self) -> bool:
        return self not in (SpecimenKind.UNSTATED, SpecimenKind.URINE, SpecimenKind.OTHER)


@dataclass(frozen=True)
class Specimen:
    id: str
    kind: SpecimenKind = SpecimenKind.UNSTATED
    other_kind: str = ""  # the sheet's own word, if it is none of ours
    collected: date | None = None

    @property
    def word(self) -> str:
        return self.other_kind or self.kind.value
