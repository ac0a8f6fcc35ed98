"""Training a test's model on a cohort, and the report on it."""

from dataclasses import dataclass, replace
from datetime import date

import msgspec
import numpy as np

from engine import explain
from engine.arrays import Floats
from engine.assay import Assay, Context
from engine.errors import InputError, listed
from engine.evaluation import closing
from engine.evaluation import performance as sections
from engine.evaluation.cohort import Cohort, Fitted, Group
from engine.evaluation.performance import Performance
from engine.jobs import UNWATCHED, Job
from engine.models.card import (
    WHOLE,
    Evidence,
    KnownAnswers,
    Model,
    ModelCard,
    Population,
    Reference,
    measured_reference,
)
from engine.options import Choices
from engine.reports.content import Document, Section
from engine.scoring import score_samples
from engine.stats.crossval import OutOfFold


@dataclass(frozen=True)
class Training:
    model: Model | None  # None if it did no better than chance
    honest: Performance
    cutoff: float
    selected: tuple[str, ...]
    optimistic: dict[str, str]
    document: Document


def seal(assay: Assay, card: ModelCard, parameters: object, known_inputs: Floats) -> Model:
    """A model with its known answers."""
    plain = msgspec.json.decode(msgspec.json.encode(parameters))
    inputs = np.round(np.asarray(known_inputs, dtype=float), 4)
    scores = assay.predict(Model(card, plain, KnownAnswers((), ())), inputs)
    return Model(card, plain, KnownAnswers(tuple(map(tuple, inputs.tolist())), tuple(np.round(scores, 9).tolist())))


def out_of_fold_reference(honest: OutOfFold, group: Group, cutoff: float, cutoff_origin: str) -> Reference:
    origin = f"Out-of-fold scores of the training cohort: {group}."
    return measured_reference(
        group.labels, honest.scores[honest.typical], group.patients, cutoff, cutoff_origin, origin
    )


def _population(group: Group, men_only: bool) -> Population:
    """A model is not offered to a kind of patient that it never met."""
    ages = [info.years for info in group.infos if info.years is not None]
    all_men = {info.sex for info in group.infos} - {""} == {"male"}
    return Population(
        men_only or all_men, 50 if not men_only and len(ages) == len(group.infos) and min(ages) >= 51 else None
    )


def train(cohort: Cohort, choices: Choices, context: Context, job: Job = UNWATCHED) -> Training:
    if cohort.obstacle:
        raise InputError(cohort.obstacle)
    pool, group = cohort.pool, cohort.training
    trainer = pool.assay.trainer()
    fitted = trainer.fit(cohort, choices, context, job.part(0, 0.97))
    job.step(0.97, "Writing the report")
    repeat = fitted.honest.typical
    honest = Performance(group, fitted.honest.scores[repeat], fitted.honest.positive[repeat])
    references = {
        WHOLE: out_of_fold_reference(fitted.honest, group, fitted.cutoff, fitted.cutoff_origin),
        **fitted.parts,
    }
    if pool.is_example:
        references = {part: replace(each, origin=f"Synthetic. {each.origin}") for part, each in references.items()}
    card = ModelCard(
        name=f"{pool.assay.key}-trained",
        title=f"{pool.assay.short_title}, trained",
        version=date.today().isoformat(),
        assay=pool.assay.key,
        evidence=Evidence.SIMULATED if pool.is_example else Evidence.LOCAL,
        population=_population(group, fitted.men_only),
        inputs=fitted.inputs,
        references=references,
        source=f"Trained on {group}. {fitted.method}",
        limits="Its accuracy is estimated at one lab, by cross-validation. "
        "It holds for patients and methods like those of its cohort.",
        figures=tuple(honest.facts()[1:]),
        fitted_to=tuple(sorted({file.sha256 for sample in group.samples for file in sample.sources})),
    )
    model = seal(pool.assay, card, fitted.parameters, fitted.known_inputs) if fitted.parameters else None
    test = _test_set(cohort, model, context, job.quiet()) if model and cohort.test.samples else []
    kept = model if honest.beats_chance else None

    aucs = fitted.honest.aucs
    text = (
        "Every step that learns from the data was repeated inside each fold, and each patient stayed in one fold. "
        f"Shown is the median of {len(aucs)} repeats, whose AUCs ran from {min(aucs):.3f} to {max(aucs):.3f}. "
        "Each call used the cut-off of its own fold."
    )
    parts = [
        _summary(card, fitted, honest, kept is not None),
        sections.accuracy_section(
            "Honest estimate", text, honest, fitted.cutoff, context.settings.prevalence.get(card.assay)
        ),
        *test,
        closing.participants_section(pool, cohort.groups, cohort.left_out),
        sections.usefulness_section(honest),
        sections.subgroup_section(honest),
        *fitted.sections,
        closing.provenance_section(
            pool,
            [(trainer.options, choices), (pool.assay.limits, context.limits)],
            [sections.score_table(honest, "Out-of-fold scores")],
        ),
    ]
    document = Document("Training and validation report", pool.assay.title, parts, pool.is_example, signed=True)
    return Training(kept, honest, fitted.cutoff, fitted.selected, dict(fitted.optimistic), document)


def _summary(card: ModelCard, fitted: Fitted, honest: Performance, kept: bool) -> Section:
    verdict = "The model separates cancer from benign better than chance." if kept else closing.CHANCE
    if honest.beats_chance and not kept:
        verdict = "No feature passed selection on the whole cohort, so there is no model."
    return Section(
        "Summary",
        f"{verdict} The honest estimate is the figure to go by.",
        [
            ("Honest AUC (95% CI)", str(honest.auc)),
            *fitted.optimistic,
            ("Cohort", str(honest.group)),
            ("Inputs", listed(fitted.inputs, 30) or "None"),
            ("Intended patients", str(card.population)),
            ("Method", fitted.method),
            *explain.model_facts(card, card.reference)[1:],
        ],
    )


def _test_set(cohort: Cohort, model: Model, context: Context, job: Job) -> list[Section]:
    pool = cohort.pool
    results, _ = score_samples(pool.assay, pool.only(cohort.test), pool.directory, model, context, job)
    scores = {result.sample: result.score for result in results if result.score is not None and result.part == WHOLE}
    group = pool.group([sample for sample in cohort.test.samples if sample.id in scores])
    if group.labels.all() or not group.labels.any():
        return [Section("Test set", "It needs scored samples of both diagnoses.")]
    values, cutoff = np.array([scores[sample.id] for sample in group.samples]), model.card.reference.cutoff
    text = (
        f"The finished model and its cut-off on {group}, none used in training. "
        f"{len(results) - len(scores)} more got no score."
    )
    performance = Performance(group, values, values >= cutoff)
    section = sections.accuracy_section(
        "Test set", text, performance, cutoff, context.settings.prevalence.get(pool.assay.key)
    )
    return [
        replace(
            section,
            tables=[
                replace(section.tables[0], title="Test calls against diagnoses"),
                sections.score_table(performance, "Test scores"),
            ],
        )
    ]
