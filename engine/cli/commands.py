"""What each command does."""

import os
import sys
from argparse import Namespace
from collections.abc import Callable

from engine.cli import output
from engine.cli.documents import finish_document, parse_settings
from engine.cli.paths import open_batch, refuse_bad_outputs, reports_wanted
from engine.core.errors import InputError, report_bug
from engine.core.jobs import UNWATCHED
from engine.core.options import Choices
from engine.domain.context import Context
from engine.domain.letterhead import letterhead
from engine.domain.report import Report
from engine.files.scratch import clear_leftovers
from engine.reports.export import export_each, export_report, export_worksheet
from engine.workflow.assays import ASSAYS, assays_in, quality_studies
from engine.workflow.examples import example_study
from engine.workflow.models.library import find_model
from engine.workflow.scoring import unsaved_entries
from engine.workflow.settings_file import load_settings


def run(arguments: Namespace) -> int:
    try:
        clear_leftovers()
        refuse_bad_outputs(arguments)
        return _COMMANDS.get(arguments.command, _on_a_cohort)(arguments) or 0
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


def _inspect(arguments: Namespace) -> None:
    batch = open_batch(arguments)
    readings = batch.readings
    found = {
        assay.key: assay.inspect([reading for reading in readings if reading.assay == assay.key], batch.context)
        for assay in assays_in(readings)
    }
    for export in (export for assay in ASSAYS for export in assay.exports):
        if path := getattr(arguments, export.name):
            export.write(readings, batch.run.answers, path, UNWATCHED)
    output.print_inspection(readings, found, arguments.json)


def _score(arguments: Namespace) -> None:
    batch = open_batch(arguments, arguments.lot.strip())
    scored = batch.score(find_model(arguments.model) if arguments.model else None)
    if scored.problems:
        raise scored.problems[0]
    if not scored.results:
        wanted = ", ".join(assay.input_title for assay in ASSAYS)
        raise InputError(" ".join([f"There is no patient sample to score. Add one of: {wanted}.", *scored.notes]))
    settings = batch.settings
    entries, notes = unsaved_entries(scored), list(scored.notes)
    if arguments.save:
        from engine.records.saving import save_batch

        saved = save_batch(scored, letterhead(settings), insist=arguments.replace)
        entries = saved.entries
        notes += filter(
            None, [*saved.notes, *saved.repeats.values(), saved.withheld and f"{saved.withheld} --replace saves them."]
        )
        if any(result.is_example for result in scored.results):
            notes.append("Examples are not saved.")
    notes += _export(arguments, lambda: Report(letterhead(settings), entries, scored.controls), batch.run.operator)
    output.print_results(entries, arguments.json, notes)


def _export(arguments: Namespace, report: Callable[[], Report], who: str) -> list[str]:
    notes = []
    for form, path in reports_wanted(arguments):
        notes += export_report(report(), form, path, who=who)
    if arguments.worksheet:
        notes += export_worksheet(report(), arguments.worksheet, who=who)
    if arguments.pdf_each:
        notes += export_each(report(), arguments.pdf_each, who=who, grouped=arguments.by_requester)
    return notes


def _on_a_cohort(arguments: Namespace) -> None:
    from engine.cli import cohorts

    cohorts.COMMANDS.get(arguments.command, cohorts.analyse)(arguments)


def _quality(arguments: Namespace) -> None:
    from engine.records.studies import STUDIES

    if study := STUDIES.get(arguments.study):
        if arguments.files:
            raise InputError("This study reads the lab's record, not files. Score them with --save first.")
        choices = Choices(parse_settings(arguments.set, study.options))
        found = study.example() if arguments.example else study.run(arguments.test, choices)
    else:
        parse_settings(arguments.set, ())
        arguments.files = example_study(arguments.study) if arguments.example else arguments.files
        batch = open_batch(arguments)
        found = quality_studies()[arguments.study].run(batch.readings, batch.context)
    finish_document(arguments, found.document, Context(load_settings()), found.figures)


def _history(arguments: Namespace) -> None:
    from engine.records import queries
    from engine.records.changes import note_export
    from engine.records.lab_system import export_released

    if arguments.diagnoses:
        _enter_diagnoses(arguments)
        return
    if arguments.csv:
        if arguments.search or arguments.test or reports_wanted(arguments) or arguments.worksheet or arguments.pdf_each:
            raise InputError("--csv writes every released result, and takes no filter or other output.")
        output.note(f"Released results written: {export_released(arguments.csv):,}.")
        for note in note_export(arguments.operator or "", "CSV for the lab system"):
            output.note(note)
        return
    records = [
        found.signoff.record or 0
        for found in reversed(queries.search(queries.Search(arguments.search, arguments.test, most=-1)))
    ]
    notes = _export(arguments, lambda: queries.stored_report(records), arguments.operator or "")
    output.print_results(queries.entries(records), arguments.json, notes)


def _enter_diagnoses(arguments: Namespace) -> None:
    from engine.records import diagnoses
    from engine.workflow.diagnosis_sheet import read_diagnoses

    settings = load_settings()
    matched = diagnoses.match_sheet(read_diagnoses(arguments.diagnoses, settings), arguments.test)
    notes = diagnoses.enter(matched.outcomes, arguments.operator or settings.operator, "from a sheet")
    for note in notes:
        output.note(note)
    if arguments.json:
        lines = [dict(zip(("whose", "diagnosis", "outcome"), line, strict=True)) for line in matched.lines]
        output.print_json({"entered": len(matched.outcomes), "rows": lines, "notes": notes})
    else:
        output.print_rows(matched.lines)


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
    "quality": _quality,
    "history": _history,
    "self-test": _self_test,
}
