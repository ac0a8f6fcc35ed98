"""Delimited text as a sheet."""

import csv
import io
import locale
import re
from collections.abc import Iterator
from itertools import islice, pairwise

import chardet

from engine.core.errors import InputError
from engine.core.jobs import Job
from engine.files import sizes
from engine.files.lines import Line
from engine.files.sheet import HEADER_SEARCH_ROWS, Row, Sheet, build_sheet, composed

# A few accented names are too little to tell code pages apart, so where Windows has its own, that is the only one.
# UTF-8, which Windows calls cp65001, says nothing of the code page that an older program wrote.
_CODE_PAGE = locale.getencoding() if re.fullmatch(r"cp\d{3,4}", locale.getencoding()) else "cp1252"
ENCODINGS = ["ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", _CODE_PAGE]
if _CODE_PAGE == "cp1252":
    ENCODINGS += ["cp1250", "cp1251", "cp932", "cp949", "gb18030"]
LARGE_CHARACTERS = 200_000
_LINE = re.compile(r"([^\r\n]*)(?:\r\n?|\n|\Z)")
SEPARATORS = "\t;,|"
NUMBER = re.compile(r"\s*[-+]?[\d.,]+(e[-+]?\d+)?\s*%?", re.IGNORECASE)


class Unreadable(InputError):
    """The file is of no kind that UroCall reads. Inside a dropped folder it is skipped."""


def decode(data: bytes) -> str:
    found = chardet.detect(data, max_bytes=len(data) + 1, include_encodings=ENCODINGS, no_match_encoding=_CODE_PAGE)
    return composed(data.decode(found["encoding"], "replace")) if found["encoding"] else ""


def find_separator(content: str) -> str:
    """The separator under which neighbouring lines agree in width and numbers stand alone."""
    if declared := re.match(r'"?sep=(.)', content):
        return declared[1]
    lines = [found[1] for found in islice(_LINE.finditer(content, 0, 4_000_000), 300) if found[1].strip()]
    if sum("\t" in line.strip() for line in lines) * 2 > len(lines):
        return "\t"

    def fit(separator: str) -> float:
        rows = [next(csv.reader([line[:100_000]], delimiter=separator, skipinitialspace=True)) for line in lines]
        agreeing = sum(len(above) == len(below) > 1 for above, below in pairwise(rows))
        numeric = sum(len(row) > 1 and any(map(NUMBER.fullmatch, row)) for row in rows)
        return agreeing + numeric + sum(len(row) > 1 for row in rows) / 1000  # a tie goes to the one on more lines

    fits = {separator: fit(separator) for separator in SEPARATORS if any(separator in line for line in lines)}
    best = max(fits, key=fits.__getitem__, default="\t")
    return " " if fits.get(best, 0) * 2 < len(lines) and fit(" ") > max(len(lines), fits.get(best, 0)) else best


def read_text(file: str, data: bytes, job: Job) -> Sheet:
    content = decode(data).lstrip("\ufeff").rstrip("\x1a")
    if not content or content.isspace() or "\0" in content:
        raise Unreadable(f"{file} is empty, damaged or not a table. Export it again as CSV, text or Excel.")
    reader = csv.reader(())
    try:
        separator = find_separator(content)
        if len(content) > LARGE_CHARACTERS and separator != " " and '"' not in content:
            return build_sheet(file, "", enumerate(_plain_rows(content, separator), start=1), job)
        reader = csv.reader(io.StringIO(content, newline=""), delimiter=separator, skipinitialspace=True)
        sheet = build_sheet(file, "", ((reader.line_num, tuple(map(str.strip, row))) for row in reader), job)
    except csv.Error as error:
        raise Unreadable(f"{file}, line {reader.line_num}: not a table, or a quote is never closed.") from error
    _refuse_swallowed_lines(sheet, reader.dialect.delimiter)
    return sheet


def _plain_rows(content: str, separator: str) -> Iterator[Row]:
    """With no quotes, a line is a row. The first are split at once, since they are looked at again and again."""
    unix = content.replace("\r\n", "\n").replace("\r", "\n") if "\r" in content else content
    for number, written in enumerate(unix.split("\n", 2 * sizes.ROWS)):  # far past the limit, so never a silent cut
        line = Line(written, separator)
        yield line if number > HEADER_SEARCH_ROWS and len(line) > 24 else tuple(line)


def _refuse_swallowed_lines(sheet: Sheet, separator: str) -> None:
    """An unclosed quote folds the lines below it into one cell, and their patients would vanish."""
    for row, (above, line) in enumerate(pairwise([0, *sheet.lines])):
        if line > above + 1:
            for cell in map(str, sheet.rows[row]):
                if any(rest.count(separator) >= len(sheet.rows[row]) - 1 > 0 for rest in cell.splitlines()[1:]):
                    raise sheet.error(row, 'a quote (") opened above is not closed on its own line. Remove it.')
