"""History's charts of the positive controls across runs, and typing their limits."""

from functools import partial

from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QWidget

from engine.assays.qpcr.markers import marker_name
from engine.core.jobs import Job
from engine.domain.document import Section
from engine.files.numbers import small_number
from engine.records import trends
from engine.records.controls import type_limits
from gui.tasks import Runner
from gui.widgets.basics import STRETCH, button, chooser, column, label, row
from gui.widgets.dialogs import FormDialog
from gui.widgets.screen import Screen
from gui.widgets.sections import SectionsView


class ControlsTab(QWidget):
    def __init__(self, screen: Screen) -> None:
        super().__init__()
        self.lots, self._charts, self._loading = chooser("Lot", {}), SectionsView(), Runner(self)
        self._loading.failed.connect(screen.messages.problem)
        self.lots.setMinimumWidth(200)
        self.lots.activated.connect(self._refresh)
        limits = button("Set limits…", lambda: _ask_for_limits(screen, self.lots.currentData() or ""))
        self.setLayout(column(row(label("Reagent lot"), self.lots, STRETCH, limits), self._charts))
        screen.lab.records_changed.connect(self._refresh)
        screen.lab.records_replaced.connect(self._refresh)

    def showEvent(self, event: QShowEvent) -> None:
        self._refresh()

    def _refresh(self) -> None:
        if self.isVisible():
            self._loading.start(partial(_controls, self.lots.currentData()), self._show)

    def _show(self, found: tuple[list[str], str, Section]) -> None:
        lots, lot, section = found
        self.lots.clear()
        for each in lots:
            self.lots.addItem(each or "No lot named", each)
        self.lots.setCurrentIndex(self.lots.findData(lot))
        self._charts.show_sections([section])


def _controls(wanted: str | None, job: Job) -> tuple[list[str], str, Section]:
    lots = trends.control_lots()
    if not lots:
        return (
            [],
            "",
            Section(
                "No controls yet",
                "A Levey-Jennings chart appears for each target once a plate with a positive control has been saved.",
            ),
        )
    lot = wanted if wanted is not None and wanted in lots else lots[0]
    return lots, lot, trends.control_section(lot)


def _ask_for_limits(parent: Screen, lot: str) -> None:
    settings = parent.lab.settings

    def set_limits(answers: dict[str, str]) -> None:
        low, high = small_number(answers["Lowest Ct"]), small_number(answers["Highest Ct"])
        target = marker_name(answers["Target"], settings.aliases)
        type_limits(target, answers["Reagent lot"], low, high, answers["Your name"], answers["Reason"])

    FormDialog(
        parent,
        "Set a positive control's limits",
        "A run whose control lies outside them is rejected. They apply to runs that are scored from now on; "
        "earlier verdicts stay as they are.",
        {
            "Target": "",
            "Reagent lot": lot,
            "Lowest Ct": "",
            "Highest Ct": "",
            "Reason": "",
            "Your name": settings.operator,
        },
        "Set limits",
        set_limits,
        lambda _: parent.lab.records_changed.emit(),
    )
