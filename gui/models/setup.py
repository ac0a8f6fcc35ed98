"""Before validating, training or a study: drop the files, see who is in and who is not, and choose the settings."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from PySide6.QtCore import Signal

from engine.core.errors import InputError
from engine.core.folders import EXAMPLES
from engine.core.jobs import Job
from engine.core.options import Choices, Option
from engine.domain.document import Section
from engine.domain.settings import Settings
from engine.records.cohorts import history_pool
from engine.records.looks import note_if_failed
from engine.workflow.assays import ASSAYS, assay_named
from engine.workflow.evaluation.calibrate import Calibration
from engine.workflow.evaluation.enrolment import Pool
from engine.workflow.evaluation.validate import Validation
from engine.workflow.open_batch import OpenBatch
from gui.files.file_set import FileSet
from gui.files.panel import FilesPanel
from gui.lab import Lab
from gui.models.purposes import Outcome, Prepared, Purpose
from gui.problems import Problems
from gui.tasks import Runner
from gui.widgets.basics import STRETCH, button, card, clear, column, label, panel, row, scrolling
from gui.widgets.dialogs import ask_files
from gui.widgets.messages import Progress
from gui.widgets.options import OptionsForm
from gui.widgets.screen import Screen
from gui.widgets.text import RichText, facts_html, listing_html, span


@dataclass(frozen=True)
class _Checked:
    pool: Pool
    options: Sequence[Option]
    prepared: Prepared | InputError

    @property
    def problem(self) -> InputError | None:
        """What must be settled before it can start."""
        if isinstance(self.prepared, InputError):
            return self.prepared
        return InputError(self.prepared.obstacle) if self.prepared.obstacle else self.pool.patients_question


class SetupScreen(Screen):
    back = Signal()
    analyse = Signal(object, str)
    finished = Signal(object, list)  # with what has become of the model in use

    def __init__(self, lab: Lab) -> None:
        super().__init__(lab)
        self.purpose: Purpose | None = None
        self._assay = ""
        self._checked: _Checked | None = None
        self._options: Sequence[Option] = ()
        self._start_when_checked = self._from_history = False
        self.files = FileSet(lab, self)
        self.problems = Problems(self.files, self)
        self.checking, self.running = Runner(self), Runner(self)
        self.form = OptionsForm((), {})
        self._title, self._who, self._settings = label(kind="title", wrap=True), RichText(), column()
        self._start = button("Start", self.run, "primary")
        self._analyses = [
            (button(each.button, partial(self.analyse.emit, each, assay.key), hint=each.hint), assay.key)
            for assay in ASSAYS
            for each in assay.analyses
        ]
        self._advice = label(kind="muted", wrap=True)
        self._source = label("From History: this test's stored samples that have a diagnosis.", "strong", wrap=True)
        buttons = row(
            button("Open files…", lambda: self.take_files(ask_files(self))),
            button("Use History", self._use_history, hint="The stored samples of this test that have a diagnosis"),
            button("Try the synthetic cohort", self._try_example),
            STRETCH,
            button("Clear", self._clear, "quiet"),
        )
        self.file_list = FilesPanel(self.files, rows=6)
        self.file_list.opened.connect(self.problems.open_file)
        files = card(label("1  Samples", "heading"), self._advice, self._source, self.file_list, buttons)
        self._body = scrolling(
            panel(
                columns := row(
                    column(files, card(label("2  Who is included", "heading"), self._who), STRETCH, gap=12),
                    column(card(label("3  Settings", "heading"), self._settings), STRETCH),
                    gap=12,
                )
            )
        )
        columns.setStretch(0, 6)
        columns.setStretch(1, 5)
        header = row(
            button("‹ Models", self.back.emit, "quiet"), self._title, *(each for each, _ in self._analyses), self._start
        )
        header.setStretch(1, 1)
        progress = (
            Progress(runner, doing) for runner, doing in ((self.files.reading, "Reading"), (self.running, "Working"))
        )
        self.lay_out(header, self.problems, *progress, self._body)

        self.files.changed.connect(self._check)
        lab.records_changed.connect(self._record_changed)
        lab.records_replaced.connect(self._record_changed)
        self.checking.failed.connect(self._refused)
        for runner in (self.files.reading, self.running):
            runner.failed.connect(self.messages.problem)
        for runner in (self.files.reading, self.checking, self.running):
            runner.busy_changed.connect(self._enable)

    def begin(self, purpose: Purpose, assay: str, from_history: bool = False) -> None:
        if self.running.busy:
            self.messages.add("This is still running. Wait for it, or cancel it, before starting another.")
            return
        self.purpose = purpose
        self.messages.replace_all({})
        self._title.setText(purpose.title)
        self._start.setText(purpose.verb)
        self._advice.setText(purpose.advice(assay_named(assay)))
        self._show_options(())
        if assay != self._assay or not purpose.keeps_files:  # an old kit's samples would verify a new one
            self._assay = assay
            self._clear()
        if from_history:
            self._use_history()
        self._check()

    def take_files(self, paths: Sequence[Path]) -> None:
        if paths and not self.running.busy:
            self._from_history = False
            self.files.add(paths)

    def _clear(self) -> None:
        self._from_history = False
        self.files.clear()

    def _use_history(self) -> None:
        self._from_history = True
        self.files.clear()

    def _record_changed(self) -> None:
        if self._from_history:
            self._check()

    def _try_example(self) -> None:
        self.files.clear()
        self.take_files(self.purpose.example(self._assay) if self.purpose else [])

    def _check(self) -> None:
        self._checked, self._start_when_checked = None, False
        batch, purpose, choices = self.files.batch.copy(), self.purpose, self.form.choices
        self.problems.show_problems([])
        self._source.setVisible(self._from_history)
        if (batch.readings or self._from_history) and purpose:
            self._who.compose(lambda: span("Checking…", "muted"))
            self.checking.start(
                partial(_check, purpose, batch, self._assay if self._from_history else "", choices), self._show
            )
        else:
            self.checking.cancel()
            self._who.compose(lambda: span("Nobody yet.", "muted"))
            self._show_options(())
        self._enable()

    def _refused(self, problem: InputError) -> None:
        self._who.compose(lambda: span("Nobody yet.", "muted"))
        self.problems.show_problems([problem])

    def _show(self, checked: _Checked) -> None:
        self._checked, self._assay = checked, checked.pool.assay.key
        if self.purpose:  # the files may be of another test than the one that it was opened for
            self._advice.setText(self.purpose.advice(checked.pool.assay))
        problem = checked.problem
        nobody = Section("", facts=[("Included", "Nobody yet")])
        section = checked.prepared.section if isinstance(checked.prepared, Prepared) else nobody
        if problem:
            self.problems.show_problems([problem])
        self._who.compose(
            lambda: (
                facts_html(section.facts, 140) + "".join(listing_html(table) for table in section.tables if table.rows)
            )
        )
        if checked.options != self._options:
            before, starting = self.form.values, self._start_when_checked
            self._show_options(checked.options)
            if any(self.form.values[each.key] != before.get(each.key, each.default) for each in checked.options):
                self._check()  # with the remembered files, which it was not prepared with
                self._start_when_checked = starting
        if self._start_when_checked and not problem:
            self.run()

    def _show_options(self, options: Sequence[Option]) -> None:
        self._options = options
        given = self.lab.settings.options_of(self._assay) | self.form.values
        if self._checked and self._checked.pool.is_example:
            for analysis in self._checked.pool.assay.analyses:
                given |= analysis.example_options
        self.form = OptionsForm(options, given)
        self.form.changed.connect(self._option_changed)
        clear(self._settings)
        if purpose := self.purpose:
            self._settings.addWidget(
                label(purpose.about_options if options else purpose.without_options, "muted", True)
            )
        self._settings.addWidget(self.form)

    def _option_changed(self, key: str) -> None:
        value = self.form.values[key]
        if (
            any(option.key == key and option.remembered for option in self._options)
            and EXAMPLES not in Path(str(value)).parents
        ):
            self.lab.change(options=self.lab.settings.options_with(self._assay, key, value))
        self._check()

    def _enable(self) -> None:
        idle = not (self.files.reading.busy or self.running.busy)
        self._start.setEnabled(idle and (self.checking.busy or bool(self._checked and not self._checked.problem)))
        for each, assay in self._analyses:
            each.setVisible(self._assay == assay and bool(self.purpose and self.purpose.leads_to_analyses))
            each.setEnabled(idle)
        self._body.setEnabled(not self.running.busy)

    def run(self) -> None:
        self._start_when_checked = self._checked is None
        if self._checked and isinstance(self._checked.prepared, Prepared) and not self._checked.problem:
            self.messages.replace_all({})
            self.running.start(partial(_run, self._checked.prepared, self.lab.settings), self._finished)

    def _finished(self, found: tuple[Outcome, list[str]]) -> None:
        outcome, suspensions = found
        self.finished.emit(outcome, suspensions)
        if suspensions:
            self.lab.records_changed.emit()


def _run(prepared: Prepared, settings: Settings, job: Job) -> tuple[Outcome, list[str]]:
    outcome = prepared.run(job)
    if isinstance(outcome, Calibration | Validation):
        return outcome, note_if_failed(outcome.verification, settings)
    return outcome, []


def _check(purpose: Purpose, batch: OpenBatch, from_history: str, choices: Choices, job: Job) -> _Checked:
    if from_history:
        pool = history_pool(assay_named(from_history), batch.context, job, purpose.uses_set_up_samples)
    else:
        pool = batch.pool()
    options = purpose.options(pool, choices)
    try:
        return _Checked(pool, options, purpose.prepare(pool, choices, batch.context, job))
    except InputError as problem:  # its settings stay in view, as one of them may be the way out
        return _Checked(pool, options, problem)
