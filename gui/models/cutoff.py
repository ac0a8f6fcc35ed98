"""Choosing a model's cut-off before it is kept: by what the test is for, or by hand."""

from dataclasses import replace
from functools import partial

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QButtonGroup, QWidget

from engine.files.numbers import small_number
from engine.workflow import explain
from engine.workflow.evaluation import purposes
from engine.workflow.evaluation.calibrate import Calibration
from engine.workflow.evaluation.calibration_report import purposes_table
from engine.workflow.evaluation.validate import Validation
from gui.widgets.basics import STRETCH, button, column, field, label, row
from gui.widgets.chart import ChartView
from gui.widgets.text import RichText, facts_html, listing_html


class PurposeChooser(QWidget):
    chosen = Signal(object)  # the calibration, with its new cut-off

    def __init__(self, calibration: Calibration) -> None:
        super().__init__()
        self._calibration, self._meaning = calibration, label(kind="muted", wrap=True)
        self._chips = QButtonGroup(self)
        own = calibration.choices.text(purposes.PURPOSE)
        for purpose, name in purposes.NAMES.items():
            self._chips.addButton(chip := button(name, partial(self._choose, purpose), "chip"))
            chip.setCheckable(True)
            chip.setChecked(purpose == own)
        self._meaning.setText(purposes.MEANINGS[own])
        top = row(label("What is the test for?", "heading"), *self._chips.buttons(), self._meaning)
        top.setStretch(top.count() - 1, 1)
        # The last part is the fullest, and scores most patients.
        table = purposes_table(calibration, calibration.parts[-1])
        self.setLayout(column(top, RichText(partial(listing_html, table))))

    def _choose(self, purpose: str) -> None:
        self._meaning.setText(purposes.MEANINGS[purpose])
        self.chosen.emit(self._calibration.for_purpose(purpose))


class CutoffMover(QWidget):
    moved = Signal(object)  # the validation at the new cut-off, as it is dragged
    chosen = Signal(object)

    def __init__(self, validation: Validation) -> None:
        super().__init__()
        self._validation = validation
        scores = explain.score_chart(validation.reference, None)
        own = replace(scores.lines[0], label=f"The model's own cut-off, {explain.number(validation.own_cutoff)}")
        self.chart = ChartView(replace(scores, title="Drag the green line to move the cut-off", lines=(own,)))
        self.chart.add_handle(validation.cutoff)
        self.chart.dragged.connect(self._move)
        self.chart.dropped.connect(lambda: self.chosen.emit(self._validation))
        self._box, self._rates = field("Cut-off"), RichText()
        self._box.setFixedWidth(110)
        self._box.editingFinished.connect(self._typed)
        back = button("Back to the model's own", lambda: self._jump(validation.own_cutoff), "quiet")
        beside = row(self.chart, column(row(label("Cut-off"), self._box, back, STRETCH), self._rates, STRETCH), gap=24)
        beside.setStretch(0, 3)
        beside.setStretch(1, 2)
        self.setLayout(beside)
        self._move(validation.cutoff)

    def _typed(self) -> None:
        if self._box.isModified():
            self._jump(small_number(self._box.text()))

    def _jump(self, cutoff: float | None) -> None:
        self._move(self._validation.cutoff if cutoff is None else cutoff)
        self.chart.handle.setValue(self._validation.cutoff)
        self.chosen.emit(self._validation)

    def _move(self, cutoff: float) -> None:
        is_own = cutoff == self._validation.own_cutoff
        self._validation = validation = self._validation.at(cutoff if is_own else float(f"{cutoff:.4g}"))
        self._box.setText(f"{validation.cutoff:.4g}")
        facts = [*validation.performance.facts(), ("This cut-off", validation.obstacle or validation.cutoff_origin)]
        self._rates.compose(partial(facts_html, facts, 175))
        self.moved.emit(validation)
