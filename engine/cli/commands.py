"""What each command does."""

import io
import os
import sys
from argparse import Namespace
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from engine.cli import output
from engine.core.errors import InputError, listed, report_bug
from engine.core.options import Choices, Option
from engine.domain.assay import Context
from engine.domain.document import Document
from engine.domain.letterhead import letterhead
from engine.domain.model import Model
from engine.domain.reading import SAMPLE_SHEET, Reading
from engine.domain.report import Report, unsaved_entries
from engine.records.controls import control_history
from engine.reports.export import Format, export_document, export_report
from engine.workflow.assays import ASSAYS
from engine.workflow.intake import Dropped, expand, read_all
from engine.workflow.models.library import default_model, find_model
from engine.workflow.scoring import distinct, score_batch
from engine.workflow.settings_file import load_settings

if TYPE_CHECKING:
    from engine.workflow.evaluation.enrolment import Pool


def run(arguments: Namespace) -> int:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="replace")
    try:
        _refuse_overwriting_input(arguments)
        return _COMMANDS[arguments.command](arguments) or 0
    except InputError as refusal:
        output.note(str(refusal))
        return 2
    except KeyboardInterrupt:
        return 130
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # else Python complains again as it exits
        return 0
    except Exception as error:
        output.note(report_bug(error))
        return 1


def _refuse_overwriting_input(arguments: Namespace) -> None:
    given = vars(arguments)
    inputs = {path.resolve() for path in (*given.get("files", ()), given.get("samples"), given.get("layout")) if path}
    for path in filter(None, map(given.get, ("pdf", "xlsx", "out", "bed", "features"))):
        if path.resolve() in inputs:
            raise InputError(f"{path} is one of the input files. Choose another name for the output.")
        if not path.resolve().parent.is_dir():
            raise InputError(f"The folder {path.parent} does not exist, so {path.name} cannot be written.")


def _read(arguments: Namespace) -> tuple[list[Reading], Context]:
    answers = {"values": arguments.values, "layout": arguments.layout and "given"}
    history = partial(control_history, arguments.lot.strip() if arguments.command == "score" else None)
    context = Context(load_settings(), {key: answer for key, answer in answers.items() if answer}, history)
    named = [
        Dropped(path, kind=kind)
        for path, kind in ((arguments.samples, SAMPLE_SHEET), (arguments.layout, "qpcr"))
        if path
    ]
    kind = "qpcr" if arguments.values else ""
    dropped = [each if each.in_folder else replace(each, kind=kind) for each in expand(arguments.files)]
    readings, skipped = read_all([*dropped, *named], context)
    if skipped:
        output.note(f"Skipped: {listed(path.name for path in skipped)}.")
    if unread := [reading.title for reading in readings if not reading.assay]:
        output.note(f"Not read: {listed(unread)}.")
    if not readings:
        raise InputError("Found no file that UroCall reads.")
    return distinct(readings), context


def _wanted(arguments: Namespace) -> list[tuple[Format, Path]]:
    asked: list[tuple[Format, Path]] = [("pdf", arguments.pdf), ("xlsx", arguments.xlsx)]
    return [(form, path) for form, path in asked if path]


def _inspect(arguments: Namespace) -> None:
    readings, context = _read(arguments)
    found: list[dict[str, Any]] = [
        {"assay": assay.key, **assay.inspect(own, context)}
        for assay in ASSAYS
        if (own := [reading for reading in readings if reading.assay == assay.key])
    ]
    if arguments.features:
        from engine.assays.cfdna.readers.large_tables import save_features

        save_features(readings, context.answers, arguments.features)
    if arguments.json:
        sheets = {"assay": SAMPLE_SHEET, "samples": [info for reading in readings for info in reading.infos]}
        whole = found[0] if len(found) == 1 else {"assay": "mixed", "assays": found} if found else sheets
        output.print_json(whole | {"files": [{"name": reading.title, "kind": reading.kind} for reading in readings]})
    else:
        output.print_inspection(readings, found)


def _score(arguments: Namespace) -> None:
    readings, context = _read(arguments)
    model = find_model(arguments.model) if arguments.model else None
    if model and not any(reading.assay == model.card.assay for reading in readings):
        raise InputError(f"The model {model.card.name} is for another test than these files.")
    batch = score_batch(readings, context, {model.card.assay: model} if model else {})
    if batch.problems:
        raise batch.problems[0]
    if not batch.results:
        raise InputError(
            " ".join(
                ["There is no patient sample to score. Add a plate, a microbiome table or cfDNA files.", *batch.notes]
            )
        )
    operator = context.settings.operator if arguments.operator is None else arguments.operator
    entries, notes = unsaved_entries(batch.results, operator, arguments.lot), list(batch.notes)
    if arguments.save:
        from engine.records.saving import save_batch

        saved = save_batch(batch, letterhead(context.settings), operator, arguments.lot)
        entries = saved.entries
        notes += (
            saved.notes
            + [saved.withheld] * bool(saved.withheld)
            + ["Examples are not saved."] * any(result.is_example for result in batch.results)
        )
    for form, path in _wanted(arguments):
        notes += export_report(Report(letterhead(context.settings), entries, batch.controls), form, path)
    output.print_results(entries, arguments.json, notes)


def _pool(arguments: Namespace) -> tuple["Pool", Context]:
    from engine.workflow.evaluation.enrolment import make_pool

    readings, context = _read(arguments)
    return make_pool(readings, context), context


def _model(arguments: Namespace, pool: "Pool", context: Context) -> Model:
    return find_model(arguments.model) if arguments.model else default_model(pool.assay.key, context.settings)


def _choices(arguments: Namespace, options: Sequence[Option], context: Context) -> Choices:
    known = {option.key: option for option in options}
    given = {key: value for key, value in context.settings.options.items() if key in known and known[key].remembered}
    for key, _, value in (setting.partition("=") for setting in arguments.set):
        if key not in known:
            raise InputError(f"There is no setting “{key}”. The settings are {', '.join(known)}.")
        given[key] = known[key].checked(value)
    return Choices(given)


def _finish(arguments: Namespace, document: Document, context: Context, figures: dict[str, Any]) -> None:
    for form, path in _wanted(arguments):
        for note in export_document(document, letterhead(context.settings), form, path):
            output.note(note)
    if arguments.json:
        output.print_json(figures)
    else:
        output.print_document(document)


def _validate(arguments: Namespace) -> None:
    from engine.workflow.evaluation.validate import validate
    from engine.workflow.models.file import save_model

    pool, context = _pool(arguments)
    validation = validate(pool, _model(arguments, pool, context), context)
    if arguments.cutoff is not None:
        validation = validation.at(arguments.cutoff)
    adopting = bool(arguments.out) and not validation.obstacle
    if adopting:
        save_model(validation.adopted(), arguments.out)
    elif arguments.out:
        output.note(f"No model was saved. {validation.obstacle}")
    counts = {call: sum(result.call == call for result in validation.unscored) for call in ("invalid", "no_call")}
    figures = output.performance_json(validation.performance, validation.cutoff)
    card = validation.model.card
    _finish(
        arguments,
        validation.document(),
        context,
        figures
        | counts
        | {"model": card.name, "evidence": card.evidence, "left_out": validation.left_out, "saved": adopting},
    )


def _train(arguments: Namespace) -> None:
    from engine.workflow.evaluation.enrolment import enrol
    from engine.workflow.evaluation.train import train
    from engine.workflow.models.file import save_model
    from engine.workflow.models.library import retitled

    pool, context = _pool(arguments)
    choices = _choices(arguments, pool.assay.trainer().options, context)
    cohort = enrol(pool, choices, context)
    training = train(cohort, choices, context, output.progress_job())
    if training.model:
        save_model(retitled(training.model, arguments.out.stem), arguments.out)
    else:
        output.note(f"No model was saved. {training.document.sections[0].text}")
    figures = output.performance_json(training.honest, training.cutoff)
    extra = {
        "features": training.selected,
        "optimistic": training.optimistic,
        "test": training.test and output.performance_json(training.test, training.cutoff),
        "left_out": training.left_out,
        "saved": bool(training.model),
    }
    _finish(arguments, training.document, context, figures | extra)


def _study(arguments: Namespace) -> None:
    from engine.assays.cfdna.study.run import OPTIONS, run_study
    from engine.assays.cfdna.training.discovery import write_bed

    pool, context = _pool(arguments)
    study = run_study(
        pool, _model(arguments, pool, context), _choices(arguments, OPTIONS, context), context, output.progress_job()
    )
    if arguments.bed:
        write_bed(study.discovery, arguments.bed)
    markers = {"hyper": study.discovery and study.discovery.hyper, "hypo": study.discovery and study.discovery.hypo}
    sections = [
        {
            "title": s.title,
            "text": s.text,
            "facts": dict(s.facts),
            "tables": {t.title: [dict(zip(t.header, row, strict=True)) for row in t.rows[:200]] for t in s.tables},
        }
        for s in study.document.sections
    ]
    _finish(arguments, study.document, context, {"markers": markers, "sections": sections})


def _history(arguments: Namespace) -> None:
    from engine.records import queries
    from engine.records.lab_system import export_released

    if arguments.csv:
        output.note(f"Released results written: {export_released(arguments.csv):,}.")
        return
    records = [
        found.signoff.record or 0 for found in reversed(queries.search(queries.Search(arguments.search, most=-1)))
    ]
    notes = []
    for form, path in _wanted(arguments):
        notes += export_report(queries.stored_report(records), form, path)
    output.print_results(queries.entries(records), arguments.json, notes)


def _self_test(arguments: Namespace) -> int:
    from engine.cli.self_test import self_test

    checks = dict(self_test())
    if arguments.json:
        output.print_json({"passed": all(checks.values()), "checks": checks})
    else:
        output.print_rows([("ok" if held else "FAILED", name) for name, held in checks.items()])
    return int(not all(checks.values()))


_COMMANDS: dict[str, Callable[[Namespace], int | None]] = {
    "inspect": _inspect,
    "score": _score,
    "validate": _validate,
    "train": _train,
    "study": _study,
    "history": _history,
    "self-test": _self_test,
}
