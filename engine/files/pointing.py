"""Tables that the user has explained: their header is rewritten in words that the readers know."""

from collections.abc import Sequence
from itertools import compress

from engine.files.sheet import HEADER_SEARCH_ROWS, Sheet, text
from engine.files.text import Unreadable
from engine.settings import Pointing

KEEP = "="  # read the column under its own header


class UnknownColumns(Unreadable):
    """Carries the top of the table, so that the window can show it and ask."""

    def __init__(self, sheet: Sheet, message: str) -> None:
        super().__init__(message)
        self.title = sheet.title
        self.preview = [tuple(map(text, row)) for row in sheet.rows[:HEADER_SEARCH_ROWS]]


def apply_pointing(sheet: Sheet, pointings: Sequence[Pointing]) -> tuple[str, Sheet] | None:
    """The kind of table and the table under its new header, if the user has explained this header."""
    by_header = {pointing.header: pointing for pointing in pointings}
    for row, cells in enumerate(sheet.rows[:HEADER_SEARCH_ROWS] if pointings else ()):
        if pointing := by_header.get(tuple(map(text, cells))):
            header = tuple(old if new == KEEP else new for old, new in zip(cells, pointing.words, strict=True))
            rows = [tuple(compress(line, pointing.words)) for line in (header, *sheet.rows[row + 1 :])]
            return pointing.kind, Sheet(sheet.file, sheet.name, rows, sheet.lines[row:])
    return None
