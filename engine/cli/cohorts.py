"""The commands that work on samples with known diagnoses."""

from argparse import Namespace
from collections.abc import Collection, Sequence
from pathlib import Path
from typing import Any

from engine.cli import output
from engine.cli.documents import finish_document, parse_settings
from engine.cli.paths import open_batch
from engine.core.errors import InputError
from engine.core.jobs import UNWATCHED
from engine.core.options import Choices, Option
from engine.domain.context import Context
from engine.domain.document import Document
from engine.domain.model import Model
from engine.domain.performance import Performance
from engine.domain.sample import Sample
from engine.records import model_notes
from engine.records.cohorts import history_pool
from engine.records.store import StoreError
from engine.workflow.assays import analysis_for, assay_named
from engine.workflow.evaluation.acceptance import Acceptance
from engine.workflow.evaluation.enrolment import Pool, enrol, require_same_test
from engine.workflow.evaluation.own_patients import Met
from engine.workflow.models.file import save_model
from engine.workflow.models.library import default_model, find_model, retitled
from engine.workflow.settings_file import load_settings


def _pool(arguments: Namespace) -> tuple[Pool, Context]:
    assay = vars(arguments).get("history")
    if bool(assay) == bool(arguments.files) or (assay and arguments.samples):
        raise InputError("Give either the data files with their sample sheet, or --history.")
    if assay:
        context = Context(load_settings())
        return history_pool(assay_named(assay), context), context
    batch = open_batch(arguments)
    return batch.pool(), batch.context


def _model(arguments: Namespace, pool: Pool, context: Context) -> Model:
    return find_model(arguments.model) if arguments.model else default_model(pool.assay.key, context.settings)


def _choices(arguments: Namespace, pool: Pool, options: Sequence[Option], context: Context) -> Choices:
    known = {option.key: option for option in options}
    stored = context.settings.options_of(pool.assay.key)
    given = {key: value for key, value in stored.items() if key in known and known[key].remembered}
    return Choices(given | parse_settings(arguments.set, options))


def _save(model: Model, path: Path, report: Document, fitted_to: Collection[Met]) -> None:
    save_model(model, path)
    try:
        model_notes.keep(model, report, fitted_to)
    except StoreError as problem:
        output.note(f"The model is saved, but its report and its patients' IDs are not kept. {problem}")


def _acceptance_json(acceptance: Acceptance) -> dict[str, Any]:
    return {
        "headline_auc": acceptance.headline[1],
        "confounders": [each.name for each in acceptance.confounders],
        "criteria": [{"name": c.name, "needed": c.needed, "found": c.found, "met": c.met} for c in acceptance.criteria],
    }


def run_calibration(arguments: Namespace) -> None:
    from engine.workflow.evaluation.calibrate import OPTIONS, calibrate, choose_references

    pool, context = _pool(arguments)
    choices, start = _choices(arguments, pool, OPTIONS, context), arguments.model or pool.assay.calibration_model
    references = choose_references(pool, find_model(start), choices, context)
    calibration = calibrate(references, choices, context, output.progress_job())
    card = calibration.model.card
    _save(retitled(calibration.model, arguments.out.stem), arguments.out, calibration.document, calibration.met)
    parts = {
        part: {"cutoff": each.cutoff, "specificity": each.specificity.value, "specificity_interval": each.specificity}
        for part, each in card.references.items()
        if each.specificity
    }
    called = [result.call.is_positive for result in calibration.cancers if result.score is not None]
    figures = {
        "controls": len(references.group.samples),
        **next(iter(parts.values())),
        "parts": parts,
        "cases": len(called),
        "sensitivity": sum(called) / len(called) if called else None,
        "evidence": card.evidence,
        "odd": calibration.odd,
        "left_out": references.left_out,
        "saved": True,
    }
    finish_document(arguments, calibration.document, context, figures)


def run_validation(arguments: Namespace) -> None:
    from engine.workflow.evaluation.acceptance import OPTIONS
    from engine.workflow.evaluation.validate import validate

    pool, context = _pool(arguments)
    model, choices = _model(arguments, pool, context), _choices(arguments, pool, OPTIONS, context)
    validation = validate(pool, model, context, UNWATCHED, choices, model_notes.patients_of(model))
    if arguments.cutoff is not None:
        validation = validation.at(arguments.cutoff)
    adopting = bool(arguments.out) and not validation.obstacle
    document = validation.document()
    if adopting:
        _save(validation.adopted(), arguments.out, document, validation.met)
    elif arguments.out:
        output.note(f"No model was saved. {validation.obstacle}")
    counts = {call: sum(result.call == call for result in validation.unscored) for call in ("invalid", "no_call")}
    figures = _performance_json(validation.performance, validation.cutoff) | _acceptance_json(validation.acceptance)
    card = validation.model.card
    finish_document(
        arguments,
        document,
        context,
        figures
        | counts
        | {"model": card.name, "evidence": card.evidence, "left_out": validation.left_out, "saved": adopting},
    )


def run_training(arguments: Namespace) -> None:
    from engine.workflow.evaluation.train import train, training_options

    pool, context = _pool(arguments)
    choices = _choices(arguments, pool, training_options(pool.assay), context)
    cohort = enrol(pool, choices, context)
    training = train(cohort, choices, context, output.progress_job())
    if training.model:
        _save(retitled(training.model, arguments.out.stem), arguments.out, training.document, training.met)
    else:
        output.note(f"No model was saved. {training.document.sections[0].text}")
    figures = _performance_json(training.honest, training.cutoff) | _acceptance_json(training.acceptance)
    extra = {
        "features": training.selected,
        "optimistic": training.optimistic,
        "test": training.test and _performance_json(training.test, training.cutoff),
        "left_out": training.left_out,
        "saved": bool(training.model),
    }
    finish_document(arguments, training.document, context, figures | extra)


def analyse(arguments: Namespace) -> None:
    pool, context = _pool(arguments)
    analysis, model = analysis_for(pool.assay, arguments.command), _model(arguments, pool, context)
    require_same_test(pool, model)
    choices = _choices(arguments, pool, analysis.options, context)
    analysed = analysis.run(pool, model, choices, context, output.progress_job())
    for export, write in analysed.writers.items():
        if path := getattr(arguments, export.name):
            write(path)
    sections = [
        {
            "title": s.title,
            "text": s.text,
            "facts": dict(s.facts),
            "tables": {t.title: [dict(zip(t.header, row, strict=True)) for row in t.rows[:200]] for t in s.tables},
        }
        for s in analysed.document.sections
    ]
    finish_document(arguments, analysed.document, context, {**analysed.figures, "sections": sections})


def _performance_json(performance: Performance[Sample], cutoff: float) -> dict[str, Any]:
    cancer = performance.group.labels
    return {
        "cases": int(cancer.sum()),
        "controls": int((~cancer).sum()),
        "auc": performance.auc,
        "sensitivity": performance.sensitivity.value,
        "specificity": performance.specificity.value,
        "sensitivity_interval": performance.sensitivity,
        "specificity_interval": performance.specificity,
        "cutoff": cutoff,
    }


COMMANDS = {"calibrate": run_calibration, "validate": run_validation, "train": run_training}
