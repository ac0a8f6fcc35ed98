"""What every screen has: messages, and exports that run in the background."""

from collections.abc import Callable, Sequence
from pathlib import Path

from PySide6.QtWidgets import QLayout, QWidget

from engine.core.jobs import Job
from engine.reports.export import Format, new_report_path
from gui.lab import Lab
from gui.tasks import Runner
from gui.widgets.basics import Part, column
from gui.widgets.dialogs import ask_where
from gui.widgets.messages import Messages, Progress

Writer = Callable[[Path, Job], Sequence[str] | None]  # may return notes on the file


class Screen(QWidget):
    def __init__(self, lab: Lab) -> None:
        super().__init__()
        self.lab = lab
        self.messages = Messages()
        self.writing = Runner(self)
        self.writing.failed.connect(self.messages.problem)

    def lay_out(self, header: QLayout | QWidget, *parts: Part) -> None:
        """The last part takes the spare room."""
        layout = column(header, self.messages, Progress(self.writing, "Writing"), *parts, margin=16)
        layout.setStretch(layout.count() - 1, 1)
        self.setLayout(layout)

    def export_all(self, form: Format) -> None:
        """What the File menu's exports do on this screen."""
        self.messages.add("There is nothing to export here.")

    def export(self, form: Format, write: Writer) -> None:
        """In one click: into the reports folder, under a new name."""
        settings = self.lab.settings
        self._write(lambda: new_report_path(settings, form), write)

    def save_as(self, suggestion: str, write: Writer, *other_suffixes: str) -> None:
        if path := ask_where(self, suggestion, *other_suffixes):
            self._write(lambda: path, write)

    def _write(self, where: Callable[[], Path], write: Writer) -> None:
        def work(job: Job) -> tuple[Path, Sequence[str]]:
            path = where()
            return path, write(path, job) or ()

        self.writing.queue(work, self._written)

    def _written(self, outcome: tuple[Path, Sequence[str]]) -> None:
        path, notes = outcome
        for note in notes:
            self.messages.add(note, "question")
        self.messages.saved(path)
