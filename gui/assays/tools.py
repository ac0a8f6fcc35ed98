"""What a test may add to the window. A test that adds nothing needs none of this."""

from collections.abc import Callable, Sequence
from pathlib import Path

from PySide6.QtCore import QObject, Signal
from PySide6.QtWidgets import QPushButton, QWidget

from engine.core.errors import InputError
from engine.domain.reading import Reading
from gui.files.file_set import FileSet
from gui.widgets.messages import Actions
from gui.widgets.screen import Screen


class AssayTools(QObject):
    """One for each list of files."""

    editing_changed = Signal(bool)  # while a file is being edited, its results are not worth saving

    def __init__(self, files: FileSet, screen: QWidget) -> None:
        super().__init__(screen)
        self.files, self.screen = files, screen

    def buttons(self) -> list[tuple[QPushButton, Callable[[Reading], bool]]]:
        """For above the list of files, each shown while there is a reading that it is for."""
        return []

    def for_patient(self) -> list[tuple[str, str, Callable[[str], None]]]:
        """For the patient pane: the test, the button's words, and what it does with the sample ID."""
        return []

    def ways_out(self, problem: InputError) -> Actions:
        return {}

    def meet(self, problems: Sequence[InputError]) -> None:
        """The batch's problems, each time that it is scored."""

    @staticmethod
    def history_tabs(screen: Screen) -> dict[str, QWidget]:
        return {}

    @staticmethod
    def templates() -> dict[str, Path]:
        """Blank files that the File menu offers, by its words for them."""
        return {}
