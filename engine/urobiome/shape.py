"""Finding the header of a microbiome table, and which way round it is."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from engine.assay import Claim
from engine.files.numbers import is_number
from engine.files.samplesheet import vocabulary
from engine.files.sheet import ABSENT, HEADER_SEARCH_ROWS, Cell, Row, Sheet, text, word
from engine.urobiome.lineage import RANKS, looks_like_taxon

# The order of "count" and "share" is the order of preference, where a file has several.
ROLES = vocabulary(
    {
        "lineage": "taxonomy taxon taxa lineage consensuslineage cladename classification taxonomicclassification",
        "name": "name taxname taxonname scientificname organism bacteria",
        "feature": "otuid otu otus featureid feature features asv asvid asvs zotu",
        "sample": "sample sampleid samplename samples index group",
        "count": "newestreads estimatedcounts reads readcount counts count numhits hits numreads nreads frequency",
        "share": "relativeabundance abundance relabundance fractiontotalreads percent percentage fraction "
        "metaphlan2analysis metaphlananalysis",
        "level": "rank taxonomylvl level taxrank",
        "ignored": "taxid ncbitaxid taxonomyid cladetaxid confidence consensus sequence seq size total totals sum "
        "grandtotal totalreads mean average krakenassignedreads addedreads additionalspecies coverage speciesexact "
        "estimatednumberofreadsfromtheclade taxlevel rankid daughterlevels label numotus numasvs length no",
    }
)
_FEATURE_ID = re.compile(r"(z?otu|asv|sv|seq|denovo|feature)[\s_.-]*\d+|[0-9a-f]{32,40}|[acgtn]{50,}", re.IGNORECASE)
_PROBE = 200


@dataclass(frozen=True)
class Shape:
    form: Literal["taxa in rows", "taxa in columns", "taxonomy"]
    header_row: int
    header: Row
    claim: Claim


def is_feature_id(name: str) -> bool:
    return bool(_FEATURE_ID.fullmatch(name))


def _taxon_share(cells: Sequence[Cell]) -> float:
    names = [cell for cell in cells[:_PROBE] if isinstance(cell, str) and cell]
    return sum(looks_like_taxon(name) or is_feature_id(name) for name in names) / max(1, len(names))


def _known(cell: Cell) -> bool:
    return word(cell) in RANKS or word(cell) in ROLES


def _header_row(sheet: Sheet) -> int | None:
    top = sheet.rows[:HEADER_SEARCH_ROWS]
    filled = [len(row) - row.count("") for row in top]
    wide = [at for at, count in enumerate(filled) if count >= min(max(filled) - 1, 0.75 * max(filled))]
    wide = [at for at in wide if at + 1 < len(sheet.rows) and any(cell != "" for cell in top[at][1:])] or (
        [at for at in wide if at + 1 < len(sheet.rows) and sheet.rows[at][-1] is ABSENT][-1:]
    )
    for at in wide:
        first = next(cell for cell in top[at] if cell != "")
        titled = filled[at] == 2 and (text(first).endswith(":") or any(map(_known, sheet.rows[at + 1][:1])))
        if any(map(_known, (*top[at][:3], top[at][-1]))) and not (
            titled and word(sheet.rows[at + 1][0]) not in ("bacteria", "class")
        ):
            return at
    for at in wide:
        if any(map(is_number, sheet.rows[at + 1][1:_PROBE])) or _taxon_share(sheet.rows[at + 1]):
            return at
    return None


def find_shape(sheet: Sheet) -> Shape | None:
    at = _header_row(sheet)
    if at is None:
        return None
    header = sheet.rows[at]
    body = sheet.rows[at + 1 : at + 1 + _PROBE]
    if (
        header[-1] is ABSENT
        and body[0][-1] is not ABSENT
        and ROLES.get(word(header[0])) not in ("feature", "sample", "lineage", "name")
        and not is_number(body[0][0] if word(header[0]) in RANKS else "")
        and (word(header[0]) not in RANKS or not is_number(body[0][1]))
    ):
        header = ("", *header[:-1])  # R writes no header over its row names
    words = [word(cell) for cell in (*header[:_PROBE], *header[_PROBE:][-20:])]
    edges = sorted({*range(min(12, len(header))), *range(max(0, len(header) - 12), len(header))})
    down = max(_taxon_share([row[column] for row in body]) for column in edges)
    across = _taxon_share([cell for cell in header[1:_PROBE] if not _known(cell)])
    ranks = {RANKS[found] for found in words if found in RANKS}
    taxa_headed = "g" in ranks or "s" in ranks or any(ROLES.get(found) in ("lineage", "feature") for found in words)

    values = [
        c for c in range(1, min(len(header), _PROBE)) if ROLES.get(words[c]) != "ignored" and words[c] not in RANKS
    ]
    if not any(sum(is_number(row[column]) for row in body[:20]) for column in values):
        names_taxa = len(ranks) > 1 or any(ROLES.get(found) == "lineage" or found == "genus" for found in words[1:])
        return Shape("taxonomy", at, header, Claim.LIKELY) if names_taxa and down else None
    if max(down, across) >= 0.2:
        if down == across and taxa_headed:
            across = 0
        return Shape("taxa in rows" if down > across else "taxa in columns", at, header, Claim.LIKELY)
    return Shape("taxa in rows", at, header, Claim.POSSIBLE) if taxa_headed else None
