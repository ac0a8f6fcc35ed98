"""Numbers as people write them. The decimal mark is taken from the table's own evidence, never guessed."""

import math
import re
import unicodedata
from collections.abc import Iterable, Sequence
from functools import lru_cache
from itertools import chain
from operator import itemgetter

import numpy as np

from engine.core.arrays import Floats
from engine.core.errors import InputError
from engine.core.jobs import UNWATCHED, Job
from engine.files.lines import Line
from engine.files.sheet import Cell, Row, Sheet, text

MISSING = frozenset({"", "na", "n/a", "nan", "null", "none", "-", "--", "---", "–", "—", "."})

_SPACED = re.compile(r"[-+]?\d{1,3}([ '’]\d{3})+([.,]\d+)?")
_WITH_POINT = re.compile(r"[-+]?((\d+|[1-9]\d{0,2}(,\d{2,3})*,\d{3})(\.\d*)?|\.\d+)([eE][-+]?\d{1,3})?", re.ASCII)
_WITH_COMMA = re.compile(r"[-+]?((\d+|[1-9]\d{0,2}(\.\d{3})+)(,\d*)?|,\d+)([eE][-+]?\d{1,3})?", re.ASCII)
_NOT_PLAIN = re.compile(r"[^0-9.eE+\-\n]")
_NOT_WHOLE = re.compile(r"[^0-9\n]")
_EITHER_WAY = re.compile(r"[-+]?[1-9]\d{0,2}[.,]\d{3}")
_CHUNK_CELLS = 20_000


@lru_cache(maxsize=4096)
def _bare(cell: str) -> str:
    bare = unicodedata.normalize("NFKC", cell).replace("−", "-").removeprefix("'").removesuffix("%").strip()
    return re.sub(r"[^\d.,+-]", "", bare) if _SPACED.fullmatch(bare) else bare


def _read_with(mark: str, bare: str) -> float | None:
    pattern, grouping = (_WITH_POINT, ",") if mark == "." else (_WITH_COMMA, ".")
    value = float(bare.replace(grouping, "").replace(mark, ".")) if pattern.fullmatch(bare) else math.inf
    return value if math.isfinite(value) else None


def small_number(cell: Cell) -> float | None:
    """A quantity that never reaches the thousands, such as a Ct, so that either mark is a decimal mark."""
    if isinstance(cell, float):
        return cell
    bare = _bare(cell)
    return _read_with("," if "," in bare and "." not in bare else ".", bare)


def is_number(cell: Cell) -> bool:
    if isinstance(cell, float):
        return True
    bare = _bare(cell)
    return _read_with(".", bare) is not None or _read_with(",", bare) is not None


def is_missing(cell: Cell) -> bool:
    return isinstance(cell, str) and cell.lower() in MISSING


def not_a_number(sheet: Sheet, row: int, cell: Cell, wanted: str = "a number") -> InputError:
    shown = text(cell)[:60]
    if shown.startswith(("#", "=")):
        return sheet.error(
            row, f"“{shown}” is a spreadsheet error or formula, not {wanted}. Open the file, correct it and save it."
        )
    return sheet.error(row, f"“{shown}” is not {wanted}. Correct that cell.")


def value_columns(sheet: Sheet, rows: Sequence[int], columns: Iterable[int]) -> list[int]:
    """Leaves out columns of remarks. One stray word among numbers is an error, found when they are read."""

    def holds_values(column: int) -> bool:
        cells = (sheet.rows[row][column] for row in rows)
        return any(is_number(cell) or text(cell).startswith("#") for cell in cells) or all(
            is_missing(sheet.rows[row][column]) for row in rows
        )

    return list(filter(holds_values, columns))


def read_block(
    sheet: Sheet, rows: Sequence[int], columns: Sequence[int], *, small: bool = False, job: Job = UNWATCHED
) -> Floats:
    """The cells at `rows` × `columns`, with NaN for blanks. `small` is as in `small_number`."""
    pick = itemgetter(*columns, columns[0])  # the spare item makes it return a tuple for one column too
    step = max(1, _CHUNK_CELLS // len(columns))
    block = np.empty((len(rows), len(columns)))
    reading = _Reading(small)
    for attempt in (1, 2):
        for start in range(0, len(rows), step):
            job.step(start / len(rows))
            chunk = [sheet.rows[row] for row in rows[start : start + step]]
            if (plain := _plain_lines(chunk, columns, small or reading.mark == ".")) is not None:
                block[start : start + step] = plain
                continue
            cells = list(chain.from_iterable(pick(tuple(row)) for row in chunk))
            try:
                values = reading.values(cells)
            except _Refused as refused:
                row = rows[start + cells.index(refused.cell) // (len(columns) + 1)]
                if is_number(refused.cell):
                    raise sheet.error(
                        row, f"“{refused.cell}” uses another decimal mark than the rest. Use one mark throughout."
                    ) from None
                raise not_a_number(sheet, row, refused.cell) from None
            block[start : start + step] = values.reshape(-1, len(columns) + 1)[:, :-1]
        if attempt == 2 or reading.doubtful is None:
            break
        doubtful, assumed = reading.doubtful, "," if "," in reading.doubtful else "."
        mark = reading.mark or _mark_from_totals(block, assumed)
        if mark is None:
            raise sheet.error(
                next(row for row in rows if doubtful in sheet.rows[row]),
                f"“{doubtful}” is ambiguous: its “{assumed}” could mark decimals or thousands. "
                "Save the table without thousands separators, or as Excel.",
            )
        if reading.doubtful_marks == {mark}:
            break
        reading = _Reading(small, mark)
    return block


def _plain_lines(rows: Sequence[Row], columns: Sequence[int], point_is_decimal: bool) -> Floats | None:
    """NumPy's own reading of unsplit lines, where every cell is a number that can be read only one way."""
    lines = [row for row in rows if type(row) is Line]
    if len(lines) < len(rows):
        return None
    contents, kind = [line.content for line in lines], float if point_is_decimal else np.int64
    try:
        values = np.loadtxt(contents, kind, None, lines[0].separator, usecols=columns, ndmin=2)
    except ValueError:
        return None
    return values if not point_is_decimal or np.isfinite(values).all() else None


def _mark_from_totals(block: Floats, assumed: str) -> str | None:
    """Settle a table whose only marked numbers look like 1,234. `block` has them read as decimals."""
    values = np.nan_to_num(block)
    totals = [values.sum(axis=0), values.sum(axis=1)]
    whole = values[(values == np.round(values)) & (values > 0)]
    if any(np.all((abs(total - 100) < 0.5) | (total == 0)) for total in totals) or np.any(whole >= 1000):
        return assumed  # percentages, or large numbers are written here without grouping
    if whole.size and all(total.max() > 101 for total in totals):
        return "." if assumed == "," else ","  # too much for percentages, beside plain counts
    return None


class _Refused(Exception):
    def __init__(self, cell: str) -> None:
        self.cell = cell


class _Reading:
    """Converts cells chunk by chunk, learning the decimal mark from the first number that shows it."""

    def __init__(self, small: bool, mark: str | None = None) -> None:
        self.small = small
        self.mark = mark
        self.doubtful: str | None = None  # a cell like 1,234 that came before the mark was known
        self.doubtful_marks: set[str] = set()
        self._known: dict[Cell, float] = {}

    def values(self, cells: list[Cell]) -> Floats:
        if len(self._known) > 200_000:
            self._known.clear()
        new = set(cells).difference(self._known)
        self._known.update((cell, cell) for cell in new if isinstance(cell, float))
        self._learn([cell for cell in new if isinstance(cell, str)])
        return np.fromiter(map(self._known.__getitem__, cells), float, len(cells))

    def _learn(self, cells: list[str]) -> None:
        if not (_NOT_PLAIN if self.small or self.mark == "." else _NOT_WHOLE).search("\n".join(cells)):
            try:
                plain = np.array(cells, dtype=float)
                if np.isfinite(plain).all():
                    self._known.update(zip(cells, plain.tolist(), strict=True))
                    return
            except ValueError:
                pass
        self._known.update(self._one_by_one(sorted(cells)))

    def _one_by_one(self, cells: list[str]) -> Iterable[tuple[str, float]]:
        for cell in cells:
            value = math.nan if is_missing(cell) else small_number(cell) if self.small else self._any_size(cell)
            if value is None:
                raise _Refused(cell)
            yield cell, value

    def _any_size(self, cell: str) -> float | None:
        bare = _bare(cell)
        if self.mark:
            return _read_with(self.mark, bare)
        if _EITHER_WAY.fullmatch(bare):
            self.doubtful = self.doubtful or cell
            self.doubtful_marks.add(bare[-4])
            return small_number(bare)
        point, comma = _read_with(".", bare), _read_with(",", bare)
        if (point is None) != (comma is None):
            self.mark = "." if comma is None else ","
        return comma if point is None else point
