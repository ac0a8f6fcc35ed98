"""Excluding one of a patient's wells, without the plate editor."""

from dataclasses import replace

from PySide6.QtWidgets import QWidget

from engine.assays.qpcr.editing import change
from engine.assays.qpcr.marks import marks
from engine.assays.qpcr.samples import named_plates
from engine.assays.qpcr.wells import Plate, Role
from engine.core.errors import InputError
from gui.files.file_set import FileSet
from gui.widgets.basics import chooser
from gui.widgets.dialogs import FormDialog


def ask_to_exclude(parent: QWidget, files: FileSet, sample: str) -> None:
    plates, _ = named_plates(files.batch.readings, files.batch.run.answers)
    wells: list[tuple[bool, str, Plate, int]] = []
    for plate in (each for each in plates if sample in each.sample_ids):
        marked = marks(plate, files.batch.context)
        for at, well in enumerate(plate.wells):
            if well.sample == sample and well.role is Role.SAMPLE and well.counts:
                reading = f"Ct {well.ct:.2f}" if well.ct else "no Ct"
                parts = (well.target, well.position, reading, marked.get(well), plate.title * (len(plates) > 1))
                wells.append((well not in marked, "  ·  ".join(filter(None, parts)), plate, at))
    wells.sort(key=lambda each: each[0])
    box = chooser("Well", {str(number): each[1] for number, each in enumerate(wells)})
    box.setPlaceholderText("Choose a well")
    box.setCurrentIndex(0 if sum(not each[0] for each in wells) == 1 else -1)

    def exclude(answers: dict[str, str]) -> Plate:
        if not answers["Well"] or not answers["Reason"]:
            raise InputError("Choose the well, and give a reason.")
        _, _, plate, at = wells[int(answers["Well"])]
        return change(plate, [at], lambda well: replace(well, exclusion=answers["Reason"]))

    advice = "The reason goes on the report. To take an exclusion back, edit the plate."
    FormDialog(
        parent, f"Exclude a well of {sample}", advice, {"Well": box, "Reason": ""}, "Exclude", exclude, files.edit
    )
