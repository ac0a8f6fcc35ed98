"""Plate layouts: what each well holds, where the export does not say."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from engine.assays.qpcr.markers import split_name
from engine.assays.qpcr.wells import KEY, Plate, Role, Well
from engine.core.errors import InputError, counted
from engine.domain.reading import Reading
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

    @cached_property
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
