"""Finding the header of a microbiome table, and which way round it is."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal

from engine.assays.urobiome.lineage import RANKS, looks_like_taxon
from engine.domain.reading import Claim
from engine.files.numbers import is_number
from engine.files.sheet import ABSENT, HEADER_SEARCH_ROWS, Cell, Row, Sheet, text, vocabulary, word

# The order of "count" and "share" is the order of preference, where a file has several.
ROLES = vocabulary(
    {
        "lineage": "taxonomy taxon taxa lineage consensuslineage cladename classification taxonomicclassification",
        "name": "name taxname taxonname scientificname organism bacteria",
        "feature": "otuid otu otus featureid feature features asv asvid asvs zotu",
        "sample": "sample sampleid samplename samples index group",
        "count": "newestreads estimatedcounts reads readcount readcounts counts count numhits hits numreads nreads "
        "numberofreads frequency",
        "share": "relativeabundance abundance relabundance fractiontotalreads percent percentage fraction value n "
        "metaphlan2analysis metaphlananalysis",
        "level": "rank taxonomylvl level taxrank",
        "ignored": "taxid ncbitaxid taxonomyid cladetaxid confidence consensus sequence seq size total totals sum "
        "grandtotal totalreads mean average krakenassignedreads addedreads additionalspecies coverage speciesexact "
        "estimatednumberofreadsfromtheclade taxlevel rankid daughterlevels label numotus numasvs length no "
        + " ".join(f"boot{rank}" for rank in RANKS),
    }
)
_FEATURE_ID = re.compile(r"(z?otu|asv|sv|seq|denovo|feature)[\s_.-]*\d+|[0-9a-f]{32,40}|[acgtn]{50,}", re.IGNORECASE)
_PROBE = 200


@dataclass(frozen=True)
class Shape:
    form: Literal["taxa in rows", "taxa in columns", "taxonomy"]
    sheet: Sheet  # from its header on, which is mended if need be
    claim: Claim


def is_feature_id(name: str) -> bool:
    return bool(_FEATURE_ID.fullmatch(name))


def _taxon_share(cells: Sequence[Cell]) -> float:
    names = [cell for cell in cells[:_PROBE] if isinstance(cell, str) and cell]
    return sum(looks_like_taxon(name) or is_feature_id(name) for name in names) / max(1, len(names))


def _known(cell: Cell) -> bool:
    return word(cell) in RANKS or word(cell) in ROLES


def _header_row(sheet: Sheet) -> int | None:
    """Of the rows as wide as the table, the first with a known word; else the first above numbers."""
    top = sheet.rows[: min(HEADER_SEARCH_ROWS, len(sheet.rows) - 1)]
    filled = [len(row) - row.count("") for row in top]
    wide = [at for at, count in enumerate(filled) if count >= min(max(filled) - 1, 0.75 * max(filled))]
    wide = [at for at in wide if any(cell != "" for cell in top[at][1:])] or wide[-1:]
    for at in wide:
        below = sheet.rows[at + 1][0]
        is_title = filled[at] == 2 and (text(top[at][0]).endswith(":") or (_known(below) and word(below) != "bacteria"))
        if any(map(_known, (*top[at][:3], top[at][-1]))) and not is_title:
            return at
    return next(
        (at for at in wide if any(map(is_number, sheet.rows[at + 1][1:_PROBE])) or _taxon_share(sheet.rows[at + 1])),
        None,
    )


def _lacks_corner(header: Row, first: Row) -> bool:
    """R writes no header over its row names. A header that starts by naming them has merely lost its end."""
    names_rows = ROLES.get(word(header[0])) in ("feature", "sample", "lineage", "name")
    names_rows |= word(header[0]) in RANKS and is_number(first[1])
    return header[-1] is ABSENT and first[-1] is not ABSENT and not names_rows


def _from_header(sheet: Sheet, at: int) -> Sheet:
    header, start = sheet.rows[at], at + 1
    if _taxon_share(header[:1]) and not _known(header[0]) and all(map(is_number, header[1:])):
        header, start = (
            ("Taxon", "Value") if len(header) == 2 else ("Taxon", *[""] * (len(header) - 1)),
            at,
        )  # there is none
    elif _lacks_corner(header, sheet.rows[start]):
        header = ("", *header[:-1])
    return replace(sheet, rows=[header, *sheet.rows[start:]], lines=[sheet.lines[at], *sheet.lines[start:]])


def find_shape(whole: Sheet) -> Shape | None:
    at = _header_row(whole) if len(whole.rows[0]) > 1 else None
    if at is None:
        return None
    sheet = _from_header(whole, at)
    header, body = sheet.rows[0], sheet.rows[1 : 1 + _PROBE]
    words = [word(cell) for cell in (*header[:_PROBE], *header[_PROBE:][-20:])]
    edges = {*range(min(12, len(header))), *range(max(0, len(header) - 12), len(header))}
    down = max(_taxon_share([row[column] for row in body]) for column in edges)
    across = _taxon_share([cell for cell in header[1:_PROBE] if not _known(cell)])
    ranks = {RANKS[found] for found in words if found in RANKS}
    taxa_headed = bool(ranks & {"g", "s"}) or any(ROLES.get(found) in ("lineage", "feature") for found in words)

    values = [
        c for c in range(1, min(len(header), _PROBE)) if ROLES.get(words[c]) != "ignored" and words[c] not in RANKS
    ]
    if not any(is_number(row[column]) for column in values for row in body[:20]):
        names_taxa = len(ranks) > 1 or any(ROLES.get(found) == "lineage" or found == "genus" for found in words[1:])
        return Shape("taxonomy", sheet, Claim.LIKELY) if names_taxa and down else None
    # Word endings alone are not certain: Antonia and pneumonia end like genera.
    if across >= 0.2 and (across > down or (across == down and not taxa_headed)):
        return Shape("taxa in columns", sheet, Claim.CERTAIN if across > 0.3 else Claim.LIKELY)
    if down >= 0.2:
        return Shape("taxa in rows", sheet, Claim.CERTAIN if taxa_headed else Claim.LIKELY)
    return Shape("taxa in rows", sheet, Claim.POSSIBLE) if taxa_headed else None
