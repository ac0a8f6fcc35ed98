"""What the qPCR test adds to the window."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path

from PySide6.QtWidgets import QMenu, QPushButton, QWidget

from engine.assays.qpcr.editing import PLATE_TEMPLATE, SavedLayout, saved_layouts
from engine.assays.qpcr.layout import NeedsLayout
from engine.assays.qpcr.layout_matching import laid_out_if_it_can_be
from engine.assays.qpcr.wells import KEY, Plate
from engine.charts import build
from engine.core.errors import InputError
from engine.domain.reading import SAMPLE_SHEET, Reading, of_kind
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

    def buttons(self) -> list[tuple[QPushButton, Callable[[Reading], bool]]]:
        self._edit_button = button("Edit plate…", self._choose_plate, "quiet")
        self._edit_button.setShortcut("Ctrl+L")
        plan = button("Plan plates…", self._plan, "quiet", "Lay the sample sheet's patients over qPCR plates")
        return [
            (plan, lambda reading: reading.assay == SAMPLE_SHEET and self._may_plan),
            (self._edit_button, lambda reading: isinstance(reading, Plate)),
        ]

    @property
    def _may_plan(self) -> bool:
        """Once an export has come, the plates are pipetted, and their plan must stay."""
        return not any(reading.is_measured for reading in self.files.batch.one_of_each_kind)

    def for_patient(self) -> list[tuple[str, str, Callable[[str], None]]]:
        return [(KEY, "Exclude a well…", self._exclude)]

    def _exclude(self, sample: str) -> None:
        from gui.assays.qpcr.exclusion import ask_to_exclude

        ask_to_exclude(self.screen, self.files, sample)

    def _plan(self) -> None:
        from gui.assays.qpcr.planning import PlanDialog

        assert isinstance(self.screen, Screen)
        try:
            PlanDialog(self.screen, self.files).open()
        except InputError as problem:
            self.screen.messages.problem(problem)

    def _planned(self, plate: Plate) -> Actions:
        if KEY not in self.files.batch.run.plans:
            return {}
        from gui.assays.qpcr.planning import PlanPreview, plan_of, planned_for

        plan, numbers = plan_of(self.files), planned_for(self.files, plate)
        if not plan or not numbers:
            return {}
        return {"Name from the plan…": lambda: PlanPreview(self.screen, self.files, plan, plate, numbers).open()}

    def ways_out(self, problem: InputError) -> Actions:
        if not isinstance(problem, NeedsLayout):
            return {}
        plate = problem.plate
        saved = {
            f"Use “{layout.name}” ({build.short(', '.join(layout.targets), 16)})": partial(self._use, layout, plate)
            for layout in _fitting(plate)[:3]
        }
        return {**(self._planned(plate) or saved), "Lay out the plate…": partial(self._edit, plate)}

    def meet(self, problems: Sequence[InputError]) -> None:
        if self._offered:
            self._offered &= {reading.key for reading in self.files.batch.readings}
        for problem in problems:
            # With a plan or a saved layout on offer, the editor would only stand in the way of that one click.
            if isinstance(problem, NeedsLayout) and problem.plate.key not in self._offered and not self._editing:
                self._offered.add(problem.plate.key)
                if len(self.ways_out(problem)) == 1:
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
        self._edit(laid_out_if_it_can_be(plate, self.files.batch.readings, self.files.batch.run.answers))

    def _edit(self, plate: Plate) -> None:
        from gui.assays.qpcr.editor import PlateEditor

        editor = PlateEditor(self.screen, self.files, plate)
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
