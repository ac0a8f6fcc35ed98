"""Training a test's model on a cohort, and the report on it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import date

import numpy as np

from engine.core.errors import InputError, counted, listed
from engine.core.jobs import UNWATCHED, Job
from engine.core.options import Choices, Option
from engine.domain.assay import Assay
from engine.domain.cohort import Fitted, Group, out_of_fold_reference
from engine.domain.context import Context
from engine.domain.document import Document, Section
from engine.domain.finding import Control
from engine.domain.model import (
    WHOLE,
    Evidence,
    Model,
    ModelCard,
    ModelState,
    Population,
)
from engine.domain.performance import Performance
from engine.domain.result import Result
from engine.domain.sample import Sample
from engine.stats.crossval import OutOfFold
from engine.stats.roc import is_positive
from engine.workflow import explain
from engine.workflow.evaluation import report_sections
from engine.workflow.evaluation.acceptance import OPTIONS, Acceptance, confounders_of, inseparable
from engine.workflow.evaluation.enrolment import FEWEST_PATIENTS, Enrolment, too_few
from engine.workflow.evaluation.own_patients import Met, fitted_to, met
from engine.workflow.evaluation.performance_sections import (
    accuracy_section,
    score_table,
    subgroup_section,
    usefulness_section,
)
from engine.workflow.evaluation.proof import Proof
from engine.workflow.evaluation.verification import design_criteria
from engine.workflow.models.file import seal


@dataclass(frozen=True)
class Training:
    model: Model | None  # None if it failed a check
    honest: Performance[Sample]
    test: Performance[Sample] | None
    left_out: Mapping[str, str]
    cutoff: float
    selected: tuple[str, ...]
    optimistic: dict[str, str]
    document: Document
    acceptance: Acceptance
    met: frozenset[Met]
    controls: Sequence[Control]
    why_unverified: str

    @property
    def obstacle(self) -> str:
        """Why no model is kept; "" if one is."""
        return "" if self.model else self.document.sections[0].text

    def proof(self) -> Proof:
        if self.model is None:
            raise InputError(self.obstacle)
        state = self.model.card.state(None if self.why_unverified else ModelState.VERIFIED)
        group = self.honest.group
        return Proof(
            self.model,
            state,
            self.why_unverified or f"Trained on {group}.",
            self.document,
            self.met,
            group,
            self.controls,
        )


def training_options(assay: Assay[Sample]) -> tuple[Option, ...]:
    return (*assay.trainer().options, *OPTIONS)


def why_not_start(cohort: Enrolment, choices: Choices) -> str:
    return cohort.obstacle or inseparable(confounders_of(cohort.training, choices))


def train(cohort: Enrolment, choices: Choices, context: Context, job: Job = UNWATCHED) -> Training:
    if why := why_not_start(cohort, choices):
        raise InputError(why)
    pool, group = cohort.pool, cohort.training
    trainer, prevalence = pool.assay.trainer(), context.settings.prevalence.get(pool.assay.key)
    fitted = trainer.fit(cohort, choices, context, job.part(0, 0.97))
    job.step(0.97, "Writing the report")
    card = _card(cohort, fitted, group, fitted.honest)
    model = seal(pool.assay, card, fitted.parameters, fitted.known_inputs) if fitted.parameters else None

    def scored(group: Group[Sample]) -> list[Result]:
        if model is None or not group.samples:
            return []
        return pool.score(group, model, job.quiet())

    # The estimate is of calls, so it must not count samples to which the finished model would give none.
    own, tested = scored(group), scored(cohort.test)
    refused = report_sections.why_unscored(own)
    called = pool.group([sample for sample in group.samples if sample.id not in refused])
    shortage = too_few(called, FEWEST_PATIENTS, "A model", refused)
    folds = fitted.honest
    if refused and not shortage:
        folds, group = folds.only(np.array([sample.id not in refused for sample in group.samples])), called
    honest = Performance(group, folds.scores[folds.typical], folds.positive[folds.typical], cross_validated=True)
    test, test_sections = _test_set(cohort, tested, fitted.cutoff, prevalence)
    test_facts = [(f"Test set: {name}", value) for name, value in test.facts()] if test and _has_both(test) else []
    card = replace(_card(cohort, fitted, group, folds), figures=(*honest.facts()[1:], *test_facts))
    uncalled, tried = report_sections.uncalled_and_tried(own, card.reference)
    acceptance = Acceptance(choices, honest, [*uncalled, *cohort.failed], [*tried, *cohort.failed], test=test)
    card = replace(card, references=card.references | {WHOLE: acceptance.with_headline(card.reference)})
    obstacle = acceptance.obstacle
    if not obstacle and model is None:
        obstacle = "No feature passed selection on the whole cohort, so there is no model."
    elif not obstacle and shortage:
        obstacle = f"The finished model gives too few of these samples a call. {shortage}"

    aucs, left_out = folds.aucs, {**cohort.left_out, **refused, **report_sections.why_unscored(tested)}
    text = (
        f"{fitted.caveat or 'Every step that learns from the data was repeated inside each fold.'} "
        f"Each patient stayed in one fold. Shown is the median of {counted(len(aucs), 'repeat')}, whose AUCs ran "
        f"from {min(aucs):.3f} to {max(aucs):.3f}. Each call used the cut-off of its own fold. "
        "The folds share training samples, so the AUC's interval is widened for that."
    )
    unscored = report_sections.unscored_facts(own) if refused else []
    unscored += report_sections.inconclusive_facts(own, card.reference)
    why_unverified = next((each.otherwise for each in design_criteria(pool, group, choices) if not each.met), "")
    state = [("It will be Unverified", why_unverified)] if why_unverified and not obstacle else []
    parts = [
        _summary(card, fitted, acceptance, obstacle, state + test_facts + unscored),
        acceptance.section(),
        accuracy_section("Honest estimate", text, honest, fitted.cutoff, prevalence),
        *test_sections,
        report_sections.participants_section(pool, cohort.groups, left_out),
        usefulness_section(honest),
        subgroup_section(honest),
        *fitted.sections,
        report_sections.provenance_section(
            pool,
            [(training_options(pool.assay), choices), (pool.assay.limits, context.limits(pool.assay.key))],
            [score_table(honest, "Out-of-fold scores")],
        ),
    ]
    document = Document("Training and validation report", pool.assay.title, parts, pool.is_example, signed=True)
    kept, groups = None, (cohort.training, cohort.markers)
    if model and not obstacle:
        kept = replace(
            model, card=replace(card, fitted_to=fitted_to(pool.assay, model, *groups), lab=context.settings.maker)
        )
    both = test if test and _has_both(test) else None
    selected, optimistic = fitted.selected, dict(fitted.optimistic)
    return Training(
        kept,
        honest,
        both,
        left_out,
        fitted.cutoff,
        selected,
        optimistic,
        document,
        acceptance,
        met(*groups),
        pool.controls,
        why_unverified,
    )


def _has_both(performance: Performance[Sample]) -> bool:
    return bool(performance.group.labels.any() and not performance.group.labels.all())


def _card(cohort: Enrolment, fitted: Fitted, called: Group[Sample], folds: OutOfFold) -> ModelCard:
    pool = cohort.pool
    references = {WHOLE: out_of_fold_reference(folds, called, fitted.cutoff, fitted.cutoff_origin), **fitted.parts}
    if pool.is_example:
        references = {part: replace(each, origin=f"Synthetic. {each.origin}") for part, each in references.items()}
    return ModelCard(
        name=f"{pool.assay.key}-trained",
        title=f"{pool.assay.short_title}, trained",
        version=date.today().isoformat(),
        assay=pool.assay.key,
        evidence=Evidence.SIMULATED if pool.is_example else Evidence.LOCAL,
        population=cohort.training.population(pool.assay.men_only, Population()),
        inputs=fitted.inputs,
        references=references,
        source=f"Trained on {cohort.training}. {fitted.method}",
        limits="Its accuracy is estimated at one lab, by cross-validation. "
        f"It holds for patients and methods like those of its cohort. {fitted.caveat}".strip(),
    )


def _summary(
    card: ModelCard, fitted: Fitted, acceptance: Acceptance, obstacle: str, more: Sequence[tuple[str, str]]
) -> Section:
    verdict = "The model meets the acceptance rule. The honest estimate is the figure to go by."
    return Section(
        "Summary",
        f"{obstacle or verdict} {fitted.caveat}".strip(),
        [
            *acceptance.headline_facts("Honest AUC"),
            *more,
            *fitted.optimistic,
            ("Cohort", str(acceptance.performance.group)),
            ("Inputs", listed(fitted.inputs, 30) or "None"),
            ("Intended patients", str(card.population)),
            ("Method", fitted.method),
            *explain.model_facts(card, card.reference)[1:],
        ],
    )


def _test_set(
    cohort: Enrolment, results: Sequence[Result], cutoff: float, prevalence: float | None
) -> tuple[Performance[Sample] | None, list[Section]]:
    offered = sum(info.set == "test" for info in cohort.pool.infos.values())
    scores = {result.sample: result.score for result in results if result.score is not None and result.part == WHOLE}
    group = cohort.pool.group([sample for sample in cohort.test.samples if sample.id in scores])
    values = np.array([scores[sample.id] for sample in group.samples])
    performance = Performance(group, values, is_positive(values, cutoff))
    text = (
        f"The finished model and its cut-off on {group}, none used in training. "
        f"{offered - len(scores)} more got no score."
    )
    listing = score_table(performance, "Test scores")
    if not scores:
        return None, [Section("Test set", "None of its samples got a score.")] if offered else []
    if not _has_both(performance):
        name, share = (
            ("Sensitivity", performance.sensitivity) if group.labels.all() else ("Specificity", performance.specificity)
        )
        return performance, [Section("Test set", text, [(f"{name} (95% CI)", share.percent)], tables=[listing])]
    section = accuracy_section("Test set", text, performance, cutoff, prevalence)
    counts = replace(section.tables[0], title="Test calls against diagnoses")
    return performance, [replace(section, tables=[counts, listing])]
