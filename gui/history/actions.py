"""The dialogs that change the record."""

from PySide6.QtWidgets import QWidget

from engine.errors import InputError
from engine.files.dates import read_date
from engine.records import backup, changes
from engine.reports.content import Entry
from gui.lab import Lab
from gui.widgets.dialogs import FormDialog, ask_file

NAME = "Your name"


def ask_to_amend(parent: QWidget, lab: Lab, entry: Entry) -> None:
    info = entry.result.info

    def amend(answers: dict[str, str]) -> None:
        try:
            collected = read_date(answers["Collected"], lab.settings.date_order) if answers["Collected"] else None
        except ValueError as reason:
            raise InputError(f"The collection date {reason}.") from None
        changes.amend(
            entry.signoff.record or 0,
            answers[NAME],
            answers["Reason"],
            answers["Patient ID"],
            answers["Patient name"],
            collected,
        )

    FormDialog(
        parent,
        f"Amend {entry.result.sample}",
        "This makes a new draft, which replaces the original once it is released. The original stays in the record. "
        "To change anything that bears on the call, such as sex, age or wells, correct the files and drop them again.",
        {
            "Patient ID": info.patient,
            "Patient name": info.name,
            "Collected": str(info.collected or ""),
            "Reason": "",
            NAME: lab.settings.operator,
        },
        "Amend",
        amend,
        lab.records_changed.emit,
    )


def ask_to_erase(parent: QWidget, lab: Lab, entry: Entry) -> None:
    patient, sample = entry.result.info.patient, entry.result.sample

    def erase(answers: dict[str, str]) -> None:
        if answers["Type the ID"] != (patient or sample):
            raise InputError(f"Type {patient or sample} to confirm.")
        changes.erase_patient(patient, sample, answers[NAME])

    FormDialog(
        parent,
        f"Erase {'patient' if patient else 'sample'} {patient or sample}",
        "This removes all their results, released ones too, and every stored file copy that holds "
        "their data. The audit trail keeps only "
        "anonymous entries. It cannot be undone, and does not reach exported reports, backups or the original files.",
        {"Type the ID": "", NAME: lab.settings.operator},
        "Erase",
        erase,
        lab.records_replaced.emit,
    )


def ask_to_restore(parent: QWidget, lab: Lab) -> None:
    if not (path := ask_file(parent, "Restore a backup", "UroCall backup (*.zip)")):
        return

    def restored() -> None:
        lab.load()
        lab.records_replaced.emit()

    FormDialog(
        parent,
        f"Restore {path.name}",
        "The backup's records, models, layouts and settings take the place of the present ones, which move to a "
        "folder named “replaced” inside the data folder.",
        {NAME: lab.settings.operator},
        "Restore",
        lambda answers: backup.restore(path, answers[NAME]),
        restored,
    )
