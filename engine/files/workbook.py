"""Excel and OpenDocument workbooks as sheets."""

import datetime
import posixpath
import re
import zipfile
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import IO

from defusedxml import ElementTree
from python_calamine import CalamineError, CalamineWorkbook, CellError, SheetTypeEnum, SheetVisibleEnum

from engine.core.errors import InputError
from engine.core.jobs import Job
from engine.files import cell_formats, sizes
from engine.files.archive import open_zip
from engine.files.cell_formats import Formats
from engine.files.sheet import Cell, Row, Sheet, build_sheet, composed

UNSAVED_FORMULA = "#FORMULA WITH NO SAVED VALUE"

_STYLES = "xl/styles.xml"
_BARE_FORMULA = re.compile(rb"(?:</f>|<f\b[^<>]*/>)\s*(?:<v\s*/>|<v></v>)?\s*</c>")
_ADDRESS = re.compile(rb' r="([A-Z]+)(\d+)"')
_MERGED_DOWN, _LONGEST_MERGE = re.compile(rb'mergeCell ref="([A-Z]+)(\d+):\1(\d+)"'), 400
_FAR_COLUMN = re.compile(rb'c r="([A-Z]{3})\d')
_FAR_ROW = re.compile(rb'row r="(\d{5,})"')


class Workbook:
    def __init__(self, path: Path) -> None:
        self._path = path
        with self._refusing_damage(), path.open("rb") as stream:
            self._book = CalamineWorkbook.from_filelike(stream)
        self.names = [
            sheet.name
            for sheet in self._book.sheets_metadata
            if sheet.typ == SheetTypeEnum.WorkSheet and sheet.visible == SheetVisibleEnum.Visible
        ]

    def sheet(self, name: str, job: Job) -> Sheet:
        with self._refusing_damage():
            unsaved, formats, merged = self._survey(name, job)
            cells = self._book.get_sheet_by_name(name, load_merged_cells=False)
        job.check()
        left, bottom = (cells.start[1], cells.end[0] + 1) if cells.start and cells.end else (0, 0)
        width = max([left + cells.width, *(column + 1 for columns in unsaved.values() for column in columns)])

        def numbered_rows() -> Iterator[tuple[int, Row]]:
            found_rows: Iterable[Sequence[object]] = cells.iter_rows(preserve_errors=True) if cells.start else []
            above: list[Cell] = []
            for line, found in enumerate(found_rows, start=1):
                row = [cell if type(cell) is float else _plain(cell) for cell in found]
                for column, code in formats.get(line, {}).items():
                    if left <= column < left + len(row) and isinstance(value := row[column - left], float):
                        row[column - left] = cell_formats.as_shown(value, code)
                for column in merged.get(line, ()):
                    if left <= column < left + min(len(row), len(above)):
                        row[column - left] = above[column - left]
                above = row
                if unsaved:
                    row = [*[""] * left, *row, *[""] * (width - left - len(row))]
                    for column in unsaved.get(line, ()):
                        row[column] = UNSAVED_FORMULA
                yield line, tuple(row)
            for line in (line for line in unsaved if line > bottom):
                yield line, tuple(UNSAVED_FORMULA if column in unsaved[line] else "" for column in range(width))

        return build_sheet(self._path.name, name, numbered_rows(), job)

    @contextmanager
    def _refusing_damage(self) -> Iterator[None]:
        name = self._path.name
        try:
            yield
        except BaseException as error:
            # Some damage makes the Rust reader panic, which arrives as a class that cannot be imported.
            damage = (CalamineError, ElementTree.ParseError, OSError, ValueError, KeyError)
            if isinstance(error, damage) or type(error).__name__ == "PanicException":
                # The reader does not tell an encrypted workbook from a damaged one.
                raise InputError(
                    f"{name} is damaged, or protected by a password. Save a copy without one, or export it again."
                ) from error
            raise

    def _survey(self, name: str, job: Job) -> tuple[dict[int, list[int]], Formats, dict[int, list[int]]]:
        """Find what the reader hides: formulas with no saved value, number formats, merged cells and a far cell.

        It shows the first as blanks, which would pass for non-detects, and allocates every cell up to the last.
        """
        if not zipfile.is_zipfile(self._path):
            return {}, cell_formats.xls_formats(self._path, name), {}
        unsaved: dict[int, list[int]] = {}
        formats: Formats = {}
        merged: dict[int, list[int]] = {}  # by row: the cells that are one with the cell above
        rows, columns = 9_999, 702
        far = False
        with open_zip(self._path) as archive:
            members = {member.replace("\\", "/").lower(): member for member in archive.namelist()}
            if "content.xml" in members:
                with archive.open(members["content.xml"]) as stream:
                    return {}, cell_formats.ods_formats(stream, name), {}
            member = _sheet_member(archive, members, name)
            if member is None:
                return {}, {}, {}
            styles = cell_formats.xlsx_styles(archive.read(members[_STYLES])) if _STYLES in members else {}
            styled = re.compile(rb'[<:]c (?=[^>]*?\bs="(%b)")[^>]*?\br="([A-Z]+)(\d+)"' % b"|".join(styles))
            with archive.open(member) as stream:
                for xml in _whole_rows(stream):
                    job.check()
                    if wide := _FAR_COLUMN.findall(xml):
                        columns, far = max(columns, _column(max(wide)) + 1), True
                    rows = max([rows, *map(int, _FAR_ROW.findall(xml))])
                    for style, letters, line in styled.findall(xml) if styles else ():
                        formats.setdefault(int(line), {})[_column(letters)] = styles[style]
                    for letters, top, bottom in _MERGED_DOWN.findall(xml) if b"mergeCell" in xml else ():
                        for line in range(int(top) + 1, min(int(bottom), int(top) + _LONGEST_MERGE) + 1):
                            merged.setdefault(line, []).append(_column(letters))
                    for formula in _BARE_FORMULA.finditer(xml) if b"<f>" in xml or b"<f " in xml else ():
                        cell = xml[xml.rfind(b"<c ", 0, formula.start()) : formula.start()]
                        if b't="str"' not in cell and (address := _ADDRESS.search(cell)):
                            unsaved.setdefault(int(address[2]), []).append(_column(address[1]))
        if far and rows > 9_999:
            sizes.within(rows * columns, sizes.CELLS, "cells", self._path.name)
        return unsaved, formats, merged


def _whole_rows(stream: IO[bytes]) -> Iterator[bytes]:
    """A sheet's XML in blocks that end between cells."""
    rest = b""
    while block := stream.read(1 << 20):
        whole, end, rest = (rest + block).rpartition(b"</c>")
        rest = rest[-(1 << 20) :]
        yield whole + end
    yield rest


def _sheet_member(archive: zipfile.ZipFile, members: Mapping[str, str], name: str) -> str | None:
    if "xl/workbook.xml" not in members:
        return None
    book, links = (
        ElementTree.fromstring(archive.read(members[part]))
        for part in ("xl/workbook.xml", "xl/_rels/workbook.xml.rels")
    )
    targets = {link.get("Id"): link.get("Target", "") for link in links}
    for sheet in book.iterfind(".//{*}sheet"):
        for attribute, link in sheet.items():
            if sheet.get("name") == name and attribute.endswith("}id"):
                return members.get(posixpath.join("/xl", targets[link]).lstrip("/").lower())
    return None


def _column(letters: bytes) -> int:
    number = 0
    for letter in letters:
        number = number * 26 + letter - ord("A") + 1
    return number - 1


def _plain(cell: object) -> Cell:
    if isinstance(cell, str):
        return composed(cell.strip())
    if isinstance(cell, CellError):
        return cell.value
    if isinstance(cell, datetime.date):
        return cell.isoformat()
    return float(cell) if type(cell) is int else str(cell)
