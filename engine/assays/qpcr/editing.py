"""What the plate editor does to a plate, and the layouts that it saves for the next one."""

import csv
import io
import re
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, replace

from engine.assays.qpcr.layout import Assignment, assign
from engine.assays.qpcr.markers import split_name
from engine.assays.qpcr.wells import ROW_LETTERS, Plate, Role, Well, named, place, role_of
from engine.core.errors import InputError
from engine.core.folders import RESOURCES, home
from engine.files.stored import load_json, save_json

FORMAT = 1
PLATE_TEMPLATE = RESOURCES / "templates" / "plate-template.xlsx"
UNNAMED = "Plate layout"
Splitter = Callable[[str], tuple[str, str] | None]


def _cut(pattern: str, target_first: bool) -> Splitter:
    def split(name: str) -> tuple[str, str] | None:
        parts = re.fullmatch(pattern, name.strip(" _"))
        return parts and ((parts[2], parts[1]) if target_first else (parts[1], parts[2]))

    return split


SPLITTERS: dict[str, Splitter] = {
    "At a known marker": split_name,
    "Sample, then target": _cut(r"(.+?)[\s_]+([^\s_]+)", target_first=False),
    "Target, then sample": _cut(r"([^\s_]+)[\s_]+(.+)", target_first=True),
}


def change(plate: Plate, chosen: Collection[int], edit: Callable[[Well], Well]) -> Plate:
    wells = tuple(edit(well) if at in chosen else well for at, well in enumerate(plate.wells))
    return replace(plate, wells=wells, edited=True)


def with_sample(well: Well, sample: str) -> Well:
    by_name = well.role is role_of("", well.sample or "")  # else the instrument or the user set it, and it stays
    return replace(well, sample=sample or None, role=role_of("", sample) if by_name else well.role)


def with_target(well: Well, target: str) -> Well:
    return replace(well, target=target or None)


def split_names(plate: Plate, splitter: Splitter) -> Plate:
    def split(well: Well) -> Well:
        parts = splitter(well.sample) if well.sample and not well.target else None
        return named(well, *parts) if parts else well

    return change(plate, range(len(plate.wells)), split)


def paste_block(plate: Plate, corner: str, dye: str | None, block: str, edit: Callable[[Well, str], Well]) -> Plate:
    """Cells copied from a spreadsheet, laid down from the `corner` well."""
    rows = list(csv.reader(io.StringIO(block), delimiter="\t"))
    if (
        len(rows) > 1
        and rows[0][1:3] == ["1", "2"]
        and all(row[:1] == [letter] for row, letter in zip(rows[1:], ROW_LETTERS, strict=False))
    ):
        rows, corner = [row[1:] for row in rows[1:]], "A1"  # copied with the grid's own headers
    top, left = place(corner)
    cells = {
        (top + r, left + c): cell.strip() for r, row in enumerate(rows) for c, cell in enumerate(row) if cell.strip()
    }
    height, width = plate.shape
    if any(row >= height or column >= width for row, column in cells):
        raise InputError(
            f"The copied block does not fit on the plate from {corner}. Select the well of its top left cell."
        )

    def pasted(well: Well) -> Well:
        value = cells.get(place(well.position)) if well.position and dye in (None, well.dye) else None
        return edit(well, value) if value else well

    return change(plate, range(len(plate.wells)), pasted)


def _drawn_at(position: str) -> str:
    """Saved layouts hold a rotor's tube under the row and column where the editor draws it."""
    row, column = place(position)
    return f"{ROW_LETTERS[row]}{column + 1}"


def _positions(plate: Plate) -> dict[str, str]:
    return {_drawn_at(well.position): well.position for well in plate.wells if well.position}


@dataclass(frozen=True)
class SavedLayout:
    """It holds no patient's ID: in its place stands the first well of that patient's group."""

    name: str
    assignments: tuple[Assignment, ...]

    def fits(self, plate: Plate) -> bool:
        """It names every well that has a Ct, and each patient of it who is on the plate has all of their wells."""
        if plate.is_rotor and any(place(each.position)[1] >= 12 for each in self.assignments):
            return False
        own = {each.position: each for each in self.assignments}
        wells = [(well, own.get(_drawn_at(well.position))) for well in plate.wells if well.position and well.counts]
        if any(well.ct and well.role is Role.SAMPLE and not each for well, each in wells):
            return False
        used = {each.sample for well, each in wells if each and each.sample and well.ct}
        there = _positions(plate)
        is_whole = all(each.position in there for each in self.assignments if each.sample in used)
        return is_whole and any(each for _, each in wells)

    @property
    def targets(self) -> list[str]:
        return list(dict.fromkeys(each.target for each in self.assignments if each.target))

    def applied_to(self, plate: Plate) -> Plate:
        """Groups keep the names in the export. With none there, each is called after the file and its first well."""
        own = {well.position: (split_name(well.sample) or (well.sample,))[0] for well in plate.wells if well.sample}
        run = f"{plate.file.stem} {plate.sheet}".strip()

        def sample(each: Assignment) -> str | None:
            return own.get(each.position) or (
                each.sample and f"{run} {positions.get(each.sample, each.sample)}" if each.role is Role.SAMPLE else None
            )

        positions = _positions(plate)
        placed = [
            replace(each, position=positions[each.position]) for each in self.assignments if each.position in positions
        ]
        wells = assign(plate.wells, [replace(each, sample=sample(each)) for each in placed])
        return replace(
            plate, wells=wells, edited=True, adjustments=(*plate.adjustments, f"Saved layout “{self.name}” applied.")
        )


def layout_of(plate: Plate, name: str) -> SavedLayout:
    first_well: dict[str, str] = {}
    assignments = []
    for well in plate.wells:
        if well.position and (well.target or well.role is not Role.SAMPLE):
            where = _drawn_at(well.position)
            group = first_well.setdefault(well.sample, where) if well.sample and well.role is Role.SAMPLE else None
            assignments.append(Assignment(where, group, well.target, well.role, well.dye))
    return SavedLayout(name, tuple(assignments))


def saved_layouts() -> list[SavedLayout]:
    """The latest first."""
    return load_json(home() / "layouts.json", list[SavedLayout], FORMAT) or []


def _store(layouts: Sequence[SavedLayout]) -> None:
    save_json("layouts.json", layouts, FORMAT)


def save_layout(layout: SavedLayout) -> None:
    """A name in use gets a number, so that no saved layout is lost."""
    others = saved_layouts()
    if twin := next(
        (each for each in others if each.assignments == layout.assignments and layout.name in (each.name, UNNAMED)),
        None,
    ):
        layout = others.pop(others.index(twin))
    names = (layout.name if copy == 1 else f"{layout.name} ({copy})" for copy in range(1, len(others) + 2))
    _store([replace(layout, name=next(name for name in names if all(each.name != name for each in others))), *others])


def delete_layout(name: str) -> None:
    _store([each for each in saved_layouts() if each.name != name])
