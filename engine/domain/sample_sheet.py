"""The sample sheet: who each sample came from."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import islice

from engine.core.errors import InputError, counted
from engine.domain.detail_headers import date_order_in
from engine.domain.details import DetailColumns, is_id
from engine.domain.reading import SAMPLE_SHEET, Claim, Reading, SheetReader
from engine.domain.sample_info import Fault, SampleInfo, info_from, merge
from engine.domain.sheet_roles import Roles, find_roles, names_samples, rows_naming_samples
from engine.domain.specimen import SpecimenKind, is_known_kind, names_a_specimen, specimen_word
from engine.files.account import Account, account_of, confirm
from engine.files.dates import AmbiguousDate, orders_shown
from engine.files.numbers import is_number
from engine.files.sheet import Sheet, text, word
from engine.files.source import Source

OTHER_DETAIL = "Other detail"


class UnreadSheet(InputError):
    """A sample sheet was refused. Scoring without it could give a call that it rules out."""


class UnknownDateOrder(UnreadSheet):
    """The lab's setting would settle it."""


def _find_header(sheet: Sheet, columns: DetailColumns, fewest_details: int = 1) -> int | None:
    """The row that names a sample column beside the most known details. A title or a row of groups may name a few."""
    rows = rows_naming_samples(sheet.top, columns, fewest_details)
    return max(rows, key=lambda row: len(set(map(columns.meaning, sheet.top[row])) - {None}), default=None)


def _require_one_header(sheet: Sheet, header: int, rows: Sequence[int], columns: DetailColumns) -> None:
    """A second list may have its columns in another order."""
    words = list(map(word, sheet.rows[header]))
    for row in (*range(header), *rows):
        own = list(map(word, sheet.rows[row]))
        is_like = own != words and len((set(own) & set(words)) - {""}) > max(2, len(set(words) - {""}) / 2)
        if is_like and names_samples(own, columns, 2):
            raise UnreadSheet(str(sheet.error(row, "this is a second header. Save each list as a file of its own.")))


def _date_order(sheet: Sheet, header: int, rows: Sequence[int], dated: Sequence[int], setting: str) -> str:
    """What the dates themselves and their headers show; if nothing, the lab's setting; if both orders, none."""
    orders = orders_shown(sheet.rows[row][column] for row in rows for column in dated)
    orders |= {date_order_in(word(sheet.rows[header][column])) for column in dated} - {""}
    return _settled(orders, setting)


def _settled(orders: set[str], setting: str) -> str:
    return setting if not orders else orders.pop() if len(orders) == 1 else ""


def _entries(sheet: Sheet, columns: DetailColumns) -> tuple[tuple[SampleInfo, ...], Account]:
    found = (row for fewest in (1, 0) if (row := _find_header(sheet, columns, fewest)) is not None)
    if (header := next(found, None)) is None:
        raise UnreadSheet(f"{sheet.title} has no “sample” column, so it is not a sample sheet. Add that header.")
    names = list(map(text, sheet.rows[header]))
    rows = [row for row in sheet.rows_under(header) if not text(sheet.rows[row][0]).startswith(("#q2:", "```"))]
    _require_one_header(sheet, header, rows, columns)
    shifted = set(sheet.overlong(header, rows))
    roles = find_roles(sheet, header, [row for row in rows if row not in shifted], columns)
    owner = roles.columns["sample"]
    # In a shifted row, only the first cell is surely in its place.
    rows = [row for row in rows if is_id(text(sheet.rows[row][owner])) and (row not in shifted or owner == 0)]
    uses = {column: OTHER_DETAIL for column, name in enumerate(names) if name}
    uses |= {column: columns.labels[role] for role, column in (*roles.seconds, *roles.columns.items())}
    uses[owner] = columns.labels["sample"]
    account = account_of(sheet, header, uses, rows)
    if roles.doubts:
        confirm(sheet, account, roles.doubts[0])
    dated = [column for role, column in (*roles.columns.items(), *roles.seconds) if role in ("born", "collected")]
    columns = replace(columns, date_order=_date_order(sheet, header, rows, dated, columns.date_order))
    others = [column for column, use in uses.items() if use == OTHER_DETAIL]
    infos = []
    for row in rows:
        try:
            infos += [_shifted(sheet, row)] if row in shifted else _read_row(sheet, row, names, roles, others, columns)
        except AmbiguousDate as reason:
            refusal = UnreadSheet if orders_shown(sheet.rows[r][c] for r in rows for c in dated) else UnknownDateOrder
            raise refusal(str(sheet.error(row, str(reason)))) from None
    return tuple(merge(infos).values()), account


def _shifted(sheet: Sheet, row: int) -> SampleInfo:
    cause = "it has more cells than the header, perhaps from a comma inside a name. Put that cell in quotes."
    return info_from({"sample": text(sheet.rows[row][0])}, faults=[Fault("sample", str(sheet.error(row, cause)))])


def _read_row(
    sheet: Sheet, row: int, names: Sequence[str], roles: Roles, others: Sequence[int], columns: DetailColumns
) -> list[SampleInfo]:
    cells = sheet.rows[row]
    own = {role: cells[column] for role, column in roles.columns.items()}
    if kinds := [text(cells[column]) for role, column in roles.seconds if role == "specimen"]:
        own["specimen"] = _least_like_urine([text(own["specimen"]), *kinds])
    first = columns.entry(
        own,
        {role: names[column] for role, column in roles.columns.items()},
        {names[column]: text(cells[column]) for column in others if cells[column] != ""},
    )
    seconds = [(role, column) for role, column in roles.seconds if role != "specimen"]
    return [first, *(columns.entry({"sample": first.sample, role: cells[c]}, {role: names[c]}) for role, c in seconds)]


def _least_like_urine(cells: Sequence[str]) -> str:
    """Beside a known kind, an unknown word is where or how it was taken."""
    known = sorted(filter(is_known_kind, cells), key=lambda cell: specimen_word(cell) == SpecimenKind.URINE)
    return next(iter(known or filter(None, cells)), "")


def details_beside(
    sheet: Sheet, words: Sequence[str], rows: Sequence[int], owner: int, columns: DetailColumns
) -> tuple[SampleInfo, ...]:
    """Patients' details in a table of measurements, so that a woman listed there is not scored as a man."""
    infos = []
    for column, role in enumerate(map(columns.meaning, words)):
        if not role or column == owner or not columns.may_stand_beside_measurements(role):
            continue
        pairs = dict.fromkeys((text(sheet.rows[row][owner]), sheet.rows[row][column]) for row in rows)
        orders = orders_shown(cell for _, cell in pairs) | ({date_order_in(words[column])} - {""})
        own = replace(columns, date_order=_settled(orders, columns.date_order))
        for sample, cell in pairs:
            # An instrument's "Sample Type" holds a well's role, and "Specimen" may hold a second ID.
            unclear = words[column] == "sampletype" or any(map(str.isdigit, text(cell)))
            if not is_id(sample) or (role == "specimen" and unclear and not is_known_kind(text(cell))):
                continue
            try:
                info = own.entry({"sample": sample, role: cell}, {})
            except AmbiguousDate as reason:
                info = info_from({"sample": sample}, faults=[Fault(role, f"The {reason}", text(cell))])
            if len(info.details) > 1 or info.faults:
                infos.append(info)
    return tuple(merge(infos).values())


def _sniff(sheet: Sheet, columns: DetailColumns) -> Claim:
    if _find_header(sheet, columns) is not None:
        return Claim.LIKELY
    if (header := _find_header(sheet, columns, 0)) is None:
        return Claim.NO
    # Under unknown headers, words such as "CSF" or "female" still show a list of samples.
    cells = [cell for row in sheet.rows[header + 1 : header + 30] for cell in islice(row, 1, 40)]
    if any(map(is_number, cells)):
        return Claim.NO
    tells = any(names_a_specimen(text(cell)) or word(cell) in ("male", "female") for cell in cells)
    return Claim.POSSIBLE if tells else Claim.NO


def _read(sheet: Sheet, source: Source, columns: DetailColumns) -> list[Reading]:
    infos, account = _entries(sheet, columns)
    kind = f"Sample sheet, {counted(len(infos), 'sample')}"
    return [Reading(assay=SAMPLE_SHEET, file=source.file, sheet=sheet.name, kind=kind, infos=infos, account=account)]


READER = SheetReader(_sniff, _read)
