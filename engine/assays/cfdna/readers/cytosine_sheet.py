"""Per-cytosine counts that have been through a spreadsheet or an editor: tidied, then streamed."""

import io
from dataclasses import replace

from engine.assays.cfdna.genome import chromosome_number
from engine.assays.cfdna.readers.cytosine_forms import Form, form_of, require_order
from engine.assays.cfdna.readers.cytosines import tally
from engine.assays.cfdna.readings import FeatureFile
from engine.domain.details import DetailColumns
from engine.domain.reading import Claim, SheetReader
from engine.files.account import account_of
from engine.files.numbers import is_number
from engine.files.sheet import Sheet, text
from engine.files.source import Source


def _sheet_form(sheet: Sheet) -> tuple[int, str, Form] | None:
    title = ""
    top = [list(map(text, row)) for row in sheet.rows[:70]] if sheet.rows and len(sheet.rows[0]) <= 18 else []
    for at, cells in enumerate(top[:20]):
        if cells[0].lower().startswith(("track", "#si:", "#ct:")):
            title += " ".join(cells) + "\n"
        elif form := form_of(top[at : at + 50], title, sheet.file):
            return at, title, form
    return None


def _sniff(sheet: Sheet, columns: DetailColumns) -> Claim:
    return Claim.CERTAIN if sheet.once(_sheet_form) else Claim.NO


def _read(sheet: Sheet, source: Source, columns: DetailColumns) -> list[FeatureFile]:
    found = sheet.once(_sheet_form)
    assert found is not None
    first, title, form = found
    last = max(
        at
        for at, row in enumerate(sheet.rows)
        if is_number(row[form.position]) or (at > first and chromosome_number(text(row[0])) >= 0)
    )
    sheet.require_whole(range(first, last + 1), -1)
    if first and all(text(sheet.rows[first - 1][at]).isdecimal() for at in (form.position, form.second)):
        raise sheet.error(first - 1, "this site's cells are not all numbers. Use the tool's own output.")
    require_order(" ".join(map(text, sheet.rows[first - 1])) if first else "", sheet.title)
    rows = range(first, last + 1)
    lines = (
        "\t".join(text(cell) if at == form.context else text(cell).replace(",", ".") for at, cell in enumerate(cells))
        for cells in sheet.rows[first : last + 1]
    )
    features = tally(source, io.BytesIO("\n".join([*lines, ""]).encode()), lambda: 0.5, form, title)
    return [replace(features, sheet=sheet.name, account=account_of(sheet, None, form.uses, rows))]


READER = SheetReader(_sniff, _read)
