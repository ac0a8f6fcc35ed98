"""Plate-shaped grids: numbers across, letters down. A grid holds Cts, samples, targets or well types."""

import re
from collections import defaultdict
from dataclasses import dataclass, field, replace

from engine.assays.qpcr.layout import Assignment, make_layout
from engine.assays.qpcr.markers import known_marker
from engine.assays.qpcr.readers.cells import is_blank, means_no_signal, read_ct
from engine.assays.qpcr.readers.identity import names_a_summary
from engine.assays.qpcr.wells import ROW_LETTERS, Role, Well, make_plate, role_of, role_typed
from engine.core.errors import InputError
from engine.domain.details import DetailColumns
from engine.domain.reading import Claim, Reading, SheetReader
from engine.files.account import Account, account_of
from engine.files.numbers import small_number
from engine.files.sheet import Cell, Sheet, text, word
from engine.files.source import Source

_TITLES = {
    "ct": r"\b(ct|cq|cp)s?\b",
    "target": r"\b(target|gene|marker|assay|primer)s?\b",
    "sample": r"\b(sample|patient|name)s?\b",
    "type": r"\b(content|type|task|role)s?\b",
}
_OTHER_TITLES = r"\b(notes?|comments?|dilutions?|volumes?|conc\w*|quantity|tm|rfu|operator|groups?|lots?|dyes?|fluor)\b"
_Cells = dict[str, tuple[int, Cell]]  # by well: the sheet's row, and the cell


@dataclass
class Grid:
    header: int
    title: str
    letters: int  # the column of the rows' letters
    numbers: dict[int, int]  # by column
    labelled: bool  # several rows a letter, each with a label, as Bio-Rad writes
    layers: dict[str, _Cells] = field(default_factory=lambda: defaultdict(dict))


def _column_number(cell: Cell) -> int:
    return int(text(cell)) if text(cell).isdecimal() and len(text(cell)) < 3 else 0


def _find_grids(sheet: Sheet) -> list[Grid]:
    grids = []
    for at, cells in enumerate(sheet.rows[:-1][:2000] if sheet.rows and len(sheet.rows[0]) < 100 else ()):
        below = sheet.rows[at + 1]
        if "A" not in below and "a" not in below:
            continue
        for start in range(1, len(cells) - 1):
            letters = next((c for c in (start - 1, start - 2) if c >= 0 and text(below[c]).upper() == "A"), None)
            if letters is not None and (_column_number(cells[start]), _column_number(cells[start + 1])) == (1, 2):
                grids.append(_read_grid(sheet, at, letters, start))
    return grids


def _read_grid(sheet: Sheet, header: int, letters: int, start: int) -> Grid:
    top = sheet.rows[header]
    numbers: dict[int, int] = {}
    for column in range(start, len(top)):
        number = _column_number(top[column])
        if number in numbers.values():
            break  # the next grid, beside this one
        if 0 < number <= 24:
            numbers[column] = number
    above = sheet.rows[header - 1] if header else ("",) * len(top)
    is_title = len(text(above[letters])) > 1 or above[letters] == ""
    title = text(top[letters]) or (text(above[letters]) or text(above[start]) if is_title else "")
    grid = Grid(header, title, letters, numbers, labelled=start - letters == 2)
    letter = ""
    for row in range(header + 1, len(sheet.rows)):
        cells = sheet.rows[row]
        found = text(cells[letters]).upper() or (letter if grid.labelled and cells[start - 1] != "" else "")
        if len(found) != 1 or found not in ROW_LETTERS or found < letter:
            break
        letter = found
        layer = grid.layers[text(cells[start - 1]) if grid.labelled else title]
        layer.update({f"{letter}{number}": (row, cells[column]) for column, number in numbers.items()})
    return grid


def _kind(title: str, cells: list[Cell], labelled: bool) -> str | None:
    """By its title if that names one kind, else by what it holds. None for a grid of something else."""
    spaced, is_short = title.lower().replace("_", " "), len(title) < 30
    titled = [kind for kind, pattern in _TITLES.items() if re.search(pattern, spaced)]
    if labelled:
        return titled[0] if titled and not re.search("mean|std|dev", word(title)) else None
    is_mean_ct = re.fullmatch("(mean|average)c[tqp]|c[tqp](mean|average)", word(title))
    if is_short and not is_mean_ct and (names_a_summary(title) or re.search(_OTHER_TITLES, spaced)):
        return None
    if len(titled) == 1 and is_short:
        return titled[0]
    if is_short and "type" in titled:
        return "type"
    if 2 * sum(bool(known_marker(text(cell))) for cell in cells) > len(cells):
        return "target"
    if any(word(cell) in ("unknown", "unkn") for cell in cells) and all(role_typed(text(cell)) for cell in cells):
        return "type"
    cells = [cell for cell in cells if not is_blank(cell)]
    numbers = [number for cell in cells if (number := small_number(cell)) is not None]
    mostly_read = 2 * (len(numbers) + sum(map(means_no_signal, cells))) > len(cells)
    return "ct" if mostly_read and (any(n % 1 for n in numbers) or all(10 <= n <= 50 for n in numbers)) else "sample"


def _account(sheet: Sheet, grids: list[Grid], layers: dict[str, _Cells]) -> Account:
    uses = {grid.letters: "Row letter" for grid in grids} | {
        grid.letters + 1: "Row label" for grid in grids if grid.labelled
    }
    uses |= {column: "Plate column" for grid in grids for column in grid.numbers}
    rows = [*(grid.header for grid in grids), *(row for layer in layers.values() for row, _ in layer.values())]
    return account_of(sheet, grids[0].header, uses, rows)


def _sniff(sheet: Sheet, columns: DetailColumns) -> Claim:
    return Claim.CERTAIN if sheet.once(_find_grids) else Claim.NO


def _read(sheet: Sheet, source: Source, columns: DetailColumns) -> list[Reading]:
    file, grids = source.file, sheet.once(_find_grids)
    layers: dict[str, _Cells] = {}
    left_out: dict[str, None] = {}
    for grid in grids:
        for title, layer in grid.layers.items():
            filled = [cell for _, cell in layer.values() if cell != ""]
            if filled and (kind := _kind(title or (sheet.name if len(grids) == 1 else ""), filled, grid.labelled)):
                if kind in layers:
                    raise sheet.error(
                        grid.header,
                        f"this is a second grid of {'Ct' if kind == 'ct' else kind}s. Put each plate on its own sheet, "
                        "and title the grids Sample, Target and Ct.",
                    )
                layers[kind] = layer
            elif filled:
                left_out[f"The grid “{title or sheet.name}” holds no samples, targets, types or Cts."] = None
    if left_out and not layers:
        return [Reading(assay="", file=file, sheet=sheet.name, kind="Plate grid, not read", left_out=tuple(left_out))]
    if not layers:
        raise InputError(
            f"{sheet.title} is a plate with nothing filled in. Type the samples, targets and Ct values into it."
        )

    def assignment(where: str) -> Assignment:
        sample, target, kind = (text(layers.get(k, {}).get(where, (0, ""))[1]) for k in ("sample", "target", "type"))
        return Assignment(where, sample or None, target or None, role_of(kind, sample))

    account = _account(sheet, grids, layers)
    assignments = [assignment(where) for where in {where: None for layer in layers.values() for where in layer}]
    if "ct" not in layers:
        filled_in = [each for each in assignments if each.sample or each.target or each.role is not Role.SAMPLE]
        return [replace(make_layout(file, sheet, filled_in, ()), account=account, left_out=tuple(left_out))]
    is_export = any(grid.labelled for grid in grids) and "type" in layers
    wells = []
    for each in assignments:
        row, cell = layers["ct"].get(each.position, (0, ""))
        if cell != "" or each.sample or each.target:
            wells.append(
                Well(each.position, each.sample, each.target, *read_ct(sheet, row, cell, is_export), each.role)
            )
    return [
        replace(make_plate(file, sheet.name, "Plate grid", wells, is_export), account=account, left_out=tuple(left_out))
    ]


READER = SheetReader(_sniff, _read)
