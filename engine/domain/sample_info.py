"""All that the sample sheet says of one sample."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from datetime import date
from enum import StrEnum
from typing import TypeVar

from engine.core.errors import InputError
from engine.domain.patient import Patient, Sex
from engine.domain.specimen import Specimen, SpecimenKind

FieldValue = str | float | bool
Detail = FieldValue | date
COMMON_COLUMNS = (
    "sample", "patient", "name", "sex", "age", "born", "collected", "specimen", "diagnosis", "stage", "grade", "set",
)  # fmt: skip
Word = TypeVar("Word", SpecimenKind, "Diagnosis")


class Diagnosis(StrEnum):
    UNSTATED = ""
    CANCER = "cancer"
    BENIGN = "benign"
    OTHER = "other"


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
            "diagnosis": self.diagnosis_word,
            "stage": self.stage,
            "grade": self.grade,
            "set": self.set,
            **self.fields,
        }
        return {column: value for column, value in row.items() if value is not None and value != ""}


def info_from(details: Mapping[str, Detail], extra: Mapping[str, str] | None = None) -> SampleInfo:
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
    )


def merge(infos: Iterable[SampleInfo], where: str) -> dict[str, SampleInfo]:
    """One entry a sample. Entries may add to one another, but not disagree."""
    merged: dict[str, SampleInfo] = {}
    for info in infos:
        known = merged.setdefault(info.sample, info)
        if known is info:
            continue
        details = known.details
        for column, new in info.details.items():
            if details.setdefault(column, new) != new:
                raise InputError(
                    f"{where}: sample “{info.sample}” is listed twice, with {column.replace('_', ' ')} "
                    f"“{details[column]}” and “{new}”. Keep the right entry."
                )
        merged[info.sample] = info_from(details, {**known.extra, **info.extra})
    return merged


def patient_of(info: SampleInfo) -> str:
    """Equal for the samples of one patient."""
    return f"patient {info.patient.id.casefold()}" if info.patient.id else f"sample {info.sample}"
