"""Per-cytosine counts that have been through a spreadsheet or an editor: tidied, then streamed."""

import io
from dataclasses import replace

from engine.assays.cfdna.genome import chromosome_number
from engine.assays.cfdna.readers.cytosine_forms import Form, context_of, form_of
from engine.assays.cfdna.readers.cytosines import tally
from engine.assays.cfdna.readings import FeatureFile
from engine.domain.details import DetailColumns
from engine.domain.reading import Claim, SheetReader
from engine.files.numbers import is_number
from engine.files.sheet import Sheet, text
from engine.files.source import Source


def _sheet_form(sheet: Sheet) -> tuple[int, str, Form] | None:
    title = ""
    for at, cells in enumerate(sheet.rows[:12] if sheet.rows and len(sheet.rows[0]) < 8 else ()):
        if text(cells[0]).lower().startswith("track"):
            title = " ".join(map(text, cells))
        elif form := form_of([list(map(text, row)) for row in sheet.rows[at : at + 50]], title, sheet.file):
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
    tidy = "".join("\t".join(map(text, row)).replace(",", ".") + "\n" for row in sheet.rows[first : last + 1])
    features = tally(source, io.BytesIO(tidy.encode()), lambda: 0.5, form, context_of(title, source.name))
    return [replace(features, sheet=sheet.name)]


READER = SheetReader(_sniff, _read)
