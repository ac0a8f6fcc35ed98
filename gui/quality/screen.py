"""Studies of how a test performs in this lab."""

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

from PySide6.QtWidgets import QTabBar

from engine.core.jobs import Job
from engine.domain.assay import Analysed, QualityStudy
from engine.domain.letterhead import letterhead
from engine.records.observations import CORRECTIVE_ACTION, SIGN_OFF, add_note
from engine.records.studies import STUDIES, RecordStudy
from engine.reports.export import Format, export_document
from engine.workflow.assays import ASSAYS, quality_studies
from engine.workflow.examples import example_study
from gui.change_control import ask_why
from gui.files.file_set import FileSet
from gui.files.panel import FilesPanel
from gui.lab import Lab
from gui.problems import Problems
from gui.tasks import Runner
from gui.widgets.basics import STRETCH, button, card, chooser, clear, column, label, panel, row
from gui.widgets.dialogs import FormDialog, ask_files
from gui.widgets.messages import Progress
from gui.widgets.options import OptionsForm
from gui.widgets.screen import Screen
from gui.widgets.sections import SectionsView


class QualityScreen(Screen):
    def __init__(self, lab: Lab) -> None:
        super().__init__(lab)
        self._studies: list[RecordStudy | QualityStudy] = [*STUDIES.values(), *quality_studies().values()]
        self.files, self.running, self.view = FileSet(lab, self), Runner(self), SectionsView()
        self.problems, self._file_list = Problems(self.files, self), FilesPanel(self.files, rows=6)
        self.shown: Analysed | None = None
        self.tabs = QTabBar(expanding=False, drawBase=False)
        for study in self._studies:
            self.tabs.addTab(study.title)
        self.test = chooser("Test", {assay.key: assay.short_title for assay in ASSAYS})
        self._advice, self._form_place, self.form = label(kind="muted", wrap=True), column(), OptionsForm((), {})
        self._go = button("Run the study", self._run)
        self._for_files = panel(
            row(button("Open files…", lambda: self.take_files(ask_files(self))), button("Clear", self.files.clear))
        )
        example = button("Try the synthetic example", self._try_example, "quiet")
        side = card(
            self._advice, self.test, self._form_place, self._file_list, self._go, self._for_files, example, STRETCH
        )
        side.setFixedWidth(400)
        self._adopt = button("Use", self._ask_to_adopt)
        self._signing = [
            button("Corrective action…", partial(self._ask_note, CORRECTIVE_ACTION, "Which run, and what was done")),
            button("Sign off…", partial(self._ask_note, SIGN_OFF, "Conclusion")),
        ]
        self._exports = [
            button("Export Excel", partial(self.export_all, "xlsx")),
            button("Export PDF", partial(self.export_all, "pdf"), "primary", "With a block for the signature"),
        ]
        self.tray.hold(self.problems)
        header = row(label("Quality", "title"), STRETCH, self._adopt, *self._signing, *self._exports)
        progress = Progress(self.files.reading, "Reading"), Progress(self.running, "Working")
        self.lay_out(header, self.tabs, *progress, panel(row(side, self.view, gap=12)))
        self._file_list.opened.connect(self.problems.open_file)
        self.files.changed.connect(lambda: self._run() if isinstance(self._study, QualityStudy) else None)
        self.files.reading.failed.connect(self.messages.problem)
        self.running.failed.connect(lambda problem: self.problems.show_problems([problem]))
        self.tabs.currentChanged.connect(self._show_study)
        self.test.currentIndexChanged.connect(lambda: self._start(None))
        lab.records_replaced.connect(lambda: self._start(None))
        self._show_study()

    @property
    def _study(self) -> RecordStudy | QualityStudy:
        return self._studies[self.tabs.currentIndex()]

    def _show_study(self) -> None:
        study = self._study
        from_record = study if isinstance(study, RecordStudy) else None
        self._advice.setText(study.advice)
        clear(self._form_place)
        self.form = OptionsForm(from_record.options if from_record else (), {})
        self._form_place.addWidget(self.form)
        self.test.setVisible(bool(from_record and from_record.is_for_one_test))
        self._go.setVisible(bool(from_record))
        for each in (self._for_files, self._file_list):
            each.setVisible(not from_record)
        self._start(None) if from_record else self._run()

    def take_files(self, paths: Sequence[Path]) -> None:
        if paths:
            if isinstance(self._study, RecordStudy):
                self.tabs.setCurrentIndex(len(STUDIES))
            self.files.add(paths)

    def _try_example(self) -> None:
        if isinstance(study := self._study, RecordStudy):
            self._start(study.example)
        else:
            self.files.clear()
            self.take_files(example_study(study.command))

    def _run(self) -> None:
        study, batch = self._study, self.files.batch.copy()
        if isinstance(study, RecordStudy):
            self._start(partial(study.run, self.test.currentData(), self.form.choices))
        else:
            self._start(partial(study.run, batch.readings, batch.context) if batch.readings else None)

    def _start(self, work: Callable[[], Analysed] | None) -> None:
        self.running.cancel()
        self._show(None)
        self.problems.show_problems([])
        if work:
            self.running.start(lambda job: work(), self._show)

    def _show(self, study: Analysed | None) -> None:
        self.shown = study
        if study and study.document.simulated:
            self.problems.show_problems([], ["This is synthetic data. It says nothing about this lab."])
        self.view.show_sections(study.document.sections if study else ())
        for each in self._exports:
            each.setEnabled(bool(study))
        for each in self._signing:
            each.setVisible(bool(study and not study.document.simulated and self._study is STUDIES["review"]))
        self._adopt.setVisible(bool(study and study.proposal))
        self._adopt.setText(study.proposal.button if study and study.proposal else "")

    def _ask_to_adopt(self) -> None:
        if proposal := self.shown and self.shown.proposal:

            def adopt() -> None:
                self.lab.change(**proposal.changes(self.lab.settings))
                self.messages.add(f"{proposal.words}. Settings can take that back.", "done")

            ask_why(self, self.lab, "Limit changed", proposal.words, adopt)

    def _ask_note(self, action: str, question: str) -> None:
        dates = self.shown.document.subtitle if self.shown else ""
        FormDialog(
            self,
            f"{action}, {dates}",
            "It goes into the audit trail, and into the review's report.",
            {question: "", "Your name": ""},
            "Record it",
            lambda answers: add_note(action, dates, answers["Your name"], answers[question]),
            lambda _: self._run(),
        )

    def export_all(self, form: Format) -> None:
        if self.shown is None:
            super().export_all(form)
            return
        document, settings = self.shown.document, self.lab.settings

        def write(path: Path, job: Job) -> list[str]:
            return export_document(document, letterhead(settings), form, path, job)

        self.export(form, write, document.title.lower())
