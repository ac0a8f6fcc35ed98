"""A sample's details, and how people write each of them."""

import re
from dataclasses import dataclass, field
from datetime import date

from engine.files.dates import read_date
from engine.files.numbers import is_missing, small_number
from engine.files.sheet import Cell, text, vocabulary, word

BLANK = "blank"  # the specimen of a negative control
NOT_URINE = ("plasma", "tissue", "serum", "blood", "stool", "saliva", "swab", "semen", BLANK)
FRACTIONS = ("tumour_fraction", "global_methylation", "conversion")


@dataclass(frozen=True)
class SampleInfo:
    sample: str
    patient: str = ""
    name: str = ""
    sex: str = ""  # male, female
    age: float | None = None
    born: date | None = None
    collected: date | None = None
    psa: str = ""  # as reported, since "<0.1" is a usual result
    mutation: bool | None = None
    stage: str = ""
    grade: str = ""
    specimen: str = ""  # urine, one of NOT_URINE, or the sheet's own word
    diagnosis: str = ""  # cancer, benign, or the sheet's own word
    set: str = ""
    tumour_fraction: float | None = None
    global_methylation: float | None = None
    conversion: float | None = None
    mad: float | None = None
    extra: dict[str, str] = field(default_factory=dict)

    @property
    def years(self) -> float | None:
        """Age at collection; with no collection date, today."""
        if self.age is not None or self.born is None:
            return self.age
        on = self.collected or date.today()
        return on.year - self.born.year - ((on.month, on.day) < (self.born.month, self.born.day))

    @property
    def psa_value(self) -> float | None:
        return small_number(self.psa)


_SEXES = vocabulary({"male": "m male man men männlich", "female": "f female woman women w weiblich", "": "u x other"})
_MUTATIONS = vocabulary(
    {
        "yes": "positive pos yes y true 1 detected mutant mutated present",
        "no": "negative neg no n false 0 notdetected wildtype wt absent",
        "": "nottested pending",
    }
)
_WORDS = {
    "diagnosis": vocabulary(
        {
            "cancer": "cancer case tumour tumor malignant positive pca bca prostatecancer bladdercancer",
            "benign": "benign control healthy normal negative bph hc nocancer noncancer healthycontrol",
        }
    ),
    "set": vocabulary({"markers": "markers marker discovery", "train": "train training", "test": "test testing"}),
}
_SPECIMENS = {
    "urine": "urin",
    BLANK: "blank|negativecontrol|negctrl|^ntc$",
    "tissue": "tissue|^tumou?r$|ffpe|biopsy",
    "stool": "stool|f(ae|e)c(es|al)",
}


def read_detail(name: str, cell: Cell, date_order: str = "", in_percent: bool = False) -> object:
    """The value of one of SampleInfo's fields; None if the cell has none. Raises ValueError with the reason."""
    if name in ("sample", "patient", "name"):
        return text(cell)
    if name == "mutation" and cell in ("+", "-"):
        return cell == "+"
    if is_missing(cell) or word(cell) == "unknown":
        return None
    if text(cell).startswith("#"):
        raise ValueError("is a spreadsheet error or formula. Open the file, correct it and save it")
    if name in ("born", "collected"):
        return read_date(cell, date_order)
    if name in (*FRACTIONS, "mad"):
        share = small_number(cell)
        if share is not None and (in_percent or text(cell).endswith("%")):
            share /= 100
        if share is None or not 0 <= share <= (10 if name == "mad" else 1):
            raise ValueError("is not a fraction from 0 to 1. Write it so, or with a % sign")
        return share
    if name in _WORDS:
        return _WORDS[name].get(word(cell), text(cell))
    return _READERS[name](cell) if name in _READERS else text(cell)


def _sex(cell: Cell) -> str:
    if word(cell) not in _SEXES:
        raise ValueError("is not understood. Write male or female")
    return _SEXES[word(cell)]


def _mutation(cell: Cell) -> bool | None:
    if word(cell) not in _MUTATIONS:
        raise ValueError("is not understood. Write positive or negative")
    return {"yes": True, "no": False, "": None}[_MUTATIONS[word(cell)]]


def _age(cell: Cell) -> float:
    age = small_number(re.sub(r"(?i)\s*(y|yrs?|years?)$", "", text(cell)))
    if age is None or not 0 <= age <= 125:
        raise ValueError("is not an age in years. Correct it")
    return age


def _psa(cell: Cell) -> str:
    level = re.sub(r"(?i)\s*ng/ml$", "", text(cell))
    if (number := small_number(level.lstrip("<>≤≥= "))) is None or number < 0:
        raise ValueError("is not a level in ng/mL. Correct it")
    return f"{level[0] if level[0] in '<>≤≥' else ''}{number:g}"


def _specimen(cell: Cell) -> str:
    return next(
        (kind for kind in ("urine", *NOT_URINE) if re.search(_SPECIMENS.get(kind, kind), word(cell))), text(cell)
    )


_READERS = {"sex": _sex, "mutation": _mutation, "age": _age, "psa": _psa, "specimen": _specimen}
