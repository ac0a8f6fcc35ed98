"""Delimited text as a sheet."""

import csv
import io
import locale
import os
import re
from itertools import islice, pairwise

import chardet

from engine.errors import InputError
from engine.files.sheet import Sheet, build_sheet, composed
from engine.jobs import Job

# A few accented names are too little to tell code pages apart, so where Windows has its own, that is the only one.
_CODE_PAGE = locale.getencoding() if os.name == "nt" else "cp1252"
ENCODINGS = ["ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", _CODE_PAGE]
ENCODINGS += ["cp1250", "cp1251", "cp932", "cp949", "gb18030"] * (_CODE_PAGE == "cp1252")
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
    lines = [line for line in islice(io.StringIO(content[:4_000_000], newline=None), 300) if line.strip()]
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
    if not content.strip() or "\0" in content:
        raise Unreadable(f"{file} is empty, damaged or not a table. Export it again as CSV, text or Excel.")
    stream = io.StringIO(content, newline="")
    reader = csv.reader(())
    try:
        reader = csv.reader(stream, delimiter=find_separator(content), skipinitialspace=True)
        del content
        sheet = build_sheet(file, "", ((reader.line_num, tuple(map(str.strip, row))) for row in reader), job)
    except csv.Error as error:
        raise Unreadable(f"{file}, line {reader.line_num}: not a table, or a quote is never closed.") from error
    _refuse_swallowed_lines(sheet, reader.dialect.delimiter)
    return sheet


def _refuse_swallowed_lines(sheet: Sheet, separator: str) -> None:
    """An unclosed quote folds the lines below it into one cell, and their patients would vanish."""
    for row, (above, line) in enumerate(pairwise([0, *sheet.lines])):
        if line > above + 1:
            for cell in map(str, sheet.rows[row]):
                if any(rest.count(separator) >= len(sheet.rows[row]) - 1 > 0 for rest in cell.splitlines()[1:]):
                    raise sheet.error(row, 'a quote (") opened above is not closed on its own line. Remove it.')
