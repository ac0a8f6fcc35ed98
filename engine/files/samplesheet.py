"""The sample sheet: who each sample came from."""

import re
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, fields, replace
from datetime import date
from typing import Any

from engine.errors import InputError
from engine.files.dates import order_shown, read_date
from engine.files.numbers import is_missing, small_number
from engine.files.sheet import Cell, Sheet, text, word


class UnreadSheet(InputError):
    """A sample sheet was refused. Scoring without it could give a call that it rules out."""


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
    specimen: str = ""  # urine, plasma, tissue, control, or the sheet's own word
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


def vocabulary(meanings: Mapping[str, str]) -> dict[str, str]:
    """Turn {meaning: "word word"} into {word: meaning}."""
    return {spelling: meaning for meaning, spellings in meanings.items() for spelling in spellings.split()}


COLUMNS = vocabulary(
    {
        "sample": "sample sampleid samplename samples sampleno samplenumber specimenid accession",
        "patient": "patient patientid patientno subject subjectid mrn participant participantid donor",
        "name": "name patientname fullname",
        "sex": "sex gender sexmf gendermf patientsex patientgender hostsex sexatbirth",
        "age": "age ageyears agey ageyrs ageatcollection patientage ageinyears hostage",
        "born": "birthdate dateofbirth dob born birthday",
        "collected": "collected collectiondate datecollected dateofcollection sampledate samplingdate",
        "psa": "psa psangml serumpsa totalpsa",
        "mutation": "mutation mutationstatus mutationresult",
        "stage": "stage tstage",
        "grade": "grade",
        "specimen": "specimen specimentype sampletype",
        "diagnosis": "diagnosis class dx",
        "set": "set split",
        "tumour_fraction": "tumourfraction tumorfraction",
        "global_methylation": "globalmethylation",
        "conversion": "conversion conversionefficiency",
        "mad": "mad gcmapmad gcmapcorrectionmad",
    }
)
_SEXES = vocabulary(
    {"male": "m male man men männlich", "female": "f female woman women w weiblich", "": "u unknown x other"}
)
_MUTATIONS = vocabulary(
    {
        "yes": "positive pos yes y true 1 detected mutant mutated present",
        "no": "negative neg no n false 0 notdetected wildtype wt absent",
        "": "unknown nottested pending",
    }
)
_WORDS = {
    "diagnosis": vocabulary(
        {
            "cancer": "cancer case tumour tumor malignant positive pca bca prostatecancer bladdercancer",
            "benign": "benign control healthy normal negative bph hc nocancer noncancer healthycontrol",
        }
    ),
    "specimen": vocabulary(
        {
            "urine": "urine voidedurine midstreamurine",
            "plasma": "plasma bloodplasma",
            "tissue": "tissue tumour tumor tumourtissue tumortissue",
            "control": "blank negativecontrol extractionblank ntc",
        }
    ),
    "set": vocabulary({"markers": "markers marker discovery", "train": "train training", "test": "test testing"}),
}


def find_header(sheet: Sheet) -> int | None:
    """The row that names a sample column beside at least one known detail."""
    for row, words in enumerate(sheet.top):
        roles = _roles(words)
        if "sample" in roles and len(roles) > 1:
            return row
    return None


def _roles(words: Sequence[str]) -> dict[str, int]:
    roles: dict[str, int] = {}
    for column, found in enumerate(words):
        if found in COLUMNS:
            roles.setdefault(COLUMNS[found], column)
    if "sample" not in roles:
        if "id" in words:
            roles["sample"] = words.index("id")
        elif "name" in roles and "class" in words:  # MicrobiomeAnalyst's #NAME
            roles["sample"] = roles.pop("name")
        elif "patient" in roles:
            roles["sample"] = roles["patient"]
    return roles


def read_sample_sheet(sheet: Sheet, date_order: str) -> tuple[SampleInfo, ...]:
    header = find_header(sheet)
    if header is None:
        header = next((row for row, words in enumerate(sheet.top) if "sample" in _roles(words)), None)
    if header is None:
        raise InputError(f"{sheet.title} has no “sample” column, so it is not a sample sheet. Add that header.")
    words = [word(cell) for cell in sheet.rows[header]]
    roles = _roles(words)
    for role in ("sample", "sex", "age", "diagnosis"):
        if role in roles and words.count(words[roles[role]]) > 1:
            raise sheet.error(header, f"two columns are headed “{text(sheet.rows[header][roles[role]])}”. Keep one.")
    rows = [row for row in sheet.rows_under(header) if not text(sheet.rows[row][0]).startswith(("#q2:", "```"))]
    sheet.require_headed(header, rows)
    others = {text(cell): c for c, cell in enumerate(sheet.rows[header]) if cell != "" and c not in roles.values()}
    infos = _read_details(sheet, rows, roles, others, date_order)
    return tuple(merge(infos, sheet.title).values())


def details_beside(sheet: Sheet, words: Sequence[str], rows: Sequence[int], owner: int) -> tuple[SampleInfo, ...]:
    """Patients' details in a table of measurements, so that a woman listed there is not scored as a man."""
    infos = []
    for column, role in enumerate(map(COLUMNS.get, words)):
        if role in ("patient", "sex", "age", "psa", "diagnosis") and column != owner:
            for row in rows:
                with suppress(InputError):  # a study's own coding of a detail is no reason to refuse its data
                    infos += _read_details(sheet, [row], {"sample": owner, role: column}, {}, "")
    return tuple(merge(infos, sheet.title).values())


def _read_details(
    sheet: Sheet, rows: Sequence[int], roles: Mapping[str, int], others: Mapping[str, int], date_order: str
) -> list[SampleInfo]:
    dated = [roles[role] for role in ("born", "collected") if role in roles]
    order = order_shown(sheet.rows[row][column] for row in rows for column in dated) or date_order
    infos = []
    for row in rows:
        cells = sheet.rows[row]
        if cells[roles["sample"]] == "":
            continue
        values: dict[str, Any] = {}
        for role, column in roles.items():
            try:
                values[role] = _value(role, cells[column], order)
            except ValueError as reason:
                raise sheet.error(row, f"{role.replace('_', ' ')} “{text(cells[column])}” {reason}.") from None
        extra = {header: text(cells[column]) for header, column in others.items() if cells[column] != ""}
        info = SampleInfo(**{role: value for role, value in values.items() if value is not None}, extra=extra)
        if info.born and info.age is None and not 0 <= (info.years or 0) <= 125:
            raise sheet.error(row, f"the birth date {info.born} gives an impossible age. Correct it.")
        infos.append(info)
    return infos


def _value(role: str, cell: Cell, date_order: str) -> object:
    if role in ("sample", "patient", "name"):
        return text(cell)
    if role == "mutation" and cell in ("+", "-"):
        return cell == "+"
    if is_missing(cell) or word(cell) == "unknown":
        return None
    if text(cell).startswith("#"):
        raise ValueError("is a spreadsheet error or formula. Open the file, correct it and save it")
    if role in ("born", "collected"):
        return read_date(cell, date_order)
    if role == "sex":
        if word(cell) not in _SEXES:
            raise ValueError("is not understood. Write male or female")
        return _SEXES[word(cell)]
    if role == "mutation":
        if word(cell) not in _MUTATIONS:
            raise ValueError("is not understood. Write positive or negative")
        return {"yes": True, "no": False, "": None}[_MUTATIONS[word(cell)]]
    if role == "age":
        age = small_number(re.sub(r"(?i)\s*(y|yrs?|years?)$", "", text(cell)))
        if age is None or not 0 <= age <= 125:
            raise ValueError("is not an age in years. Correct it")
        return age
    if role == "psa":
        level = re.sub(r"(?i)\s*ng/ml$", "", text(cell))
        if (number := small_number(level.lstrip("<>≤≥= "))) is None or number < 0:
            raise ValueError("is not a level in ng/mL. Correct it")
        return f"{level[0] if level[0] in '<>≤≥' else ''}{number:g}"
    if role in ("tumour_fraction", "global_methylation", "conversion", "mad"):
        share = small_number(cell)
        if share is not None and text(cell).endswith("%"):
            share /= 100
        if share is None or not 0 <= share <= (10 if role == "mad" else 1):
            raise ValueError("is not a fraction from 0 to 1. Write it so, or with a % sign")
        return share
    return _WORDS.get(role, {}).get(word(cell), text(cell))


def merge(infos: Iterable[SampleInfo], where: str) -> dict[str, SampleInfo]:
    """One entry a sample. Entries may add to one another, but not disagree."""
    merged: dict[str, SampleInfo] = {}
    for info in infos:
        known = merged.setdefault(info.sample, info)
        if known is info:
            continue
        added: dict[str, Any] = {"extra": known.extra | info.extra}
        for name in (detail.name for detail in fields(SampleInfo) if detail.name != "extra"):
            old, new = getattr(known, name), getattr(info, name)
            if old in ("", None):
                added[name] = new
            elif new not in ("", None, old):
                raise InputError(
                    f"{where}: sample “{info.sample}” is listed twice, with {name.replace('_', ' ')} "
                    f"“{old}” and “{new}”. Keep the right entry."
                )
        merged[info.sample] = replace(known, **added)
    return merged
