"""Which column says whose a row is, and when that is only a guess."""

import re
from collections import defaultdict
from collections.abc import Callable, Collection, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache

from engine.assays.qpcr.readers.headers import ROLES, SPECIMEN_IDS
from engine.files.numbers import small_number
from engine.files.sheet import Sheet, text, word

_Measured = tuple[str, Collection[Hashable]]
_REMARKS = re.compile(r".*(replica|dupl|tripl|notes?$|comment|remark).*|(tech\w*)?rep(no|nr|\d)?|row|col(umn)?")
_SUMMARY = re.compile(
    r"(?i)(?<![^\W_])(mean|average|avg|median|sd|std ?dev|stdev|deviation|se|sem|cv|min|max|total|totals|sum|delta"
    r"|[δ∆]+c[tq]|dd?c[tq]|threshold|cut.?off|efficiency)(?![^\W_])"
)
_BESIDE_A_SUMMARY = {
    "ct",
    "cq",
    "cp",
    "grand",
    "standard",
    "std",
    "group",
    "plate",
    "overall",
    "all",
    "value",
    "values",
}
_BESIDE_A_SUMMARY |= {"cancer", "benign", "control", "controls", "cases", "patients", "samples", "error", "of"}


def names_a_summary(name: str) -> bool:
    return bool(_SUMMARY.search(name))


def has_digit(name: str) -> bool:
    return any(map(str.isdigit, name))


@lru_cache(maxsize=1024)
def labels_a_summary(name: str) -> bool:
    """Where a sample's ID belongs. “SD-12” and a name with Max in it are IDs."""
    rest = re.findall(r"[^\W_]+", _SUMMARY.sub("", name))
    is_a_name = any(part.istitle() and part.lower() not in _BESIDE_A_SUMMARY for part in rest)
    return names_a_summary(name) and not has_digit(name) and not is_a_name


@dataclass(frozen=True)
class Columns:
    """The cells under a header, by column."""

    sheet: Sheet
    header: int
    rows: Sequence[int]

    def name(self, column: int) -> str:
        return text(self.sheet.rows[self.header][column])

    def quoted(self, column: int) -> str:
        return f"“{self.name(column)}”" if self.name(column) else f"column {column + 1}"

    def cells(self, column: int) -> list[str]:
        return [text(self.sheet.rows[row][column]) for row in self.rows]

    def distinct(self, column: int) -> set[str]:
        return set(self.cells(column)) - {"", "---"}

    def could_name(self, column: int) -> bool:
        """It is filled with labels, and not with measurements or remarks."""
        cells = {self.sheet.rows[row][column] for row in self.rows}
        return not _REMARKS.fullmatch(word(self.name(column))) and all(
            cell != "" and not (small_number(cell) or 0) % 1 for cell in cells
        )


@dataclass(frozen=True)
class SampleColumns:
    """Those that may name the sample, the one that is read first."""

    columns: list[int]
    doubt: str = ""


def _splits(table: Columns, column: int, by: int) -> bool:
    pairs = {pair for pair in zip(table.cells(column), table.cells(by), strict=True) if all(pair)}
    return len(pairs) > len({own for own, _ in pairs})


def headed_as_samples(table: Columns) -> SampleColumns:
    words = [word(cell) for cell in table.sheet.rows[table.header]]
    headed = [words.index(spelling) for spelling, role in ROLES.items() if role == "sample" and spelling in words]
    if table.sheet.confirmed and "sample" in words:
        return SampleColumns([words.index("sample")])
    # Specimen heads either IDs or kinds, such as urine.
    kinds = [c for c in headed if words[c] == "specimen" and not any(map(has_digit, table.distinct(c)))]
    if headed and headed == kinds:
        return SampleColumns(headed, "“Specimen” may hold sample IDs or kinds of specimen. Head the IDs Sample.")
    headed = [c for c in headed if c not in kinds]
    if len(headed) < 2:
        return SampleColumns(headed)
    first, *others = headed = [c for c in headed if table.distinct(c)] or headed
    counts_rows = words[first] == "id" and all(map(str.isdecimal, table.distinct(first)))
    for other in (c for c in others if words[c] != "wellname" and table.cells(c) != table.cells(first)):
        rival = words[other] in SPECIMEN_IDS and len(table.distinct(other)) >= min(2, len(table.distinct(first)))
        if rival or counts_rows or _splits(table, first, other):
            both = f"{table.quoted(first)} and {table.quoted(other)}"
            return SampleColumns(headed, f"{both} could each name the sample. Keep one of them.")
    return SampleColumns(headed)


def guessed_sample(table: Columns, column: int) -> SampleColumns:
    return SampleColumns([column], f"no column is headed Sample. If {table.quoted(column)} holds the IDs, head it so.")


def pooling_doubt(table: Columns, unused: Iterable[int], measured: Callable[[], Iterable[_Measured]]) -> str:
    """A column may tell apart what would be averaged, as visits do. `measured` gives each row's sample and targets."""
    for column in (c for c in unused if len(table.distinct(c)) > 1 and table.could_name(c)):
        parts: Mapping[str, dict[str, set[Hashable]]] = defaultdict(lambda: defaultdict(set))
        for label, (sample, targets) in zip(table.cells(column), measured(), strict=True):
            parts[sample][label].update(targets)
        for sample, own in parts.items():
            if sample and len(own) > 1 and len(set.intersection(*own.values())) > 1:
                return (
                    f"rows of {sample} differ in {table.quoted(column)}, and would be averaged. Give each specimen "
                    "its own ID; or head that column Plate for retests, or Replicate for replicates."
                )
    return ""
