"""Whether it is known who a sample is from, and whether the model is meant for them."""

import math
from collections.abc import Iterator

from engine.domain.assay import Assay
from engine.domain.details import is_id
from engine.domain.finding import Effect, Flag
from engine.domain.model import Population
from engine.domain.patient import Sex
from engine.domain.sample import Sample
from engine.domain.sample_info import COMMON_COLUMNS, SampleInfo
from engine.workflow.directory import Identity

_BEAR_ON_EVERY_CALL = {"sample", "sex", "age", "born", "collected", "specimen"}


def identity_flags(identity: Identity, assay: Assay[Sample]) -> Iterator[Flag]:
    name = identity.info.sample
    if not is_id(name):
        message = f"“{name}” stands where a sample ID was lost, and may be several patients. Correct it in the file."
        yield Flag("not_an_id", message, Effect.NO_CALL)
    elif identity.unlisted:
        near = f" It has “{identity.near_match}”, which may be the same." if identity.near_match else ""
        message = f"The sample sheet does not list this sample.{near} Match it, or give the patient's details."
        yield Flag("not_in_sheet", message, Effect.NO_CALL)
    own = {each.key: each.bears_on_call for each in assay.sheet_fields}
    for fault in identity.info.faults:
        if fault.blocks or fault.column in _BEAR_ON_EVERY_CALL or own.get(fault.column):
            yield Flag("details_in_doubt", fault.message, Effect.NO_CALL)
        elif fault.column in own or fault.column in COMMON_COLUMNS:
            yield Flag("detail_unread", fault.message)


def population_flags(info: SampleInfo, population: Population, sex_implied: bool) -> list[Flag]:
    def outside(reason: str) -> Flag:
        who = str(population).lower()
        return Flag("outside_population", f"The model was made for {who}, and {reason}.", Effect.NO_CALL)

    flags, sex, age = [], info.patient.sex, info.years
    if info.specimen.kind.is_not_urine:
        flags.append(
            Flag("wrong_specimen", f"The test is for urine, and this is {info.specimen.word}.", Effect.NO_CALL)
        )
    unknown = []
    if (population.men_only or population.women_only) and not sex and not sex_implied:
        unknown.append("sex")
    if population.older_than is not None and age is None:
        unknown.append("age")
    if (population.men_only and sex is Sex.FEMALE) or (population.women_only and sex is Sex.MALE):
        flags.append(outside(f"this patient is a {'man' if sex is Sex.MALE else 'woman'}"))
    elif population.older_than is not None and age is not None and math.floor(age) <= population.older_than:
        flags.append(outside(f"this patient is {age:g}"))
    elif unknown:
        message = f"The model is for {str(population).lower()}. Add a sample sheet with the patient's "
        flags.append(Flag("population_unknown", message + " and ".join(unknown) + " to check that it applies."))
    return flags
