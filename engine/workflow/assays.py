"""The tests. A fourth is a new folder and one more entry here."""

from collections.abc import Iterable
from typing import cast

from engine.assays.cfdna.assay import Cfdna
from engine.assays.qpcr.assay import Qpcr
from engine.assays.urobiome.assay import Urobiome
from engine.core.errors import InputError
from engine.domain.assay import Analysis, Assay, QualityStudy
from engine.domain.details import SheetField
from engine.domain.reading import Reading
from engine.domain.sample import Sample, SampleT


def as_listed(assay: Assay[SampleT]) -> Assay[Sample]:
    """Safe, since shared code only ever hands a test the samples that it made itself."""
    return cast(Assay[Sample], assay)


ASSAYS = [as_listed(Qpcr()), as_listed(Urobiome()), as_listed(Cfdna())]


def assay_named(key: str) -> Assay[Sample]:
    for assay in ASSAYS:
        if assay.key == key:
            return assay
    raise InputError(f"This UroCall has no test called “{key}”. It has {', '.join(a.key for a in ASSAYS)}.")


def assays_in(readings: Iterable[Reading]) -> list[Assay[Sample]]:
    keys = {reading.assay for reading in readings}
    return [assay for assay in ASSAYS if assay.key in keys]


def sheet_fields() -> tuple[SheetField, ...]:
    """Those of every test, since one sample sheet may serve several."""
    return tuple(each for assay in ASSAYS for each in assay.sheet_fields)


def analysis_for(assay: Assay[Sample], command: str) -> Analysis[Sample]:
    """Refuses a cohort of another test than the one that offers it."""
    owner, analysis = next(
        (each, offered) for each in ASSAYS for offered in each.analyses if offered.command == command
    )
    if owner is not assay:
        raise InputError(
            f"The {analysis.title} is for {owner.input_title}, and these are files of {assay.short_title}."
        )
    return analysis


def quality_studies() -> dict[str, QualityStudy]:
    return {study.command: study for assay in ASSAYS for study in assay.quality_studies}
