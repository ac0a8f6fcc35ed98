"""The files that a command is given, and those that it is to write."""

from argparse import Namespace
from collections.abc import Collection
from dataclasses import replace
from pathlib import Path

from engine.cli import output
from engine.core.errors import InputError, listed
from engine.domain.assay import Export
from engine.domain.control_limits import ControlHistory
from engine.domain.reading import SAMPLE_SHEET
from engine.reports.export import Format
from engine.workflow.assays import ASSAYS
from engine.workflow.intake import Dropped, expand
from engine.workflow.open_batch import OpenBatch
from engine.workflow.settings_file import load_settings


def _switch_files(arguments: Namespace) -> list[Dropped]:
    kinds = {"samples": SAMPLE_SHEET}
    kinds |= {switch.name: assay.key for assay in ASSAYS for switch in assay.switches if not switch.choices}
    return [Dropped(path, kind=kind) for name, kind in kinds.items() if (path := vars(arguments).get(name))]


def refuse_overwriting_input(arguments: Namespace) -> None:
    given = vars(arguments)
    inputs = {path.resolve() for path in (*given.get("files", ()), *(each.path for each in _switch_files(arguments)))}
    exports: list[Export] = [export for assay in ASSAYS for export in assay.exports]
    exports += [export for assay in ASSAYS for analysis in assay.analyses for export in analysis.exports]
    for path in filter(None, map(given.get, ("pdf", "xlsx", "out", *(export.name for export in exports)))):
        if path.resolve() in inputs:
            raise InputError(f"{path} is one of the input files. Choose another name for the output.")
        if not path.resolve().parent.is_dir():
            raise InputError(f"The folder {path.parent} does not exist, so {path.name} cannot be written.")


def _control_history(lot: str | None, checksums: Collection[str]) -> ControlHistory:
    from engine.records.controls import control_history

    return control_history(lot, checksums)


def open_batch(arguments: Namespace, lot: str | None = None) -> OpenBatch:
    batch, kind = OpenBatch(load_settings(), _control_history, lot), ""
    for assay in ASSAYS:
        for switch in (switch for switch in assay.switches if getattr(arguments, switch.name)):
            batch.answers[switch.name] = getattr(arguments, switch.name) if switch.choices else "given"
            kind = assay.key if switch.choices else kind
    dropped = [each if each.in_folder else replace(each, kind=kind) for each in expand(arguments.files)]
    batch.read([*dropped, *_switch_files(arguments)])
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
