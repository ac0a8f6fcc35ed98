"""The files that the user supplies once: blacklist, marker list, gene table and gene sets."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from engine.assays.cfdna.genome import WINDOW, chromosome_number, make_keys
from engine.core.arrays import Ints
from engine.core.errors import InputError
from engine.core.jobs import UNWATCHED
from engine.files.numbers import is_number, read_block
from engine.files.sheet import Sheet, text, word
from engine.files.source import Source
from engine.files.text import decode


@dataclass(frozen=True)
class Spans:
    """The first and last window of each row's region."""

    first: Ints
    last: Ints
    names: list[str]


def _source(path: str) -> Source:
    try:
        return Source(Path(path), UNWATCHED)
    except OSError as error:
        raise InputError(f"{path} cannot be read: {error.strerror}. Choose the file again.") from error


def _columns(sheet: Sheet) -> tuple[list[int], int | None]:
    """Chromosome, start and end, and the name if there is one: by the header, or as in BED."""
    for words in sheet.top[:5]:
        place = [
            next((at for at, found in enumerate(words) if found in names), -1)
            for names in (
                ("chr", "chrom", "chromosome", "chromosomename", "seqnames"),
                ("start", "chromstart", "txstart", "genestartbp"),
                ("end", "chromend", "txend", "geneendbp"),
            )
        ]
        if -1 not in place:
            return place, next(
                (words.index(name) for name in ("symbol", "genename", "gene", "name2", "name") if name in words), None
            )
    return [0, 1, 2], 3 if len(sheet.rows[0]) > 3 else None


def read_spans(path: str) -> Spans:
    source = _source(path)
    sheet = source.sheet(source.sheet_names[0])
    place, name = _columns(sheet) if sheet.rows else ([0, 1, 2], None)
    rows = [
        at
        for at, row in enumerate(sheet.rows)
        if len(row) > 2 and chromosome_number(text(row[place[0]])) >= 0 and is_number(row[place[1]])
    ]
    if not rows:
        raise InputError(f"{source.name} lists no regions. It needs the columns chr, start and end, as in a BED file.")
    bounds = read_block(sheet, rows, place[1:])
    if not ((bounds[:, 0] >= 0) & (bounds[:, 1] >= bounds[:, 0]) & (bounds[:, 1] < 1e10)).all():
        raise InputError(f"{source.name} has a region with a missing or impossible start or end.")
    starts, ends = bounds.astype(np.int64).T
    chromosomes = np.array([chromosome_number(text(sheet.rows[row][place[0]])) for row in rows])
    names = [text(sheet.rows[row][name]) for row in rows] if name is not None else []
    return Spans(
        make_keys(chromosomes, starts // WINDOW), make_keys(chromosomes, np.maximum(ends - 1, starts) // WINDOW), names
    )


def read_blacklist(path: str) -> tuple[tuple[int, int], ...]:
    if not path:
        return ()
    spans = read_spans(path)
    return tuple(sorted(zip(spans.first.tolist(), spans.last.tolist(), strict=True)))


def read_marker_list(path: str) -> Ints:
    spans = read_spans(path)
    if (spans.last - spans.first + 1).sum() > 2_000_000:
        raise InputError(f"{Path(path).name} covers over 2,000,000 windows, too many for a marker list.")
    return np.unique(
        np.concatenate([np.arange(first, last + 1) for first, last in zip(spans.first, spans.last, strict=True)])
    ).astype(np.int32)


def read_gene_sets(path: str) -> dict[str, set[str]]:
    source = _source(path)
    lines = (line.split("\t") for line in decode(source.content()).splitlines())
    sets = {
        cells[0]: {gene.split(",")[0].strip().upper() for gene in cells[2:] if word(gene)}
        for cells in lines
        if len(cells) > 2
    }
    if not sets:
        raise InputError(
            f"{source.name} is not a GMT file: each line needs a name, a description and genes, separated by tabs."
        )
    return sets
