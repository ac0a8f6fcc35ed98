"""From readings to results. Every call is made here, by the same rules for all tests."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from engine.core.errors import InputError, counted, listed
from engine.core.jobs import UNWATCHED, Job
from engine.domain.assay import Assay
from engine.domain.context import Context
from engine.domain.finding import Control, Doubt, Effect, Finding, Flag
from engine.domain.model import Model, Population, Reference
from engine.domain.patient import Sex
from engine.domain.reading import Reading
from engine.domain.result import Call, Result, call_for
from engine.domain.sample import Measured, Sample
from engine.domain.sample_info import SampleInfo
from engine.files import sizes
from engine.files.source import SourceFile
from engine.workflow.assays import assays_in
from engine.workflow.directory import Directory
from engine.workflow.models.library import default_model


@dataclass(frozen=True)
class ScoredBatch:
    results: tuple[Result, ...] = ()
    controls: tuple[Control, ...] = ()
    problems: tuple[InputError, ...] = ()
    notes: tuple[str, ...] = ()
    files: tuple[SourceFile, ...] = ()
    listed_in: Mapping[str, Sequence[str]] = field(
        default_factory=dict
    )  # the IDs in each sample sheet, by its checksum


def gather(
    assay: Assay[Sample], readings: Sequence[Reading], directory: Directory, context: Context
) -> Measured[Sample]:
    measured = assay.measure([r for r in readings if r.assay == assay.key], directory.infos, context)
    sizes.within(len(measured.samples), sizes.SAMPLES, "samples", "This batch")
    return measured


def score_batch(
    readings: Sequence[Reading], context: Context, models: Mapping[str, Model] | None = None, job: Job = UNWATCHED
) -> ScoredBatch:
    """Score with the given model for a test, else with the lab's default."""
    try:
        directory = Directory(readings)
    except InputError as problem:
        return ScoredBatch(problems=(problem,))
    results: list[Result] = []
    controls: list[Control] = []
    problems: list[InputError] = []
    notes: list[str] = []
    present = assays_in(readings)
    for index, assay in enumerate(present):
        try:
            measured = gather(assay, readings, directory, context)
            problems += measured.problems
            notes += measured.notes
            model = (models or {}).get(assay.key) or default_model(assay.key, context.settings)
            part = job.part(index / len(present), (index + 1) / len(present), "Scoring")
            scored, states = score_samples(assay, measured, directory, model, context, part)
            results += scored
            controls += states
        except InputError as problem:
            problems.append(problem)
    if results and directory.files:
        if unused := directory.unused():
            notes.append(f"{counted(len(unused), 'ID')} in the sample sheet matched no sample: {listed(unused)}.")
        if unlisted := [result.sample for result in results if result.info.sample not in directory.infos]:
            notes.append(f"The sample sheet does not list {counted(len(unlisted), 'sample')}: {listed(unlisted)}.")
    listed_in = {
        r.file.sha256: [name for info in r.infos for name in (info.sample, info.patient.id) if name]
        for r in readings
        if r.infos
    }
    return ScoredBatch(
        tuple(results),
        tuple(controls),
        tuple(problems),
        tuple(notes),
        tuple(reading.file for reading in readings),
        listed_in,
    )


def score_samples(
    assay: Assay[Sample],
    measured: Measured[Sample],
    directory: Directory,
    model: Model,
    context: Context,
    job: Job,
    weigh_doubts: bool = True,
) -> tuple[list[Result], Sequence[Control]]:
    """Without `weigh_doubts`, an inconclusive sample keeps its score and its doubts, as a cohort's figures need."""
    infos = directory.match(measured.samples)
    findings, controls = assay.assess(measured, infos, model, context, job)
    prevalence = context.settings.prevalence.get(assay.key)
    return [
        _decide(finding, infos[finding.sample], directory.files, model, assay, prevalence, weigh_doubts)
        for finding in findings
    ], controls


def inconclusive_flags(score: float, doubts: Sequence[Doubt], reference: Reference) -> list[Flag]:
    """A call stands only if it survives the sample's own doubts. There is a flag for each that it does not."""
    positive = reference.is_positive(score)
    deciding = [
        doubt for doubt in doubts if reference.is_positive(doubt.lowest if positive else doubt.highest) != positive
    ]
    return [
        Flag("inconclusive", f"The call depends on {doubt.subject}: {doubt.next_step}.", Effect.NO_CALL)
        for doubt in [doubt for doubt in deciding if not doubt.joint] or deciding
    ]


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


def _decide(
    finding: Finding,
    info: SampleInfo,
    sheets: Mapping[str, SourceFile],
    model: Model,
    assay: Assay[Sample],
    prevalence: float | None,
    weigh_doubts: bool,
) -> Result:
    if finding.part not in model.card.references:  # an unscored sample still shows the model's cut-off
        finding = replace(finding, part=next(iter(model.card.references)), score=None)
    reference, score = model.card.references[finding.part], finding.score
    about_patient = population_flags(info, model.card.population, assay.men_only)
    flags = [*finding.flags, *about_patient]
    invalid = any(flag.effect is Effect.INVALID for flag in flags)
    if weigh_doubts:
        if score is not None and not invalid and not any(flag.effect.blocks for flag in about_patient):
            flags += inconclusive_flags(score, finding.doubts, reference)
        finding = replace(finding, doubts=())
    if any(flag.effect.blocks for flag in flags):
        call = Call.INVALID if invalid else Call.NO_CALL
        finding = replace(finding, score=None, contributions={}, baseline="")
    elif score is None or not math.isfinite(score):
        raise ValueError("a test gave neither a score nor a reason")
    else:
        call = call_for(model.card.evidence, reference.is_positive(score))
        if abs(score - reference.cutoff) < reference.near:
            message = f"The score is within {reference.near:.2g} of the cut-off, so a repeat could give the other call."
            flags.append(Flag("near_cutoff", message))
    flags.sort(key=lambda flag: list(Effect).index(flag.effect), reverse=True)
    sheet = (sheets[info.sample],) if info.sample in sheets else ()
    found: dict[str, Any] = vars(finding) | {"flags": tuple(flags), "companions": finding.companions + sheet}
    # The age is fixed now, so that a reprint next year shows the same one.
    info = replace(info, patient=replace(info.patient, age=info.years))
    return Result(**found, test=assay.title, call=call, info=info, card=model.card, prevalence=prevalence)
