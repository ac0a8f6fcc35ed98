"""A grid of cells, whether it came from a text file or a workbook."""

import re
import unicodedata
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from itertools import compress
from typing import Any, TypeVar

from engine.core.errors import InputError
from engine.core.jobs import Job
from engine.files import sizes
from engine.files.lines import Line

Cell = str | float
Row = Sequence[Cell]
Found = TypeVar("Found")

HEADER_SEARCH_ROWS = 60
_NO_LETTER = re.compile(r"[\W_]+")
_DELTAS = str.maketrans("∆△▲", "δδδ")  # as symbols they would be stripped, and ∆Ct would pass for Ct
SUMMARIES = frozenset(
    {"total", "totals", "sum", "grand total", "total reads", "total counts", "mean", "average", "median"}
)


class _Absent(str):
    """Equal to "", but marks a cell that a short line never reached, as in a cut-off file."""


ABSENT = _Absent()


def text(cell: Cell) -> str:
    """A cell as a spreadsheet shows it: the number 7.0 is "7"."""
    return cell if isinstance(cell, str) else f"{cell:.15g}"


def composed(name: str) -> str:
    """macOS stores é as e and an accent. The two look alike, and must match as IDs."""
    return name if name.isascii() else unicodedata.normalize("NFC", name)


@lru_cache(maxsize=8192)
def word(cell: Cell) -> str:
    """A cell reduced to its letters and digits, for comparing with a vocabulary."""
    return _NO_LETTER.sub("", unicodedata.normalize("NFKC", text(cell)).casefold().translate(_DELTAS))


def vocabulary(meanings: Mapping[str, str]) -> dict[str, str]:
    """Turn {meaning: "word word"} into {word: meaning}."""
    return {spelling: meaning for meaning, spellings in meanings.items() for spelling in spellings.split()}


@dataclass(frozen=True, eq=False)
class Sheet:
    """Rows of equal width, with spaces stripped and empty rows and columns gone."""

    file: str
    name: str  # "" for a text file
    rows: Sequence[Row]
    lines: Sequence[int]  # each row's line number in the file
    confirmed: bool = False  # the user has checked its columns, and its first row is its header

    @property
    def title(self) -> str:
        return f"{self.file}, sheet “{self.name}”" if self.name else self.file

    @cached_property
    def top(self) -> list[list[str]]:
        """The rows where a header may stand, as vocabulary words. Very wide rows are cut short."""
        return [[word(cell) for cell in row[:40]] for row in self.rows[:HEADER_SEARCH_ROWS]]

    @cached_property
    def labels(self) -> list[str]:
        """Each row's first cell, which nearly every check of a row looks at."""
        return [text(row[0]) for row in self.rows]

    @cached_property
    def _worked_out(self) -> dict[object, Any]:
        return {}

    def once(self, find: Callable[["Sheet"], Found]) -> Found:
        """`find(self)`, which a sniffer and its reader can then share."""
        if find not in self._worked_out:
            self._worked_out[find] = find(self)
        found: Found = self._worked_out[find]
        return found

    def error(self, row: int, problem: str) -> InputError:
        return InputError(f"{self.title}, {'row' if self.name else 'line'} {self.lines[row]}: {problem}")

    def rows_under(self, header: int) -> list[int]:
        """Without repeats of the header, and without rows of totals or averages."""
        rows, labels = self.rows, self.labels
        top, second = rows[header], min(1, len(rows[header]) - 1)
        return [
            at
            for at in range(header + 1, len(rows))
            if (labels[at] != labels[header] or rows[at] != top)
            and (labels[at] or text(rows[at][second])).lower().rstrip(":") not in SUMMARIES
        ]

    def require_whole(self, rows: Iterable[int], last_column: int) -> None:
        for row in rows:
            cells = self.rows[row]
            if type(cells) is not Line and cells[last_column] is ABSENT:  # a short line would have been split
                raise self.error(row, "the line has too few cells, so the file may be cut off. Export it again.")

    def overlong(self, header: int, rows: Iterable[int]) -> list[int]:
        """Cells beyond the header's end mean that a stray separator has shifted the row."""
        if self.rows[header][-1] is not ABSENT:
            return []
        width = sum(cell is not ABSENT for cell in self.rows[header])
        return [row for row in rows if any(cell != "" for cell in self.rows[row][width:])]

    def require_headed(self, header: int, rows: Iterable[int]) -> None:
        if shifted := self.overlong(header, rows):
            raise self.error(
                shifted[0],
                "the line has more cells than the header, perhaps from a comma inside a name or a number. "
                "Put that cell in quotes, or save the file as Excel.",
            )


def build_sheet(file: str, name: str, numbered_rows: Iterable[tuple[int, Row]], job: Job) -> Sheet:
    rows: list[Row] = []
    lines: list[int] = []
    width, is_ragged = 0, False
    for line, row in numbered_rows:
        if line % 64 == 0 or width > 10_000:
            job.check()
            sizes.within(line, sizes.ROWS, "rows", file)
        if (own := len(row)) and (row[0] != "" or any(cell != "" for cell in row)):
            rows.append(row)
            lines.append(line)
            if own != width:
                width, is_ragged = max(width, own), bool(width)
            if width * len(rows) > sizes.CELLS:
                sizes.within(width * len(rows), sizes.CELLS, "cells", file)
    if is_ragged:
        rows = [row if len(row) == width else (*row, *(ABSENT,) * (width - len(row))) for row in rows]
    used = [any(row[column] != "" for row in rows) for column in range(width)]
    if not all(used):
        rows = [tuple(compress(row, used)) for row in rows]
    return Sheet(file, name, rows, lines)
