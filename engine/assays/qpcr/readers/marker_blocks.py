"""One sample × marker table under its header: which cells are Cts, and whose."""

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import filterfalse, groupby, islice

from engine.assays.qpcr.markers import REFERENCES, known_marker
from engine.assays.qpcr.readers import identity
from engine.assays.qpcr.readers.beside import detail_uses, read_details
from engine.assays.qpcr.readers.cells import is_blank, is_omitted, is_reading, read_ct, require_ticks_throughout
from engine.assays.qpcr.readers.headers import PATIENT_IDS, ROLES, SPECIMEN_IDS, names_a_ct
from engine.assays.qpcr.readers.identity import Columns, SampleColumns
from engine.assays.qpcr.readers.well_types import role_in, type_columns
from engine.assays.qpcr.wells import HIGHEST_CT, Role, Well, WellState, role_of
from engine.domain.details import DetailColumns
from engine.domain.sample_info import SampleInfo
from engine.files.account import ONE_SAMPLE, Account, account_of, confirm
from engine.files.column_mapping import UnknownColumns
from engine.files.numbers import small_number
from engine.files.sheet import Cell, Sheet, text, word

_DECORATION = re.compile(r"(?i)^c[tq][\s_:(]+|[\s_(]+c[tq]\)?$|[\s_.(]+(rep\w*[\s_]*)?\d\)?$|\)$")
_NOT_MARKERS = {"nr", "batch", "gleason", "bmi", "notes", "comment", "comments", "rep", "replicate", *ROLES}
_LOWEST_CT = 5
_JUDGED_CELLS = 200
_NAME_MISSING = "a sample ID or marker name is missing. Fill it in, over every column."


@dataclass(frozen=True)
class Block:
    plates: dict[str, list[Well]]  # under "" if it has no column of plates
    account: Account
    infos: tuple[SampleInfo, ...]


def marker_in(cell: Cell) -> str | None:
    """The marker in a header such as "PCA3", "PCA3 Ct" or "PCA3 rep 2"."""
    name = text(cell)[:60]
    return known_marker(name) or known_marker(_DECORATION.sub("", _DECORATION.sub("", name)))


def _is_annotation(name: Cell, details: DetailColumns) -> bool:
    return not marker_in(name) and bool(details.meaning(word(name)) or word(name) in _NOT_MARKERS)


def _rows_with_readings(sheet: Sheet, at: int, end: int, columns: Sequence[int]) -> list[int]:
    return [
        row
        for row in range(at + 1, end)
        if any(is_reading(cell) or text(cell).startswith("#") for cell in (sheet.rows[row][c] for c in columns))
    ]


def _holds_values(table: Columns, column: int, as_cts: bool) -> bool:
    """Most of it does. One stray cell is an error, found when it is read."""
    cells = list(islice(filterfalse(is_blank, (table.sheet.rows[row][column] for row in table.rows)), _JUDGED_CELLS))
    numbers = (small_number(cell) for cell in cells if is_reading(cell))
    return 2 * sum(n is None or not as_cts or _LOWEST_CT <= n <= HIGHEST_CT for n in numbers) > len(cells)


def _require_values(table: Columns, columns: Sequence[int]) -> None:
    sheet = table.sheet
    if not (table.rows and columns):
        raise UnknownColumns(
            sheet, f"{sheet.title}: found no Ct (Cq) values. Point at the Ct column, or export the results table."
        )
    sheet.require_headed(table.header, table.rows)
    if not all(map(table.name, columns)):
        raise sheet.error(table.header, _NAME_MISSING)
    _require_replicates(sheet, table.header, table.rows[0], columns)


def _well(sheet: Sheet, row: int, column: int, sample: str, target: str, role: Role) -> Well:
    if not (sample and target):
        raise sheet.error(row, _NAME_MISSING)
    return Well(None, sample, target, *read_ct(sheet, row, sheet.rows[row][column], False, any_value=True), role)


def _unheaded_samples(table: Columns, others: Sequence[int], markers: Sequence[int]) -> SampleColumns:
    """With no header that says so. The first column needs no question where nothing else could name the rows."""
    labels = [c for c in others if table.could_name(c) or (c == 0 and table.distinct(c))]
    if not labels:
        raise table.sheet.error(table.header, "no column names the sample. Add a Sample column.")
    best = max(labels, key=lambda c: (word(table.name(c)) not in _NOT_MARKERS, len(table.distinct(c))))
    once_each = len(table.distinct(best)) == len(table.rows)
    whole_numbers = any(table.could_name(c) and not marker_in(table.name(c)) for c in markers)
    alone = labels == [0] and not whole_numbers
    plain = alone and (not table.name(0) or (once_each and word(table.name(0)) not in _NOT_MARKERS))
    return SampleColumns([best]) if plain else identity.guessed_sample(table, best)


def _marker_columns(table: Columns, details: DetailColumns) -> list[int]:
    """A gene that UroCall does not know may serve for training, if it holds values like the others'."""
    header = table.sheet.rows[table.header]
    as_cts = any(marker_in(cell) in REFERENCES for cell in header)

    def is_other_gene(column: int) -> bool:
        named = not (_is_annotation(header[column], details) or identity.names_a_summary(table.name(column)))
        holds_ids = column == 0 and table.could_name(column)
        return named and not holds_ids and _holds_values(table, column, as_cts)

    return [column for column, cell in enumerate(header) if marker_in(cell) or is_other_gene(column)]


def samples_down(sheet: Sheet, at: int, end: int, details: DetailColumns) -> Block:
    header = sheet.rows[at]
    named = [c for c, cell in enumerate(header) if not _is_annotation(cell, details)]
    known = [c for c in named if marker_in(header[c])]
    table = Columns(sheet, at, _rows_with_readings(sheet, at, end, known if 2 * len(known) > len(named) else named))
    samples = identity.headed_as_samples(table)
    label = next(iter(samples.columns), 0)
    table = replace(table, rows=[r for r in table.rows if not identity.labels_a_summary(text(sheet.rows[r][label]))])
    if samples.columns and list(map(word, header)).count(word(header[label])) > 1:
        raise sheet.error(at, f"two columns are headed {table.quoted(label)}. Keep one.")
    markers = _marker_columns(table, details)
    _require_values(table, markers)

    roles: dict[str, list[int]] = defaultdict(list)
    for column, found in enumerate(map(word, header)):
        if ROLES.get(found) in ("omit", "include", "type", "plate") and found != "date":
            roles[ROLES[found]].append(column)
    used = {*markers, *samples.columns, *(c for columns in roles.values() for c in columns)}
    others = [column for column in range(len(header)) if column not in used]
    if not samples.columns:
        samples = _unheaded_samples(table, [c for c in others if not details.meaning(word(header[c]))], markers)
        label = samples.columns[0]
        others.remove(label)
    roles["type"], typing_doubt = type_columns(table, roles["type"], others, label)

    for column in roles["include"][:1]:
        require_ticks_throughout(sheet, table.rows, column)

    def said(row: int, role: str) -> str:
        return text(sheet.rows[row][roles[role][0]]) if roles[role] else ""

    beside = detail_uses(table, samples.columns, roles["type"], details)
    uses = beside | {columns[0]: role.title() for role, columns in roles.items() if columns}
    uses |= dict.fromkeys(roles["type"], "Type") | dict.fromkeys(markers, "A marker") | {label: "Sample"}
    account = account_of(sheet, at, uses, [*table.rows, *range(end, len(sheet.rows))])
    whose = {row: role_in(sheet.rows[row], roles["type"], text(sheet.rows[row][label])) for row in table.rows}
    measured = [
        (sample if whose[row] is Role.SAMPLE else "", [(said(row, "plate"), column) for column in markers[:2]])
        for row, sample in zip(table.rows, table.cells(label), strict=True)
    ]
    unplaced = [column for column in others if ROLES.get(word(header[column])) != "well"]
    if doubt := samples.doubt or typing_doubt or identity.pooling_doubt(table, unplaced, lambda: measured):
        confirm(sheet, account, doubt)

    plates: dict[str, list[Well]] = defaultdict(list)
    plate, targets = "", {column: marker_in(header[column]) or table.name(column) for column in markers}
    for row, sample in zip(table.rows, table.cells(label), strict=True):
        plate = said(row, "plate") or plate
        wells = [_well(sheet, row, column, sample, target, whose[row]) for column, target in targets.items()]
        omitted = is_omitted(sheet, row, said(row, "omit"), said(row, "include"))
        plates[plate] += [replace(well, state=WellState.OMITTED) for well in wells] if omitted else wells
    return Block(plates, account, read_details(table, label, beside, details))


def _may_head_a_sample(name: str) -> bool:
    return role_of("", name) is not Role.SAMPLE or not (word(name) in _NOT_MARKERS or identity.labels_a_summary(name))


def _doubtful_sample(table: Columns, samples: Mapping[int, Role], as_cts: bool) -> str:
    """Any column of numbers becomes a patient, so one that is unlike the others is asked about."""
    patients = [column for column, role in samples.items() if role is Role.SAMPLE]
    names = set(map(table.name, patients))
    numbered = any(map(identity.has_digit, names))
    for column in patients:
        name = table.name(column)
        unlike = not identity.has_digit(name) and (numbered or len(samples) == 1)
        summary = identity.labels_a_summary(re.split(r"[\s_.]+", name)[-1])
        stem = re.sub(r"(?i)(\.|\W*rep\w*\W*)\d$", "", name)
        repeated = stem != name and stem in names  # R writes a second P1 as P1.1
        if unlike or summary or repeated or not _holds_values(table, column, as_cts):
            return f"{table.quoted(column)} may not be a sample. Remove that column, or head it with the sample's ID."
    return ""


def _details_in_rows(
    table: Columns, end: int, label: int, samples: Sequence[int], details: DetailColumns
) -> tuple[list[int], tuple[SampleInfo, ...]]:
    """The rows that hold patients' details, such as Sex, and those details."""
    sheet = table.sheet
    rows = [
        table.header,
        *(row for row in range(table.header + 1, end) if details.meaning(word(sheet.rows[row][label]))),
    ]
    turned = [[sheet.rows[row][column] for row in rows] for column in (label, *samples)]
    beside = Columns(
        replace(sheet, rows=turned, lines=[sheet.lines[table.header]] * len(turned)), 0, range(1, len(turned))
    )
    uses = detail_uses(beside, [0], range(len(rows)), details)
    return [rows[place] for place in uses], read_details(beside, 0, uses, details)


def samples_across(sheet: Sheet, at: int, end: int, label: int, details: DetailColumns) -> Block:
    header = sheet.rows[at]
    if marker_in(header[label]):
        raise sheet.error(at, "no header names the samples. Add a row of sample IDs above the Ct values.")
    others = [column for column in range(len(header)) if column != label]
    if any(word(header[column]) in (*SPECIMEN_IDS, *PATIENT_IDS) for column in others):
        _require_values(Columns(sheet, at, ()), ())  # a row a well, whose Ct column has an unknown header
    named = [column for column in others if sheet.confirmed or _may_head_a_sample(text(header[column]))]

    def names_a_gene(cell: Cell) -> bool:
        return bool(marker_in(cell)) or not (_is_annotation(cell, details) or identity.names_a_summary(text(cell)))

    table = Columns(
        sheet, at, [r for r in _rows_with_readings(sheet, at, end, named) if names_a_gene(sheet.rows[r][label])]
    )
    samples = [c for c in named if any(is_reading(sheet.rows[row][c]) for row in table.rows)]
    _require_values(table, samples)
    targets = [marker_in(name) or name for name in table.cells(label)]
    detail_rows, infos = _details_in_rows(table, end, label, samples, details)
    type_rows = [row for row in range(at + 1, end) if ROLES.get(word(sheet.rows[row][label])) == "type"]
    roles = {
        c: role_in([sheet.rows[row][c] for row in type_rows], range(len(type_rows)), table.name(c)) for c in samples
    }
    uses = dict.fromkeys(samples, ONE_SAMPLE) | {label: "Target"}
    account = account_of(sheet, at, uses, [*table.rows, *detail_rows, *type_rows, *range(end, len(sheet.rows))])
    measured = [(table.name(samples[0]), [target]) for target in targets]
    as_cts = any(target in REFERENCES for target in targets)
    unused = [column for column in others if column not in samples]
    if doubt := _doubtful_sample(table, roles, as_cts) or identity.pooling_doubt(table, unused, lambda: measured):
        confirm(sheet, account, doubt)
    wells = [
        _well(sheet, row, column, table.name(column), target, roles[column])
        for row, target in zip(table.rows, targets, strict=True)
        for column in samples
    ]
    return Block({"": wells}, account, infos)


def _require_replicates(sheet: Sheet, at: int, first_row: int, columns: Sequence[int]) -> None:
    """Columns under one name are averaged, so they must not be a Ct beside its SD or its ΔCt."""
    names = [marker_in(sheet.rows[at][column]) or word(sheet.rows[at][column]) for column in columns]
    runs = [name for name, _ in groupby(names)]
    numbered = len({word(sheet.rows[at][column]) for column in columns}) == len(columns)
    if len(runs) > len(set(runs)) and not numbered:
        raise sheet.error(
            at, "a name heads two columns that stand apart. Keep only the Ct values, with replicates side by side."
        )
    for row in range(at + 1, first_row):
        below = [sheet.rows[row][column] for column in columns]
        if len(set(names)) < len(names) and any(below) and not all(map(names_a_ct, below)):
            raise sheet.error(
                row, "this second header shows that not every column holds a Ct. Keep only those that do."
            )
