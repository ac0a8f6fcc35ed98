"""The files that a command is given, and those that it is to write."""

from argparse import Namespace
from dataclasses import replace
from pathlib import Path

from engine.cli import output
from engine.core.errors import InputError, listed
from engine.domain.assay import Export
from engine.domain.reading import SAMPLE_SHEET
from engine.files.stored import refuse_protected
from engine.records.view import LabRecord
from engine.reports.export import Format
from engine.workflow.assays import ASSAYS
from engine.workflow.intake import Dropped, expand
from engine.workflow.open_batch import OpenBatch
from engine.workflow.run import Run
from engine.workflow.settings_file import load_settings


def _switch_files(arguments: Namespace) -> list[Dropped]:
    kinds = {"samples": SAMPLE_SHEET}
    kinds |= {switch.name: assay.key for assay in ASSAYS for switch in assay.switches if not switch.choices}
    return [Dropped(path, kind=kind) for name, kind in kinds.items() if (path := vars(arguments).get(name))]


def _outputs(arguments: Namespace) -> list[Path]:
    exports: list[Export] = [export for assay in ASSAYS for export in assay.exports]
    exports += [export for assay in ASSAYS for analysis in assay.analyses for export in analysis.exports]
    names = dict.fromkeys(("pdf", "worksheet", "xlsx", "csv", "out", *(export.name for export in exports)))
    return list(filter(None, map(vars(arguments).get, names)))


def refuse_bad_outputs(arguments: Namespace) -> None:
    given = vars(arguments)
    inputs = [*given.get("files", ()), *(each.path for each in _switch_files(arguments))]
    inputs += [Path(given[name]) for name in ("diagnoses", "model") if given.get(name)]
    places = set()
    for path in _outputs(arguments):
        refuse_protected(path, inputs)
        if not path.resolve().parent.is_dir():
            raise InputError(f"The folder {path.parent} does not exist, so {path.name} cannot be written.")
        if (place := str(path.resolve()).casefold()) in places:
            raise InputError(f"Two outputs are both called {path.name}. Give each a name of its own.")
        places.add(place)


def open_batch(arguments: Namespace, lot: str | None = None) -> OpenBatch:
    """With no lot, not even an empty one, it is a cohort."""
    settings, kind = load_settings(), ""
    operator = settings.operator if vars(arguments).get("operator") is None else arguments.operator
    run = Run(operator=operator, instrument=vars(arguments).get("instrument", ""), lots={"": lot or ""})
    batch = OpenBatch(settings, LabRecord(), run, is_cohort=lot is None)
    for assay in ASSAYS:
        for switch in (switch for switch in assay.switches if getattr(arguments, switch.name)):
            batch.answer({switch.name: getattr(arguments, switch.name) if switch.choices else "given"})
            kind = assay.key if switch.choices else kind
    dropped = [each if each.in_folder else replace(each, kind=kind) for each in expand(arguments.files)]
    batch.read([*dropped, *_switch_files(arguments)])
    for path in _outputs(arguments):  # only now is it known which of a folder's files are input
        refuse_protected(path, (place for place, loaded in batch.files.items() if loaded.readings))
    if batch.skipped:
        output.note(f"Skipped: {listed(path.name for path in batch.skipped)}.")
    if unread := [reading.title for reading in batch.readings if not reading.assay]:
        output.note(f"Not read: {listed(unread)}.")
    if not batch.readings:
        raise InputError("Found no file that UroCall reads.")
    return batch


def reports_wanted(arguments: Namespace) -> list[tuple[Format, Path]]:
    asked: list[tuple[Format, Path]] = [("pdf", arguments.pdf), ("xlsx", arguments.xlsx)]
    return [(form, path) for form, path in asked if path]
