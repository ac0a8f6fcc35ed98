"""What all the screens share: the settings, and word of changes to the record."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any

from PySide6.QtCore import QObject, Signal

from engine.core.errors import InputError
from engine.domain.settings import Settings
from engine.workflow.settings_file import load_settings, save_settings


class Lab(QObject):
    settings_changed = Signal(object)  # the names of the fields
    settings_reloaded = Signal()
    records_changed = Signal()
    records_replaced = Signal()  # erased or restored, so that nothing on screen can be trusted to match
    run_wanted = Signal(int)
    set_up_wanted = Signal(str)  # a test's key
    problem = Signal(object)

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.settings = Settings()
        self.file_sets: list[Callable[[], list[Path]]] = []  # each gives the files that a screen has open
        self.unreadable = ""  # why the stored settings are not in force

    def load(self) -> None:
        try:
            self.settings, self.unreadable = load_settings(), ""
        except InputError as problem:
            self.unreadable = f"Nothing is scored or released without the lab's own models and limits. {problem}"
        self.settings_reloaded.emit()

    def try_again(self) -> None:
        """The file may have been mended since."""
        if self.unreadable:
            self.load()

    def change(self, **changes: Any) -> None:
        if changed := {name for name, value in changes.items() if getattr(self.settings, name) != value}:
            self.settings = replace(self.settings, **changes)
            try:
                # On top of what is stored, since another copy of UroCall may have changed something else.
                save_settings(replace(load_settings(), **changes))
            except InputError as problem:
                self.problem.emit(problem)
            self.settings_changed.emit(changed)
