"""What every screen has: messages, and exports that run in the background."""

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import Literal

from PySide6.QtWidgets import QLayout, QWidget

from engine.core.jobs import Job
from engine.files.stored import refuse_protected
from engine.records.changes import note_export
from engine.reports.export import Format, new_report_path
from gui.lab import Lab
from gui.tasks import Runner
from gui.widgets.basics import Part, column
from gui.widgets.dialogs import ask_where
from gui.widgets.messages import Messages, Progress, Tray

Contents = Callable[[], str]  # words for what was written, asked for afterwards
Writer = Callable[[Path, Job], Sequence[str] | None]  # may return notes on the file


class Screen(QWidget):
    def __init__(self, lab: Lab) -> None:
        super().__init__()
        self.lab = lab
        self.messages = Messages()
        self.tray = Tray(self.messages)
        self.writing = Runner(self)
        self.writing.failed.connect(self.messages.problem)

    def lay_out(self, header: QLayout | QWidget, *parts: Part) -> None:
        """The last part takes the spare room."""
        layout = column(header, self.tray, Progress(self.writing, "Writing"), *parts, margin=16)
        layout.setStretch(layout.count() - 1, 1)
        self.setLayout(layout)

    def export_all(self, form: Format) -> None:
        """What the File menu's exports do on this screen."""
        self.messages.add("There is nothing to export here.")

    def print_all(self) -> None:
        self.messages.add("There is nothing to print here.")

    def export(self, form: Format | Literal[""], write: Writer, what: str = "", contents: Contents = str) -> None:
        """In one click: into the reports folder, under a new name. `what` is for the trail, unless `write` tells it."""
        settings = self.lab.settings
        self._write(lambda: new_report_path(settings, form), write, what, contents)

    def save_as(self, suggestion: str, write: Writer, *suffixes: str, what: str = "", contents: Contents = str) -> None:
        if path := ask_where(self, suggestion, *suffixes):
            self._write(lambda: path, write, what, contents)

    def _write(self, where: Callable[[], Path], write: Writer, what: str, contents: Contents) -> None:
        inputs, who = [path for files in self.lab.file_sets for path in files()], self.lab.settings.operator

        def work(job: Job) -> tuple[Path, Sequence[str]]:
            refuse_protected(path := where(), inputs)
            notes = list(write(path, job) or ())
            return path, notes + (note_export(who, what) if what else [])

        self.writing.queue(work, partial(self._written, contents))

    def _written(self, contents: Contents, outcome: tuple[Path, Sequence[str]]) -> None:
        path, notes = outcome
        for note in notes:
            self.messages.add(note, "question")
        self.messages.saved(path, contents())
