"""What a plan gives the bench: the loading map, and the set-up files that instruments import."""

import re
from collections import defaultdict

from engine.assays.qpcr.layout import Assignment
from engine.assays.qpcr.plan import SHAPES, Plan
from engine.assays.qpcr.wells import Role, place
from engine.core.errors import InputError, counted, listed
from engine.domain.document import Document, Section, Table

# These files have no quoting that both programs read, and a spreadsheet would run a name that starts like a formula.
_UNWRITABLE = re.compile(r'^[=+@-]|[,"\\*\[\]\x00-\x1f]|[^\x00-\x7e]')


def loading_map(plan: Plan) -> Document:
    sections = []
    for number, plate in enumerate(plan.plates, start=1):
        wells: dict[tuple[str, str], dict[str | None, list[str]]] = defaultdict(lambda: defaultdict(list))
        for each in plate:
            wells[each.position[0], each.sample or ""][each.target].append(each.position)
        rows = [
            (*line, *("–".join(dict.fromkeys((own[0], own[-1]))) for own in by_target.values()))
            for line, by_target in wells.items()
        ]
        table = Table("Wells", ("Row", "Sample", *plan.targets_of(number)), rows)
        sections.append(Section(f"Plate {number} of {len(plan.plates)}", tables=[table]))
    return Document("Loading map", f"{counted(len(plan.plates), 'plate')} of {plan.wells} wells", sections)


def quantstudio_setup(plan: Plan, number: int) -> str:
    def line(each: Assignment) -> tuple[object, ...]:
        row, column = place(each.position)
        task = "NTC" if each.role is Role.NO_TEMPLATE else "UNKNOWN"
        return row * SHAPES[plan.wells][1] + column + 1, each.sample, each.target, task, "FAM", "NFQ-MGB"

    header = ("Well", "Sample Name", "Target Name", "Task", "Reporter", "Quencher")
    return _text([("[Sample Setup]",), header, *map(line, _writable(plan, number))], "\t")


def cfx_setup(plan: Plan, number: int) -> str:
    rows = [(each.position[0], each.position[1:], each.target, each.sample) for each in _writable(plan, number)]
    return _text([("Row", "Column", "*Target Name", "*Sample Name"), *rows], ",")


SETUP_FILES = {"QuantStudio": (quantstudio_setup, ".txt"), "CFX": (cfx_setup, ".csv")}


def _writable(plan: Plan, number: int) -> tuple[Assignment, ...]:
    if odd := [name for name in (*plan.samples_of(number), *plan.targets_of(number)) if _UNWRITABLE.search(name)]:
        raise InputError(
            f"An instrument could misread {listed(odd)}. Keep to plain letters, digits and hyphens, or run the plate "
            "unnamed: the plan names its wells when the export comes."
        )
    return plan.plates[number - 1]


def _text(rows: list[tuple[object, ...]], separator: str) -> str:
    return "".join(separator.join(map(str, row)) + "\r\n" for row in rows)
