"""Planning a run's plates, and naming an export from the plan."""

import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from PySide6.QtWidgets import QFormLayout, QPlainTextEdit, QWidget

from engine.assays.qpcr.markers import REFERENCES
from engine.assays.qpcr.marks import marks
from engine.assays.qpcr.panel import Panel
from engine.assays.qpcr.plan import SHAPES, Plan, make_plan, unpacked_plan
from engine.assays.qpcr.plan_files import SETUP_FILES, loading_map
from engine.assays.qpcr.wells import KEY, Plate, Role, Well, WellState, place, role_of
from engine.core.errors import InputError, counted
from engine.core.jobs import Job
from engine.domain.letterhead import letterhead
from engine.domain.reading import SAMPLE_SHEET, of_kind
from engine.files.stored import write_whole
from engine.reports.export import export_document
from engine.workflow.models.library import default_model
from gui.assays.qpcr.view import BY_SAMPLE, PlateView
from gui.files.file_set import FileSet
from gui.widgets.basics import STRETCH, button, chooser, column, label, panel, row
from gui.widgets.dialogs import Dialog
from gui.widgets.screen import Screen


def plan_of(files: FileSet) -> Plan | None:
    packed = files.batch.run.plans.get(KEY)
    return unpacked_plan(packed) if packed else None


def listed_samples(files: FileSet) -> list[str]:
    """The patients' samples in the run's sample sheets, in their order."""
    infos = (info for reading in files.batch.readings if reading.assay == SAMPLE_SHEET for info in reading.infos)
    return list(dict.fromkeys(info.sample for info in infos if role_of("", info.sample) is Role.SAMPLE))


def _lines(name: str, lines: Sequence[str]) -> QPlainTextEdit:
    box = QPlainTextEdit("\n".join(lines), tabChangesFocus=True)
    box.setAccessibleName(name)
    return box


class PlanDialog(Dialog):
    def __init__(self, screen: Screen, files: FileSet) -> None:
        super().__init__(screen, "Plan plates")
        self._screen, self._files, self.plan = screen, files, plan_of(files)
        if plan := self.plan:
            numbers = range(1, len(plan.plates) + 1)
            samples = list(dict.fromkeys(name for number in numbers for name in plan.samples_of(number)))
            targets = list(dict.fromkeys(name for number in numbers for name in plan.targets_of(number)))
            replicates = sum((each.sample, each.target) == (samples[0], targets[0]) for each in plan.plates[0])
        else:
            markers = default_model(KEY, files.lab.settings).typed(Panel).names
            samples, targets, replicates = listed_samples(files), [*REFERENCES, *markers], 3
        self.samples, self.targets = _lines("Samples", samples), _lines("Targets", targets)
        self.replicates = chooser("Replicates", {str(n): str(n) for n in (1, 2, 3, 4)}, str(replicates))
        self.wells = chooser("Plate", {str(n): f"{n} wells" for n in SHAPES}, str(plan.wells if plan else 96))
        self.instrument = chooser("Set-up files", {"": "None"} | {name: f"For {name}" for name in SETUP_FILES})
        self.shown, self.view, self._status = chooser("Planned plate", {}), PlateView(), label(kind="muted", wrap=True)
        self.view.colour_by(BY_SAMPLE)
        self._go = button("Save plan and loading map", self._save, "primary")
        form = QFormLayout()
        for box in (self.replicates, self.wells, self.instrument):
            form.addRow(label(box.accessibleName()), box)
        names = row(
            column(label("Samples", "strong"), self.samples), column(label("Targets", "strong"), self.targets), gap=10
        )
        side = panel(column(names, form))
        side.setFixedWidth(300)
        footer = row(self._status, button("Cancel", self.reject), self._go)
        footer.setStretch(0, 1)
        body = row(side, plates := column(self.shown, self.view), gap=18)
        plates.setStretch(1, 1)
        self.setLayout(column(label("Plan plates", "title"), body, footer, margin=18))
        self.resize(1180, 620)
        for text in (self.samples, self.targets):
            text.textChanged.connect(self._replan)
        for box in (self.replicates, self.wells):
            box.currentIndexChanged.connect(self._replan)
        self.shown.currentIndexChanged.connect(self._draw)
        if plan:
            self._list(plan)
        else:
            self._replan()

    def _replan(self) -> None:
        samples, targets = (
            list(filter(None, map(str.strip, box.toPlainText().splitlines()))) for box in (self.samples, self.targets)
        )
        try:
            self._list(make_plan(samples, targets, int(self.replicates.currentData()), int(self.wells.currentData())))
        except InputError as problem:
            self._status.setText(str(problem))
            self._go.setEnabled(False)

    def _list(self, plan: Plan) -> None:
        self.plan, earlier = plan, plan_of(self._files)
        self.shown.clear()
        self.shown.addItems([plan.title_of(number + 1) for number in range(len(plan.plates))])
        change = " This replaces the saved plan: throw away its loading map." if earlier not in (None, plan) else ""
        self._status.setText(f"{counted(len(plan.plates), 'plate')}, each with its own controls.{change}")
        self._go.setEnabled(True)

    def _draw(self) -> None:
        if self.plan and self.shown.count():
            wells = {
                place(each.position): Well(each.position, each.sample, each.target, None, WellState.DETECTED, each.role)
                for each in self.plan.plates[self.shown.currentIndex()]
            }
            self.view.show_wells(SHAPES[self.plan.wells], wells)

    def _save(self) -> None:
        plan, batch, instrument = self.plan, self._files.batch, self.instrument.currentData()
        assert plan
        setups = {}
        if instrument:
            write, suffix = SETUP_FILES[instrument]
            try:
                setups = {f"plate {n}{suffix}": write(plan, n) for n in range(1, len(plan.plates) + 1)}
            except InputError as problem:
                self._status.setText(str(problem))
                return
        head = letterhead(batch.settings)

        def write_all(path: Path, job: Job) -> list[str]:
            notes = export_document(loading_map(plan), head, "pdf", path, job)
            for name, text in setups.items():
                write_whole(path.with_name(f"{path.stem} {name}"), text.encode("ascii"), private=True)
            return notes + [f"The {instrument} set-up files are beside the loading map."] * bool(setups)

        batch.run = replace(batch.run, plans={**batch.run.plans, KEY: plan.packed})
        self._files.announce()
        self._screen.export("pdf", write_all, "a loading map")
        self.accept()


class PlanPreview(Dialog):
    """The export under a planned plate's names. Nothing is named until the user has seen it."""

    def __init__(self, parent: QWidget, files: FileSet, plan: Plan, plate: Plate, numbers: Sequence[int]) -> None:
        super().__init__(parent, "Name from the plan")
        self._files, self._plan, self._plate, self.view = files, plan, plate, PlateView()
        self.view.colour_by(BY_SAMPLE)
        self.planned = chooser("Planned plate", {str(number): plan.title_of(number) for number in numbers})
        self.planned.setPlaceholderText("Choose the planned plate that this is")
        in_name = re.findall(r"(?i)plate[ _-]?0*(\d{1,3})\b", plate.title.replace("_", " "))
        self.planned.setCurrentIndex(self.planned.findData(in_name[-1]) if in_name else 0 if len(numbers) == 1 else -1)
        self.planned.currentIndexChanged.connect(self._draw)
        self._status, self._go = label(kind="muted", wrap=True), button("Name these wells", self._apply, "primary")
        footer = row(self._status, STRETCH, button("Cancel", self.reject), self._go)
        footer.setStretch(0, 9)
        layout = column(label(plate.title, "heading", wrap=True), self.planned, self.view, footer, margin=18)
        layout.setStretch(2, 1)
        self.setLayout(layout)
        self.resize(960, 640)
        self._draw()

    @property
    def _named(self) -> Plate:
        number = self.planned.currentData()
        return self._plan.applied_to(int(number), self._plate) if number else self._plate

    def _draw(self) -> None:
        plate = self._named
        marked = marks(plate, self._files.batch.context)
        self.view.show_wells(plate.shape, {place(well.position): well for well in plate.wells if well.position}, marked)
        self._go.setEnabled(plate is not self._plate)
        doubt = f" {counted(len(marked), 'well')} marked: {'; '.join(dict.fromkeys(marked.values())).lower()}."
        self._status.setText("Check it against the loading map." + doubt * bool(marked))

    def _apply(self) -> None:
        self._files.edit(self._named)
        self.accept()


def planned_for(files: FileSet, plate: Plate) -> list[int]:
    """The planned plates that this export may be."""
    plan = plan_of(files)
    return [n for n in plan.unused(of_kind(files.batch.readings, Plate)) if not plan.misfit(n, plate)] if plan else []
