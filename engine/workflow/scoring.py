"""From readings to results. Every call is made here, by the same rules for all tests."""

import math
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from engine.core.clock import now
from engine.core.errors import InputError, counted, listed
from engine.core.jobs import UNWATCHED, Job
from engine.domain.assay import Assay
from engine.domain.consistency import with_record
from engine.domain.context import Context
from engine.domain.finding import Control, Effect, Finding, Flag
from engine.domain.model import Model, ModelState
from engine.domain.observation import scale_name
from engine.domain.reading import Reading
from engine.domain.report import Entry
from engine.domain.result import Call, Result, call_for
from engine.domain.sample import Measured, Sample
from engine.domain.sample_info import SampleInfo
from engine.domain.settings import Settings
from engine.domain.signoff import Signoff
from engine.files import sizes
from engine.files.source import SourceFile
from engine.workflow.assays import ASSAYS, assays_in
from engine.workflow.directory import Directory, Identity
from engine.workflow.identity_flags import identity_flags, population_flags
from engine.workflow.inconclusive import inconclusive_flags
from engine.workflow.models.library import default_model
from engine.workflow.run import Run
from engine.workflow.scored_controls import with_scored_controls

_IN_FAILURE = Flag(
    "measured_in_failure",
    "It was measured at a time when this lab's assay failed to find cancers. Measure it again.",
    Effect.NO_CALL,
)


@dataclass(frozen=True)
class ScoredBatch:
    results: tuple[Result, ...] = ()
    controls: tuple[Control, ...] = ()
    problems: tuple[InputError, ...] = ()
    notes: tuple[str, ...] = ()
    files: tuple[SourceFile, ...] = ()
    # The IDs in each sample sheet, by its checksum.
    listed_in: Mapping[str, Sequence[str]] = field(default_factory=dict)
    identities: Mapping[tuple[str, str], Identity] = field(default_factory=dict)  # by test and sample
    samples: Mapping[tuple[str, str], tuple[Sample, Model]] = field(default_factory=dict)  # likewise
    run: Run | None = None  # as it is to be saved; None while it is not sure which files are its own
    is_reopened: bool = False
    spare_entries: Sequence[SampleInfo] = ()  # those of the sample sheet that matched no sample

    def with_results_of(self, other: "ScoredBatch", keys: Collection[tuple[str, str]]) -> "ScoredBatch":
        """For these tests and samples."""
        theirs = {key: result for result in other.results if (key := (result.card.assay, result.sample)) in keys}
        results = tuple(theirs.get((result.card.assay, result.sample), result) for result in self.results)
        return replace(self, results=results, samples={**self.samples, **{key: other.samples[key] for key in theirs}})

    @property
    def unlisted(self) -> list[Identity]:
        return [identity for identity in self.identities.values() if identity.unlisted]

    @property
    def by_hand(self) -> list[Identity]:
        return [each for each in self.identities.values() if each.adjustments]

    @property
    def unlisted_note(self) -> str:
        names = [identity.info.sample for identity in self.unlisted]
        return f"The sample sheet does not list {counted(len(names), 'sample')}: {listed(names)}." if names else ""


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
    directory = Directory(readings, context.corrections)
    identities: dict[tuple[str, str], Identity] = {}
    samples: dict[tuple[str, str], tuple[Sample, Model]] = {}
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
            matched = _checked_against_record(directory.match(measured.samples), measured.samples, context)
            scored, states = score_samples(assay, measured, matched, model, context, part)
            identities |= {(assay.key, name): identity for name, identity in matched.items()}
            samples |= {(assay.key, sample.id): (sample, model) for sample in measured.samples}
            results += scored
            controls += states
        except InputError as problem:
            problems.append(problem)
    notes += filter(None, (reading.rows_passed_over for reading in readings))
    unused = directory.unused()
    if results and unused:
        notes.append(f"{counted(len(unused), 'ID')} in the sample sheet matched no sample: {listed(unused)}.")
    listed_in = {
        r.file.sha256: [name for info in r.infos for name in (info.sample, info.patient.id) if name]
        for r in readings
        if r.infos
    }
    batch = ScoredBatch(
        tuple(results),
        tuple(controls),
        tuple(problems),
        tuple(notes),
        tuple(reading.file for reading in readings),
        listed_in,
        identities,
        samples,
        spare_entries=[directory.entries[name] for name in unused],
    )
    return replace(batch, notes=(*notes, batch.unlisted_note)) if batch.unlisted else batch


def _checked_against_record(
    identities: Mapping[str, Identity], samples: Sequence[Sample], context: Context
) -> dict[str, Identity]:
    ids = {identity.info.patient.id for identity in identities.values()} - {""}
    known = context.known_patients(ids, {file.sha256 for sample in samples for file in sample.sources})
    return {
        name: replace(each, info=with_record(each.info, *known[each.info.patient.id]))
        if each.info.patient.id in known
        else each
        for name, each in identities.items()
    }


def score_samples(
    assay: Assay[Sample],
    measured: Measured[Sample],
    identities: Mapping[str, Identity],
    model: Model,
    context: Context,
    job: Job,
    weigh_doubts: bool = True,
) -> tuple[list[Result], Sequence[Control]]:
    """Without `weigh_doubts`, an inconclusive sample keeps its score and its doubts, as a cohort's figures need."""
    infos = {name: identity.info for name, identity in identities.items()}
    findings, controls = assay.assess(measured, infos, model, context, job)
    recorded = context.model_state(model)
    if measured.known and not model.card.why_no_calls(recorded):
        findings, controls = with_scored_controls(assay, measured, infos, model, context, findings, controls)
    if recorded is ModelState.VERIFIED and (in_failure := context.measured_in_failure(model)):
        findings = [
            replace(finding, flags=(*finding.flags, _IN_FAILURE)) if sample.fingerprint in in_failure else finding
            for sample, finding in zip(measured.samples, findings, strict=True)
        ]
    return [
        _decide(finding, identities[finding.sample], model, recorded, assay, context.settings, weigh_doubts)
        for finding in findings
    ], controls


def _decide(
    finding: Finding,
    identity: Identity,
    model: Model,
    recorded: ModelState | None,
    assay: Assay[Sample],
    settings: Settings,
    weigh_doubts: bool,
) -> Result:
    if finding.part not in model.card.references:  # an unscored sample still shows the model's cut-off
        finding = replace(finding, part=next(iter(model.card.references)), score=None)
    reference, score = model.card.references[finding.part], finding.score
    info, about_patient = identity.info, list(identity_flags(identity, assay))
    in_doubt = any(flag.effect.blocks for flag in about_patient)
    fit = population_flags(info, model.card.population, assay.men_only)
    about_patient += [flag for flag in fit if flag.effect.blocks or not in_doubt]
    flags = [*finding.flags, *about_patient]
    if why := model.card.why_no_calls(recorded):
        flags = [flag for flag in flags if flag.effect is Effect.INVALID or flag in about_patient]
        flags.append(Flag("not_calibrated", why, Effect.NO_CALL))
        finding = replace(finding, doubts=(), pictures=())
    invalid = any(flag.effect is Effect.INVALID for flag in flags)
    band = settings.bands.get(scale_name(model.card.name, finding.part), 0)
    if weigh_doubts:
        if score is not None and not invalid and not any(flag.effect.blocks for flag in about_patient):
            flags += inconclusive_flags(score, finding.doubts, reference)
            if abs(score - reference.cutoff) < band:
                message = f"The score is within {band:g} of the cut-off, where this lab's repeats disagree. Repeat it."
                flags.append(Flag("inconclusive", message, Effect.NO_CALL))
        finding = replace(finding, doubts=())
    if any(flag.effect.blocks for flag in flags):
        call = Call.INVALID if invalid else Call.NO_CALL
        finding = replace(finding, score=None, marker_score=None, contributions={}, baseline="")
    elif score is None or not math.isfinite(score):
        raise ValueError("a test gave neither a score nor a reason")
    else:
        call = call_for(model.card.evidence, reference.is_positive(score))
        if not band and abs(score - reference.cutoff) < reference.near:
            message = f"The score is within {reference.near:.2g} of the cut-off, so a repeat could give the other call."
            flags.append(Flag("near_cutoff", message))
    flags.sort(key=lambda flag: list(Effect).index(flag.effect), reverse=True)
    found: dict[str, Any] = vars(finding) | {
        "flags": tuple(flags),
        "companions": (*finding.companions, identity.sheet) if identity.sheet else finding.companions,
        "adjustments": (*finding.adjustments, *identity.adjustments),
    }
    # The age is fixed now, so that a reprint next year shows the same one.
    age = info.patient.age if any(fault.column in ("born", "collected") for fault in info.faults) else info.years
    info = replace(info, patient=replace(info.patient, age=age), faults=())
    return Result(
        **found,
        test=assay.title,
        call=call,
        info=info,
        card=model.card,
        model_key=model.key,
        model_state=model.card.state(recorded),
        prevalence=settings.prevalence.get(assay.key),
    )


def unsaved_entries(batch: ScoredBatch) -> list[Entry]:
    run, at = batch.run or Run(), now()
    signoffs = {assay.key: Signoff(at, run.operator, run.lot_of(assay.key), run.instrument) for assay in ASSAYS}
    return [Entry(result, signoffs[result.card.assay]) for result in batch.results]
