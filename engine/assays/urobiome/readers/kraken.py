"""Kraken's report, which Bracken also writes: a tree with no header, one clade a row."""

import re
from dataclasses import replace

import numpy as np

from engine.assays.urobiome.readers.tables import sample_from_name
from engine.assays.urobiome.readings import Abundances, abundances
from engine.core.errors import InputError
from engine.domain.details import DetailColumns
from engine.domain.reading import Claim, SheetReader
from engine.files.numbers import is_number, read_block
from engine.files.sheet import HEADER_SEARCH_ROWS, Row, Sheet, text
from engine.files.source import Source

_RANK_CODE = re.compile(r"[URDKPCOFGS-]\d*", re.IGNORECASE)
_ORDER = "dkpcofgs"


def _is_clade(row: Row) -> bool:
    return len(row) in (6, 8) and bool(_RANK_CODE.fullmatch(text(row[-3]))) and all(map(is_number, (*row[:3], row[-2])))


def _sniff(sheet: Sheet, columns: DetailColumns) -> Claim:
    tops = (row for row in sheet.rows[:HEADER_SEARCH_ROWS] if _is_clade(row))
    return Claim.CERTAIN if any(text(row[-1]).lower() in ("root", "unclassified") for row in tops) else Claim.NO


def _read(sheet: Sheet, source: Source, columns: DetailColumns) -> list[Abundances]:
    rows = [at for at, row in enumerate(sheet.rows) if is_number(row[0]) and is_number(row[1])]
    sheet.require_whole(rows, -1)
    clade, direct = np.nan_to_num(read_block(sheet, rows, [1, 2], job=source.job)).T
    # Spreadsheets strip the indentation, so the tree is rebuilt from the counts: a clade ends when its reads are spent.
    open_clades: list[tuple[str, str]] = []
    unspent: list[float] = []
    lineages = []
    total = 0.0
    for row, in_clade, own in zip(rows, clade, direct, strict=True):
        code = text(sheet.rows[row][-3]).lower()
        rank = code if code in tuple(_ORDER) else "x"
        while unspent and (
            unspent[-1] < in_clade / 2
            or any(r != "x" != rank and _ORDER.index(r) >= _ORDER.index(rank) for r, _ in open_clades)
        ):
            open_clades.pop()
            unspent.pop()
        if unspent:
            unspent[-1] -= in_clade
        else:
            total += in_clade
        open_clades.append((rank, re.sub("[;|]", " ", text(sheet.rows[row][-1]))))
        unspent.append(in_clade - own)
        lineages.append(";".join(f"{rank}__{name}" for rank, name in open_clades))
    if abs(direct.sum() - total) > 0.001 * total + len(rows):
        raise InputError(
            f"{sheet.title}: the reads do not add up, so the report is cut off or re-sorted. Use Kraken's own file."
        )
    table = abundances(
        source.file, sheet.name, "Kraken report", [sample_from_name(source, sheet)], lineages, direct[None]
    )
    return [replace(table, unit="counts", own_reads=True)]


READER = SheetReader(_sniff, _read)
