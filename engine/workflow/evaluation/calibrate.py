"""Setting a model up in a lab: cancer-free patients give its baseline and cut-off, and known cancers verify it."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from datetime import date
from functools import cached_property

import numpy as np

from engine.core.arrays import Floats
from engine.core.errors import InputError, counted, listed
from engine.core.jobs import UNWATCHED, Job
from engine.core.options import Choices
from engine.domain.cohort import Group
from engine.domain.context import Context
from engine.domain.finding import Status
from engine.domain.model import WHOLE, Evidence, Model, ModelState, Reference
from engine.domain.sample import Sample
from engine.stats.auc_intervals import auc_interval
from engine.stats.reference_limits import far_out, reference_cutoff
from engine.stats.roc import is_positive, just_above
from engine.workflow.evaluation.acceptance import CONSEQUENCES, MAX_NO_CALL, Criterion
from engine.workflow.evaluation.enrolment import FEWEST_PATIENTS
from engine.workflow.evaluation.own_patients import fitted_to
from engine.workflow.evaluation.purposes import PURPOSE, SPECIFICITY, wanted_specificity
from engine.workflow.evaluation.references import LEAVE_OUT, References, scores_without_themselves, with_baseline
from engine.workflow.evaluation.verification import Verification
from engine.workflow.scored_controls import SCORED_CONTROLS

OPTIONS = (PURPOSE, SPECIFICITY, LEAVE_OUT, CONSEQUENCES)


@dataclass(frozen=True)
class Calibration:
    references: References
    baseline: Model  # it has this lab's parameters, and still its source's card
    scores: Mapping[str, Mapping[str, float]]  # by part and sample. Each reference is scored without itself
    choices: Choices
    context: Context

    def for_purpose(self, purpose: str) -> "Calibration":
        given = {key: value for key, value in self.choices.given.items() if key != SPECIFICITY.key}
        return replace(self, choices=Choices(given | {PURPOSE.key: purpose}))

    def scores_of(self, group: Group[Sample], part: str = WHOLE) -> Floats:
        """Of those that have the part's inputs."""
        return np.array([self.scores[part][each.id] for each in group.samples if each.id in self.scores[part]])

    @cached_property
    def everyone(self) -> Group[Sample]:
        groups = self.references.group, self.references.by_hand, self.references.cancers
        return self.references.pool.group([sample for group in groups for sample in group.samples])

    @cached_property
    def verification(self) -> Verification:
        pool, scores = self.references.pool, self.scores_of(self.everyone)
        return Verification(pool, self.references.model, self.everyone, scores, self.choices, list(self._criteria()))

    def _criteria(self) -> Iterator[Criterion]:
        references, specificity = self.references, wanted_specificity(self.choices)
        if references.pool.has_scored_controls:
            yield self._on_controls(specificity)
        lost, most = references.unscored_cancers, self.choices.number(MAX_NO_CALL)
        tried = lost + len(references.cancers.samples)
        why = f"{lost} of the {tried} cancers get no score, which is over {most:.0%}. Mend the cause first."
        yield Criterion("Cancers with no score", f"At most {most:.0%}", f"{lost} of {tried}", lost <= most * tried, why)
        if len(cancers := self.scores_of(references.cancers)) >= FEWEST_PATIENTS:
            found = int(is_positive(cancers, self.cutoff(WHOLE, specificity).cutoff).sum())
            why = f"At this cut-off the markers find only {found} of {len(cancers)} cancers, as chance alone could."
            met = found > (1 - specificity) * len(cancers) + 1e-9
            yield Criterion("Cancers found", f"Over {1 - specificity:.0%}", f"{found} of {len(cancers)}", met, why)

    def _on_controls(self, specificity: float) -> Criterion:
        """A batch that the model would give no calls cannot verify it."""
        pool, everyone = self.references.pool, self.everyone
        card = replace(
            self.baseline.card, evidence=Evidence.CALIBRATED, references={WHOLE: self.cutoff(WHOLE, specificity)}
        )
        one_a_batch = {(pool.infos[each.id].run, frozenset(each.run_folders)): each for each in everyone.samples}
        results = pool.score(pool.group(list(one_a_batch.values())), replace(self.baseline, card=card), UNWATCHED)
        checks = (check for result in results for check in result.checks if check.name == SCORED_CONTROLS)
        failed = listed(dict.fromkeys(check.found for check in checks if check.status is Status.FAILED), 3)
        why = f"A control got the wrong call ({failed}). Find the cause, and run its batch again."
        return Criterion("Controls", "None gets the wrong call", failed or "None does", not failed, why)

    @property
    def state(self) -> ModelState:
        return ModelState.DEMO if self.references.pool.is_example else self.verification.state

    @property
    def verdict(self) -> str:
        if self.state is ModelState.DEMO:
            would = "would" if self.verification.state is ModelState.VERIFIED else "would not"
            return f"These samples are synthetic, so the model is a Demo. Real ones like them {would} verify it."
        return self.verification.verdict

    @property
    def obstacle(self) -> str:
        """Why the model cannot be saved; "" if it can."""
        return self.verification.verdict if self.verification.is_refuted else ""

    @property
    def parts(self) -> list[str]:
        """A Verified model keeps only those parts whose sensitivity was measured."""
        references = self.references
        fewest_cancers = FEWEST_PATIENTS if self.verification.state is ModelState.VERIFIED else 0
        return [
            part
            for part in self.scores
            if len(self.scores_of(references.group, part)) >= references.fewest
            and len(self.scores_of(references.cancers, part)) >= fewest_cancers
        ]

    def cutoff(self, part: str, specificity: float) -> Reference:
        """From the references alone."""
        references, source = self.references, self.references.model.card.references[part]
        scores, wanted = self.scores_of(references.group, part), f"at least {100 * specificity:g}%"
        floor = just_above(max(source.benign)) if references.pool.assay.calibrator().keeps_scale else -np.inf
        cutoff, measured = reference_cutoff(scores, specificity, floor)
        whose = f"{len(scores)} {'synthetic' if references.pool.is_example else 'of the lab’s'} cancer-free patients"
        origin = f"Set for a specificity of {wanted} on {whose}, each scored without itself."
        if cutoff == floor:
            origin = f"Above every healthy profile elsewhere, which leaves {wanted} of {whose} under it."
        if dropped := len(references.by_hand.samples):
            origin += f" {counted(dropped, 'more sample')} left out by hand."
        benign = tuple(np.sort(scores).tolist())
        return Reference(cutoff, origin, (), benign, None, f"{whose}.", specificity=measured, source=source)

    def with_cancers(self, part: str) -> Reference:
        own = self.cutoff(part, wanted_specificity(self.choices))
        cancers = np.sort(self.scores_of(self.references.cancers, part))
        if not len(cancers):
            return own
        origin = f"{own.origin.rstrip('.')}, and {len(cancers)} with cancer."
        if len(self.scores) > 1:
            origin += f" These figures are of the score {'of the markers alone' if part == WHOLE else part}."
        own = replace(own, cancer=tuple(cancers.tolist()), origin=origin)
        return replace(own, auc=auc_interval(own.labels, own.scores))

    @cached_property
    def model(self) -> Model:
        pool, group, old = self.references.pool, self.references.group, self.references.model.card
        is_verified, specificity = self.verification.state is ModelState.VERIFIED, wanted_specificity(self.choices)
        card = replace(
            old,
            name=f"{old.name}-calibrated",
            title=f"{old.title}, calibrated",
            version=date.today().isoformat(),
            evidence=Evidence.SIMULATED if pool.is_example else Evidence.CALIBRATED,
            population=group.population(pool.assay.men_only, old.population),
            references={p: self.with_cancers(p) if is_verified else self.cutoff(p, specificity) for p in self.parts},
            source=f"The weights of {old.name} ({old.evidence}), calibrated on {len(group.samples)} cancer-free "
            f"patients. {old.source}",
            limits="It holds for patients, collection and reagents like those that it was set up on. "
            "Set it up again when they change.",
            figures=(),
            fitted_to=fitted_to(pool.assay, self.references.model, group),
            lab=self.context.settings.maker,
            weights_of=old.weights_of or old.name,
        )
        return replace(self.baseline, card=card)

    @cached_property
    def odd(self) -> list[str]:
        """References that lie far from the others."""
        group, spread = self.references.group, float(self.references.model.card.reference.scores.std())
        is_odd = far_out(self.scores_of(group), spread / 2)
        return [sample.id for sample, marked in zip(group.samples, is_odd, strict=True) if marked]


def calibrate(references: References, choices: Choices, context: Context, job: Job = UNWATCHED) -> Calibration:
    if references.obstacle:
        raise InputError(references.obstacle)
    pool = references.pool
    baseline = with_baseline(pool, references.model, references.group, context)
    others = pool.group([*references.by_hand.samples, *references.cancers.samples])
    scored = [(references.group, scores_without_themselves(references, context, job))]
    if others.samples:
        scored.append((others, dict(pool.assay.calibrator().scores(baseline, others))))
    scores = {
        part: {
            sample.id: score
            for group, own in scored
            for sample, score in zip(group.samples, own[part].tolist(), strict=True)
            if not np.isnan(score)
        }
        for part in references.model.card.references
    }
    return Calibration(references, baseline, scores, choices, context)
