"""Who a calibration rests on, and their scores."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace
from datetime import date

import numpy as np

from engine.core.arrays import Floats
from engine.core.errors import InputError
from engine.core.jobs import UNWATCHED, Job
from engine.core.options import Choices, Option
from engine.domain.cohort import Group
from engine.domain.context import Context
from engine.domain.model import Evidence, Model, ModelCard
from engine.domain.sample import Sample
from engine.domain.sample_info import Diagnosis, patient_of
from engine.stats.reference_limits import references_needed
from engine.workflow.evaluation import report_sections
from engine.workflow.evaluation.enrolment import Pool, commonest_reasons, require_same_test
from engine.workflow.evaluation.own_patients import Met, own_samples
from engine.workflow.evaluation.purposes import wanted_specificity
from engine.workflow.identity_flags import population_flags
from engine.workflow.models.file import bundled_source, seal

FEWEST_REFERENCES = 20
LEAVE_OUT = Option("leave_out", "References to leave out", "", "IDs, separated by commas")
_MOST_FOLDS = 50


def why_not_calibratable(card: ModelCard) -> str:
    if card.has_simulated_weights:
        return f"The weights of {card.name} come from simulated patients, and cancer-free samples cannot test them."
    if card.is_calibrated and not bundled_source(card):
        return f"{card.name} is calibrated already. Start from the model that it was made from."
    return ""


@dataclass(frozen=True)
class References:
    pool: Pool
    model: Model  # whose weights it starts from
    group: Group[Sample]  # they set the baseline and the cut-off
    by_hand: Group[Sample]  # references that the user left out. Verification counts them all the same
    cancers: Group[Sample]
    unscored_cancers: int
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


def choose_references(
    pool: Pool, model: Model, choices: Choices, context: Context, job: Job = UNWATCHED, known: Collection[Met] = ()
) -> References:
    """`known` are the patients that the record says the model was fitted to."""
    require_same_test(pool, model)
    if why := why_not_calibratable(model.card):
        raise InputError(f"{why} Without a model named, calibration starts from {pool.assay.calibration_model}.")
    if source := bundled_source(model.card):  # any baseline is replaced, so it starts again from the weights
        model, known = source, ()
    by_hand = [name.strip() for name in choices.text(LEAVE_OUT).split(",") if name.strip()]
    if unknown := [name for name in by_hand if name not in pool.infos]:
        raise InputError(f"“{unknown[0]}” is to be left out, but no sample has that ID.")
    left_out = _not_intended(pool, model) | own_samples(pool.assay, model, pool.group(pool.samples), known)
    left_out |= pool.unlabelled()

    def labelled(diagnosis: Diagnosis) -> Group[Sample]:
        return pool.group([s for s in pool.samples if s.id not in left_out and pool.infos[s.id].diagnosis is diagnosis])

    with_cancer = {patient_of(info) for info in pool.infos.values() if info.diagnosis is Diagnosis.CANCER}
    for info in labelled(Diagnosis.BENIGN).infos:
        if patient_of(info) in with_cancer:
            left_out[info.sample] = "The same patient has a cancer sample"
    tried = set(labelled(Diagnosis.CANCER).patients)
    if (candidates := labelled(Diagnosis.BENIGN)).samples:
        # The baseline is robust, so a first one from all of them is good enough to find those that fail a check.
        trial = with_baseline(pool, model, candidates, context)
        trial = replace(trial, card=replace(trial.card, evidence=Evidence.CALIBRATED))
        everyone = pool.group([*candidates.samples, *labelled(Diagnosis.CANCER).samples])
        left_out |= report_sections.why_unscored(pool.score(everyone, trial, job))
    aside = pool.group([sample for sample in labelled(Diagnosis.BENIGN).samples if sample.id in by_hand])
    left_out |= {sample.id: "Left out of the baseline by hand" for sample in aside.samples}
    for diagnosis in (Diagnosis.BENIGN, Diagnosis.CANCER):
        left_out |= _second_samples(pool, labelled(diagnosis))
    benign, cancers = labelled(Diagnosis.BENIGN), labelled(Diagnosis.CANCER)
    fewest = max(FEWEST_REFERENCES, references_needed(wanted_specificity(choices)))
    return References(pool, model, benign, aside, cancers, len(tried - set(cancers.patients)), left_out, fewest)


def _not_intended(pool: Pool, model: Model) -> dict[str, str]:
    reasons: dict[str, str] = {}
    for name, info in pool.infos.items():
        for flag in population_flags(info, model.card.population, pool.assay.men_only):
            if flag.effect.blocks:
                reasons.setdefault(name, "Not urine" if flag.code == "wrong_specimen" else "Not an intended patient")
            elif info.diagnosis is Diagnosis.BENIGN:
                reasons.setdefault(name, "Sex or age not given")
    return reasons


def _second_samples(pool: Pool, group: Group[Sample]) -> dict[str, str]:
    """A patient's first urine counts, as it was last measured."""

    def order(sample: Sample) -> tuple[date, int]:
        return pool.infos[sample.id].specimen.collected or date.max, -pool.records.get(sample.id, 0)

    seen: set[str] = set()
    reasons = {}
    for sample in sorted(group.samples, key=order):
        marks = {patient_of(pool.infos[sample.id]), sample.fingerprint}
        if marks & seen:
            reasons[sample.id] = "A second sample of one patient, or the same values again"
        seen |= marks
    return reasons


def with_baseline(pool: Pool, model: Model, group: Group[Sample], context: Context) -> Model:
    parameters = pool.assay.calibrator().fit(model, group, context)
    return seal(pool.assay, model.card, parameters, np.array(model.known.inputs))


def scores_without_themselves(references: References, context: Context, job: Job) -> dict[str, Floats]:
    """By part of the model; NaN where a reference lacks that part's inputs."""
    pool, samples = references.pool, references.group.samples
    folds = min(len(samples), _MOST_FOLDS)
    scores = {part: np.full(len(samples), np.nan) for part in references.model.card.references}
    for fold in range(folds):
        job.step(fold / folds, "Judging each reference without itself")
        others = pool.group([sample for at, sample in enumerate(samples) if at % folds != fold])
        model = with_baseline(pool, references.model, others, context)
        for part, own in pool.assay.calibrator().scores(model, pool.group(samples[fold::folds])).items():
            if part in scores:
                scores[part][fold::folds] = own
    return scores
