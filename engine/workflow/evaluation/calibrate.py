"""Setting a model's baseline and cut-off from a lab's own cancer-free patients."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import date

import numpy as np

from engine.core.arrays import Floats
from engine.core.errors import InputError, counted
from engine.core.jobs import UNWATCHED, Job
from engine.core.options import Choices, Option
from engine.domain.cohort import Group
from engine.domain.context import Context
from engine.domain.document import Document
from engine.domain.model import Evidence, Model, ModelCard, Reference
from engine.domain.result import Result
from engine.domain.sample import Sample
from engine.domain.sample_info import Diagnosis, patient_of
from engine.stats.reference_limits import reference_cutoff, references_needed
from engine.stats.roc import just_above
from engine.workflow.evaluation import report_sections
from engine.workflow.evaluation.calibration_report import calibration_document
from engine.workflow.evaluation.enrolment import Pool, commonest_reasons, require_same_test
from engine.workflow.evaluation.own_patients import Met, fitted_to, met
from engine.workflow.identity_flags import population_flags
from engine.workflow.models.file import seal

FEWEST_REFERENCES = 20
SPECIFICITY = Option(
    "specificity", "Specificity, at least", 0.8, "A higher one finds fewer cancers.", low=0.5, high=0.999
)
LEAVE_OUT = Option("leave_out", "References to leave out", "", "IDs, separated by commas")
OPTIONS = (SPECIFICITY, LEAVE_OUT)
_BY_HAND = "Left out by hand"
_MOST_FOLDS = 50


def why_not_calibratable(card: ModelCard) -> str:
    if card.has_simulated_weights:
        return f"The weights of {card.name} come from simulated patients, and cancer-free samples cannot test them."
    if card.evidence is Evidence.CALIBRATED:
        return f"{card.name} is calibrated already. Start from the model that it was made from."
    return ""


@dataclass(frozen=True)
class References:
    """Who a calibration would rest on."""

    pool: Pool
    model: Model
    group: Group[Sample]
    cancers: Group[Sample]
    left_out: Mapping[str, str]
    fewest: int

    @property
    def obstacle(self) -> str:
        if len(self.group.samples) >= self.fewest:
            return ""
        who = str(self.model.card.population).lower()
        return (
            f"Calibration needs at least {self.fewest} cancer-free patients ({who}), "
            f"marked benign; there are {len(self.group.samples)}.{commonest_reasons(self.left_out)}"
        )


@dataclass(frozen=True)
class Calibration:
    model: Model
    references: References
    cancers: Sequence[Result]
    odd: Sequence[str]
    document: Document

    @property
    def met(self) -> frozenset[Met]:
        return met(self.references.group)


def choose_references(pool: Pool, model: Model, choices: Choices, context: Context, job: Job = UNWATCHED) -> References:
    require_same_test(pool, model)
    if why := why_not_calibratable(model.card):
        raise InputError(f"{why} Without a model named, calibration starts from {pool.assay.calibration_model}.")
    by_hand = [name.strip() for name in choices.text(LEAVE_OUT).split(",") if name.strip()]
    if unknown := [name for name in by_hand if name not in pool.infos]:
        raise InputError(f"“{unknown[0]}” is to be left out, but no sample has that ID.")
    left_out = dict.fromkeys(by_hand, _BY_HAND) | pool.unlabelled()
    for name, info in pool.infos.items():
        for flag in population_flags(info, model.card.population, pool.assay.men_only):
            if flag.effect.blocks:
                left_out.setdefault(name, "Not urine" if flag.code == "wrong_specimen" else "Not an intended patient")
            elif info.diagnosis is Diagnosis.BENIGN:
                left_out.setdefault(name, "Sex or age not given")

    def labelled(diagnosis: Diagnosis) -> Group[Sample]:
        return pool.group([s for s in pool.samples if s.id not in left_out and pool.infos[s.id].diagnosis is diagnosis])

    with_cancer = {patient_of(info) for info in pool.infos.values() if info.diagnosis is Diagnosis.CANCER}
    for info in labelled(Diagnosis.BENIGN).infos:
        if patient_of(info) in with_cancer:
            left_out[info.sample] = "The same patient has a cancer sample"
    if (candidates := labelled(Diagnosis.BENIGN)).samples:
        # The baseline is robust, so a first one from all of them is good enough to find those that fail a check.
        trial = _with_baseline(pool, model, candidates, context)
        trial = replace(trial, card=replace(trial.card, evidence=Evidence.CALIBRATED))
        left_out |= report_sections.why_unscored(pool.score(candidates, trial, job))
    seen: set[str] = set()
    for sample in labelled(Diagnosis.BENIGN).samples:
        marks = {patient_of(pool.infos[sample.id]), sample.fingerprint}
        if marks & seen:
            left_out[sample.id] = "A second sample of one patient, or the same values again"
        seen |= marks
    fewest = max(FEWEST_REFERENCES, references_needed(choices.number(SPECIFICITY)))
    return References(pool, model, labelled(Diagnosis.BENIGN), labelled(Diagnosis.CANCER), left_out, fewest)


def _with_baseline(pool: Pool, model: Model, group: Group[Sample], context: Context) -> Model:
    parameters = pool.assay.calibrator().fit(model, group, context)
    return seal(pool.assay, model.card, parameters, np.array(model.known.inputs))


def _scores_without_themselves(references: References, context: Context, job: Job) -> dict[str, Floats]:
    """By part of the model; NaN where a reference lacks that part's inputs."""
    pool, samples = references.pool, references.group.samples
    folds = min(len(samples), _MOST_FOLDS)
    scores = {part: np.full(len(samples), np.nan) for part in references.model.card.references}
    for fold in range(folds):
        job.step(fold / folds, "Judging each reference without itself")
        others = pool.group([sample for at, sample in enumerate(samples) if at % folds != fold])
        model = _with_baseline(pool, references.model, others, context)
        for part, own in pool.assay.calibrator().scores(model, pool.group(samples[fold::folds])).items():
            if part in scores:
                scores[part][fold::folds] = own
    return scores


def _reference(references: References, source: Reference, scores: Floats, specificity: float) -> Reference:
    keeps_scale = references.pool.assay.calibrator().keeps_scale
    floor = just_above(max(source.benign)) if keeps_scale else -np.inf
    cutoff, measured = reference_cutoff(scores, specificity, floor)
    whose = f"{len(scores)} {'synthetic' if references.pool.is_example else 'of the lab’s'} cancer-free patients"
    origin = f"Set for a specificity of at least {100 * specificity:g}% on {whose}, each scored without itself."
    if cutoff == floor:
        origin = (
            f"Above every healthy profile elsewhere, which leaves at least {100 * specificity:g}% of {whose} under it."
        )
    if dropped := sum(reason == _BY_HAND for reason in references.left_out.values()):
        origin += f" {counted(dropped, 'more sample')} left out by hand."
    return Reference(
        cutoff, origin, (), tuple(np.sort(scores).tolist()), None, whose, specificity=measured, source=source
    )


def calibrate(references: References, choices: Choices, context: Context, job: Job = UNWATCHED) -> Calibration:
    if references.obstacle:
        raise InputError(references.obstacle)
    pool, group, old = references.pool, references.group, references.model.card
    scores = _scores_without_themselves(references, context, job.part(0, 0.9))
    parts = {
        part: _reference(references, old.references[part], own[~np.isnan(own)], choices.number(SPECIFICITY))
        for part, own in scores.items()
        if np.count_nonzero(~np.isnan(own)) >= references.fewest
    }
    card = replace(
        old,
        name=f"{old.name}-calibrated",
        title=f"{old.title}, calibrated",
        version=date.today().isoformat(),
        evidence=Evidence.SIMULATED if pool.is_example else Evidence.CALIBRATED,
        population=group.population(pool.assay.men_only, old.population),
        references=parts,
        source=f"The weights of {old.name} ({old.evidence}), calibrated on {len(group.samples)} cancer-free patients. "
        f"{old.source}",
        limits="Its specificity holds for patients, collection and reagents like those of its references; calibrate "
        "again when they change. No cancer of this lab has tested it.",
        figures=(),
        lab=context.settings.maker,
        fitted_to=fitted_to(pool.assay, references.model, group),
    )
    model = replace(_with_baseline(pool, references.model, group, context), card=card)
    cancers = pool.score(references.cancers, model, job.part(0.9, 1, "Scoring the cancers"))
    settings = [(OPTIONS, choices), (pool.assay.limits, context.limits(pool.assay.key))]
    own_scores = {part: scores[part] for part in parts}
    odd, document = calibration_document(pool, model, group, own_scores, cancers, references.left_out, settings)
    return Calibration(model, references, cancers, odd, document)
