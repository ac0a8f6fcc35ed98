"""Asking for a file, or for a few words."""

from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

from PySide6.QtCore import QStandardPaths, Qt
from PySide6.QtWidgets import QComboBox, QDialog, QFileDialog, QFormLayout, QWidget

from engine.core.errors import InputError
from engine.core.jobs import Job
from gui.tasks import Runner
from gui.widgets.basics import STRETCH, button, column, field, label, row


def ask_files(parent: QWidget) -> list[Path]:
    return [Path(name) for name in QFileDialog.getOpenFileNames(parent, "Open files")[0]]


def ask_file(parent: QWidget, title: str, kinds: str = "") -> Path | None:
    name = QFileDialog.getOpenFileName(parent, title, filter=kinds)[0]
    return Path(name) if name else None


def ask_folder(parent: QWidget, title: str = "Open a folder") -> Path | None:
    name = QFileDialog.getExistingDirectory(parent, title)
    return Path(name) if name else None


def ask_where(parent: QWidget, suggestion: str, *other_suffixes: str) -> Path | None:
    suffixes = [Path(suggestion).suffix, *other_suffixes]
    start = Path(QStandardPaths.writableLocation(QStandardPaths.StandardLocation.HomeLocation), suggestion)
    name = QFileDialog.getSaveFileName(parent, "Save as", str(start), ";;".join(f"*{suffix}" for suffix in suffixes))[0]
    if not name or Path(name).suffix.lower() in suffixes:
        return Path(name) if name else None
    path = Path(name + suffixes[0])
    # The dialog asked about overwriting the name as typed, not this one.
    return ask_where(parent, str(path), *other_suffixes) if path.exists() else path


class Dialog(QDialog):
    def __init__(self, parent: QWidget, title: str) -> None:
        super().__init__(parent)
        self.setWindowTitle(title)
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)


class SubmitDialog(Dialog):
    """Does its work in the background, and stays open with the reason if it is refused."""

    def __init__(self, parent: QWidget, title: str, verb: str, done: Callable[[Any], object]) -> None:
        super().__init__(parent, title)
        self._done = done
        self._error = label(kind="error", wrap=True)
        self._error.hide()
        # It belongs to the screen, so that work under way outlives the dialog.
        self._runner = Runner(parent, must_finish=True)
        self._runner.failed.connect(self._refused)
        self._go = button(verb, self._submit, "primary")
        self._go.setDefault(True)

    def _work(self) -> Callable[[Job], object]:
        """Reads the dialog now, and returns what is to be done with it."""
        raise NotImplementedError

    def _submit(self) -> None:
        work = self._work()
        self._go.setEnabled(False)
        self._runner.start(work, self._finished)

    def _finished(self, outcome: object) -> None:
        self.accept()
        self._done(outcome)

    def _refused(self, problem: InputError) -> None:
        self._go.setEnabled(True)
        self._error.setText(str(problem))
        self._error.show()

    def reject(self) -> None:
        if not self._runner.busy:
            super().reject()


class FormDialog(SubmitDialog):
    """Runs `act` on the answers."""

    def __init__(
        self,
        parent: QWidget,
        title: str,
        text: str,
        fields: Mapping[str, str | QComboBox],
        verb: str,
        act: Callable[[dict[str, str]], object],
        done: Callable[[Any], object],
        *shown: QWidget,
    ) -> None:
        super().__init__(parent, title, verb, done)
        self.fields = {
            name: field(name, value, "") if isinstance(value, str) else value for name, value in fields.items()
        }
        self._act = act
        form = QFormLayout()
        form.setSpacing(10)
        for name, box in self.fields.items():
            form.addRow(label(name), box)
        buttons = row(STRETCH, button("Cancel", self.reject), self._go)
        self.setLayout(
            column(
                label(title, "heading", wrap=True),
                label(text, "muted", wrap=True),
                *shown,
                form,
                self._error,
                buttons,
                gap=14,
                margin=20,
            )
        )
        self.setMinimumWidth(480)
        self.open()

    def _work(self) -> Callable[[Job], object]:
        answers = {
            name: box.currentData() if isinstance(box, QComboBox) else box.text().strip()
            for name, box in self.fields.items()
        }
        return lambda job: self._act(answers)
