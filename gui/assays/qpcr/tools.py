"""What the qPCR test adds to the window."""

from collections.abc import Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path

from PySide6.QtWidgets import QMenu, QPushButton, QWidget

from engine.assays.qpcr.editing import PLATE_TEMPLATE, SavedLayout, saved_layouts
from engine.assays.qpcr.layout import Layout, NeedsLayout, laid_out
from engine.assays.qpcr.wells import Plate
from engine.core.errors import InputError
from engine.domain.reading import Reading, of_kind
from gui.assays.tools import AssayTools
from gui.files.file_set import FileSet
from gui.widgets.basics import button, literal
from gui.widgets.messages import Actions
from gui.widgets.screen import Screen


class QpcrTools(AssayTools):
    def __init__(self, files: FileSet, screen: QWidget) -> None:
        super().__init__(files, screen)
        self._offered: set[str] = set()
        self._editing = False

    def buttons(self) -> list[tuple[QPushButton, type[Reading]]]:
        self._edit_button = button("Edit plate…", self._choose_plate, "quiet")
        return [(self._edit_button, Plate)]

    def ways_out(self, problem: InputError) -> Actions:
        if not isinstance(problem, NeedsLayout):
            return {}
        plate = problem.plate
        saved = {f"Use “{layout.name}”": partial(self._use, layout, plate) for layout in _fitting(plate)[:2]}
        return saved | {"Lay out the plate…": partial(self._edit, plate)}

    def meet(self, problems: Sequence[InputError]) -> None:
        self._offered &= {reading.key for reading in self.files.batch.readings}
        for problem in problems:
            # With a saved layout on offer, opening the editor would only stand between the user and that one click.
            if isinstance(problem, NeedsLayout) and problem.plate.key not in self._offered and not self._editing:
                self._offered.add(problem.plate.key)
                if not _fitting(problem.plate):
                    self._edit(problem.plate)

    @staticmethod
    def history_tabs(screen: Screen) -> dict[str, QWidget]:
        from gui.assays.qpcr.controls import ControlsTab

        return {"qPCR controls": ControlsTab(screen)}

    @staticmethod
    def templates() -> dict[str, Path]:
        return {"Save a blank plate &template…": PLATE_TEMPLATE}

    def _use(self, layout: SavedLayout, plate: Plate) -> None:
        self.files.edit(layout.applied_to(plate))

    def _choose_plate(self) -> None:
        plates = of_kind(self.files.batch.readings, Plate)
        if len(plates) == 1:
            self._edit_as_laid_out(plates[0])
            return
        menu = QMenu(self.screen)
        for plate in plates:
            menu.addAction(literal(plate.title), partial(self._edit_as_laid_out, plate))
        menu.popup(self._edit_button.mapToGlobal(self._edit_button.rect().bottomLeft()))

    def _edit_as_laid_out(self, plate: Plate) -> None:
        readings = self.files.batch.readings
        with suppress(InputError):  # then it is edited as it came
            plate = laid_out(plate, of_kind(readings, Plate), of_kind(readings, Layout), self.files.batch.run.answers)
        self._edit(plate)

    def _edit(self, plate: Plate) -> None:
        from gui.assays.qpcr.editor import PlateEditor

        editor = PlateEditor(self.screen, self.files.lab, plate)
        editor.edited.connect(self.files.edit)
        editor.finished.connect(lambda: self._set_editing(False))
        self._set_editing(True)
        editor.open()

    def _set_editing(self, editing: bool) -> None:
        self._editing = editing
        self.editing_changed.emit(editing)


def _fitting(plate: Plate) -> list[SavedLayout]:
    with suppress(InputError):  # the editor reports a damaged file of layouts
        return [layout for layout in saved_layouts() if layout.fits(plate)]
    return []
