"""A fixed model against known diagnoses, and adopting it as the lab's own."""

import math
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import date
from functools import cached_property

import numpy as np

from engine.core.errors import InputError
from engine.core.jobs import UNWATCHED, Job
from engine.core.options import Choices
from engine.domain.cohort import Group
from engine.domain.context import Context
from engine.domain.document import Document, Section
from engine.domain.model import WHOLE, Evidence, Model, Reference, measured_reference
from engine.domain.performance import Performance
from engine.domain.result import Result
from engine.domain.sample import Sample
from engine.stats.roc import is_positive
from engine.workflow import explain
from engine.workflow.evaluation import report_sections
from engine.workflow.evaluation.acceptance import FEWEST_FOR_SIMULATED_WEIGHTS, OPTIONS, Acceptance
from engine.workflow.evaluation.enrolment import FEWEST_PATIENTS, Pool, require_same_test, too_few
from engine.workflow.evaluation.own_patients import Met, fitted_to, met, own_samples
from engine.workflow.evaluation.performance_sections import (
    accuracy_section,
    score_table,
    subgroup_section,
    usefulness_section,
)
from engine.workflow.evaluation.proof import Proof
from engine.workflow.evaluation.verification import Verification
from engine.workflow.models.file import seal


@dataclass(frozen=True)
class Validation:
    pool: Pool
    context: Context
    model: Model
    part: str
    performance: Performance[Sample]
    cutoff: float
    left_out: Mapping[str, str]
    results: Sequence[Result]
    choices: Choices
    known: frozenset[Met]  # whom the model was fitted to, as far as the lab's record says

    @property
    def unscored(self) -> list[Result]:
        return [result for result in self.results if result.score is None]

    def at(self, cutoff: float) -> "Validation":
        if not math.isfinite(cutoff):
            raise InputError("The cut-off must be a number.")
        moved = replace(self, cutoff=cutoff, performance=self.performance.called_at(cutoff))
        moved.__dict__.update(verification=self.verification)  # it does not depend on the cut-off
        return moved

    @property
    def own_cutoff(self) -> float:
        return self.model.card.references[self.part].cutoff

    @property
    def cutoff_origin(self) -> str:
        if self.cutoff == self.own_cutoff:
            return "The model's own, fixed before the validation cohort was seen."
        return "Chosen on the validation cohort itself, so its sensitivity and specificity there are optimistic."

    @property
    def reference(self) -> Reference:
        group = self.performance.group
        origin = f"{'A synthetic' if self.pool.is_example else 'A lab’s'} validation cohort: {group}."
        return measured_reference(
            group.labels, self.performance.scores, group.patients, self.cutoff, self.cutoff_origin, origin
        )

    @cached_property
    def acceptance(self) -> Acceptance:
        counts = report_sections.uncalled_and_tried(
            [r for r in self.results if r.score is None or r.part == self.part], self.reference
        )
        fewest = FEWEST_FOR_SIMULATED_WEIGHTS if self.model.card.has_simulated_weights else FEWEST_PATIENTS
        return Acceptance(self.choices, self.performance, *counts, fewest)

    @cached_property
    def verification(self) -> Verification:
        group = self.performance.group
        scores = {r.sample: r.score if r.marker_score is None else r.marker_score for r in self.results}
        markers = np.array([scores[sample.id] for sample in group.samples])
        return Verification(self.pool, self.model, group, markers, self.choices)

    @property
    def obstacle(self) -> str:
        """Why the model cannot be adopted; "" if it can."""
        return self.acceptance.obstacle or (self.verification.verdict if self.verification.is_refuted else "")

    def proof(self) -> Proof:
        model, verification = self.adopted(), self.verification
        own = (self.document(), self.met, self.performance.group, self.pool.controls)
        return Proof(model, model.card.state(verification.state), verification.reason, *own)

    @property
    def _chose_cutoff(self) -> list[Group[Sample]]:
        return [self.performance.group] if self.cutoff != self.own_cutoff else []

    @property
    def met(self) -> frozenset[Met]:
        return self.known | met(*self._chose_cutoff)

    @property
    def adopted_title(self) -> str:
        return f"{self.model.card.title.removesuffix(' (demo)')}, validated"

    def _of_markers(self) -> dict[str, Reference]:
        """Where the score has PSA in it, the markers' own score stays too, since suspension goes by that."""
        old = self.model.card.references.get(WHOLE)
        if old is None or all(result.marker_score is None for result in self.results):
            return {}
        group, scores = self.verification.group, self.verification.scores
        own = (old.cutoff, old.cutoff_origin, self.reference.origin)
        return {WHOLE: measured_reference(group.labels, scores, group.patients, *own)}

    def adopted(self) -> Model:
        """A new model whose ROC context is this cohort. Parts that were not validated are dropped."""
        if self.obstacle:
            raise InputError(self.obstacle)
        old, group = self.model.card, self.performance.group
        references = {**self._of_markers(), self.part: self.acceptance.with_headline(self.reference)}
        card = replace(
            old,
            name=f"{old.name}-validated",
            title=self.adopted_title,
            version=date.today().isoformat(),
            evidence=Evidence.SIMULATED if self.pool.is_example else Evidence.LOCAL,
            population=group.population(self.pool.assay.men_only, old.population),
            fitted_to=fitted_to(self.pool.assay, self.model, *self._chose_cutoff),
            references={part: replace(own, source=old.references[part].source) for part, own in references.items()},
            source=f"The weights of {old.name} ({old.evidence}), validated on {self.performance.group}. {old.source}",
            limits="Validated at one lab, on patients like those of its cohort.",
            figures=tuple(self.performance.facts()[1:]),
            lab=self.context.settings.maker,
            weights_of=old.weights_of or old.name,
        )
        assay = self.pool.assay
        return seal(assay, card, assay.adopted_parameters(self.model, group), np.array(self.model.known.inputs))

    @property
    def _once_adopted(self) -> str:
        if self.pool.is_example:
            return "These samples are synthetic, so it will be a Demo."
        return f"It will be {self.verification.verdict}"

    def document(self) -> Document:
        card, performance = self.model.card, self.performance
        scored = [result for result in self.results if result.sample not in self.left_out]
        unscored = report_sections.unscored_facts(self.results) + report_sections.inconclusive_facts(
            scored, self.reference
        )
        summary = Section(
            "Summary",
            self.obstacle or f"The model meets the acceptance rule, and can be adopted. {self._once_adopted}",
            [
                *self.acceptance.headline_facts("AUC"),
                *explain.model_facts(card, self.reference),
                ("Cohort", str(performance.group)),
                *unscored,
            ],
        )
        prevalence = self.context.settings.prevalence.get(card.assay)
        parts = [
            summary,
            self.acceptance.section(),
            *self.verification.sections(),
            accuracy_section(
                "Accuracy",
                "" if self.obstacle else "The model was fixed before it met these samples.",
                performance,
                self.cutoff,
                prevalence,
            ),
            report_sections.participants_section(self.pool, {"Scored": performance.group}, self.left_out),
            usefulness_section(performance),
            subgroup_section(performance),
            report_sections.provenance_section(
                self.pool,
                [(OPTIONS, self.choices), (self.pool.assay.limits, self.context.limits(self.pool.assay.key))],
                [score_table(performance, "Scores")],
            ),
        ]
        simulated = self.pool.is_example or card.evidence is Evidence.SIMULATED
        return Document("Validation report", f"{self.pool.assay.title}: {card.title}", parts, simulated, signed=True)


def validate(
    pool: Pool,
    model: Model,
    context: Context,
    job: Job = UNWATCHED,
    choices: Choices | None = None,
    known: frozenset[Met] = frozenset(),
) -> Validation:
    require_same_test(pool, model)
    if model.card.evidence is Evidence.EXTERNAL:
        raise InputError(f"{model.card.name} has no baseline in this lab yet. Calibrate it, then validate that model.")
    left_out = own_samples(pool.assay, model, pool.group(pool.samples), known)
    left_out |= pool.unlabelled()
    labelled = pool.group([sample for sample in pool.samples if sample.id not in left_out])
    # The published index's 0.1% rule stands in for a lab's own evidence, so the weights are tried here as if adopted.
    as_adopted = replace(model, card=replace(model.card, evidence=Evidence.LOCAL))
    results = pool.score(labelled, as_adopted, job.part(0, 0.9, "Scoring"))
    # Scores of different parts of a model are on different scales, and cannot share a curve.
    parts = Counter(result.part for result in results if result.score is not None)
    part = max(model.card.references, key=parts.__getitem__)
    scores = {result.sample: result.score for result in results if result.score is not None and result.part == part}
    left_out |= {r.sample: "Has other inputs than most of the cohort" for r in results if r.sample not in scores}
    left_out |= report_sections.why_unscored(results)
    group = pool.group([sample for sample in labelled.samples if sample.id in scores])
    if obstacle := too_few(group, 1, "Validation", left_out):
        raise InputError(obstacle)
    values, cutoff = np.array([scores[sample.id] for sample in group.samples]), model.card.references[part].cutoff
    return Validation(
        pool,
        context,
        model,
        part,
        Performance(group, values, is_positive(values, cutoff)),
        cutoff,
        left_out,
        results,
        choices or Choices({}),
        known,
    ).at(cutoff)
