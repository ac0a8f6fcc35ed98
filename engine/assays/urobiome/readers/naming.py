"""Where a table keeps each row's lineage: in one column, a column a rank, or a column of names."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from engine.assays.urobiome.lineage import RANKS, looks_like_taxon
from engine.assays.urobiome.readers.shape import ROLES, is_feature_id
from engine.assays.urobiome.readings import mixed_ranks
from engine.files.numbers import is_missing, is_number
from engine.files.sheet import Row, Sheet, text, word

_PROBE = 300
_PREFERRED = list(ROLES)
_RANK_NAMES = {n[0].lower(): n for n in ("Domain", "Kingdom", "Phylum", "Class", "Order", "Family", "Genus", "Species")}


@dataclass(frozen=True)
class Names:
    features: list[str]  # each row's lineage or name; unless `named`, its ID
    uses: dict[int, str]
    doubt: str = ""
    named: bool = True


def _share(sheet: Sheet, rows: Sequence[int], column: int, test: Callable[[str], object]) -> float:
    return sum(bool(test(text(sheet.rows[row][column]))) for row in rows[:_PROBE]) / len(rows[:_PROBE])


def _is_path(cell: str) -> bool:
    return bool(re.search(r'[a-zA-Z)"]\s*[;|]', cell))


def _is_path_of_taxa(cell: str) -> bool:
    return _is_path(cell) and any(map(looks_like_taxon, re.split("[;|]", cell)))


def feature_column(sheet: Sheet, rows: Sequence[int]) -> int:
    headed = (column for column, cell in enumerate(sheet.rows[0]) if ROLES.get(word(cell)) == "feature")
    filled = (column for column, cell in enumerate(sheet.rows[rows[0]]) if is_feature_id(text(cell)))
    return next(headed, next(filled, 0) if word(sheet.rows[0][0]) not in ("", "id") else 0)


def read_names(sheet: Sheet, rows: Sequence[int], skip: int | None = None) -> Names:
    """The sheet's header is its first row. A column headed as the names is taken before one that looks like them."""
    words = {column: word(cell) for column, cell in enumerate(sheet.rows[0]) if column != skip}
    first = tuple(sheet.rows[rows[0]])

    def share(column: int, test: Callable[[str], object]) -> float:
        return _share(sheet, rows, column, test)

    def column_of(place: int) -> list[str]:
        return [text(sheet.rows[row][place]) for row in rows]

    def headed(*roles: str) -> list[int]:
        return sorted((c for c in texts if ROLES.get(words[c]) in roles), key=lambda c: _PREFERRED.index(words[c]))

    def likeliest(columns: Sequence[int], rivals: Sequence[int] = ()) -> Names:
        names = column_of(columns[0])
        other = next((c for c in rivals if column_of(c) != names), None)
        either = " or ".join(f"“{text(sheet.rows[0][c])}”" for c in (columns[0], other or 0))
        doubt = "" if other is None else f"Either {either} names the taxa. Head the one that does Taxonomy."
        return Names(names, {columns[0]: "Taxonomy"}, doubt)

    texts = [column for column in words if not is_number(first[column]) or words[column] in RANKS]
    texts = [column for column in texts if share(column, lambda cell: is_number(cell) or is_feature_id(cell)) < 0.5]
    ranks = {RANKS[words[column]]: column for column in texts if RANKS.get(words[column], "x") != "x"}
    finest = [ranks[rank] for rank in "gs" if rank in ranks]
    named = headed("lineage", "name")
    unheaded = [c for c in texts if c not in named + finest and ROLES.get(words[c]) != "ignored"]

    if "taxlevel" in words.values() and named:
        depth = next(column for column, found in words.items() if found == "taxlevel")
        return Names(_from_depths(column_of(depth), column_of(named[0])), {depth: "Depth", named[0]: "Taxonomy"})
    if paths := [column for column in named if share(column, _is_path) > 0.3]:
        found = likeliest(paths, [column for column in paths[1:] if words[column] == words[paths[0]]])
        own = next((column_of(column) for column in named if words[column] == "name"), None)
        if own is None:
            return found
        lineages = [name if is_missing(path) else path for path, name in zip(found.features, own, strict=True)]
        return Names(lineages, found.uses, found.doubt)  # RDP's root has only a name
    if len(ranks) > 1 and finest:
        uses = {column: _RANK_NAMES[rank] for rank, column in ranks.items()}
        return Names([_from_ranks(sheet, row, ranks) for row in rows], uses)
    sure = [column for column in named + finest if share(column, looks_like_taxon) >= 0.2 or column in finest]
    if not sure and (paths := [column for column in unheaded if share(column, _is_path_of_taxa) > 0.3]):
        return likeliest(paths, paths[1:])

    for level in headed("level"):
        if len(set(map(word, column_of(level))) - {"", "unclassified"}) > 1:
            raise mixed_ranks(sheet.title)
    if sure:
        return likeliest(sorted(sure, key=lambda column: -share(column, looks_like_taxon)))
    shares = {column: share(column, looks_like_taxon) for column in named + unheaded}
    alike = sorted((c for c in shares if shares[c]), key=lambda c: (c in ranks.values(), -shares[c]))
    if alike := alike or named or list(ranks.values()):
        return likeliest(alike, [c for c in alike[1:] if shares[c] >= 0.2 and c not in ranks.values()])
    label = feature_column(sheet, rows)
    return Names(column_of(label), {label: "Feature ID"}, named=False)


def _from_ranks(sheet: Sheet, row: int, ranks: dict[str, int]) -> str:
    cells: Row = sheet.rows[row]
    names = {rank: text(cells[ranks[rank]]) for rank in "dkpcofgs" if rank in ranks}
    if names.get("g") == "" and re.fullmatch("[a-z]{4,}", names.get("s", "")) and not names["s"].startswith("un"):
        raise sheet.error(row, f"the species “{names['s']}” has no genus. Fill the genus in on every row.")
    return ";".join(f"{rank}__{name}" for rank, name in names.items())


def _from_depths(depths: Sequence[str], names: Sequence[str]) -> list[str]:
    """mothur's tax.summary gives each row's depth in the tree, in order."""
    path: list[str] = []
    lineages = []
    for depth, name in zip(depths, names, strict=True):
        path[int(depth) if depth.isdecimal() else 0 :] = [name]
        lineages.append(";".join(path))
    return lineages
