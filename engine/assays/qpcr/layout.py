"""Plate layouts: what each well holds, where the export does not say."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from engine.assays.qpcr.markers import split_name
from engine.assays.qpcr.wells import KEY, Plate, Role, Well
from engine.core.errors import InputError, Question, counted
from engine.domain.reading import Reading, of_kind
from engine.domain.sample_info import SampleInfo
from engine.files.sheet import Sheet, word
from engine.files.source import SourceFile


@dataclass(frozen=True)
class Assignment:
    position: str
    sample: str | None
    target: str | None
    role: Role = Role.SAMPLE
    dye: str = ""  # "" for whichever dye the well was read with


@dataclass(frozen=True, kw_only=True, eq=False)
class Layout(Reading):
    assignments: tuple[Assignment, ...]

    @property
    def sample_ids(self) -> Sequence[str]:
        return list(dict.fromkeys(each.sample for each in self.assignments if each.sample and each.role is Role.SAMPLE))

    @property
    def is_measured(self) -> bool:
        return False

    @property
    def gives(self) -> frozenset[str]:
        return frozenset(part for part in ("sample", "target") if any(getattr(each, part) for each in self.assignments))


class NeedsLayout(InputError):
    def __init__(self, plate: Plate, message: str) -> None:
        super().__init__(message)
        self.plate = plate


def make_layout(
    file: SourceFile, sheet: Sheet, assignments: Sequence[Assignment], infos: Sequence[SampleInfo]
) -> Layout:
    times = Counter((each.position, each.dye) for each in set(assignments))
    if twice := [where for (where, _), count in times.items() if count > 1]:
        raise InputError(
            f"{sheet.title} lists well {min(twice)} twice. Keep one row, or add a Dye column for a multiplex well."
        )
    if not any(each.target for each in assignments):
        parts = [split_name(each.sample or "") for each in assignments]
        if all(part or each.role is not Role.SAMPLE for part, each in zip(parts, assignments, strict=True)):
            assignments = [
                replace(a, sample=p[0], target=p[1]) if p else a for p, a in zip(parts, assignments, strict=True)
            ]
    kind = f"Plate layout, {counted(len({each.position for each in assignments}), 'well')}"
    return Layout(assay=KEY, file=file, sheet=sheet.name, kind=kind, infos=tuple(infos), assignments=tuple(assignments))


def assign(wells: Sequence[Well], assignments: Iterable[Assignment]) -> tuple[Well, ...]:
    by_place = {(each.position, word(each.dye)): each for each in assignments}
    any_dye = {where: each for (where, _), each in by_place.items()}
    readings = Counter(well.position for well in wells)

    def assigned(well: Well) -> Well:
        where = well.number if well.number in any_dye else well.position or ""
        each = by_place.get((where, word(well.dye))) or any_dye.get(where)
        if each is None:
            return well
        # A target meant for one dye must not be given to another: the two would be averaged as replicates.
        own_dye = word(each.dye) == word(well.dye) or (readings[well.position] == 1 and "" in (each.dye, well.dye))
        return replace(
            well,
            sample=each.sample or well.sample,
            target=each.target if each.target and own_dye else well.target,
            role=well.role if each.role is Role.SAMPLE and well.role is not Role.UNUSED else each.role,
        )

    return tuple(map(assigned, wells))


def is_named(plate: Plate) -> bool:
    measured = [well for well in plate.wells if well.counts]
    patients = [well for well in measured if well.role is Role.SAMPLE]
    return any(well.sample and well.target for well in patients) or (bool(measured) and not patients)


def laid_out(plate: Plate, plates: Sequence[Plate], layouts: Sequence[Layout], answers: Mapping[str, str]) -> Plate:
    """The plate under the layout files that belong to it. Raises if it still lacks names."""
    for layout in _layouts_for(plate, plates, layouts, answers) if layouts and not plate.edited else ():
        _require_same_naming(layout, plate)
        plate = replace(
            plate,
            wells=assign(plate.wells, layout.assignments),
            layout_files=tuple(dict.fromkeys([*plate.layout_files, layout.file])),
        )
    if is_named(plate):
        return plate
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


def laid_out_if_it_can_be(plate: Plate, readings: Sequence[Reading], answers: Mapping[str, str]) -> Plate:
    """For work that can do without names: else the plate as it came."""
    try:
        return laid_out(plate, of_kind(readings, Plate), of_kind(readings, Layout), answers)
    except InputError:
        return plate


def _require_same_naming(layout: Layout, plate: Plate) -> None:
    """Numbers may run along rows or down columns, so matching them with letters could swap patients."""
    numbered = {each.position.isdecimal() for each in layout.assignments}
    if False in numbered and plate.is_rotor:
        raise NeedsLayout(
            plate, f"{layout.title} has rows and columns, but {plate.title} has numbered tubes. List them by number."
        )
    if True in numbered and not (plate.is_rotor or any(well.number for well in plate.wells)):
        raise NeedsLayout(plate, f"{layout.title} numbers its wells, but {plate.title} does not. Write them like A1.")


def _layouts_for(
    plate: Plate, plates: Sequence[Plate], layouts: Sequence[Layout], answers: Mapping[str, str]
) -> list[Layout]:
    """A layout that names patients goes to one plate only: on another, it would give their names to strangers."""
    wanting = [each for each in plates if not is_named(each) and not each.edited]
    if plate not in wanting and not (len(plates) == 1 and answers.get("layout")):
        return []
    question = f"layout:{plate.key}"
    if question in answers:
        return [layout for layout in layouts if layout.key == answers[question]]

    def called(reading: Reading, beside: Reading) -> str:
        return re.sub("layout|map$", "", word(reading.sheet if reading.file == beside.file else reading.file.stem))

    def fits(layout: Layout, to: Plate) -> bool:
        alike = [each for each in plates if called(each, layout) == called(layout, each) != ""]
        return to in alike and (len(alike) == 1 or Path(to.file.path).parent == Path(layout.file.path).parent)

    def names_another_run(layout: Layout) -> bool:
        numbers, own = (re.findall(r"\d+", called(a, b)) for a, b in ((layout, plate), (plate, layout)))
        return bool(numbers and own) and numbers != own and layout.file != plate.file and not answers.get("layout")

    chosen = [layout for layout in layouts if fits(layout, plate)]
    free = [layout for layout in layouts if not any(fits(layout, each) for each in plates)]
    unmatched = [each for each in wanting if not any(fits(layout, each) for layout in layouts)]
    chosen += [
        layout
        for layout in free
        if "sample" not in layout.gives or (not chosen and len(unmatched) <= 1 and not names_another_run(layout))
    ]
    if any(count > 1 for count in Counter(part for layout in chosen for part in layout.gives).values()) or (
        free and not chosen
    ):
        choices = {layout.key: layout.title for layout in layouts} | {"": "None of these"}
        raise Question(
            f"Which layout belongs to {plate.title}? A layout named like its plate is joined by itself.",
            question,
            choices,
        )
    return chosen
