"""What instruments export beside their results: curves, and summaries that repeat the Cts."""

from typing import NoReturn

from engine.assays.qpcr.readers.headers import find_headers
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


def _sniff(sheet: Sheet, details: DetailColumns) -> Claim:
    """A file of its own. The name alone is not enough, since a person may give it to real results."""
    headers = [] if sheet.name else sheet.once(find_headers)
    summarises = _called(sheet.file, _SUMMARIES) and all(
        not header.cts or header.has_only_means or "call" in header.words for header in headers
    )
    curves = all(
        not header.cts and ("cycle" in header.roles or _called(sheet.file, _WITHOUT_CTS)) for header in headers
    )
    calls = not sheet.name and _called(sheet.file, ("sample call", "control status")) and not headers
    return Claim.CERTAIN if calls or (headers and (summarises or curves)) else Claim.NO


def _read(sheet: Sheet, source: Source, details: DetailColumns) -> NoReturn:
    raise Unreadable(
        f"{sheet.title} holds curves or a summary, and no Ct (Cq) results of its own. Export the results table."
    )


READER = SheetReader(_sniff, _read)
