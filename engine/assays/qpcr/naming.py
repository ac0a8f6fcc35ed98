"""Giving a plate's patients their IDs all at once."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import replace

from engine.assays.qpcr.editing import change, with_sample
from engine.assays.qpcr.wells import Plate, Role, Well, place
from engine.core.errors import InputError, counted, listed


def patient_groups(plate: Plate) -> list[list[int]]:
    """Each patient's wells, from the top left: by name, or else by row or column, if each of those has every target."""
    own = [at for at, well in enumerate(plate.wells) if well.position and well.role is Role.SAMPLE]
    own.sort(key=lambda at: place(plate.wells[at].position or ""))

    def grouped(key: Callable[[Well], object], has: Callable[[Well], object]) -> list[list[int]]:
        groups = defaultdict(list)
        for at in own:
            if has(well := plate.wells[at]):
                groups[key(well)].append(at)
        return list(groups.values())

    if named := grouped(lambda well: well.sample, lambda well: well.sample):
        return named
    targets = {plate.wells[at].target for at in own} - {None}
    by_row = grouped(lambda well: place(well.position or "")[0], lambda well: well.target)
    by_column = grouped(lambda well: place(well.position or "")[1], lambda well: well.target)
    whole = [way for way in (by_row, by_column) if all({plate.wells[at].target for at in g} == targets for g in way)]
    return whole[0] if len(whole) == 1 else []


def rename_patients(plate: Plate, ids: Sequence[str]) -> Plate:
    """One ID too few or too many could shift every later patient, so the counts must agree."""
    if not (groups := patient_groups(plate)):
        raise InputError("Name the targets first, so that it is clear which wells are one patient's.")
    if len(groups) != len(ids):
        raise InputError(
            f"There are {counted(len(ids), 'ID')} for the plate's {counted(len(groups), 'patient')}. "
            "Mark control and unused wells under Well type, or name the patients one by one."
        )
    if twice := [name for name in dict.fromkeys(ids) if ids.count(name) > 1]:
        raise InputError(f"{listed(twice)} is listed twice, and would join two patients' wells.")
    names = {at: name for group, name in zip(groups, ids, strict=True) for at in group}
    wells = tuple(with_sample(well, names[at]) if at in names else well for at, well in enumerate(plate.wells))
    return replace(plate, wells=wells, edited=True)


def same_patients(plate: Plate, other: Plate) -> Plate:
    """Each well takes the sample and the type that it has on the other plate."""
    there: dict[str | None, Well] = {
        well.position: well for well in other.wells if well.position and (well.sample or well.role != Role.SAMPLE)
    }
    chosen = {at for at, well in enumerate(plate.wells) if well.position in there}
    return change(plate, chosen, lambda w: replace(w, sample=there[w.position].sample, role=there[w.position].role))
