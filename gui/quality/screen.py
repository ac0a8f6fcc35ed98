"""Studies of how a test performs in this lab."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path

from engine.core.jobs import Job
from engine.domain.assay import Analysed
from engine.domain.document import Document
from engine.domain.letterhead import letterhead
from engine.reports.export import Format, export_document
from engine.workflow.assays import quality_studies
from engine.workflow.examples import example_study
from gui.files.file_set import FileSet
from gui.files.panel import FilesPanel
from gui.lab import Lab
from gui.problems import Problems
from gui.tasks import Runner
from gui.widgets.basics import STRETCH, button, card, label, row
from gui.widgets.dialogs import ask_files
from gui.widgets.messages import Progress
from gui.widgets.screen import Screen
from gui.widgets.sections import SectionsView


class QualityScreen(Screen):
    def __init__(self, lab: Lab) -> None:
        super().__init__(lab)
        (self._study,) = quality_studies().values()
        self.files, self.running, self.view = FileSet(lab, self), Runner(self), SectionsView()
        self.problems, file_list = Problems(self.files, self), FilesPanel(self.files, rows=3)
        self._document: Document | None = None
        self._exports = [
            button("Export Excel", partial(self.export_all, "xlsx")),
            button("Export PDF", partial(self.export_all, "pdf"), "primary", "With a block for the signature"),
        ]
        ways_in = row(
            label(self._study.title, "heading"),
            STRETCH,
            button("Open files…", lambda: self.take_files(ask_files(self)), "quiet"),
            button("Try the synthetic example", self._try_example, "quiet"),
            button("Clear", self.files.clear, "quiet"),
        )
        self.tray.hold(self.problems)
        self.lay_out(
            row(label("Quality", "title"), STRETCH, *self._exports),
            card(ways_in, label(self._study.advice, "muted", wrap=True), file_list, margin=12),
            Progress(self.files.reading, "Reading"),
            self.view,
        )
        file_list.opened.connect(self.problems.open_file)
        self.files.changed.connect(self._run)
        self.files.reading.failed.connect(self.messages.problem)
        self.running.failed.connect(lambda problem: self.problems.show_problems([problem]))
        self._run()

    def take_files(self, paths: Sequence[Path]) -> None:
        if paths:
            self.files.add(paths)

    def _try_example(self) -> None:
        self.files.clear()
        self.take_files(example_study(self._study.command))

    def _run(self) -> None:
        batch = self.files.batch.copy()
        self.running.cancel()
        self._show(None)
        self.problems.show_problems([])
        if batch.readings:
            self.running.start(lambda job: self._study.run(batch.readings, batch.context), self._show)

    def _show(self, study: Analysed | None) -> None:
        self._document = study.document if study else None
        self.view.show_sections(study.document.sections if study else ())
        for each in self._exports:
            each.setEnabled(bool(study))

    def export_all(self, form: Format) -> None:
        document, settings = self._document, self.lab.settings
        if document is None:
            super().export_all(form)
            return

        def write(path: Path, job: Job) -> list[str]:
            return export_document(document, letterhead(settings), form, path, job)

        self.export(form, write, document.title.lower())
