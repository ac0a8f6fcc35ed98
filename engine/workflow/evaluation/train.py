"""Training a test's model on a cohort, and the report on it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import date

import numpy as np

from engine.core.errors import InputError, counted, listed
from engine.core.jobs import UNWATCHED, Job
from engine.core.options import Choices
from engine.domain.cohort import Fitted, Group, out_of_fold_reference
from engine.domain.context import Context
from engine.domain.document import Document, Section
from engine.domain.model import (
    WHOLE,
    Evidence,
    Model,
    ModelCard,
    Population,
)
from engine.domain.performance import Performance
from engine.domain.result import Result
from engine.domain.sample import Sample
from engine.stats.crossval import OutOfFold
from engine.stats.intervals import Z95
from engine.stats.roc import is_positive
from engine.workflow import explain
from engine.workflow.evaluation import report_sections
from engine.workflow.evaluation.enrolment import FEWEST_PATIENTS, Enrolment, too_few
from engine.workflow.evaluation.performance_sections import (
    accuracy_section,
    score_table,
    subgroup_section,
    usefulness_section,
)
from engine.workflow.models.file import seal

_Z99 = 2.576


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


def train(cohort: Enrolment, choices: Choices, context: Context, job: Job = UNWATCHED) -> Training:
    if cohort.obstacle:
        raise InputError(cohort.obstacle)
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
    honest = Performance(group, folds.scores[folds.typical], folds.positive[folds.typical])
    test, test_sections = _test_set(cohort, tested, fitted.cutoff, prevalence)
    test_facts = [(f"Test set: {name}", value) for name, value in test.facts()] if test else []
    card = replace(_card(cohort, fitted, group, folds), figures=(*honest.facts()[1:], *test_facts))
    obstacle = _obstacle(model, shortage, honest, test)

    aucs, left_out = folds.aucs, {**cohort.left_out, **refused, **report_sections.why_unscored(tested)}
    text = (
        f"{fitted.caveat or 'Every step that learns from the data was repeated inside each fold.'} "
        f"Each patient stayed in one fold. Shown is the median of {counted(len(aucs), 'repeat')}, whose AUCs ran "
        f"from {min(aucs):.3f} to {max(aucs):.3f}. Each call used the cut-off of its own fold. "
        "The folds share training samples, which makes these intervals somewhat narrow."
    )
    uncalled = report_sections.unscored_facts(own) if refused else []
    uncalled += report_sections.inconclusive_facts(own, card.reference)
    parts = [
        _summary(card, fitted, honest, obstacle, test_facts + uncalled),
        accuracy_section("Honest estimate", text, honest, fitted.cutoff, prevalence),
        *test_sections,
        report_sections.participants_section(pool, cohort.groups, left_out),
        usefulness_section(honest),
        subgroup_section(honest),
        *fitted.sections,
        report_sections.provenance_section(
            pool,
            [(trainer.options, choices), (pool.assay.limits, context.limits(pool.assay.key))],
            [score_table(honest, "Out-of-fold scores")],
        ),
    ]
    document = Document("Training and validation report", pool.assay.title, parts, pool.is_example, signed=True)
    kept = Model(card, model.parameters, model.known) if model and not obstacle else None
    return Training(kept, honest, test, left_out, fitted.cutoff, fitted.selected, dict(fitted.optimistic), document)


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
        fitted_to=tuple(sorted(cohort.training.fingerprints | cohort.markers.fingerprints)),
    )


def _obstacle(model: Model | None, shortage: str, honest: Performance[Sample], test: Performance[Sample] | None) -> str:
    """Why the model is not kept; "" if it is."""
    if not honest.beats_chance:
        return report_sections.CHANCE
    if model is None:
        return "No feature passed selection on the whole cohort, so there is no model."
    if shortage:
        return f"The finished model gives too few of these samples a call. {shortage}"
    # On pure noise, the 95% interval of a cross-validated AUC misses 0.5 nearly three times as often as it should.
    if honest.auc.value - (honest.auc.value - honest.auc.low) * _Z99 / Z95 <= 0.5:
        return "The AUC's 99% interval reaches 0.5, so chance is not ruled out. Keeping a model needs more patients."
    if test and not test.beats_chance and not too_few(test.group, FEWEST_PATIENTS, "", {}):
        return "On the test set it does no better than chance, so no model can be kept."
    return ""


def _summary(
    card: ModelCard, fitted: Fitted, honest: Performance[Sample], obstacle: str, more: Sequence[tuple[str, str]]
) -> Section:
    verdict = "The model separates cancer from benign better than chance. The honest estimate is the figure to go by."
    return Section(
        "Summary",
        f"{obstacle or verdict} {fitted.caveat}".strip(),
        [
            ("Honest AUC (95% CI)", str(honest.auc)),
            *more,
            *fitted.optimistic,
            ("Cohort", str(honest.group)),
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
    if group.labels.all() or not group.labels.any():
        name, share = (
            ("Sensitivity", performance.sensitivity) if group.labels.all() else ("Specificity", performance.specificity)
        )
        return None, [Section("Test set", text, [(f"{name} (95% CI)", share.percent)], tables=[listing])]
    section = accuracy_section("Test set", text, performance, cutoff, prevalence)
    counts = replace(section.tables[0], title="Test calls against diagnoses")
    return performance, [replace(section, tables=[counts, listing])]
