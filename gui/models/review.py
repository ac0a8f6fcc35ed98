"""The report on a set-up, a training or a study, and keeping the model that came of it."""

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
from engine.domain.model import Model, ModelState
from engine.records import model_notes
from engine.reports.export import Format, export_document
from engine.workflow.evaluation.calibrate import Calibration
from engine.workflow.evaluation.calibration_report import calibration_document, calibration_proof
from engine.workflow.evaluation.train import Training
from engine.workflow.evaluation.validate import Validation
from engine.workflow.models import library
from gui.lab import Lab
from gui.models.cutoff import CutoffMover, PurposeChooser
from gui.models.purposes import Outcome
from gui.tasks import Runner
from gui.widgets.basics import button, card, clear, column, field, label, row
from gui.widgets.screen import Screen
from gui.widgets.sections import SectionsView


def _document(outcome: Outcome) -> Document:
    if isinstance(outcome, Calibration):
        return calibration_document(outcome)
    return outcome.document() if isinstance(outcome, Validation) else outcome.document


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
        clear(self._own_exports)
        for export, write in outcome.writers.items() if isinstance(outcome, Analysed) else ():
            self._own_exports.addWidget(button(export.label, partial(self._save_export, export, write)))
        for each in (self.name, self._keep):
            each.setVisible(not isinstance(outcome, Analysed))
        self.sections.area.verticalScrollBar().setValue(0)
        self.sections.show_sections([])
        self._offer_cutoff(outcome)
        self._keep.setText("Save model")
        if isinstance(outcome, Validation):
            self._keep.setText("Adopt")
            self.name.setText(outcome.adopted_title)
        elif isinstance(outcome, Training | Calibration):
            self.name.setText(outcome.model.card.title if outcome.model else "")
        if isinstance(outcome, Calibration) and outcome.state is not ModelState.DEMO:
            self._keep.setText("Save and use")
        self.name.setCursorPosition(0)
        self._rewrite(outcome)

    def _offer_cutoff(self, outcome: Outcome) -> None:
        clear(self._cutoff_layout)
        chooser: CutoffMover | PurposeChooser | None = None
        if isinstance(outcome, Validation):
            chooser = CutoffMover(outcome)
            chooser.moved.connect(self._take)
        elif isinstance(outcome, Calibration) and not outcome.obstacle:
            chooser = PurposeChooser(outcome)
        self._cutoff_card.setVisible(chooser is not None)
        if chooser:
            chooser.chosen.connect(self._rewrite)
            self._cutoff_layout.addWidget(chooser)

    def _take(self, outcome: Outcome) -> None:
        self.outcome = outcome
        self._keep.setEnabled(not isinstance(outcome, Analysed) and not outcome.obstacle)

    def _rewrite(self, outcome: Outcome) -> None:
        self._take(outcome)
        if isinstance(outcome, Calibration):
            kind = "error" if outcome.obstacle else "done" if outcome.state is ModelState.VERIFIED else "question"
            self.messages.replace_all({outcome.verdict: (kind, {})})
        self.working.start(lambda job: _document(outcome), self._show)

    def _show(self, document: Document) -> None:
        self._title.setText(f"{document.title} (simulated)" if document.simulated else document.title)
        self.sections.show_sections(document.sections)

    def export_all(self, form: Format) -> None:
        outcome, settings = self.outcome, self.lab.settings

        def write(path: Path, job: Job) -> list[str]:
            return export_document(_document(outcome), letterhead(settings), form, path, job)

        self.export(form, write, "a model's report")

    def _save_export(self, export: Export, write: Callable[[Path], None]) -> None:
        self.save_as(export.file_name, lambda path, job: write(path), *export.other_suffixes, what=export.file_name)

    def _save(self) -> None:
        outcome, title, who = self.outcome, self.name.text().strip(), self.lab.settings.operator

        def work(job: Job) -> Model:
            if not title:
                raise InputError("Give the model a name.")
            proof = calibration_proof(outcome) if isinstance(outcome, Calibration) else outcome.proof()
            model = library.retitled(proof.model, title)
            model_notes.keep(replace(proof, model=model), who)
            return library.add_model(model)

        self.working.queue(work, self.kept.emit)
