"""Planning a run's plates: a row for each sample, and targets across the columns, as a multichannel pipette goes."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace

import msgspec

from engine.assays.qpcr.layout import Assignment, assign
from engine.assays.qpcr.wells import ROW_LETTERS, Plate, Role, role_of
from engine.core.errors import InputError, counted, listed

SHAPES = {96: (8, 12), 384: (16, 24)}
CONTROLS = {"Positive control": Role.POSITIVE, "NTC": Role.NO_TEMPLATE}
MOST_PLATES = 200


@dataclass(frozen=True)
class Plan:
    """A stored format. It holds every well, so that a plate is named as it was pipetted, by any later release."""

    wells: int
    plates: tuple[tuple[Assignment, ...], ...]

    @property
    def packed(self) -> bytes:
        return msgspec.json.encode(self)

    def samples_of(self, number: int) -> list[str]:
        own = self.plates[number - 1]
        return list(dict.fromkeys(each.sample or "" for each in own if each.role is Role.SAMPLE))

    def targets_of(self, number: int) -> list[str]:
        return list(dict.fromkeys(each.target or "" for each in self.plates[number - 1]))

    def title_of(self, number: int) -> str:
        return f"Plate {number}: {listed(self.targets_of(number), 4)} for {listed(self.samples_of(number), 2)}"

    def unused(self, plates: Sequence[Plate]) -> list[int]:
        """A planned plate names one export only: on another, it would give its patients' names to strangers."""
        said = {words for plate in plates for words in plate.adjustments}
        return [number for number in range(1, len(self.plates) + 1) if _applied(number) not in said]

    def misfit(self, number: int, plate: Plate) -> str:
        """Why the export cannot be of this planned plate; "" if it may be."""
        planned = {each.position: each for each in self.plates[number - 1]}
        measured = [well for well in plate.wells if well.counts]
        if len({well.dye for well in measured}) > 1 or plate.is_rotor:
            return "A plan is for plates with one dye in each well."
        if stray := [well.position or "?" for well in measured if well.ct and well.position not in planned]:
            return f"It has Cts in wells that the plan leaves empty: {listed(stray, 4)}."
        there = {well.position for well in plate.wells}
        if absent := [where for where, each in planned.items() if each.role is Role.SAMPLE and where not in there]:
            return f"It lacks wells that the plan fills: {listed(absent, 4)}."
        for well in measured:
            if each := planned.get(well.position or ""):
                is_other_patient = well.role is Role.SAMPLE and well.sample and well.sample != each.sample
                if is_other_patient or (well.role in CONTROLS.values() and well.role is not each.role):
                    return f"It calls {well.position} {well.sample or well.role}, where the plan has {each.sample}."
                if well.target and well.target.casefold() != (each.target or "").casefold():
                    return f"It measures {well.target} in {well.position}, where the plan has {each.target}."
        return ""

    def applied_to(self, number: int, plate: Plate) -> Plate:
        if why := self.misfit(number, plate):
            raise InputError(f"{plate.title} is not plate {number} of the plan. {why}")
        wells = assign(plate.wells, self.plates[number - 1])
        return replace(plate, wells=wells, edited=True, adjustments=(*plate.adjustments, _applied(number)))


def _applied(number: int) -> str:
    return f"Named as plate {number} of the run's plan."


def unpacked_plan(packed: bytes) -> Plan:
    return msgspec.json.decode(packed, type=Plan)


def make_plan(samples: Sequence[str], targets: Sequence[str], replicates: int, wells: int) -> Plan:
    """Every plate ends with a row of positive controls and a row of no-template ones."""
    rows, columns = SHAPES[wells]
    for kind, names in (("sample", samples), ("target", targets)):
        if not names:
            raise InputError(f"Name at least one {kind}.")
        if twice := [name for name, count in Counter(map(str.casefold, names)).items() if count > 1]:
            raise InputError(f"The {kind} {listed(twice)} is listed twice.")
    if controls := [name for name in samples if role_of("", name) is not Role.SAMPLE]:
        raise InputError(f"Leave out {listed(controls)}: every plate gets its own controls.")
    tall, wide = rows - len(CONTROLS), columns // replicates
    blocks = [
        (samples[top : top + tall], targets[left : left + wide])
        for top in range(0, len(samples), tall)
        for left in range(0, len(targets), wide)
    ]
    if len(blocks) > MOST_PLATES:
        raise InputError(f"That takes {counted(len(blocks), 'plate')}, and a plan holds at most {MOST_PLATES}.")
    return Plan(wells, tuple(_plate(*block, replicates, rows) for block in blocks))


def _plate(samples: Sequence[str], targets: Sequence[str], replicates: int, rows: int) -> tuple[Assignment, ...]:
    lines = [*enumerate(samples), *enumerate(CONTROLS, start=rows - len(CONTROLS))]
    return tuple(
        Assignment(f"{ROW_LETTERS[row]}{at * replicates + copy + 1}", name, target, CONTROLS.get(name, Role.SAMPLE))
        for row, name in lines
        for at, target in enumerate(targets)
        for copy in range(replicates)
    )
