"""Tables that the user has explained: their header is rewritten in words that the readers know."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import compress

from engine.files.account import Account, account_of, unread_account
from engine.files.sheet import HEADER_SEARCH_ROWS, Sheet, text
from engine.files.text import Unreadable

KEEP = "="  # read the column under its own header


@dataclass(frozen=True)
class ColumnMapping:
    """The user's account of a table whose header UroCall could not read."""

    kind: str  # a test's key, or "samples"
    header: tuple[str, ...]  # the header as it stands in the file, by which it is known again
    words: tuple[str, ...]  # for each column, the header to read it under; "" leaves it out


class UnknownColumns(Unreadable):
    """Carries the top of the table, so that the window can show it and ask."""

    def __init__(self, sheet: Sheet, message: str) -> None:
        super().__init__(message)
        self.account = unread_account(sheet)


@dataclass(frozen=True)
class Mapped:
    mapping: ColumnMapping
    original: Sheet
    header: int  # in the original
    sheet: Sheet  # under its new header

    def restated(self, account: Account | None) -> Account:
        """A reader's account of the new sheet, in terms of the file itself."""
        kept = list(compress(range(len(self.mapping.words)), self.mapping.words))
        uses = {kept[column]: use for column, use in account.uses.items() if column < len(kept)} if account else {}
        whole = account_of(self.original, self.header, uses, range(len(self.original.rows)))
        return replace(whole, unused_rows=account.unused_rows) if account else whole


def apply_mapping(sheet: Sheet, column_mappings: Sequence[ColumnMapping]) -> Mapped | None:
    """None unless the user has explained this table's header."""
    by_header = {mapping.header: mapping for mapping in column_mappings}
    for row, cells in enumerate(sheet.rows[:HEADER_SEARCH_ROWS] if column_mappings else ()):
        if mapping := by_header.get(tuple(map(text, cells))):
            header = tuple(old if new == KEEP else new for old, new in zip(cells, mapping.words, strict=True))
            rows = [tuple(compress(line, mapping.words)) for line in (header, *sheet.rows[row + 1 :])]
            return Mapped(mapping, sheet, row, Sheet(sheet.file, sheet.name, rows, sheet.lines[row:], confirmed=True))
    return None
