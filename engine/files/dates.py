"""Dates as people write them. Day and month are told apart by evidence or by the lab's setting, never guessed."""

import re
from collections.abc import Iterable
from datetime import date, timedelta

from engine.files.sheet import Cell, text

_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_TIME = re.compile(r"(?:[T ,]+|(?<=\d{4}):)\d{1,2}:\d\d.*$|(?<=[/.-]\d{4}) \d{4}$|(?<=^\d{8})\d{4}(\d\d)?$")
_YEAR_FIRST = re.compile(r"(\d{4})\D{1,2}(\d\d?)\D{1,2}(\d\d?)\D?|(\d{4})(\d\d)(\d\d)")
_YEAR_LAST = re.compile(r"(\d\d?)[./ -]+(\d\d?)[./ -]+(\d{4}|\d\d)")
_EXCEL_EPOCH = date(1899, 12, 30)


class AmbiguousDate(ValueError):
    """The day or the month could come first."""


def orders_shown(cells: Iterable[Cell]) -> set[str]:
    """Which of day and month comes first in the dates that can be read only one way."""
    orders: set[str] = set()
    for cell in cells:
        if parts := _YEAR_LAST.fullmatch(_TIME.sub("", text(cell))):
            orders.update(order for order, part in (("day", parts[1]), ("month", parts[2])) if int(part) > 12)
    return orders


def read_date(cell: Cell, order: str) -> date:
    """Raises ValueError with the reason."""
    written = _TIME.sub("", text(cell)).lower()
    if re.fullmatch(r"\d{5}([.,]\d+)?", written) and int(written[:5]) < 73_000:
        return _EXCEL_EPOCH + timedelta(days=int(written[:5]))
    if parts := _YEAR_FIRST.fullmatch(written):
        return _real(*(int(part) for part in parts.groups() if part))
    if parts := _YEAR_LAST.fullmatch(written):
        first, second = int(parts[1]), int(parts[2])
        if first != second and max(first, second) <= 12 and not order:
            raise AmbiguousDate(
                "is ambiguous: the day or the month could come first. Write it as year-month-day, "
                "or choose the date order in Settings"
            )
        if len(parts[3]) == 2 and "/" not in written and max(first, int(parts[3])) <= 31 and second <= 12:
            raise ValueError("is ambiguous: the year could come first or last. Write it with a four-digit year")
        day_first = first > 12 or (second <= 12 and order == "day")
        return _real(_year(parts[3]), *((second, first) if day_first else (first, second)))
    months = [_MONTHS.index(name[:3]) + 1 for name in re.findall("[a-z]{3,}", written) if name[:3] in _MONTHS]
    numbers = sorted(re.findall(r"\d+", written), key=len)
    if len(months) == 1 and len(numbers) == 2:
        return _real(_year(numbers[1]), months[0], int(numbers[0]))
    raise ValueError("is not a date. Write it as year-month-day")


def _year(digits: str) -> int:
    if len(digits) == 4:
        return int(digits)
    this_year = date.today().year
    return this_year - (this_year - int(digits)) % 100  # births and collections lie in the past


def _real(year: int, month: int, day: int) -> date:
    try:
        return date(year, month, day)
    except (ValueError, OverflowError):
        raise ValueError("is not a date in the calendar. Correct it") from None


def day_number(cell: Cell) -> float | None:
    """For putting dates in order. None for anything else, or for one that could be read two ways."""
    try:
        return float(read_date(cell, "").toordinal())
    except ValueError:
        return None
