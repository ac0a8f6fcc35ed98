"""How people head each of a sample's details, and how they write them."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

from engine.domain.sample_info import Detail, FieldValue, SampleInfo
from engine.domain.specimen import SpecimenKind
from engine.files.dates import read_date
from engine.files.numbers import is_missing, small_number
from engine.files.sheet import Cell, text, vocabulary, word

COLUMNS = vocabulary(
    {
        "sample": "sample sampleid samplename samples sampleno samplenumber specimenid specimenno accession "
        "accessionno accessionnumber labno labid barcode",
        "patient": "patient patientid patientno subject subjectid mrn participant participantid donor",
        "name": "name patientname fullname",
        "sex": "sex gender mf",
        "age": "age ageyears agey ageyrs ageatcollection patientage ageinyears hostage",
        "born": "birthdate dateofbirth dob born birthday",
        "collected": "collected collectiondate datecollected dateofcollection sampledate samplingdate",
        "stage": "stage tstage",
        "grade": "grade",
        "specimen": "specimen specimentype sampletype",
        "diagnosis": "diagnosis class dx",
        "set": "set split",
    }
)
_BESIDE_MEASUREMENTS = {"patient", "sex", "age", "diagnosis", "specimen"}
_SEXES = vocabulary({"male": "m male man men männlich", "female": "f female woman women w weiblich", "": "u x other"})
_WORDS = {
    "diagnosis": vocabulary(
        {
            "cancer": "cancer case tumour tumor malignant positive pca bca prostatecancer bladdercancer",
            "benign": "benign control healthy normal negative bph hc nocancer noncancer healthycontrol",
        }
    ),
    "set": vocabulary({"markers": "markers marker discovery", "train": "train training", "test": "test testing"}),
}


_SPECIMEN_PATTERNS = {
    SpecimenKind.URINE: "urin",
    SpecimenKind.PLASMA: "plasma",
    SpecimenKind.TISSUE: "tissue|^tumou?r$|ffpe|biopsy",
    SpecimenKind.SERUM: "serum",
    SpecimenKind.BLOOD: "blood",
    SpecimenKind.STOOL: "stool|f(ae|e)c(es|al)",
    SpecimenKind.SALIVA: "saliva",
    SpecimenKind.SWAB: "swab",
    SpecimenKind.SEMEN: "semen",
    SpecimenKind.BLANK: "blank|negativecontrol|negctrl|^ntc$",
}


@dataclass(frozen=True)
class SheetField:
    """A column of the sample sheet that one test declares."""

    key: str
    label: str
    spellings: str  # of its header, as vocabulary words
    # From a cell and whether its header has a % sign. None if it holds no value; raises ValueError with the reason.
    read: Callable[[Cell, bool], FieldValue | None]
    subgroup: Callable[[SampleInfo], str] | None = None  # how it divides a cohort
    of_cancers: bool = False  # it describes a cancer, so its subgroups are set against all benign samples
    quantity: tuple[str, Callable[[SampleInfo], float | None]] | None = None  # a row in the table of participants


@dataclass(frozen=True)
class DetailColumns:
    """The columns that hold details: the common ones, and those of every test."""

    fields: tuple[SheetField, ...] = ()
    date_order: str = ""

    @cached_property
    def _fields(self) -> dict[str, SheetField]:
        return {each.key: each for each in self.fields}

    @cached_property
    def _spellings(self) -> dict[str, str]:
        return vocabulary({each.key: each.spellings for each in self.fields})

    def meaning(self, header_word: str) -> str | None:
        return common_meaning(header_word) or self._spellings.get(header_word)

    def may_stand_beside_measurements(self, column: str) -> bool:
        return column in _BESIDE_MEASUREMENTS or column in self._fields

    def read(self, column: str, cell: Cell, in_percent: bool = False) -> Detail | None:
        """None if the cell holds no value. Raises ValueError with the reason."""
        if column in ("sample", "patient", "name"):
            return text(cell)
        is_empty = is_missing(cell) or word(cell) == "unknown"
        if text(cell).startswith("#"):
            raise ValueError("is a spreadsheet error or formula. Open the file, correct it and save it")
        if column in self._fields and (not is_empty or cell == "-"):  # a minus sign may be a result
            return self._fields[column].read(cell, in_percent)
        if is_empty:
            return None
        if column in ("born", "collected"):
            return read_date(cell, self.date_order)
        if column in _WORDS:
            return _WORDS[column].get(word(cell), text(cell))
        return _age(cell) if column == "age" else {"sex": _sex, "specimen": _specimen}.get(column, text)(cell)


def common_meaning(header_word: str) -> str | None:
    if re.fullmatch(r"(biological|patient|host|birth)?(sex|gender)(gender|sex|mf|atbirth)?", header_word):
        return "sex"
    return "age" if header_word.startswith("ageat") else COLUMNS.get(header_word)


def _specimen(cell: Cell) -> str:
    return next(
        (kind.value for kind, pattern in _SPECIMEN_PATTERNS.items() if re.search(pattern, word(cell))), text(cell)
    )


def _sex(cell: Cell) -> str:
    if word(cell) not in _SEXES:
        raise ValueError("is not understood. Write male or female")
    return _SEXES[word(cell)]


def _age(cell: Cell) -> float:
    age = small_number(re.sub(r"(?i)\s*(y|yrs?|years?)$", "", text(cell)))
    if age is None or not 0 <= age <= 125:
        raise ValueError("is not an age in years. Correct it")
    return age
