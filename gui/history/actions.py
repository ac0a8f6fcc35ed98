"""The dialogs that change the record."""

from collections.abc import Sequence
from operator import itemgetter
from pathlib import Path

from PySide6.QtWidgets import QLineEdit

from engine.core.errors import InputError
from engine.domain.details import DetailColumns
from engine.domain.report import Entry
from engine.files.dates import AmbiguousDate
from engine.records import backup, changes
from engine.records.amending import Amendment, amend
from engine.records.erasure import erase_patient, erase_set_up_patient
from engine.workflow.typed_details import written
from gui.widgets.dialogs import FormDialog, ask_file
from gui.widgets.screen import Screen
from gui.widgets.table import FIT, Column, ItemTable

NAME = "Your name"


def ask_to_amend(parent: Screen, entry: Entry) -> None:
    lab, details = parent.lab, entry.result.info.details
    columns = DetailColumns(date_order=lab.settings.date_order)
    asked = {key: columns.labels[key] for key in ("patient", "name", "sex", "born", "age", "collected")}
    before = {
        label: "" if key == "age" and "born" in details else written(details.get(key, ""))
        for key, label in asked.items()
    }

    def submit(answers: dict[str, str]) -> None:
        try:
            typed = columns.entry(
                {"sample": entry.result.sample} | {key: answers[name] for key, name in asked.items()}, {}
            )
        except AmbiguousDate as reason:
            raise InputError(f"The {reason}") from None
        if typed.faults:
            raise InputError(typed.faults[0].message)
        change = Amendment(typed.patient, typed.specimen.collected, answers["Reason"])
        amend(entry.signoff.record or 0, answers[NAME], change, lab.settings)

    dialog = FormDialog(
        parent,
        f"Amend {entry.result.sample}",
        "This makes a new draft, which replaces the original once it is released. Another patient ID takes that "
        "patient's details from the record, or as you type them, and the call is decided again. Enter any diagnosis "
        "again. To change wells or files, open the run.",
        before | {"Reason": "", NAME: lab.settings.operator},
        "Amend",
        submit,
        lambda _: lab.records_changed.emit(),
    )

    def clear_the_first_patient() -> None:
        for box in (dialog.fields[asked[key]] for key in ("name", "sex", "born", "age")):
            if before[asked["patient"]] and isinstance(box, QLineEdit) and not box.isModified():
                box.clear()

    if isinstance(patient_id := dialog.fields[asked["patient"]], QLineEdit):
        patient_id.textChanged.connect(clear_the_first_patient)


def ask_to_retract(parent: Screen, entry: Entry) -> None:
    FormDialog(
        parent,
        f"Retract {entry.result.sample}",
        "For a result that should not stand at all. It stays in the record, marked Retracted, and if it "
        "was released the lab-system CSV says so.",
        {"Reason": "", NAME: parent.lab.settings.operator},
        "Retract",
        lambda answers: changes.retract(entry.signoff.record or 0, answers[NAME], answers["Reason"]),
        lambda _: parent.lab.records_changed.emit(),
    )


def ask_to_erase(parent: Screen, entry: Entry, doomed: Sequence[tuple[str, str]]) -> None:
    patient, sample = entry.result.info.patient.id, entry.result.sample

    def erase(answers: dict[str, str]) -> str:
        if answers["Type the ID"] != (patient or sample):
            raise InputError(f"Type {patient or sample} to confirm.")
        return erase_patient(entry.signoff.record or 0, answers[NAME])

    def erased(outcome: str) -> None:
        parent.lab.records_replaced.emit()
        parent.messages.add(outcome, "done")

    table = ItemTable(
        "What is erased", [Column("Erased", itemgetter(0), FIT), Column("", itemgetter(1))], sortable=False
    )
    table.show_items(doomed, select=False)
    table.setMinimumSize(640, 180)
    FormDialog(
        parent,
        f"Erase {'patient' if patient else 'sample'} {patient or sample}",
        "This removes what is listed, released or not, with its measured values and diagnoses. The audit trail keeps "
        "only anonymous entries. "
        "It cannot be undone, and does not reach exported reports, backups or the original files.",
        {"Type the ID": "", NAME: parent.lab.settings.operator},
        "Erase",
        erase,
        erased,
        table,
    )


def ask_to_erase_set_up_patient(parent: Screen) -> None:
    def erased(outcome: str) -> None:
        parent.lab.records_changed.emit()
        parent.messages.add(outcome, "done")

    FormDialog(
        parent,
        "Erase a set-up patient",
        "For a patient whom a model was set up or trained on, and who has no result here. Their measured values and "
        "their lines in the models' reports are removed. The models stay. It cannot be undone.",
        {"Patient ID": "", NAME: parent.lab.settings.operator},
        "Erase",
        lambda answers: erase_set_up_patient(answers["Patient ID"], answers[NAME]),
        erased,
    )


def ask_to_restore(parent: Screen) -> None:
    if not (path := ask_file(parent, "Restore a backup", "UroCall backup (*.zip)")):
        return

    def restored(aside: Path | None) -> None:
        parent.lab.load()
        parent.lab.records_replaced.emit()
        parent.messages.add("The backup is restored." + (f" What it replaced is in {aside}." if aside else ""), "done")

    FormDialog(
        parent,
        f"Restore {path.name}",
        "The backup's records, models, layouts and settings take the place of the present ones, which are kept aside. "
        "Diagnoses entered since the backup go too, with any suspension that they caused: enter them again before "
        "you release anything.",
        {NAME: parent.lab.settings.operator},
        "Restore",
        lambda answers: backup.restore(path, answers[NAME]),
        restored,
    )
