"""What a reader made of each column and row of a table, so that the user can see it and correct it."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import islice

from engine.core.errors import InputError
from engine.files.sheet import HEADER_SEARCH_ROWS, Row, Sheet, text

ONE_SAMPLE = "A sample"  # a column of one sample's values, headed by its ID
SHOWN_COLUMNS, _SHOWN_ROWS = 200, 40


@dataclass(frozen=True)
class Account:
    title: str
    top: Sequence[Row]  # the first rows
    lines: tuple[int, ...]  # their line numbers
    header: int | None  # its place in `top`; None if the table has none
    uses: Mapping[int, str]  # by column: ONE_SAMPLE, or the annotation's name. Any other column is not used
    unused_rows: tuple[tuple[int, str], ...]  # under the header: line number, and first filled cell
    fixed: bool = False  # by its format, so that the user cannot give its columns other uses

    def full_row(self, row: int) -> tuple[str, ...]:
        return tuple(map(text, self.top[row]))

    @property
    def header_cells(self) -> Row:
        return [""] * len(self.top[0]) if self.header is None else self.top[self.header]

    @property
    def unused_columns(self) -> list[str]:
        return [text(name) or f"column {at + 1}" for at, name in enumerate(self.header_cells) if at not in self.uses]


def account_of(sheet: Sheet, header: int | None, uses: Mapping[int, str], rows: Iterable[int]) -> Account:
    """`header` and `rows`, the ones that were read, are places in `sheet.rows`."""
    first = 0 if header is None else header + 1
    unused = sorted(set(range(first, len(sheet.rows))).difference(rows))
    count = max(HEADER_SEARCH_ROWS, first + 10) if header is None else first + _SHOWN_ROWS
    # Of a very wide table, only the header is kept whole.
    shown = [
        row if at == header or not uses else tuple(islice(row, SHOWN_COLUMNS))
        for at, row in enumerate(sheet.rows[:count])
    ]
    return Account(
        sheet.title,
        shown,
        tuple(sheet.lines[: len(shown)]),
        header,
        uses,
        tuple((sheet.lines[row], next(filter(None, map(text, sheet.rows[row])), "")) for row in unused),
    )


def unread_account(sheet: Sheet) -> Account:
    return account_of(sheet, None, {}, range(len(sheet.rows)))


class Unconfirmed(InputError):
    """The reading rests on a guess. The window shows the guess and asks; the command line refuses."""

    def __init__(self, account: Account, doubt: str) -> None:
        super().__init__(f"{account.title}: {doubt} Or check its columns in the window, once for this header.")
        self.account, self.doubt = account, doubt
        self.kind = ""  # whose reader asked: a test's key, or the sample sheet's


def confirm(sheet: Sheet, account: Account, doubt: str) -> None:
    """Call this where a guess could merge, invent or swap samples. `doubt` gives the cause and how to mend the file."""
    if not sheet.confirmed:
        raise Unconfirmed(account, doubt)
