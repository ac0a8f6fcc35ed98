"""The report on a validation, a training or a study, and keeping the model that came of it."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from PySide6.QtCore import Signal

from engine.core.errors import InputError
from engine.core.jobs import Job
from engine.domain.assay import Analysed, Export
from engine.domain.document import Document
from engine.domain.letterhead import letterhead
from engine.domain.model import Evidence, Model
from engine.files.numbers import small_number
from engine.records import model_notes
from engine.reports.export import Format, export_document
from engine.workflow import explain
from engine.workflow.evaluation.calibrate import Calibration
from engine.workflow.evaluation.train import Training
from engine.workflow.evaluation.validate import Validation
from engine.workflow.models import library
from gui.lab import Lab
from gui.tasks import Runner
from gui.widgets.basics import STRETCH, button, card, clear, column, field, label, row
from gui.widgets.chart import ChartView
from gui.widgets.screen import Screen
from gui.widgets.sections import SectionsView
from gui.widgets.text import RichText, facts_html


class ReviewScreen(Screen):
    back = Signal()
    kept = Signal(object)

    def __init__(self, lab: Lab) -> None:
        super().__init__(lab)
        self.outcome: Any = None
        self.working = Runner(self)
        self.working.failed.connect(self.messages.problem)
        self._title, self.name = label(kind="title", wrap=True), field("Name for the model")
        self.name.setFixedWidth(250)
        self._keep = button("Save model", self._save, "primary")
        self._own_exports = row()
        self._exports = [
            button("Export Excel", partial(self.export_all, "xlsx")),
            button("Export PDF", partial(self.export_all, "pdf")),
        ]
        self._cutoff_layout = column()
        self._cutoff_card = card(self._cutoff_layout)
        self.sections = SectionsView(self._cutoff_card)
        header = row(
            button("‹ Back", self.back.emit, "quiet"),
            self._title,
            self._own_exports,
            *self._exports,
            self.name,
            self._keep,
        )
        header.setStretch(1, 1)
        self.lay_out(header, self.sections)

    def show_outcome(self, outcome: Any) -> None:
        self.outcome = outcome
        self.messages.replace_all({})
        validating, training = isinstance(outcome, Validation), isinstance(outcome, Training | Calibration)
        self._cutoff_card.setVisible(validating)
        clear(self._own_exports)
        for export, write in outcome.writers.items() if isinstance(outcome, Analysed) else ():
            self._own_exports.addWidget(button(export.label, partial(self._save_export, export, write)))
        for each in (self.name, self._keep):
            each.setVisible(validating or training)
        goes_into_use = isinstance(outcome, Calibration) and outcome.model.card.evidence is Evidence.CALIBRATED
        self._keep.setText("Adopt" if validating else "Save and use" if goes_into_use else "Save model")
        self.sections.area.verticalScrollBar().setValue(0)
        if validating:
            self.name.setText(outcome.adopted_title)
            self.sections.show_sections([])
            self._offer_cutoff(outcome)
            self._rewrite()
        else:
            self.name.setText(outcome.model.card.title if training and outcome.model else "")
            self._show(outcome.document)
        self.name.setCursorPosition(0)
        self._enable()

    def _show(self, document: Document) -> None:
        self._title.setText(f"{document.title} (simulated)" if document.simulated else document.title)
        self.sections.show_sections(document.sections)

    def _enable(self) -> None:
        outcome = self.outcome
        keepable = (
            not outcome.obstacle
            if isinstance(outcome, Validation)
            else isinstance(outcome, Training | Calibration) and outcome.model is not None
        )
        self._keep.setEnabled(keepable)

    def _offer_cutoff(self, validation: Validation) -> None:
        clear(self._cutoff_layout)
        scores = explain.score_chart(validation.reference, None)
        own = replace(scores.lines[0], label=f"The model's own cut-off, {explain.number(validation.own_cutoff)}")
        self.cutoff_chart = ChartView(replace(scores, title="Drag the green line to move the cut-off", lines=(own,)))
        self.cutoff_chart.add_handle(validation.cutoff)
        self.cutoff_chart.dragged.connect(self._move)
        self.cutoff_chart.dropped.connect(self._rewrite)
        self.cutoff, self._rates = field("Cut-off"), RichText()
        self.cutoff.setFixedWidth(110)
        self.cutoff.editingFinished.connect(
            lambda: self._jump(small_number(self.cutoff.text())) if self.cutoff.isModified() else None
        )
        controls = row(
            label("Cut-off"),
            self.cutoff,
            button("Back to the model's own", lambda: self._jump(validation.own_cutoff), "quiet"),
            STRETCH,
        )
        beside = row(self.cutoff_chart, column(controls, self._rates, STRETCH), gap=24)
        beside.setStretch(0, 3)
        beside.setStretch(1, 2)
        self._cutoff_layout.addLayout(beside)
        self._move(validation.cutoff)

    def _jump(self, cutoff: float | None) -> None:
        self._move(self.outcome.cutoff if cutoff is None else cutoff)
        self.cutoff_chart.handle.setValue(self.outcome.cutoff)
        self._rewrite()

    def _move(self, cutoff: float) -> None:
        self.outcome = validation = self.outcome.at(
            cutoff if cutoff == self.outcome.own_cutoff else float(f"{cutoff:.4g}")
        )
        self.cutoff.setText(f"{validation.cutoff:.4g}")
        self._enable()
        self._rates.compose(
            lambda: facts_html(
                [*validation.performance.facts(), ("This cut-off", validation.obstacle or validation.cutoff_origin)],
                175,
            )
        )

    def _rewrite(self) -> None:
        validation = self.outcome
        self.working.start(lambda job: validation.document(), self._show)

    def export_all(self, form: Format) -> None:
        outcome, settings = self.outcome, self.lab.settings

        def write(path: Path, job: Job) -> list[str]:
            document = outcome.document() if isinstance(outcome, Validation) else outcome.document
            return export_document(document, letterhead(settings), form, path, job)

        self.export(form, write, "a model's report")

    def _save_export(self, export: Export, write: Callable[[Path], None]) -> None:
        self.save_as(export.file_name, lambda path, job: write(path), *export.other_suffixes, what=export.file_name)

    def _save(self) -> None:
        outcome, title = self.outcome, self.name.text().strip()

        def work(job: Job) -> Model:
            if not title:
                raise InputError("Give the model a name.")
            is_validation = isinstance(outcome, Validation)
            model = library.retitled(outcome.adopted() if is_validation else outcome.model, title)
            model_notes.keep(model, outcome.document() if is_validation else outcome.document, outcome.met)
            return library.add_model(model)

        self.working.queue(work, self.kept.emit)
