"""Saying whose a sample is: matching it to the sample sheet, or typing the patient's details."""

from collections.abc import Sequence
from dataclasses import replace

from PySide6.QtCore import QStringListModel
from PySide6.QtWidgets import QComboBox, QGridLayout, QWidget

from engine.domain.sample_info import SampleInfo
from engine.workflow.assays import assay_named
from engine.workflow.directory import Identity
from engine.workflow.typed_details import DetailsForm
from gui.files.file_set import FileSet
from gui.widgets.basics import STRETCH, Chooser, button, card, column, label, panel, row, scrolling
from gui.widgets.dialogs import Dialog, FormDialog

_MOST_AT_ONCE = 200


def ask_for_details(parent: QWidget, files: FileSet, assay: str, identity: Identity) -> None:
    form = DetailsForm(identity, assay_named(assay), files.batch.settings.date_order)
    advice = "These replace the sample sheet's for this sample, and its report says so. Write dates as year-month-day."
    FormDialog(
        parent,
        f"Patient's details for {identity.info.sample}",
        "\n".join([*(fault.message for fault in identity.info.faults), advice]),
        form.fields,
        "Use these details",
        form.correction,
        lambda correction: files.correct([correction]),
    )


def _described(entry: SampleInfo) -> str:
    patient = entry.patient
    return "  ·  ".join(filter(None, [entry.sample, patient.id, patient.name, str(patient.born or "")]))


class MatchDialog(Dialog):
    def __init__(
        self, parent: QWidget, files: FileSet, unlisted: Sequence[Identity], spare: Sequence[SampleInfo]
    ) -> None:
        super().__init__(parent, "Match samples")
        self._files = files
        self._unlisted = sorted(unlisted, key=lambda identity: not identity.near_match)[:_MOST_AT_ONCE]
        self._entries = ["", *(entry.sample for entry in spare)]
        choices = QStringListModel(["No match", *map(_described, spare)], self)
        grid = QGridLayout()
        grid.setHorizontalSpacing(16)
        grid.setColumnStretch(1, 1)
        for place, title in enumerate(("In the data", "In the sample sheet")):
            grid.addWidget(label(title, "small"), 0, place)
        self.boxes = []
        for line, identity in enumerate(self._unlisted, start=1):
            self.boxes.append(box := Chooser())
            box.setAccessibleName(f"Entry for {identity.info.sample}")
            box.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
            box.setModel(choices)
            box.setCurrentIndex(self._entries.index(identity.near_match) if identity.near_match in self._entries else 0)
            grid.addWidget(label(identity.info.sample, "strong"), line, 0)
            grid.addWidget(box, line, 1)
        self._error = label(kind="error", wrap=True)
        self._error.hide()
        advice = "IDs that look alike are suggested. Check each against the tube: a wrong match is a wrong patient."
        self.setLayout(
            column(
                label("Match samples to the sample sheet", "heading"),
                label(advice, "muted", wrap=True),
                scrolling(card(panel(grid), STRETCH)),
                self._error,
                row(STRETCH, button("Cancel", self.reject), button("Match", self._match, "primary")),
                margin=18,
            )
        )
        self.resize(640, min(560, 230 + 40 * len(self.boxes)))

    def _match(self) -> None:
        chosen = [
            replace(identity.said, entry=self._entries[box.currentIndex()])
            for identity, box in zip(self._unlisted, self.boxes, strict=True)
            if box.currentIndex()
        ]
        owners: dict[str, str] = {}
        for each in chosen:
            if owners.setdefault(each.entry, each.sample) != each.sample:
                self._error.setText(f"“{each.entry}” is chosen for both {owners[each.entry]} and {each.sample}.")
                self._error.show()
                return
        self._files.correct(chosen)
        self.accept()
