"""Entering diagnoses on stored results, one by one or from a sheet."""

from functools import partial
from operator import itemgetter
from pathlib import Path

from engine.core.errors import counted
from engine.domain.report import Entry
from engine.domain.sample_info import Diagnosis
from engine.records import diagnoses
from engine.records.diagnoses import Matched, Outcome
from gui.history.actions import NAME
from gui.widgets.basics import chooser
from gui.widgets.dialogs import FormDialog
from gui.widgets.screen import Screen
from gui.widgets.table import Column, ItemTable


def ask_for_diagnosis(parent: Screen, entry: Entry, known: Outcome) -> None:
    patient = entry.result.info.patient
    choice = chooser("Diagnosis", {"": "Not known", "cancer": "Cancer", "benign": "Benign"}, known.diagnosis)

    def enter(answers: dict[str, str]) -> list[str]:
        outcome = Outcome(Diagnosis(answers["Diagnosis"]), answers["Stage"], answers["Grade"])
        return diagnoses.enter({entry.signoff.record or 0: outcome}, answers[NAME])

    FormDialog(
        parent,
        "  ·  ".join(filter(None, [f"Diagnosis for {entry.result.sample}", patient.id, patient.name])),
        f"For {entry.result.test[0].lower()}{entry.result.test[1:]}. The result and its report stay as they are.",
        {"Diagnosis": choice, "Stage": known.stage, "Grade": known.grade, NAME: parent.lab.settings.operator},
        "Save",
        enter,
        partial(_entered, parent),
    )


def _entered(parent: Screen, notes: list[str]) -> None:
    parent.lab.records_changed.emit()
    for note in notes:
        parent.messages.add(note, "error")


def ask_to_enter_sheet(parent: Screen, path: Path, matched: Matched) -> None:
    widths = {"Sample and patient": 260, "Diagnosis": 200, "What happens": 0}
    columns = [
        Column(name, itemgetter(at), width, hint=itemgetter(at)) for at, (name, width) in enumerate(widths.items())
    ]
    table = ItemTable("Diagnoses in the sheet", columns)
    table.show_items(sorted(matched.lines, key=lambda line: line[2].startswith(("New", "Entered"))), select=False)
    table.setMinimumSize(860, 260)
    refused = sum(line[2].startswith("Not entered") for line in matched.lines)

    def entered(notes: list[str]) -> None:
        parent.messages.add(f"{counted(len(matched.outcomes), 'result')} given a diagnosis.", "done")
        _entered(parent, notes)

    FormDialog(
        parent,
        f"Diagnoses in {path.name}",
        f"{counted(len(matched.outcomes), 'stored result')} will get a diagnosis."
        + (f" {counted(refused, 'row')} cannot be entered." if refused else ""),
        {NAME: parent.lab.settings.operator},
        "Enter them",
        lambda answers: diagnoses.enter(matched.outcomes, answers[NAME], "from a sheet"),
        entered,
        table,
    )
