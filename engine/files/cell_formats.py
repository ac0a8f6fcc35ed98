"""The number formats that change what a cell means: 0.35 shown as 35%, and 7 shown as 007."""

import io
import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from typing import IO

from defusedxml import ElementTree

from engine.files.sheet import Cell

Formats = dict[int, dict[int, str]]  # by row, from 1, and column, from 0

_BUILT_IN = {"9": "0%", "10": "0.00%"}
_PIECE = re.compile(r'"[^"]*"|\\.|\[[^]]*]|[_*].|.')


@lru_cache(maxsize=256)
def _pieces(code: str) -> list[str]:
    """Of the part for positive numbers, without colours and padding."""
    # An optional digit adds nothing before a fixed one. After one, or alone, it is always shown.
    code = re.sub(r"(?<![#,.])#+(?=0)", "", re.sub("(?i)general", "#", code))
    pieces = ["0" if piece == "#" else piece for piece in _PIECE.findall(re.sub("(?<![0#])#+", "#", code))]
    pieces = [piece for piece in pieces if piece[0] not in "[_*"]
    return pieces[: pieces.index(";")] if ";" in pieces else pieces


def _literal(piece: str) -> str:
    return piece.strip('"').removeprefix("\\")


def _spells_an_id(pieces: list[str]) -> bool:
    digits_only = all(piece[0] in '0"\\-/ ' for piece in pieces) and "0" in pieces
    return digits_only and (pieces.count("0") > 1 or _literal(pieces[0])[:1].isalpha())


def matters(code: str) -> bool:
    return any("%" in piece for piece in _pieces(code)) or _spells_an_id(_pieces(code))


def as_shown(value: float, code: str) -> Cell:
    """With all its digits, however few the cell has room for."""
    pieces = _pieces(code)
    if not _spells_an_id(pieces):
        digits = f"{value * 100 if '%' in pieces else value:.12g}"
        return f"{digits}0%" if digits[-4:-3] == "." else f"{digits}%"  # 1.234 could be read as thousands
    if value < 0 or not value.is_integer():
        return value
    digits = f"{value:0{pieces.count('0')}.0f}"
    spare = len(digits) - pieces.count("0")
    places = iter([digits[: spare + 1], *digits[spare + 1 :]])
    return "".join(next(places) if piece == "0" else _literal(piece) for piece in pieces).strip()


def xlsx_styles(styles_xml: bytes) -> dict[bytes, str]:
    """The formats that matter, by the number of each style that has one."""
    styles = ElementTree.fromstring(styles_xml)
    codes = _BUILT_IN | {
        each.get("numFmtId", ""): each.get("formatCode", "") for each in styles.iterfind("{*}numFmts/{*}numFmt")
    }
    used = (codes.get(style.get("numFmtId", ""), "") for style in styles.iterfind("{*}cellXfs/{*}xf"))
    return {str(number).encode(): code for number, code in enumerate(used) if matters(code)}


def xls_formats(path: Path, name: str) -> Formats:
    import xlrd

    formats: Formats = {}
    # Instruments write files that only the cells' reader can open. None of them has such formats.
    with suppress(Exception), xlrd.open_workbook(path, io.StringIO(), formatting_info=True, on_demand=True) as book:
        used = {xf.xf_index: book.format_map[xf.format_key].format_str or "" for xf in book.xf_list if not xf.is_style}
        if codes := {style: code for style, code in used.items() if matters(code)}:
            sheet = book.sheet_by_name(name)
            for row in range(sheet.nrows):
                styles = enumerate(cell.xf_index for cell in sheet.row(row))
                formats[row + 1] = {column: codes[style] for column, style in styles if style in codes}
    return formats


def ods_formats(content_xml: IO[bytes], name: str) -> Formats:
    """OpenDocument keeps each cell's text as shown, so the format is taken from that."""
    formats: Formats = {}
    line, wanted = 1, False
    for event, element in ElementTree.iterparse(content_xml, ("start", "end")):
        if event == "start" and element.tag.endswith("}table"):
            line, wanted = 1, _attributes(element.attrib).get("name") == name
        elif event == "end" and element.tag.endswith("}table-row"):
            repeats = int(_attributes(element.attrib).get("number-rows-repeated", 1))
            cells = [(_attributes(cell.attrib), "".join(cell.itertext())) for cell in element] if wanted else []
            if found := dict(_ods_row(cells)):
                formats |= dict.fromkeys(range(line, line + repeats), found)
            line += repeats
            element.clear()
    return formats


def _attributes(attributes: Mapping[str, str]) -> dict[str, str]:
    return {name.rpartition("}")[2]: value for name, value in attributes.items()}


def _ods_row(cells: list[tuple[dict[str, str], str]]) -> Iterator[tuple[int, str]]:
    column = 0
    for attributes, shown in cells:
        columns = range(column, column := column + int(attributes.get("number-columns-repeated", 1)))
        if attributes.get("value-type") == "percentage":
            yield from ((each, "0%") for each in columns)
        elif attributes.get("value-type") == "float" and re.fullmatch(r"0\d+", shown):
            yield from ((each, "0" * len(shown)) for each in columns)
