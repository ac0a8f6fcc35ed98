"""Naming wells, excluding them, and saving the layout. Every change is announced at once, so that it is rescored."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from functools import partial

from PySide6.QtCore import Signal
from PySide6.QtGui import QGuiApplication, QKeySequence, QShortcut
from PySide6.QtWidgets import QCompleter, QLineEdit, QWidget

from engine.assays.qpcr import editing, naming
from engine.assays.qpcr.editing import SPLITTERS, with_sample, with_target
from engine.assays.qpcr.layout import is_named
from engine.assays.qpcr.markers import BASELINE_PANEL, PAPER_PANEL, REFERENCES, known_marker
from engine.assays.qpcr.marks import marks
from engine.assays.qpcr.samples import named_plates
from engine.assays.qpcr.wells import ROW_LETTERS, Plate, Role, Well, place
from engine.core.errors import InputError, counted
from engine.files.sheet import word
from gui.assays.qpcr.planning import listed_samples, plan_of, planned_for
from gui.assays.qpcr.view import BY_CT, BY_SAMPLE, BY_TARGET, Place, PlateView
from gui.files.file_set import FileSet
from gui.widgets.basics import (
    STRETCH,
    button,
    card,
    chooser,
    column,
    field,
    label,
    literal,
    menu_button,
    row,
    scrolling,
)
from gui.widgets.dialogs import Dialog
from gui.widgets.messages import Messages

MOST_WELLS = 384


class PlateEditor(Dialog):
    edited = Signal(object)

    def __init__(self, parent: QWidget, files: FileSet, plate: Plate) -> None:
        super().__init__(parent, "Plate layout")
        self._lab, self._history, self._now = files.lab, [plate], 0
        self._context, self._listed = files.batch.context, listed_samples(files)
        named, _ = named_plates(files.batch.readings, files.batch.run.answers)
        self._others = [each for each in named if each.key != plate.key and naming.patient_groups(each)]
        self.view, self.messages, self.status = PlateView(), Messages(), label(kind="muted")
        self.view.selection_changed.connect(self._show_selection)
        self.view.typed.connect(self._start_typing)
        self.colouring = chooser(
            "Colour by", {BY_CT: "Colour by Ct", BY_SAMPLE: "Colour by sample", BY_TARGET: "Colour by target"}
        )
        self.colouring.currentIndexChanged.connect(lambda: self.view.colour_by(self.colouring.currentData()))
        self.dye = chooser(
            "Dye", {dye: f"Dye: {dye or 'not named'}" for dye in dict.fromkeys(well.dye for well in plate.wells)}
        )
        self.dye.currentIndexChanged.connect(self._show)
        self._undo, self._redo = button("Undo", partial(self._step, -1)), button("Redo", partial(self._step, 1))
        QShortcut(QKeySequence.StandardKey.Undo, self, partial(self._step, -1))
        QShortcut(QKeySequence.StandardKey.Redo, self, partial(self._step, 1))
        QShortcut(QKeySequence.StandardKey.Paste, self, self._paste_either)

        side = scrolling(card(self._naming(), self._filling(), self._splitting(), self._saving(), STRETCH, margin=14))
        side.setFixedWidth(336)
        anew = button(
            "Start again", partial(self._start_again, files), "quiet", "Drop every name and exclusion given here"
        )
        header = row(
            label(plate.title, "heading", wrap=True),
            self.dye,
            self.colouring,
            self._undo,
            self._redo,
            anew,
            button("Done", self.accept, "primary"),
        )
        header.setStretch(0, 1)
        left = column(
            self.view,
            row(self.status, STRETCH, label("An orange ring marks an outlier, or a control in trouble", "small")),
        )
        left.setStretch(0, 1)
        self.setLayout(column(header, self.messages, row(left, side, gap=14), margin=16))
        self.dye.setHidden(self.dye.count() < 2)
        self.resize(1180, 660)
        if (plan := plan_of(files)) and not is_named(plate) and not planned_for(files, plate):
            unused = plan.unused([plate, *named])
            why = plan.misfit(unused[0], plate) if unused else "Each planned plate has its export already."
            self.messages.add(f"This export fits no plate of the run's plan. {why}", "question")
        self._show()
        self.view.setFocus()

    def _naming(self) -> QWidget:
        self._selection = label(kind="strong")
        self.sample, self.target, self.reason = field("Sample"), field("Target"), field("Reason for excluding")
        self.target.setCompleter(QCompleter(list(dict.fromkeys([*REFERENCES, *PAPER_PANEL, *BASELINE_PANEL])), self))
        self.role = chooser("Well type", {role: role.value for role in Role})
        self.sample.editingFinished.connect(partial(self._typed, self.sample, with_sample))
        self.target.editingFinished.connect(partial(self._typed, self.target, with_target))
        self.role.activated.connect(
            lambda: self._change(lambda well: replace(well, role=Role(self.role.currentData())))
        )
        self.role.setPlaceholderText("Well type")
        self._exclude = button("Exclude", self._toggle_exclusion)
        for box in (self.sample, self.target, self.reason):
            box.setFixedWidth(168)
        pasting = "Lay down cells copied from a spreadsheet, from the first selected well"
        self._fields = QWidget()
        self._fields.setLayout(
            column(
                self._selection,
                row(self.sample, button("Paste samples", partial(self._paste, with_sample), "quiet", pasting)),
                row(self.target, button("Paste targets", partial(self._paste, with_target), "quiet", pasting)),
                self.role,
                row(self.reason, self._exclude),
                gap=7,
            )
        )
        return self._fields

    def _filling(self) -> QWidget:
        ways: dict[str, Callable[[], object]] = {
            literal(f"Same patients as {other.title}"): partial(self._fill, partial(naming.same_patients, other=other))
            for other in self._others[:8]
        }
        if self._listed:
            ways["From the sample sheet, in its order"] = partial(
                self._fill, partial(naming.rename_patients, ids=self._listed)
            )
        made = menu_button("Name all patients", ways)
        made.setEnabled(bool(ways))
        return made

    def _start_again(self, files: FileSet) -> None:
        question = "Drop the names and exclusions of this plate, and read it as the file has it?"
        self.messages.add(question, "question", {"Drop them": partial(self._forget, files)})

    def _forget(self, files: FileSet) -> None:
        files.forget_edits(self.plate)
        self.reject()

    def _fill(self, way: Callable[[Plate], Plate]) -> None:
        self.messages.replace_all({})
        self._attempt(lambda: self._commit(way(self.plate)))

    def _start_typing(self, text: str) -> None:
        wells = [self.plate.wells[at] for at in self._chosen()]
        box = self.target if all(well.sample and not well.target for well in wells) else self.sample
        box.setFocus()
        box.selectAll()
        box.insert(text)

    def _splitting(self) -> QWidget:
        self.splitter, self._preview = (
            chooser("How to split", {name: name for name in SPLITTERS}),
            label(kind="small", wrap=True),
        )
        self.splitter.currentIndexChanged.connect(self._show_split)
        split = button(
            "Split", lambda: self._commit(editing.split_names(self.plate, SPLITTERS[self.splitter.currentData()]))
        )
        self._split = QWidget()
        self._split.setLayout(
            column(label("Split well names", "strong"), row(self.splitter, split), self._preview, gap=7)
        )
        return self._split

    def _saving(self) -> QWidget:
        self.saved, self.layout_name = chooser("Saved layouts", {}), field("Layout name")
        self.saved.setPlaceholderText("None saved")
        self.saved.setFixedWidth(168)
        self.layout_name.setFixedWidth(168)
        self._using = [button("Apply", self._apply_saved), button("Delete", self._delete_saved, "quiet")]
        self._list_layouts()
        box = QWidget()
        box.setLayout(
            column(
                label("Saved layouts", "strong"),
                row(self.saved, *self._using, gap=4),
                row(self.layout_name, button("Save", self._save)),
                label(
                    "A saved layout keeps targets, controls and which wells go together, but never a patient's ID.",
                    "small",
                    wrap=True,
                ),
                gap=7,
            )
        )
        return box

    @property
    def plate(self) -> Plate:
        return self._history[self._now]

    def _places(self) -> dict[Place, int]:
        """Where each of the chosen dye's wells is drawn. A file with no positions is drawn in its own order."""
        own = [(at, well) for at, well in enumerate(self.plate.wells) if well.dye == self.dye.currentData()]
        if any(well.position for _, well in own):
            return {place(well.position): at for at, well in own if well.position}
        return {divmod(order, 12 if len(own) <= 96 else 24): at for order, (at, _) in enumerate(own[:MOST_WELLS])}

    def _chosen(self, every_dye: bool = False) -> set[int]:
        shown = {at for where, at in self._places().items() if where in self.view.selected}
        spots = {
            (well.position, "" if every_dye else well.dye)
            for well in map(self.plate.wells.__getitem__, shown)
            if well.position
        }
        return shown | {
            at for at, well in enumerate(self.plate.wells) if (well.position, "" if every_dye else well.dye) in spots
        }

    def _show(self) -> None:
        places = self._places()
        large = any(row > 7 or column > 11 for row, column in places)
        self.view.show_wells(
            (16, 24) if large else (8, 12),
            {where: self.plate.wells[at] for where, at in places.items()},
            marks(self.plate, self._context),
        )
        self._undo.setEnabled(self._now > 0)
        self._redo.setEnabled(self._now < len(self._history) - 1)
        patients = [well for well in self.plate.wells if well.role is Role.SAMPLE and well.counts]
        unnamed = sum(not (well.sample and well.target) for well in patients if well.ct)
        samples, targets = ({getattr(well, part) for well in patients} - {None} for part in ("sample", "target"))
        self.status.setText(
            f"{counted(len(samples), 'sample')}, {counted(len(targets), 'target')}. "
            + (f"Wells with a Ct that still lack a name: {unnamed}." if unnamed else "")
        )
        self._show_selection()
        self._show_split()

    def _show_selection(self) -> None:
        wells = [self.plate.wells[at] for at in self._chosen()]
        self._fields.setEnabled(bool(wells))
        self._selection.setText(
            f"{counted(len(wells), 'well')} selected" if wells else "Drag over wells to select them"
        )
        for box, part in ((self.sample, "sample"), (self.target, "target"), (self.reason, "exclusion")):
            values = {getattr(well, part) or "" for well in wells}
            box.setText(values.pop() if len(values) == 1 else "")
        roles = {well.role for well in wells}
        self.role.setCurrentIndex(self.role.findData(str(roles.pop())) if len(roles) == 1 else -1)
        self._exclude.setText("Include" if wells and all(well.exclusion for well in wells) else "Exclude")

    def _show_split(self) -> None:
        names = list(
            dict.fromkeys(
                well.sample for well in self.plate.wells if well.sample and not well.target and well.role is Role.SAMPLE
            )
        )
        splits = [(name, SPLITTERS[self.splitter.currentData()](name)) for name in names[:3]]
        self._preview.setText(
            "\n".join(f"{name} → {' | '.join(parts) if parts else 'unchanged'}" for name, parts in splits)
        )
        self._split.setVisible(bool(names))

    def _commit(self, plate: Plate) -> None:
        if plate.wells != self.plate.wells:
            self._history[self._now + 1 :] = [plate]
            self._step(1)

    def _step(self, by: int) -> None:
        if 0 <= self._now + by < len(self._history):
            self._now += by
            self._show()
            self.edited.emit(self.plate)

    def _change(self, edit: Callable[[Well], Well], every_dye: bool = True) -> None:
        self._commit(editing.change(self.plate, self._chosen(every_dye), edit))

    def _typed(self, box: QLineEdit, edit: Callable[[Well, str], Well]) -> None:
        if not box.isModified():
            return
        typed, before = box.text().strip(), {self.plate.wells[at].target for at in self._chosen()}
        self._change(lambda well: edit(well, typed), every_dye=box is self.sample)
        old, marker = before.pop() if len(before) == 1 else None, known_marker(typed)
        if box is self.target and old and marker and not known_marker(old):
            self.messages.add(
                f"Read “{old}” as {marker} in every file?", "note", {"Always": partial(self._remember, old, marker)}
            )

    def _remember(self, alias: str, marker: str) -> None:
        self._lab.change(aliases=self._lab.settings.aliases | {word(alias): marker})
        self.messages.replace_all({})

    def _toggle_exclusion(self) -> None:
        reason = "" if self._exclude.text() == "Include" else self.reason.text().strip()
        if reason or self._exclude.text() == "Include":
            self.messages.replace_all({})
            self._change(lambda well: replace(well, exclusion=reason), every_dye=False)
        else:
            self.messages.add("Give a reason for excluding. It goes on the report.", "question")
            self.reason.setFocus()

    def _paste_either(self) -> None:
        cells = [
            cell for cell in QGuiApplication.clipboard().text().replace("\n", "\t").split("\t") if len(cell.strip()) > 2
        ]
        self._paste(with_target if 2 * sum(bool(known_marker(cell)) for cell in cells) > len(cells) else with_sample)

    def _paste(self, edit: Callable[[Well, str], Well]) -> None:
        lines = [line.strip() for line in QGuiApplication.clipboard().text().strip().splitlines()]
        is_column = len(lines) > 1 and not any("\t" in line for line in lines)
        # Laid down cell by cell, a column of IDs would rename one well of each patient and leave the others.
        if edit is with_sample and is_column and any(len(group) > 1 for group in naming.patient_groups(self.plate)):
            self._fill(partial(naming.rename_patients, ids=lines))
            return
        top, left = min(self.view.selected, default=(0, 0))
        dye = self.dye.currentData() if edit is with_target else None
        self._attempt(
            lambda: self._commit(
                editing.paste_block(
                    self.plate, f"{ROW_LETTERS[top]}{left + 1}", dye, QGuiApplication.clipboard().text(), edit
                )
            )
        )

    def _attempt(self, action: Callable[[], object]) -> None:
        try:
            action()
        except InputError as problem:
            self.messages.problem(problem)

    def _list_layouts(self) -> None:
        self.saved.clear()
        self._attempt(lambda: self.saved.addItems([layout.name for layout in editing.saved_layouts()]))
        self.saved.setCurrentIndex(0)
        for each in self._using:
            each.setEnabled(self.saved.count() > 0)

    def _apply_saved(self) -> None:
        with suppress(StopIteration):
            self._commit(
                next(each for each in editing.saved_layouts() if each.name == self.saved.currentText()).applied_to(
                    self.plate
                )
            )

    def _delete_saved(self) -> None:
        self._attempt(partial(editing.delete_layout, self.saved.currentText()))
        self._list_layouts()

    def _save(self) -> None:
        self._attempt(
            partial(
                editing.save_layout, editing.layout_of(self.plate, self.layout_name.text().strip() or editing.UNNAMED)
            )
        )
        self._list_layouts()

    def accept(self) -> None:
        """A plate that had to be laid out from nothing is kept for next time, without being asked."""
        if not any(well.target for well in self._history[0].wells) and any(
            well.target and well.position for well in self.plate.wells
        ):
            self._save()
        super().accept()
