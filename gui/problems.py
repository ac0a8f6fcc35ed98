"""A file's or a batch's problem as a message, with a button for each way out of it."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from functools import partial

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QWidget

from engine.assays.qpcr.editing import SavedLayout, saved_layouts
from engine.assays.qpcr.layout import NeedsLayout
from engine.assays.qpcr.wells import Plate
from engine.core.errors import InputError, Question
from engine.files.column_mapping import UnknownColumns
from gui.assays.qpcr.editor import PlateEditor
from gui.files.column_mapping import MappingDialog
from gui.files.file_set import FileSet
from gui.widgets.messages import Actions, Messages


class Problems(Messages):
    editing_changed = Signal(bool)

    def __init__(self, files: FileSet, screen: QWidget) -> None:
        super().__init__()
        self._files, self._screen = files, screen
        self._offered: set[str] = set()
        self.editor: PlateEditor | None = None

    def show_problems(
        self, problems: Sequence[InputError], notes: Sequence[str] = (), more: Mapping[str, Actions] | None = None
    ) -> None:
        loaded = [item.loaded for item in self._files.items if item.loaded]
        everything = [*(each.problem for each in loaded if each.problem and not each.skipped), *problems]
        lab = self._files.lab
        messages: dict[str, tuple[str, Actions]] = {}
        if lab.unreadable:
            messages[lab.unreadable] = ("error", {"Try again": lab.try_again})
        for problem in everything:
            actions = self._ways_out(problem)
            messages[str(problem)] = ("question" if actions else "error", actions)
        messages |= {text: ("question", actions) for text, actions in (more or {}).items()}
        self.replace_all(messages | {note: ("note", {}) for note in notes})
        self._offered &= {reading.key for reading in self._files.readings}
        for problem in problems:
            # With a saved layout on offer, opening the editor would only stand between the user and that one click.
            if isinstance(problem, NeedsLayout) and problem.plate.key not in self._offered and not self.editor:
                self._offered.add(problem.plate.key)
                if not _fitting(problem.plate):
                    self.edit_plate(problem.plate)

    def _ways_out(self, problem: InputError) -> Actions:
        if isinstance(problem, Question):
            return {
                words: partial(self._files.answer, {problem.key: choice}) for choice, words in problem.choices.items()
            }
        if isinstance(problem, UnknownColumns):
            return {"Point at columns…": partial(self.point_at, problem)}
        if isinstance(problem, NeedsLayout):
            saved = {
                f"Use “{layout.name}”": partial(self._use, layout, problem.plate)
                for layout in _fitting(problem.plate)[:2]
            }
            return saved | {"Lay out the plate…": partial(self.edit_plate, problem.plate)}
        return {}

    def _use(self, layout: SavedLayout, plate: Plate) -> None:
        self._files.swap(layout.applied_to(plate))

    def point_at(self, problem: UnknownColumns) -> None:
        MappingDialog(self._screen, self._files.lab, problem).open()

    def edit_plate(self, plate: Plate) -> None:
        self.editor = PlateEditor(self._screen, self._files.lab, plate)
        self.editor.edited.connect(self._files.swap)
        self.editor.finished.connect(self._editor_closed)
        self.editing_changed.emit(True)
        self.editor.open()

    def _editor_closed(self) -> None:
        self.editor = None
        self.editing_changed.emit(False)


def _fitting(plate: Plate) -> list[SavedLayout]:
    with suppress(InputError):  # the editor reports a damaged file of layouts
        return [layout for layout in saved_layouts() if layout.fits(plate)]
    return []
