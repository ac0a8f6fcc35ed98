"""Kraken's report, a tree with one clade a row. Bracken, KrakenUniq and KrakenTools write it too."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import PureWindowsPath

import numpy as np

from engine.assays.urobiome.lineage import RANKS
from engine.assays.urobiome.readers.one_sample import at_stage, sample_from_name
from engine.assays.urobiome.readings import Abundances, Stage, abundances
from engine.assays.urobiome.sample_names import sample_named_by
from engine.core.arrays import Floats
from engine.core.errors import InputError
from engine.domain.details import DetailColumns
from engine.domain.reading import Claim, SheetReader
from engine.files.account import ONE_SAMPLE, account_of
from engine.files.numbers import is_number, read_block
from engine.files.sheet import HEADER_SEARCH_ROWS, Row, Sheet, text, word
from engine.files.source import Source

_RANK_CODE = re.compile(r"[URDKPCOFGS-]\d*", re.IGNORECASE)
_ORDER = tuple("dkpcofgs")


@dataclass(frozen=True)
class _Layout:
    header: int | None
    rank: int
    name: int
    counts: dict[str, tuple[int, int]]  # the columns of a clade's reads and its own, by label; "" for a lone sample


def _is_clade(row: Row) -> bool:
    is_rank = len(row) >= 6 and (_RANK_CODE.fullmatch(text(row[-3])) or word(row[-3]) in RANKS)
    return bool(is_rank) and all(map(is_number, (*row[:-3], row[-2])))


def _find_layout(sheet: Sheet) -> _Layout | None:
    for at, top in enumerate(sheet.top):
        if {"reads", "taxreads", "rank", "taxname"} <= set(top):
            return _Layout(
                at, top.index("rank"), top.index("taxname"), {"": (top.index("reads"), top.index("taxreads"))}
            )
        if {"totall", "totlvl"} <= set(top):
            return _combined_layout(sheet, at)
    width = len(sheet.rows[0])
    tops = (row for row in sheet.rows[:HEADER_SEARCH_ROWS] if word(row[-1]) in ("root", "unclassified"))
    return _Layout(None, width - 3, width - 1, {"": (1, 2)}) if any(map(_is_clade, (sheet.rows[0], *tops))) else None


def _combined_layout(sheet: Sheet, header: int) -> _Layout | None:
    names = [text(cell) for cell in sheet.rows[header]]
    words = [word(name) for name in names]
    if "lvltype" not in words or "name" not in words:
        return None
    ends = {end: {n[:-4]: at for at, n in enumerate(names) if n.lower().endswith(end)} for end in ("_all", "_lvl")}
    counts = {label: (at, ends["_lvl"][label]) for label, at in ends["_all"].items() if label in ends["_lvl"]}
    total = counts.pop(names[words.index("totall")][:-4], None)
    if total is None or 2 * len(counts) + 2 != sum(name.lower().endswith(tuple(ends)) for name in names):
        return _Layout(header, 0, 0, {})
    return _Layout(header, words.index("lvltype"), words.index("name"), counts)


def _sniff(sheet: Sheet, columns: DetailColumns) -> Claim:
    return Claim.CERTAIN if sheet.once(_find_layout) else Claim.NO


def _read(sheet: Sheet, source: Source, columns: DetailColumns) -> list[Abundances]:
    layout = sheet.once(_find_layout)
    assert layout
    samples = _samples(sheet, layout, source)
    in_clade, own = (list(part) for part in zip(*layout.counts.values(), strict=True))
    first = 0 if layout.header is None else layout.header + 1
    rows = [
        at
        for at in range(first, len(sheet.rows))
        if is_number(sheet.rows[at][in_clade[0]]) and word(sheet.rows[at][0]) not in ("total", "sum")
    ]
    sheet.require_whole(rows, layout.name)
    clade, direct = np.hsplit(np.nan_to_num(read_block(sheet, rows, in_clade + own, job=source.job)), 2)
    names = [re.sub("[;|]", " ", text(sheet.rows[row][layout.name])) for row in rows]
    if names.count("root") > 1:
        raise InputError(f"{sheet.title} holds several reports, one under another. Drop each sample's own report.")
    ranks = [_rank(text(sheet.rows[row][layout.rank]), name) for row, name in zip(rows, names, strict=True)]
    finest = max(set(ranks) - {"x"}, key=_ORDER.index, default="")
    if not direct[[name != "unclassified" for name in names]].any():  # Bracken, above species level
        direct = np.where(np.array(ranks)[:, None] == finest, clade, direct)
    lineages, tops = _lineages(ranks, names, clade.sum(axis=1), direct.sum(axis=1))
    total = clade[tops].sum(axis=0)
    if (abs(direct.sum(axis=0) - total) > 0.001 * total + len(rows)).any():
        raise InputError(
            f"{sheet.title}: the reads do not add up, so the report is cut off or re-sorted. Use Kraken's own file."
        )
    header = () if layout.header is None else sheet.rows[layout.header]
    uses = {at: "All samples' reads" for at, cell in enumerate(header) if word(cell) in ("totall", "totlvl")}
    uses |= {layout.rank: "Rank", layout.name: "Taxon name"} | dict.fromkeys(in_clade, "Reads in the clade")
    uses |= dict.fromkeys(own, "Reads of the taxon" if "" in layout.counts else ONE_SAMPLE)
    account = account_of(sheet, layout.header, uses, rows)
    table = abundances(source.file, sheet.name, "Kraken report", samples, lineages, direct.T, account=account)
    table = replace(table, unit="counts", own_reads=True)
    if "" not in layout.counts:
        return [table]
    return [at_stage(table, Stage.BRACKEN_REPORT if "bracken" in source.name.lower() else Stage.CLASSIFIED)]


def _samples(sheet: Sheet, layout: _Layout, source: Source) -> list[str]:
    """A combined report numbers its samples, unless it was given names, and lists their files above its header."""
    above = source.sheet(sheet.name).rows[: len(layout.counts) + HEADER_SEARCH_ROWS]
    legend = {text(row[0])[1:]: text(row[1]) for row in above if text(row[0]).startswith("#")}
    unnamed = InputError(
        f"{sheet.title} combines several reports but does not say whose each is. "
        "Drop each sample's own report, or combine them again with --sample-names."
    )
    if "" in layout.counts:
        pooled = any(re.match(r"(?i)Number of Samples: (?!1$)", line) for line in legend)
        if pooled or (layout.header is None and len(sheet.rows[0]) not in (6, 8)):
            raise unnamed
        return [sample_from_name(source, sheet)]
    labels = list(layout.counts)
    if labels and not all(re.fullmatch(r"S?[1-9]\d*", label) for label in labels):
        return labels
    if labels and max(int(label.lstrip("S")) for label in labels) > max(len(labels), len(legend)):
        return labels
    files = [PureWindowsPath(legend.get(f"S{label.lstrip('S')}", "")) for label in labels]  # it takes either slash
    if not files or not all(file.name for file in files):
        raise unnamed
    return [sample_named_by(file.name, file) for file in files]


def _rank(code: str, name: str) -> str:
    """A GTDB database has its ranks in the names, and any codes. KrakenUniq spells ranks out."""
    rank = name[0] if name[1:3] == "__" else RANKS.get(word(code), code.lower())
    return rank if rank in _ORDER else "x"


def _lineages(ranks: Sequence[str], names: Sequence[str], clade: Floats, direct: Floats) -> tuple[list[str], list[int]]:
    """Each row's lineage, and the rows that lie under no other.

    Spreadsheets strip the indentation, so the tree is rebuilt from the counts: a clade ends when its reads are spent.
    """
    is_ranked = any(rank in "gs" for rank in ranks)
    open_clades: list[tuple[str, str]] = []
    unspent: list[float] = []
    lineages, tops = [], []
    for at, (rank, name, in_clade, own) in enumerate(zip(ranks, names, clade, direct, strict=True)):
        while unspent and (
            unspent[-1] < in_clade / 2
            or any(r != "x" != rank and _ORDER.index(r) >= _ORDER.index(rank) for r, _ in open_clades)
        ):
            open_clades.pop()
            unspent.pop()
        if unspent:
            unspent[-1] -= in_clade
        else:
            tops.append(at)
        open_clades.append((rank, f"{rank}__{name}" if is_ranked or rank != "x" else name))
        unspent.append(in_clade - own)
        lineages.append(";".join(step for _, step in open_clades))
    return lineages, tops


READER = SheetReader(_sniff, _read)
