"""Before validating, training or a study: drop the files, see who is in and who is not, and choose the settings."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from PySide6.QtCore import Signal

from engine.core.errors import InputError
from engine.core.options import Choices, Option
from engine.domain.assay import Context
from engine.domain.document import Section
from engine.domain.reading import Reading
from engine.workflow.evaluation.enrolment import Pool, make_pool
from engine.workflow.examples import EXAMPLES, example_annotations, example_cohort
from gui.files.file_set import FileSet
from gui.files.panel import FilesPanel
from gui.lab import Lab
from gui.models.purposes import Purpose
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
    section: Section
    obstacle: str


class SetupScreen(Screen):
    back = Signal()
    study = Signal()
    finished = Signal(object)

    def __init__(self, lab: Lab) -> None:
        super().__init__(lab)
        self.purpose: Purpose | None = None
        self._assay = ""
        self._checked: _Checked | None = None
        self._options: Sequence[Option] = ()
        self.files = FileSet(lab, self)
        self.problems = Problems(self.files, self)
        self.checking, self.running = Runner(self), Runner(self)
        self.form = OptionsForm((), {})
        self._title, self._who, self._settings = label(kind="title", wrap=True), RichText(), column()
        self._start = button("Start", self.run, "primary")
        self._study = button(
            "Study analyses…", self.study.emit, hint="The evidence behind the markers, from these same files"
        )
        advice = (
            "Drop the data files of one test, and a sample sheet with the columns sample and diagnosis (cancer or "
            "benign). Add a patient column if anyone gave more than one sample."
        )
        buttons = row(
            button("Open files…", lambda: self.take_files(ask_files(self))),
            button("Try the synthetic cohort", self._try_example),
            STRETCH,
            button("Clear", self.files.clear, "quiet"),
        )
        files = card(
            label("1  Files", "heading"), label(advice, "muted", wrap=True), FilesPanel(self.files, rows=6), buttons
        )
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
        header = row(button("‹ Models", self.back.emit, "quiet"), self._title, self._study, self._start)
        header.setStretch(1, 1)
        progress = (
            Progress(runner, doing) for runner, doing in ((self.files.reading, "Reading"), (self.running, "Working"))
        )
        self.lay_out(header, self.problems, *progress, self._body)

        self.files.changed.connect(self._check)
        self.checking.failed.connect(self._refused)
        for runner in (self.files.reading, self.running):
            runner.failed.connect(self.messages.problem)
        for runner in (self.files.reading, self.checking, self.running):
            runner.busy_changed.connect(self._enable)

    def begin(self, purpose: Purpose, assay: str) -> None:
        if self.running.busy:
            self.messages.add("This is still running. Wait for it, or cancel it, before starting another.")
            return
        self.purpose = purpose
        self.messages.replace_all({})
        self._title.setText(purpose.title)
        self._start.setText(purpose.verb)
        self._show_options(())
        if assay != self._assay:
            self._assay = assay
            self.files.clear()
        self._check()

    def take_files(self, paths: Sequence[Path]) -> None:
        if paths and not self.running.busy:
            self.files.add(paths)

    def _try_example(self) -> None:
        self.files.clear()
        self.take_files(example_cohort(self._assay))

    def _check(self) -> None:
        self._checked = None
        readings, context, purpose, given = (
            self.files.readings,
            self.files.context,
            self.purpose,
            dict(self.form.values),
        )
        self.problems.show_problems([])
        if readings and purpose and not self.lab.unreadable:
            self._who.compose(lambda: span("Checking…", "muted"))
            self.checking.start(lambda job: _check(purpose, readings, context, given), self._show)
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
        section = checked.section
        if checked.obstacle:
            self.problems.show_problems([InputError(checked.obstacle)])
        self._who.compose(
            lambda: (
                facts_html(section.facts, 140) + "".join(listing_html(table) for table in section.tables if table.rows)
            )
        )
        if checked.options != self._options:
            self._show_options(checked.options)

    def _show_options(self, options: Sequence[Option]) -> None:
        self._options = options
        is_example = bool(self._checked and self._checked.pool.is_example)
        self.form = OptionsForm(options, self.lab.settings.options | (example_annotations() if is_example else {}))
        self.form.changed.connect(self._option_changed)
        clear(self._settings)
        advice = "The defaults are the paper's." if options else self.purpose.without_options if self.purpose else ""
        self._settings.addWidget(label(advice, "muted", wrap=True))
        self._settings.addWidget(self.form)

    def _option_changed(self, key: str) -> None:
        value = self.form.values[key]
        if (
            any(option.key == key and option.remembered for option in self._options)
            and EXAMPLES not in Path(str(value)).parents
        ):
            self.lab.change(options=self.lab.settings.options | {key: value})
        self._check()

    def _enable(self) -> None:
        idle = not (self.files.reading.busy or self.running.busy)
        self._start.setEnabled(idle and (self.checking.busy or bool(self._checked and not self._checked.obstacle)))
        self._study.setVisible(self._assay == "cfdna" and bool(self.purpose and self.purpose.leads_to_study))
        self._study.setEnabled(idle)
        self._body.setEnabled(not self.running.busy)

    def run(self) -> None:
        purpose, readings, context, choices = self.purpose, self.files.readings, self.files.context, self.form.choices
        if purpose:
            self.messages.replace_all({})
            self.running.start(
                lambda job: purpose.run(make_pool(readings, context), choices, context, job), self.finished.emit
            )


def _check(purpose: Purpose, readings: Sequence[Reading], context: Context, given: dict[str, Any]) -> _Checked:
    pool = make_pool(readings, context)
    return _Checked(pool, purpose.options(pool), *purpose.check(pool, Choices(given), context))
