"""SINTAX's taxonomy, from USEARCH or VSEARCH: ID, every rank with its confidence, strand, and the ranks that pass."""

import re
from dataclasses import replace

from engine.assays.urobiome.lineage import SINTAX_CUTOFF
from engine.assays.urobiome.readings import Taxonomy, taxonomy
from engine.domain.details import DetailColumns
from engine.domain.reading import Claim, SheetReader
from engine.files.account import account_of
from engine.files.sheet import HEADER_SEARCH_ROWS, Row, Sheet, text
from engine.files.source import Source

_PREDICTION = re.compile(r"[a-z]:[^,]*\([01]\.\d+\)(,|$)")


def _is_prediction(row: Row) -> bool:
    return len(row) in (3, 4) and row[2] in ("+", "-") and bool(_PREDICTION.match(text(row[1])))


def _sniff(sheet: Sheet, details: DetailColumns) -> Claim:
    return Claim.CERTAIN if any(map(_is_prediction, sheet.rows[:HEADER_SEARCH_ROWS])) else Claim.NO


def _read(sheet: Sheet, source: Source, details: DetailColumns) -> list[Taxonomy]:
    has_cutoff = len(sheet.rows[0]) == 4
    column = 3 if has_cutoff else 1
    rows = [at for at, row in enumerate(sheet.rows) if _is_prediction(row) or row[1] in ("", "*")]
    ids = [re.sub(r";size=\d+;?", "", text(sheet.rows[row][0])) for row in rows]  # the OTU table's IDs have no size
    lineages = [text(sheet.rows[row][column]).strip("*") for row in rows]
    account = account_of(sheet, None, {0: "Feature ID", column: "Taxonomy"}, rows)
    note = f"SINTAX was run with no cut-off, so names with a confidence under {SINTAX_CUTOFF} are not used."
    return [replace(taxonomy(source.file, sheet.name, ids, lineages, account), left_out=() if has_cutoff else (note,))]


READER = SheetReader(_sniff, _read)
