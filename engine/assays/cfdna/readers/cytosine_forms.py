"""Telling the per-cytosine formats apart by their first rows."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from engine.assays.cfdna.genome import chromosome_number
from engine.core.errors import InputError
from engine.files.numbers import is_number, small_number
from engine.files.text import Unreadable

Rows = Sequence[Sequence[str]]
_STRANDS = ("F", "R", "+", "-", "*", ".")


@dataclass(frozen=True)
class Form:
    """Which columns hold what. The two counts are rebuilt from `first` and `second`, whatever those hold."""

    name: str
    width: int
    first_base: int
    chromosome: int = 0
    position: int = 1
    first: int = 4
    second: int = 5
    holds: tuple[Literal["Methylated", "Percent", "Coverage"], Literal["Unmethylated", "Coverage"]] = (
        "Methylated",
        "Unmethylated",
    )
    context: int | None = None
    cpg_labels: tuple[str, ...] = ("CG",)  # in the context column
    names_cpgs: bool = False  # each row says whether it is a CpG
    spaced: bool = False  # some of its columns may be parted by spaces

    @property
    def uses(self) -> dict[int, str]:
        uses = {
            self.chromosome: "Chr",
            self.position: "Position",
            self.first: self.holds[0],
            self.second: self.holds[1],
        }
        return uses if self.context is None else uses | {self.context: "Context"}


def form_of(rows: Rows, title: str, name: str) -> Form | None:
    """The format of these first rows, given the tool's lines above them and the file's name."""
    return _report(rows[0]) or _bedmethyl(rows[0]) or _methylkit(rows[0], title, name) or _bedgraph(rows, title, name)


def _whole(row: Sequence[str], *columns: int) -> bool:
    return all(row[column].isdecimal() and len(row[column]) < 12 for column in columns)


def _is_site(row: Sequence[str]) -> bool:
    return _whole(row, 1, 2) and 0 <= int(row[2]) - int(row[1]) <= 3


def _report(row: Sequence[str]) -> Form | None:
    if len(row) in (6, 7) and _whole(row, 1, 3, 4) and row[2] in ("+", "-") and row[5].upper() in ("CG", "CHG", "CHH"):
        return Form("Cytosine report", len(row), 1, first=3, second=4, context=5, names_cpgs=True)
    return None


def _bedmethyl(row: Sequence[str]) -> Form | None:
    row = [*row[:9], *" ".join(row[9:]).split()]
    if len(row) != 18 or not (_is_site(row) and row[5] in _STRANDS and _whole(row, 9, 11, 12)):
        return None
    # Bisulfite reads 5hmC as methylated too, so all but the canonical calls count. A site's h row repeats its m row.
    return Form(
        "modkit bedMethyl",
        18,
        0,
        first=9,
        second=12,
        holds=("Coverage", "Unmethylated"),
        context=3,
        cpg_labels=("M", "C", "M,CG,0", "C,CG,0"),
        names_cpgs="," in row[3],
        spaced=True,
    )


def _methylkit(row: Sequence[str], title: str, name: str) -> Form | None:
    if len(row) < 7 or not (_whole(row, 2, 4) and row[3].upper() in _STRANDS):
        return None
    # The per-base text starts with chr.base, chr and base; the tabix file with chr, start and end.
    is_text = title.startswith("chrBase") or row[0].startswith(f"{row[1]}.") or not _whole(row, 1)
    if is_text and len(row) == 7 and is_number(row[5]):
        return Form(
            "methylKit counts", 7, 1, chromosome=1, position=2, first=5, second=4, holds=("Percent", "Coverage")
        )
    if is_text or not _whole(row, 5, 6) or not 0 < int(row[5]) + int(row[6]) <= int(row[4]):
        return None
    if len(row) == 7 and _is_site(row):
        return Form("methylKit tabix", 7, 1, first=5, second=6)
    raise Unreadable(f"{name} holds methylKit's tiles or united samples. Drop each sample's own per-base file.")


def _bedgraph(rows: Rows, title: str, name: str) -> Form | None:
    row, tracked = rows[0], title.lower().startswith("track")
    if len(row) < 4 or not _is_site(row):
        return None
    is_genome = tracked or row[0].lower().startswith("chr")
    if len(row) == 4 and is_genome:
        raise Unreadable(
            f"{name} holds methylation levels but no methylated and unmethylated read counts. "
            "Use MethylDackel's default output, or Bismark's .cov file."
        )
    is_genome = is_genome or chromosome_number(row[0]) >= 0
    if len(row) != 6 or not (_whole(row, 4, 5) and is_number(row[3]) and (is_genome or row[1] == row[2])):
        return None
    for cells in (cells for cells in rows[:50] if len(cells) == 6 and _whole(cells, 4, 5)):
        reads = int(cells[4]) + int(cells[5])
        if reads and abs((small_number(cells[3]) or 0) - 100 * int(cells[4]) / reads) > 1.01:
            if not tracked and chromosome_number(row[0]) < 0:  # some other table, whose first two numbers are alike
                return None
            raise InputError(
                f"{name}: its last two columns are not methylated and unmethylated counts, as its percentages show. "
                "Use the tool's own output."
            )
    bismark = row[1] == row[2] or (not tracked and ".cov" in name.lower() and "zero" not in name.lower())
    return Form("Bismark coverage" if bismark else "MethylDackel bedGraph", 6, int(bismark))


def require_order(header: str, name: str) -> None:
    """Nothing in methylKit's numbers would show that its Cs and Ts have changed places."""
    if re.search(r"(?i)(freq|num)Ts?\b.*(freq|num)Cs?\b|(freq|num)Cs?\b.*coverage", header):
        raise InputError(f"{name}: its columns are not in methylKit's order. Use the tool's own output.")


def stated_context(title: str) -> str:
    """MethylDackel's track line puts it after the output path, which may hold any word. methylKit has a #CT line."""
    said = re.search(r"(?i).*\b(CpG|CHH|CHG)( merged)? methylation", title) or re.search(
        r"(?i)#CT:(CpG|CHH|CHG)", title
    )
    return said[1].upper() if said else ""


def context_of(title: str, name: str) -> str:
    # At the start of a name these letters may be a patient's initials.
    in_name = re.findall(r"(?:[._-]|^(?=..._CONTEXT|...\.[A-Z]))(CPG|CHH|CHG)(?=[._-]|$)", name.upper())
    context = stated_context(title) or (in_name[-1] if in_name else "CPG")
    if context == "CHG":
        raise Unreadable(f"{name} holds CHG sites, which the test does not use. Drop the CpG and CHH files.")
    return context
