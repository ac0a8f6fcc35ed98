"""Telling the per-cytosine formats apart by their first rows."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from engine.assays.cfdna.genome import chromosome_number
from engine.core.errors import InputError
from engine.files.numbers import is_number, small_number
from engine.files.text import Unreadable


@dataclass(frozen=True)
class Form:
    """Which columns hold what. With `percent`, `second` is coverage and the counts are rebuilt."""

    name: str
    width: int
    first_base: int
    chromosome: int = 0
    position: int = 1
    first: int = 4
    second: int = 5
    context: int | None = None
    percent: bool = False


def form_of(rows: Sequence[Sequence[str]], title: str, name: str) -> Form | None:
    """The format of these first rows, given the track line above them and the file's name."""
    row = rows[0]
    whole = [cell.isdecimal() for cell in row]
    if len(row) == 7 and whole[2] and whole[4] and row[3].upper() in ("F", "R", "+", "-", "*"):
        return Form("methylKit counts", 7, 1, chromosome=1, position=2, first=5, second=4, percent=True)
    if (
        len(row) in (6, 7)
        and whole[1]
        and row[2] in ("+", "-")
        and whole[3]
        and whole[4]
        and row[5].upper() in ("CG", "CHG", "CHH")
    ):
        return Form("Cytosine report", len(row), 1, first=3, second=4, context=5)
    if len(row) < 4 or not (whole[1] and whole[2] and 0 <= int(row[2]) - int(row[1]) <= 3 and len(row[1]) < 12):
        return None
    if len(row) == 4 and (title or row[0].lower().startswith("chr")):
        raise Unreadable(
            f"{name} holds methylation levels but no methylated and unmethylated read counts. "
            "Use MethylDackel's default output, or Bismark's .cov file."
        )
    if len(row) != 6 or not (
        whole[4]
        and whole[5]
        and is_number(row[3])
        and (title or row[0].lower().startswith("chr") or chromosome_number(row[0]) >= 0 or row[1] == row[2])
    ):
        return None
    for cells in (cells for cells in rows[:50] if len(cells) == 6 and cells[4].isdecimal() and cells[5].isdecimal()):
        reads = int(cells[4]) + int(cells[5])
        if reads and abs((small_number(cells[3]) or 0) - 100 * int(cells[4]) / reads) > 1.01:
            if not title and chromosome_number(row[0]) < 0:  # some other table, whose first two numbers are alike
                return None
            raise InputError(
                f"{name}: its last two columns are not methylated and unmethylated counts, as its percentages show. "
                "Use the tool's own output."
            )
    bismark = row[1] == row[2] or (not title and ".cov" in name.lower() and "zero" not in name.lower())
    return Form("Bismark coverage" if bismark else "MethylDackel bedGraph", 6, int(bismark))


def context_of(title: str, name: str) -> str:
    said = re.search(r"\b(CpG|CHH|CHG)\b.* methylation", title, re.IGNORECASE) or re.search(
        r"(?i)(?:^|[._-])(chh|chg)(?=[._-]|$)", name
    )
    context = said[1].upper() if said else "CPG"
    if context == "CHG":
        raise Unreadable(f"{name} holds CHG sites, which the test does not use. Drop the CpG and CHH files.")
    return context
