"""All that the sample sheet says of one sample."""

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import date
from enum import StrEnum
from typing import TypeVar

from engine.domain.patient import Patient, Sex
from engine.domain.specimen import Specimen, SpecimenKind
from engine.files.numbers import is_missing
from engine.files.sheet import word

FieldValue = str | float | bool
Detail = FieldValue | date
COMMON_COLUMNS = (
    "sample", "patient", "name", "sex", "age", "born", "collected", "specimen", "requester", "comment",
    "diagnosis", "stage", "grade", "set",
)  # fmt: skip
Word = TypeVar("Word", SpecimenKind, "Diagnosis")

_RUN_HEADER = re.compile("(seq|sequencing|q?pcr|library)?(plate|run|batch|flowcell)(id|no|number|name)?")


class Diagnosis(StrEnum):
    UNSTATED = ""
    CANCER = "cancer"
    BENIGN = "benign"
    OTHER = "other"


@dataclass(frozen=True)
class Fault:
    """A detail that cannot be read, or that another denies. It concerns its own sample only."""

    column: str
    message: str
    cell: str = ""  # as written, if it could not be read
    blocks: bool = False  # whatever its column, since it leaves in doubt who the patient is


@dataclass(frozen=True)
class SampleInfo:
    specimen: Specimen
    patient: Patient = field(default_factory=Patient)
    diagnosis: Diagnosis = Diagnosis.UNSTATED
    other_diagnosis: str = ""  # the sheet's own word, if it is neither of ours
    stage: str = ""
    grade: str = ""
    set: str = ""
    fields: Mapping[str, FieldValue] = field(default_factory=dict)  # those that a test declares, by their keys
    extra: Mapping[str, str] = field(default_factory=dict)  # any other column, by its header
    requester: str = ""
    comment: str = ""
    faults: tuple[Fault, ...] = ()

    def named(self, sample: str) -> "SampleInfo":
        return self if sample == self.sample else replace(self, specimen=replace(self.specimen, id=sample))

    @property
    def sample(self) -> str:
        return self.specimen.id

    @property
    def years(self) -> float | None:
        """Age at collection; with no collection date, today."""
        born, on = self.patient.born, self.specimen.collected or date.today()
        if self.patient.age is not None or born is None:
            return self.patient.age
        return on.year - born.year - ((on.month, on.day) < (born.month, born.day))

    @property
    def run(self) -> str:
        """The plate or batch that the sheet says it was in."""
        cells = (cell for column, cell in sorted(self.extra.items()) if _RUN_HEADER.fullmatch(word(column)))
        return next((cell.casefold() for cell in cells if not is_missing(cell)), "")

    def has_cancer_elsewhere(self, organ: str) -> bool:
        """The diagnosis names another organ's cancer."""
        return bool(organ) and self.fields.get("organ", organ) != organ

    @property
    def diagnosis_word(self) -> str:
        return self.other_diagnosis or self.diagnosis.value

    @property
    def details(self) -> dict[str, Detail]:
        """As a row of the sheet: what is known, by column."""
        patient = self.patient
        row: dict[str, Detail | None] = {
            "sample": self.sample,
            "patient": patient.id,
            "name": patient.name,
            "sex": patient.sex.value,
            "age": patient.age,
            "born": patient.born,
            "collected": self.specimen.collected,
            "specimen": self.specimen.word,
            "requester": self.requester,
            "comment": self.comment,
            "diagnosis": self.diagnosis_word,
            "stage": self.stage,
            "grade": self.grade,
            "set": self.set,
            **self.fields,
        }
        return {column: value for column, value in row.items() if value is not None and value != ""}


def info_from(
    details: Mapping[str, Detail], extra: Mapping[str, str] | None = None, faults: Iterable[Fault] = ()
) -> SampleInfo:
    """The reverse of `SampleInfo.details`."""

    def text(column: str) -> str:
        return str(details.get(column, ""))

    def day(column: str) -> date | None:
        return found if isinstance(found := details.get(column), date) else None

    def known(kind: type[Word], column: str) -> tuple[Word, str]:
        ours = text(column) in kind.__members__.values() and text(column) != kind.OTHER
        return (kind(text(column)), "") if ours else (kind.OTHER, text(column))

    age = details.get("age")
    return SampleInfo(
        Specimen(text("sample"), *known(SpecimenKind, "specimen"), day("collected")),
        Patient(
            text("patient"), text("name"), Sex(text("sex")), day("born"), age if isinstance(age, float | int) else None
        ),
        *known(Diagnosis, "diagnosis"),
        text("stage"),
        text("grade"),
        text("set"),
        {key: value for key, value in details.items() if key not in COMMON_COLUMNS and not isinstance(value, date)},
        dict(extra or {}),
        text("requester"),
        text("comment"),
        tuple(faults),
    )


def merge(infos: Iterable[SampleInfo]) -> dict[str, SampleInfo]:
    """One entry a sample. Entries may add to one another; where they disagree, neither is believed."""
    by_sample: dict[str, list[SampleInfo]] = defaultdict(list)
    for info in infos:
        by_sample[info.sample].append(info)
    return {sample: own[0] if len(own) == 1 else _joined(own) for sample, own in by_sample.items()}


def _joined(infos: Sequence[SampleInfo]) -> SampleInfo:
    told: dict[str, dict[str, Detail]] = defaultdict(dict)
    for info in infos:
        for column, value in info.details.items():
            told[column].setdefault(str(value).casefold(), value)
    details = {column: next(iter(values.values())) for column, values in told.items()}
    faults = [fault for info in infos for fault in info.faults]
    for column, values in told.items():
        if len(values) > 1 and column in ("requester", "comment"):
            details[column] = "; ".join(map(str, values.values()))
        elif len(values) > 1:
            both = " and ".join(f"“{value}”" for value in list(values.values())[:2])
            what = {"born": "birth date", "collected": "collection date"}.get(column, column.replace("_", " "))
            message = f"This sample is listed twice, with {what} {both}. Keep the right entry."
            faults.append(Fault(column, message, blocks=column in ("patient", "name")))
            del details[column]
    if any(fault.blocks for fault in faults):  # or one patient's name could stand over another's birth date
        details = {"sample": infos[0].sample}
    extra = {header: value for info in infos for header, value in info.extra.items()}
    return info_from(details, extra, dict.fromkeys(faults))


def patient_of(info: SampleInfo) -> str:
    """Equal for the samples of one patient."""
    known_as = info.patient.id or info.patient.name
    return f"patient {known_as.casefold()}" if known_as else f"sample {info.sample}"
