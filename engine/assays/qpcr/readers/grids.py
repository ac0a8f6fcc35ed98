"""Plate-shaped grids: numbers across, letters down. A grid holds Cts, samples, targets or well types."""

import re
from collections import defaultdict
from dataclasses import dataclass, field

from engine.assays.qpcr.layout import Assignment, make_layout
from engine.assays.qpcr.markers import known_marker
from engine.assays.qpcr.readers.cells import is_blank, means_no_signal, read_ct
from engine.assays.qpcr.wells import ROW_LETTERS, Well, make_plate, role_of
from engine.core.errors import InputError
from engine.domain.details import DetailColumns
from engine.domain.reading import Claim, Reading, SheetReader
from engine.files.numbers import small_number
from engine.files.sheet import Cell, Sheet, text, word
from engine.files.source import Source

_TITLES = {
    "ct": r"\b(ct|cq|cp)s?\b",
    "target": r"\b(target|gene|marker|assay|primer)s?\b",
    "sample": r"\b(sample|patient|name)s?\b",
    "type": r"\b(content|type|task)s?\b",
}
_Cells = dict[str, tuple[int, Cell]]  # by well: the sheet's row, and the cell


@dataclass
class Grid:
    header: int
    title: str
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
    width = next((n for n in range(2, 24) if start + n == len(top) or _column_number(top[start + n]) != n + 1), 24)
    above = sheet.rows[header - 1] if header else ("",) * len(top)
    is_title = len(text(above[letters])) > 1 or above[letters] == ""
    title = text(top[letters]) or (text(above[letters]) or text(above[start]) if is_title else "")
    grid = Grid(header, title, labelled=start - letters == 2)
    letter = ""
    for row in range(header + 1, len(sheet.rows)):
        cells = sheet.rows[row]
        found = text(cells[letters]).upper() or (letter if grid.labelled and cells[start - 1] != "" else "")
        if len(found) != 1 or found not in ROW_LETTERS or found < letter:
            break
        letter = found
        layer = grid.layers[text(cells[start - 1]) if grid.labelled else title]
        layer.update({f"{letter}{n + 1}": (row, cells[start + n]) for n in range(width)})
    return grid


def _kind(title: str, cells: list[Cell], labelled: bool) -> str | None:
    """By its title if that names one kind, else by what it holds."""
    titled = [kind for kind, pattern in _TITLES.items() if re.search(pattern, title.lower().replace("_", " "))]
    if labelled:
        return titled[0] if titled and not re.search("mean|std|dev", word(title)) else None
    if len(titled) == 1 and len(title) < 30:
        return titled[0]
    if 2 * sum(bool(known_marker(text(cell))) for cell in cells) > len(cells):
        return "target"
    cells = [cell for cell in cells if not is_blank(cell)]
    numbers = [number for cell in cells if (number := small_number(cell)) is not None]
    mostly_read = 2 * (len(numbers) + sum(map(means_no_signal, cells))) > len(cells)
    return "ct" if mostly_read and (any(n % 1 for n in numbers) or all(10 <= n <= 50 for n in numbers)) else "sample"


def _sniff(sheet: Sheet, columns: DetailColumns) -> Claim:
    return Claim.CERTAIN if sheet.once(_find_grids) else Claim.NO


def _read(sheet: Sheet, source: Source, columns: DetailColumns) -> list[Reading]:
    file, grids = source.file, sheet.once(_find_grids)
    layers: dict[str, _Cells] = {}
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
    if not layers:
        raise InputError(
            f"{sheet.title} is a plate with nothing filled in. Type the samples, targets and Ct values into it."
        )

    def assignment(where: str) -> Assignment:
        sample, target, kind = (text(layers.get(k, {}).get(where, (0, ""))[1]) for k in ("sample", "target", "type"))
        return Assignment(where, sample or None, target or None, role_of(kind, sample))

    assignments = [assignment(where) for where in {where: None for layer in layers.values() for where in layer}]
    if "ct" not in layers:
        return [make_layout(file, sheet, [each for each in assignments if each.sample or each.target], ())]
    is_export = any(grid.labelled for grid in grids) and "type" in layers
    wells = []
    for each in assignments:
        row, cell = layers["ct"].get(each.position, (0, ""))
        if cell != "" or each.sample or each.target:
            wells.append(
                Well(each.position, each.sample, each.target, *read_ct(sheet, row, cell, is_export), each.role)
            )
    return [make_plate(file, sheet.name, "Plate grid", wells, is_export)]


READER = SheetReader(_sniff, _read)
