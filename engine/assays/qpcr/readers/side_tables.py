"""What instruments export beside their results: curves, and summaries that repeat the Cts."""

from typing import NoReturn

from engine.assays.qpcr.readers.headers import Header, find_headers
from engine.domain.details import DetailColumns
from engine.domain.reading import Claim, SheetReader
from engine.files.sheet import Sheet, word
from engine.files.source import Source
from engine.files.text import Unreadable

_SUMMARIES = (
    "group result",
    "target call",
    "well call",
    "sample call",
    "control status",
    "standard curve",
    "gene expression results",
    "technical analysis",
    "biogroup",
)
_WITHOUT_CTS = ("amplification", "multicomponent", "raw data", "melt", "end point results")
SIDE_SHEETS = (
    *_SUMMARIES,
    *_WITHOUT_CTS,
    "sample setup",
    "plate setup",
    "thermal profile",
    "run information",
    "experiment notes",
    "reagent",
)


def _called(name: str, titles: tuple[str, ...]) -> bool:
    return any(word(title) in word(name) for title in titles)


def is_side_section(title: str) -> bool:
    """In one text file, each table stands under a title such as [Target Call]."""
    return title.startswith("[") and _called(title, _SUMMARIES)


def _is_side_table(header: Header, file: str) -> bool:
    if header.cts:
        return _called(file, _SUMMARIES) and (header.has_only_means or "call" in header.words)
    by_instrument = not header.counts_tubes and (header.is_export or bool({"target", "call"} & set(header.roles)))
    return by_instrument and ("cycle" in header.roles or _called(file, (*_SUMMARIES, *_WITHOUT_CTS)))


def _sniff(sheet: Sheet, details: DetailColumns) -> Claim:
    """A file of its own. The name alone is not enough, since a person may give it to real results."""
    if sheet.name or _called(sheet.file, ("layout",)):
        return Claim.NO
    headers = sheet.once(find_headers)
    if not headers:  # a summary by sample has no wells
        is_side = _called(sheet.file, _SUMMARIES) and any("call" in words for words in sheet.top)
    else:
        is_side = all(_is_side_table(header, sheet.file) for header in headers)
    return Claim.CERTAIN if is_side else Claim.NO


def _read(sheet: Sheet, source: Source, details: DetailColumns) -> NoReturn:
    raise Unreadable(
        f"{sheet.title} holds curves or a summary, and no Ct (Cq) results of its own. Export the results table."
    )


READER = SheetReader(_sniff, _read)
