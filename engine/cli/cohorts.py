"""The commands that work on samples with known diagnoses."""

from argparse import Namespace
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from engine.cli import output
from engine.cli.documents import finish_document, parse_settings
from engine.cli.paths import open_batch
from engine.core.errors import InputError
from engine.core.jobs import UNWATCHED
from engine.core.options import Choices, Option
from engine.domain.context import Context
from engine.domain.model import WHOLE, Model, ModelState, Reference
from engine.domain.performance import Performance
from engine.domain.sample import Sample
from engine.records import model_notes
from engine.records.cohorts import history_pool
from engine.records.looks import note_if_failed
from engine.records.store import StoreError
from engine.records.view import LabRecord
from engine.workflow.assays import analysis_for, assay_named
from engine.workflow.evaluation.acceptance import Acceptance, Criterion
from engine.workflow.evaluation.enrolment import Pool, enrol, require_same_test
from engine.workflow.evaluation.proof import Proof
from engine.workflow.evaluation.verification import ONE_EACH
from engine.workflow.models.file import save_model
from engine.workflow.models.library import default_model, find_model, retitled
from engine.workflow.open_batch import OpenBatch
from engine.workflow.settings_file import load_settings


def _pool(arguments: Namespace, with_set_up: bool = False) -> tuple[Pool, Context]:
    assay = vars(arguments).get("history")
    if bool(assay) == bool(arguments.files) or (assay and arguments.samples):
        raise InputError("Give either the data files with their sample sheet, or --history.")
    if assay:
        context = OpenBatch(load_settings(), LabRecord(), is_cohort=True).context
        return history_pool(assay_named(assay), context, with_set_up=with_set_up), context
    batch = open_batch(arguments)
    return batch.pool(), batch.context


def _model(arguments: Namespace, pool: Pool, context: Context) -> Model:
    return find_model(arguments.model) if arguments.model else default_model(pool.assay.key, context.settings)


def _choices(arguments: Namespace, pool: Pool, options: Sequence[Option], context: Context) -> Choices:
    if arguments.command in COMMANDS:  # the window asks this as a question
        options = (*options, ONE_EACH)
    known = {option.key: option for option in options}
    stored = context.settings.options_of(pool.assay.key)
    given = {key: value for key, value in stored.items() if key in known and known[key].remembered}
    return Choices(given | parse_settings(arguments.set, options))


def _save(proof: Proof, model: Model, path: Path, context: Context) -> bool:
    """`model` is the proof's, under its name. Returns whether this lab's record now has it as Verified."""
    save_model(model, path)
    try:
        model_notes.keep(replace(proof, model=model), context.settings.operator)
    except StoreError as problem:
        output.note(f"The model file is saved, but this lab's record does not know it. Set it up again. {problem}")
        return False
    if proof.state is ModelState.UNVERIFIED:
        output.note(f"The model is saved as Unverified, so its results cannot be released. {proof.reason}")
    return proof.state is ModelState.VERIFIED


def _criteria_json(criteria: Sequence[Criterion]) -> list[dict[str, object]]:
    return [{"name": c.name, "needed": c.needed, "found": c.found, "met": c.met} for c in criteria]


def _acceptance_json(acceptance: Acceptance) -> dict[str, Any]:
    return {
        "headline_auc": acceptance.headline[1],
        "confounders": [each.name for each in acceptance.confounders],
        "criteria": _criteria_json(acceptance.criteria),
    }


def run_calibration(arguments: Namespace) -> None:
    from engine.workflow.evaluation.calibrate import OPTIONS, calibrate
    from engine.workflow.evaluation.calibration_report import calibration_document, calibration_proof
    from engine.workflow.evaluation.references import choose_references

    pool, context = _pool(arguments, with_set_up=True)
    choices = _choices(arguments, pool, OPTIONS, context)
    start = find_model(arguments.model or pool.assay.calibration_model)
    references = choose_references(pool, start, choices, context, known=model_notes.patients_of(start))
    done = calibrate(references, choices, context, output.progress_job())
    for note in note_if_failed(done.verification, context.settings):
        output.note(note)
    if done.obstacle:
        output.note(done.obstacle)
        report, verified = calibration_document(done), False
    else:
        proof = calibration_proof(done)
        report = proof.report
        verified = _save(proof, retitled(done.model, arguments.out.stem), arguments.out, context)
    parts = {part: _rates_json(done.with_cancers(part)) for part in done.parts}
    figures = {
        "controls": len(references.group.samples),
        **parts[WHOLE],
        "parts": parts,
        "verified": verified,
        "criteria": _criteria_json(done.verification.criteria),
        "evidence": done.model.card.evidence,
        "odd": done.odd,
        "left_out": references.left_out,
        "saved": not done.obstacle,
    }
    finish_document(arguments, report, context, figures)


def _rates_json(reference: Reference) -> dict[str, object]:
    return {
        "cutoff": reference.cutoff,
        "specificity": reference.specificity and reference.specificity.value,
        "specificity_interval": reference.specificity,
        "cases": len(reference.cancer),
        "sensitivity": reference.measured_rates[0].value if reference.cancer else None,
        "auc": reference.auc,
    }


def run_validation(arguments: Namespace) -> None:
    from engine.workflow.evaluation.acceptance import OPTIONS
    from engine.workflow.evaluation.validate import validate

    pool, context = _pool(arguments)
    model, choices = _model(arguments, pool, context), _choices(arguments, pool, OPTIONS, context)
    validation = validate(pool, model, context, UNWATCHED, choices, model_notes.patients_of(model))
    if arguments.cutoff is not None:
        validation = validation.at(arguments.cutoff)
    adopting = bool(arguments.out) and not validation.obstacle
    for note in note_if_failed(validation.verification, context.settings):
        output.note(note)
    proof, verified = validation.proof() if adopting else None, False
    if proof:
        verified = _save(proof, proof.model, arguments.out, context)
    elif arguments.out:
        output.note(f"No model was saved. {validation.obstacle}")
    counts = {call: sum(result.call == call for result in validation.unscored) for call in ("invalid", "no_call")}
    figures = _performance_json(validation.performance, validation.cutoff) | _acceptance_json(validation.acceptance)
    card = validation.model.card
    finish_document(
        arguments,
        proof.report if proof else validation.document(),
        context,
        figures
        | counts
        | {"verified": verified}
        | {"model": card.name, "evidence": card.evidence, "left_out": validation.left_out, "saved": adopting},
    )


def run_training(arguments: Namespace) -> None:
    from engine.workflow.evaluation.train import train, training_options

    pool, context = _pool(arguments)
    choices = _choices(arguments, pool, training_options(pool.assay), context)
    cohort = enrol(pool, choices, context)
    training = train(cohort, choices, context, output.progress_job())
    verified = False
    if training.model:
        verified = _save(training.proof(), retitled(training.model, arguments.out.stem), arguments.out, context)
    else:
        output.note(f"No model was saved. {training.obstacle}")
    figures = _performance_json(training.honest, training.cutoff) | _acceptance_json(training.acceptance)
    extra = {
        "features": training.selected,
        "optimistic": training.optimistic,
        "test": training.test and _performance_json(training.test, training.cutoff),
        "left_out": training.left_out,
        "saved": bool(training.model),
        "verified": verified,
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
