"""What the tools write beside their tables. These name taxa or samples, but hold no profile."""

from collections.abc import Sequence

from engine.domain.details import DetailColumns
from engine.domain.reading import Claim, Reading, SheetReader
from engine.files.numbers import is_number
from engine.files.sheet import Row, Sheet, text
from engine.files.source import Source
from engine.files.text import Unreadable

_HEADERS = {
    "DADA2's count of reads at each step": ({"input", "filtered", "nonchimeric"}, {"input", "filtered", "nonchim"}),
    "a list of single reads": ({"readid", "seqid", "taxid"},),
    "mothur's count of each sequence": ({"representativesequence", "total"},),
    "mothur's table of diversity": ({"label", "group", "nseqs"}, {"label", "group", "sobs"}),
}
_FROGS_HITS = {"observationname", "blasttaxonomy", "blastsubject", "blastpercidentity", "blastpercquerycoverage"}
_FROGS_HITS |= {"blastevalue", "blastalnlength"}


def _are_reads(rows: Sequence[Row]) -> bool:
    """Kraken and Kaiju write C or U, the read's name, then its taxon."""
    verdicts = all(row[0] in ("C", "U") and (is_number(row[2]) or "(taxid" in text(row[2])) for row in rows)
    return verdicts and len({row[1] for row in rows}) == len(rows)


def _are_krona_lines(rows: Sequence[Row]) -> bool:
    counted = all(is_number(row[0]) and not any(map(is_number, row[1:])) for row in rows)
    return counted and any(text(row[1]).endswith(("Bacteria", "root")) for row in rows)


def _content(sheet: Sheet) -> str:
    header, rows = set(sheet.top[0]), sheet.rows[:20]
    if header == _FROGS_HITS:
        return "FROGS's list of rival names"
    if len(rows[0]) > 2 and _are_reads(rows):
        return "a list of single reads"
    if len(rows[0]) > 2 and _are_krona_lines(rows):
        return "the input of a Krona chart"
    return next((content for content, signs in _HEADERS.items() if any(sign <= header for sign in signs)), "")


def _sniff(sheet: Sheet, details: DetailColumns) -> Claim:
    return Claim.CERTAIN if _content(sheet) else Claim.NO


def _read(sheet: Sheet, source: Source, details: DetailColumns) -> list[Reading]:
    if len(source.sheet_names) > 1:
        return [Reading(assay="", file=source.file, sheet=sheet.name, kind=f"“{sheet.name}” not read")]
    raise Unreadable(f"{sheet.title} is {_content(sheet)}. Drop the report or the table of counts instead.")


READER = SheetReader(_sniff, _read)
