"""How people write each of a sample's details."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cached_property

from engine.domain.detail_headers import common_meaning
from engine.domain.sample_info import Detail, Fault, FieldValue, SampleInfo, info_from
from engine.domain.specimen import specimen_word
from engine.files.dates import AmbiguousDate, read_date
from engine.files.numbers import is_missing, small_number
from engine.files.sheet import Cell, text, vocabulary, word

LABELS = {
    "sample": "Sample",
    "patient": "Patient ID",
    "name": "Name",
    "first name": "First name",
    "last name": "Last name",
    "sex": "Sex",
    "born": "Birth date",
    "age": "Age",
    "age and sex": "Age and sex",
    "collected": "Collected",
    "specimen": "Specimen",
    "requester": "Requester",
    "comment": "Comment",
    "diagnosis": "Diagnosis",
    "stage": "Stage",
    "grade": "Grade",
    "set": "Set",
}
_BESIDE_MEASUREMENTS = {"patient", "sex", "age", "born", "diagnosis", "specimen"}
SEXES = vocabulary(
    {
        "male": "m male man men männlich homme masculin masculino 남 남성 男",
        "female": "f female woman women w weiblich femme féminin femenino 여 여성 女",
        "": "u x o other indeterminate unspecified",
    }
)
DIAGNOSES = vocabulary(
    {
        "cancer": "cancer case tumour tumor malignant positive pca bca prostatecancer bladdercancer",
        "benign": "benign control healthy normal negative bph hc nocancer noncancer healthycontrol",
    }
)
_WORDS = {
    "diagnosis": DIAGNOSES,
    "set": vocabulary({"markers": "markers marker discovery", "train": "train training", "test": "test testing"}),
}
_ORGANS = vocabulary({"prostate": "pca prostatecancer", "bladder": "bca bladdercancer"})
_NOT_GIVEN = {"unknown", "unk", "notknown", "notgiven", "notstated", "notprovided", "notspecified", "notrecorded"}
_NOT_GIVEN |= {"notavailable", "notapplicable", "notcollected", "missing", "pending", "tbc", "tbd"}
_ROUNDED_BY_EXCEL = re.compile(r"\d([.,]\d+)?[eE]\+\d+")
_SPREADSHEET_ERROR = re.compile(r"#(N/?A|[A-Z/0]+[!?]|NV|FORMULA .*|#+)", re.IGNORECASE)


def is_id(name: str) -> bool:
    """False for what stands where an ID was lost, and so may stand for several people."""
    lost = _ROUNDED_BY_EXCEL.fullmatch(name) or _SPREADSHEET_ERROR.fullmatch(name)
    return not (lost or is_missing(name) or not word(name) or word(name) in _NOT_GIVEN)


@dataclass(frozen=True)
class SheetField:
    """A column of the sample sheet that one test declares."""

    key: str
    label: str
    spellings: str  # of its header, as vocabulary words or patterns of them, between spaces
    # From a cell and whether its header has a % sign. None if it holds no value; raises ValueError with the reason.
    read: Callable[[Cell, bool], FieldValue | None]
    subgroup: Callable[[SampleInfo], str] | None = None  # how it divides a cohort
    of_cancers: bool = False  # it describes a cancer, so its subgroups are set against all benign samples
    quantity: tuple[str, Callable[[SampleInfo], float | None]] | None = None  # a row in the table of participants
    hint: str = ""  # a pattern. Another header that has it may be this column, and is asked about
    bears_on_call: bool = False  # so a value that cannot be read means no call


@dataclass(frozen=True)
class DetailColumns:
    """The columns that hold details: the common ones, and those of every test."""

    fields: tuple[SheetField, ...] = ()
    date_order: str = ""

    @cached_property
    def _fields(self) -> dict[str, SheetField]:
        return {each.key: each for each in self.fields}

    @cached_property
    def _spellings(self) -> dict[str, re.Pattern[str]]:
        return {each.key: re.compile("|".join(each.spellings.split())) for each in self.fields}

    @cached_property
    def labels(self) -> dict[str, str]:
        return LABELS | {each.key: each.label for each in self.fields}

    def meaning(self, header_word: str) -> str | None:
        own = (key for key, spelling in self._spellings.items() if spelling.fullmatch(header_word))
        return common_meaning(header_word) or next(own, None)

    def may_stand_beside_measurements(self, column: str) -> bool:
        return column in _BESIDE_MEASUREMENTS or column in self._fields

    def entry(
        self, cells: Mapping[str, Cell], headers: Mapping[str, str], extra: Mapping[str, str] | None = None
    ) -> SampleInfo:
        """One sample's cells, by meaning. A cell that cannot be read becomes a fault of this entry alone."""
        details, faults, cells = {}, [], dict(cells)
        if "age and sex" in cells:
            cells |= sex_and_age(text(cells.pop("age and sex")))
        for column, cell in cells.items():
            try:
                if (value := self.read(column, cell, "%" in headers.get(column, ""))) is not None:
                    details[column] = value
            except AmbiguousDate as reason:  # that is a matter of the whole sheet
                raise AmbiguousDate(f"{self.labels[column].lower()} “{text(cell)}” {reason}.") from None
            except ValueError as reason:
                faults.append(Fault(column, f"{self.labels[column]} “{text(cell)}” {reason}.", text(cell)))
        if organ := _ORGANS.get(word(cells.get("diagnosis", ""))):
            details["organ"] = organ
        names = [str(details.pop(part)) for part in ("first name", "last name") if part in details]
        if names and (len(names) == 2 or "name" not in details):
            details["name"] = " ".join(names)
        elif names and names[0] not in str(details["name"]):  # "Name" then holds the other half
            halves = (names[0], details["name"]) if cells.get("first name") else (details["name"], names[0])
            details["name"] = "{} {}".format(*halves)
        return info_from(details, extra, faults)

    def read(self, column: str, cell: Cell, in_percent: bool = False) -> Detail | None:
        """None if the cell holds no value. Raises ValueError with the reason."""
        written = text(cell)
        if column in ("sample", "patient"):
            if _ROUNDED_BY_EXCEL.fullmatch(written):
                raise ValueError("is a number that a spreadsheet has rounded, not an ID. Format that column as text")
            return written if is_id(written) else None
        if column.endswith("name") and word(cell) in ("na", "nan", "null") and written.istitle() and written.isalpha():
            return written  # these are surnames too
        is_empty = is_missing(cell) or word(cell) in _NOT_GIVEN or written.upper() in ("#N/A", "#NV", "?")
        if column in self._fields and cell == "-":  # a minus sign may be a result
            is_empty = False
        if is_empty:
            return None
        if _SPREADSHEET_ERROR.fullmatch(written):
            raise ValueError("is a spreadsheet error or formula. Open the file, correct it and save it")
        if column in self._fields:
            return self._fields[column].read(cell, in_percent)
        if column in ("born", "collected"):
            return read_date(cell, self.date_order)
        if column in _WORDS:
            return _WORDS[column].get(word(cell), written)
        return _age(cell) if column == "age" else {"sex": _sex, "specimen": specimen_word}.get(column, str)(written)


def sex_and_age(written: str) -> dict[str, Cell]:
    """From one cell such as "60/M"."""
    return {
        "age": "".join(re.findall(r"[\d.]+", written)[:1]),
        "sex": re.sub(r"(?i)[\d.]+\s*(y(rs?|ears?|/?o)?\b)?|[/,]", " ", written).strip(),
    }


def _sex(written: str) -> str:
    """Also "M - Male"."""
    said = {SEXES.get(word(part)) for part in re.findall(r"\w+", written)}
    if len(said) != 1 or (sex := said.pop()) is None:
        raise ValueError("is not understood. Write male or female")
    return sex


def _age(cell: Cell) -> float:
    age = small_number(re.sub(r"(?i)\s*(y|y[./]?o|yrs?|years?)( old|\s*\d\d?\s*m(o|onths?)?)?\.?$", "", text(cell)))
    if age is None or not 0 <= age <= 125:
        raise ValueError("is not an age in years. Correct it")
    return age
