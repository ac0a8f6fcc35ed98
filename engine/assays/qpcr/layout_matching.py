"""Which layout file belongs to which plate."""

import re
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from pathlib import Path

from engine.assays.qpcr.layout import Layout, NeedsLayout, assign, is_named
from engine.assays.qpcr.wells import Plate, Role
from engine.core.errors import InputError, Question
from engine.domain.reading import Reading, of_kind
from engine.files.sheet import word


class LayoutMatching:
    """A layout that names patients goes to one plate only: on another, it would give their names to strangers."""

    def __init__(self, plates: Sequence[Plate], layouts: Sequence[Layout], answers: Mapping[str, str]) -> None:
        self._plates, self._layouts, self._answers = plates, layouts, answers

    @cached_property
    def _wanting(self) -> set[Plate]:
        return {plate for plate in self._plates if not is_named(plate) and not plate.edited}

    @cached_property
    def _fitting(self) -> dict[Plate, list[Layout]]:
        """Those named like the plate: by their sheets if they share a file, and else by their files."""
        by_file, by_sheet, fitting = defaultdict(list), defaultdict(list), defaultdict(list)
        for plate in self._plates:
            by_file[_bare(plate.file.stem)].append(plate)
            by_sheet[plate.file, _bare(plate.sheet)].append(plate)
        folders = {plate: Path(plate.file.path).parent for plate in self._plates}
        for layout in self._layouts:
            stem, sheet = _bare(layout.file.stem), _bare(layout.sheet)
            alike = [plate for plate in by_file[stem] if stem and plate.file != layout.file]
            alike += by_sheet[layout.file, sheet] if sheet else []
            folder = Path(layout.file.path).parent
            for plate in alike:
                if len(alike) == 1 or folders[plate] == folder:
                    fitting[plate].append(layout)
        return dict(fitting)

    @cached_property
    def _free(self) -> list[Layout]:
        taken = {layout for own in self._fitting.values() for layout in own}
        return [layout for layout in self._layouts if layout not in taken]

    @cached_property
    def _one_unmatched(self) -> bool:
        return len(self._wanting - self._fitting.keys()) <= 1

    @cached_property
    def _choices(self) -> dict[str, str]:
        return {layout.key: layout.title for layout in self._layouts} | {"": "None of these"}

    def laid_out(self, plate: Plate) -> Plate:
        """The plate under the layout files that belong to it. Raises if it still lacks names."""
        for layout in self._layouts_for(plate) if self._layouts and not plate.edited else ():
            _require_same_naming(layout, plate)
            plate = replace(
                plate,
                wells=assign(plate.wells, layout.assignments),
                layout_files=tuple(dict.fromkeys([*plate.layout_files, layout.file])),
            )
        _require_names(plate)
        return plate

    def _layouts_for(self, plate: Plate) -> list[Layout]:
        is_given = bool(self._answers.get("layout"))
        if plate not in self._wanting and not (len(self._plates) == 1 and is_given):
            return []
        question = f"layout:{plate.key}"
        if question in self._answers:
            return [layout for layout in self._layouts if layout.key == self._answers[question]]
        chosen = self._fitting.get(plate, [])
        may_take_any = not chosen and self._one_unmatched
        chosen = chosen + [
            layout
            for layout in self._free
            if "sample" not in layout.gives or (may_take_any and (is_given or not _names_another_run(layout, plate)))
        ]
        times = Counter(part for layout in chosen for part in layout.gives)
        if any(count > 1 for count in times.values()) or (self._free and not chosen):
            raise Question(
                f"Which layout belongs to {plate.title}? A layout named like its plate is joined by itself.",
                question,
                self._choices,
            )
        return chosen


def laid_out_if_it_can_be(plate: Plate, readings: Sequence[Reading], answers: Mapping[str, str]) -> Plate:
    """For work that can do without names: else the plate as it came."""
    try:
        return LayoutMatching(of_kind(readings, Plate), of_kind(readings, Layout), answers).laid_out(plate)
    except InputError:
        return plate


def _bare(name: str) -> str:
    return re.sub("layout|map$", "", word(name))


def _names_another_run(layout: Layout, plate: Plate) -> bool:
    numbers, own = (re.findall(r"\d+", _bare(each.file.stem)) for each in (layout, plate))
    return bool(numbers and own) and numbers != own and layout.file != plate.file


def _require_names(plate: Plate) -> None:
    if is_named(plate):
        return
    if not any(well.position for well in plate.wells):
        raise NeedsLayout(
            plate,
            f"{plate.title} names no targets and has no well positions, so a layout cannot be applied. Split its well "
            "names in the plate editor, or export it with the Well column.",
        )
    lacking = [
        f"{part}s"
        for part in ("sample", "target")
        if not any(getattr(w, part) for w in plate.wells if w.role is Role.SAMPLE)
    ]
    multiplex = ""
    if len({well.dye for well in plate.wells}) > 1:
        multiplex = " Its wells are read with several dyes, so a layout file needs a Dye column."
    raise NeedsLayout(
        plate,
        f"{plate.title} does not say which {' and '.join(lacking) or 'samples and targets'} its wells hold. "
        f"Lay out the plate in the window, or add a layout file.{multiplex}",
    )


def _require_same_naming(layout: Layout, plate: Plate) -> None:
    """Numbers may run along rows or down columns, so matching them with letters could swap patients."""
    numbered = {each.position.isdecimal() for each in layout.assignments}
    if False in numbered and plate.is_rotor:
        raise NeedsLayout(
            plate, f"{layout.title} has rows and columns, but {plate.title} has numbered tubes. List them by number."
        )
    if True in numbered and not (plate.is_rotor or any(well.number for well in plate.wells)):
        raise NeedsLayout(plate, f"{layout.title} numbers its wells, but {plate.title} does not. Write them like A1.")
