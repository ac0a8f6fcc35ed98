"""The dialogs that change the record."""

from collections.abc import Sequence
from pathlib import Path

from engine.core.errors import InputError, counted, listed
from engine.domain.report import Entry
from engine.files.dates import read_date
from engine.records import backup, changes
from engine.records.erasure import erase_patient
from gui.widgets.dialogs import FormDialog, ask_file
from gui.widgets.screen import Screen

NAME = "Your name"


def ask_to_amend(parent: Screen, entry: Entry) -> None:
    lab, info = parent.lab, entry.result.info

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
        "To change anything that bears on the call, such as sex, age or wells, correct the files and drop them again. "
        "A diagnosis does not follow the result to another patient ID: enter it again.",
        {
            "Patient ID": info.patient.id,
            "Patient name": info.patient.name,
            "Collected": str(info.specimen.collected or ""),
            "Reason": "",
            NAME: lab.settings.operator,
        },
        "Amend",
        amend,
        lambda _: lab.records_changed.emit(),
    )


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


def ask_to_erase(parent: Screen, entry: Entry, theirs: Sequence[Entry]) -> None:
    patient, sample = entry.result.info.patient.id, entry.result.sample

    def erase(answers: dict[str, str]) -> int:
        if answers["Type the ID"] != (patient or sample):
            raise InputError(f"Type {patient or sample} to confirm.")
        return erase_patient(entry.signoff.record or 0, answers[NAME])

    def erased(count: int) -> None:
        parent.lab.records_replaced.emit()
        parent.messages.add(f"{counted(count, 'result')} erased.", "done")

    FormDialog(
        parent,
        f"Erase {'patient' if patient else 'sample'} {patient or sample}",
        f"This removes {counted(len(theirs), 'result')} "
        f"({listed(dict.fromkeys(each.result.sample for each in theirs))}), released or not, and "
        "every stored file copy that holds their data. The audit trail keeps only anonymous entries. "
        "It cannot be undone, and does not reach exported reports, backups or the original files.",
        {"Type the ID": "", NAME: parent.lab.settings.operator},
        "Erase",
        erase,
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
        "The backup's records, models, layouts and settings take the place of the present ones, which are kept aside.",
        {NAME: parent.lab.settings.operator},
        "Restore",
        lambda answers: backup.restore(path, answers[NAME]),
        restored,
    )
