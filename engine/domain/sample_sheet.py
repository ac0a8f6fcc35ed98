"""The sample sheet: who each sample came from."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace

from engine.core.errors import InputError, counted
from engine.domain.details import DetailColumns, common_meaning
from engine.domain.reading import SAMPLE_SHEET, Claim, Reading, SheetReader
from engine.domain.sample_info import SampleInfo, info_from, merge
from engine.files.dates import order_shown
from engine.files.sheet import Sheet, text, word
from engine.files.source import Source


class UnreadSheet(InputError):
    """A sample sheet was refused. Scoring without it could give a call that it rules out."""


def id_column(words: Sequence[str], patients: bool = True) -> int | None:
    """The column of sample IDs; failing that, of patients' IDs."""
    meanings = list(map(common_meaning, words))
    if "sample" in meanings:
        return meanings.index("sample")
    if "id" in words:
        return words.index("id")
    return meanings.index("patient") if patients and "patient" in meanings else None


def _roles(words: Sequence[str], columns: DetailColumns) -> dict[str, int]:
    roles: dict[str, int] = {}
    for column, meaning in enumerate(map(columns.meaning, words)):
        if meaning:
            roles.setdefault(meaning, column)
    if (owner := id_column(words)) is not None:
        roles["sample"] = owner
    elif "name" in roles and "class" in words:  # MicrobiomeAnalyst's #NAME
        roles["sample"] = roles.pop("name")
    elif {"sex", "age"} <= set(roles) and 0 not in roles.values():  # whatever the lab calls its IDs
        roles["sample"] = 0
    return roles


def _find_header(sheet: Sheet, columns: DetailColumns, fewest_details: int = 1) -> int | None:
    """The row that names a sample column beside known details."""
    found = (
        row
        for row, words in enumerate(sheet.top)
        if "sample" in (roles := _roles(words, columns)) and len(roles) > fewest_details
    )
    return next(found, None)


def _entries(sheet: Sheet, columns: DetailColumns) -> tuple[SampleInfo, ...]:
    header = next((row for fewest in (1, 0) if (row := _find_header(sheet, columns, fewest)) is not None), None)
    if header is None:
        raise InputError(f"{sheet.title} has no “sample” column, so it is not a sample sheet. Add that header.")
    names = list(map(text, sheet.rows[header]))
    words = list(map(word, names))
    roles = _roles(words, columns)
    for role in ("sample", "sex", "age", "diagnosis"):
        if role in roles and words.count(words[roles[role]]) > 1:
            raise sheet.error(header, f"two columns are headed “{names[roles[role]]}”. Keep one.")
    rows = [row for row in sheet.rows_under(header) if not text(sheet.rows[row][0]).startswith(("#q2:", "```"))]
    sheet.require_headed(header, rows)
    dated = [roles[role] for role in ("born", "collected") if role in roles]
    order = order_shown(sheet.rows[row][column] for row in rows for column in dated) or columns.date_order
    columns = replace(columns, date_order=order)
    infos = [_read_row(sheet, row, names, roles, columns) for row in rows if sheet.rows[row][roles["sample"]] != ""]
    return tuple(merge(infos, sheet.title).values())


def _read_row(
    sheet: Sheet, row: int, names: Sequence[str], roles: Mapping[str, int], columns: DetailColumns
) -> SampleInfo:
    cells = sheet.rows[row]
    details = {}
    for role, column in roles.items():
        try:
            if (value := columns.read(role, cells[column], in_percent="%" in names[column])) is not None:
                details[role] = value
        except ValueError as reason:
            raise sheet.error(row, f"{role.replace('_', ' ')} “{text(cells[column])}” {reason}.") from None
    extra = {
        name: text(cells[c]) for c, name in enumerate(names) if name and cells[c] != "" and c not in roles.values()
    }
    info = info_from(details, extra)
    if info.patient.born and info.patient.age is None and not 0 <= (info.years or 0) <= 125:
        raise sheet.error(row, f"the birth date {info.patient.born} gives an impossible age. Correct it.")
    return info


def details_beside(
    sheet: Sheet, words: Sequence[str], rows: Sequence[int], owner: int, columns: DetailColumns
) -> tuple[SampleInfo, ...]:
    """Patients' details in a table of measurements, so that a woman listed there is not scored as a man."""
    infos = []
    for column, role in enumerate(map(columns.meaning, words)):
        if not role or column == owner or not columns.may_stand_beside_measurements(role):
            continue
        for row in rows:
            with suppress(ValueError):  # a study's own coding of a detail is no reason to refuse its data
                sample, value = text(sheet.rows[row][owner]), columns.read(role, sheet.rows[row][column])
                if sample and value is not None:
                    info = info_from({"sample": sample, role: value})
                    if role != "specimen" or info.specimen.kind.is_not_urine:
                        infos.append(info)
    return tuple(merge(infos, sheet.title).values())


def _sniff(sheet: Sheet, columns: DetailColumns) -> Claim:
    return Claim.NO if _find_header(sheet, columns) is None else Claim.LIKELY


def _read(sheet: Sheet, source: Source, columns: DetailColumns) -> list[Reading]:
    try:
        infos = _entries(sheet, columns)
    except InputError as problem:
        raise UnreadSheet(str(problem)) from None
    kind = f"Sample sheet, {counted(len(infos), 'sample')}"
    return [Reading(assay=SAMPLE_SHEET, file=source.file, sheet=sheet.name, kind=kind, infos=infos)]


READER = SheetReader(_sniff, _read)
