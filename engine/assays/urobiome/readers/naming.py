"""Where a table keeps each row's lineage: in one column, a column a rank, or a column of names."""

import re
from collections.abc import Callable, Sequence

from engine.assays.urobiome.lineage import RANKS, looks_like_taxon
from engine.assays.urobiome.readers.shape import ROLES, is_feature_id
from engine.assays.urobiome.readings import mixed_ranks
from engine.files.numbers import is_missing, is_number
from engine.files.sheet import Row, Sheet, text, word


def read_lineages(sheet: Sheet, rows: Sequence[int], skip: int | None = None) -> list[str] | None:
    """None if the table has only feature IDs. Its header is its first row."""
    probe = [sheet.rows[row] for row in rows[:300]]
    words = {column: word(cell) for column, cell in enumerate(sheet.rows[0]) if column != skip}

    def share(column: int, test: Callable[[str], object]) -> float:
        return sum(bool(test(text(cells[column]))) for cells in probe) / len(probe)

    def column_of(place: int) -> list[str]:
        return [text(sheet.rows[row][place]) for row in rows]

    texts = [column for column in words if not is_number(probe[0][column]) or words[column] in RANKS]
    texts = [column for column in texts if share(column, lambda cell: is_number(cell) or is_feature_id(cell)) < 0.5]
    ranks = {RANKS[words[column]]: column for column in texts if RANKS.get(words[column], "x") != "x"}
    name = next((column for column in texts if ROLES.get(words[column]) in ("lineage", "name")), None)

    if "taxlevel" in words.values() and name is not None:
        return _from_depths(column_of(next(c for c, found in words.items() if found == "taxlevel")), column_of(name))
    if lineages := [column for column in texts if share(column, re.compile(r'[a-zA-Z)"]\s*[;|]').search) > 0.3]:
        found = column_of(next((c for c in lineages if ROLES.get(words[c]) == "lineage"), lineages[0]))
        if "name" not in words.values() or name is None:
            return found
        names = column_of(next(c for c, each in words.items() if each == "name"))  # RDP's root has only a name
        return [own if is_missing(lineage) else lineage for lineage, own in zip(found, names, strict=True)]
    if len(ranks) > 1:
        return [_from_ranks(sheet, row, ranks) for row in rows]

    likeliest = max(texts, key=lambda column: share(column, looks_like_taxon), default=None)
    if likeliest is None or not share(likeliest, looks_like_taxon):
        likeliest = next(iter(ranks.values()), name)
    for level in (column for column in texts if ROLES.get(words[column]) == "level"):
        if len(set(map(word, column_of(level))) - {"", "unclassified"}) > 1:
            raise mixed_ranks(sheet.title)
    return None if likeliest is None else column_of(likeliest)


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
