"""One finder for every table with a row a well. Instruments differ mostly in their header words."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace

from engine.errors import InputError
from engine.files.numbers import small_number
from engine.files.samplesheet import SampleInfo, details_beside, vocabulary
from engine.files.sheet import Cell, Row, Sheet, text, word
from engine.files.source import SourceFile
from engine.qpcr.layout import Assignment, Layout, make_layout
from engine.qpcr.markers import is_dye, known_marker
from engine.qpcr.wells import Plate, State, Well, make_plate, means_no_signal, position, read_ct, role_of

# Within a role, earlier words are preferred.
ROLES = vocabulary(
    {
        "well": "wellposition well position pos wellid wellno no",
        "sample": "samplename sample sampleid wellname name patient patientid id specimenid",
        "target": "targetname target genename gene detectorname detector marker assay assayname primer",
        "dye": "dye fluor reporter channel fluorophore",
        "type": "welltype task content sampletype type role",
        "omit": "omit omitted excluded exclude",
        "include": "include included",
        "amp": "ampstatus",
        "noamp": "noamp",
        "plate": "plate plateid platename run runid",
        "cycle": "cycle cycles temperature",
    }
)
_CT = re.compile(r"(?:ct|cq|cp|crt)(?:values?|d?rn?|δrn?|fam|sybr)?|thresholdcycle(?:ct)?|crossingpoint|cyclethreshold")
_REPLICATE_CT = re.compile(r"(?:ct|cq|cp)(?:rep|replicate)?\d|(?:rep|replicate)\d(?:ct|cq)?")
_MEAN_CT = re.compile(r"(?:ct|cq|cp)(?:mean|avg|average)|(?:mean|avg|average)(?:ct|cq|cp)")
_INSTRUMENT_WORDS = re.compile(
    r"threshold(d?rn?)|fluor|reporter|quencher|task|welltype|content|color|colour|repct|"
    r"givenconc.*|targettype|ampstatus"
    r"|c[tq][dδ]?rn?|concentration|detectorname|startingquantitysq|wellposition|pos"
)
_TRUE = {"true", "yes", "y", "1", "x", "checked", "wahr", "vrai", "vero", "verdadero"}
_FIRST_WORDS = {"well", "pos", "position", "no.", "well position", "well name", "sample", "sample name"}
_WIDEST = 150


@dataclass(frozen=True)
class Header:
    row: int
    words: list[str]
    roles: dict[str, list[int]]
    cts: list[int]

    @property
    def is_layout(self) -> bool:
        return "well" in self.roles and "cycle" not in self.roles and bool({"sample", "target"} & set(self.roles))


def _header_word(cell: Cell) -> str:
    written = text(cell)
    # The 7500 writes Cт with a Cyrillic letter. A ∆ is not a letter, and ∆Ct must not pass for Ct.
    return word(written.replace("т", "t").replace("Т", "t").replace("С", "C").replace("∆", "δ"))


def find_headers(sheet: Sheet) -> list[Header]:
    """Every row that heads a table of wells, with a Ct column or without."""
    if not sheet.rows or len(sheet.rows[0]) > _WIDEST:
        return []
    headers = []
    for row, cells in enumerate(sheet.rows):
        if row > 80 and not any(isinstance(cell, str) and cell.lower() in _FIRST_WORDS for cell in cells[:3]):
            continue
        if not any(isinstance(cell, str) and word(cell) in ROLES for cell in cells[:8]):
            continue
        words = [_header_word(cell) for cell in cells]
        roles = defaultdict(list)
        for spelling in (spelling for spelling in ROLES if spelling in words):
            roles[ROLES[spelling]].append(words.index(spelling))
        cts = [c for c, found in enumerate(words) if _CT.fullmatch(found)]
        cts = [c for c in cts if words[c] == words[cts[0]]] or [
            c for c, w in enumerate(words) if _REPLICATE_CT.fullmatch(w)
        ]
        cts = cts or [c for c, found in enumerate(words) if _MEAN_CT.fullmatch(found)][:1]
        header = Header(row, words, dict(roles), cts)
        if (cts and {"well", "sample"} & set(roles)) or (
            "well" in roles
            and len(roles) > 1
            and not any(position(cell) for cell in cells if not text(cell).isdecimal())
        ):
            headers.append(header)
    return headers


class _Table:
    def __init__(self, sheet: Sheet, header: Header, end: int) -> None:
        self.sheet, self.header, self.roles = sheet, header, header.roles
        self.is_export = any(map(_INSTRUMENT_WORDS.fullmatch, header.words)) and (
            "well" in self.roles or "welltype" in header.words
        )
        self.rows = list(self._data_rows(end))
        numbers = [
            small_number(sheet.rows[row][self.roles["well"][0]]) or 0 for row in self.rows if "well" in self.roles
        ]
        preamble = " ".join(text(cell) for cells in sheet.rows[: header.row][:60] for cell in cells[:2])
        self.columns = 24 if max(numbers, default=0) > 96 or re.search(r"(?i)384.?well", preamble) else 12
        channel = re.search(r"Cycling [A-Z]\.(\w+)", text(sheet.rows[header.row - 1][0]))  # Rotor-Gene's section title
        self.channel = channel[1] if channel else ""

    def _data_rows(self, end: int) -> Iterator[int]:
        rows = []
        for row in range(self.header.row + 1, end):
            cells = self.sheet.rows[row]
            if re.fullmatch(r"\[[\w ]+\]", text(cells[0])) and not any(cells[1:]):
                break
            placed = "well" in self.roles and position(cells[min(self.roles["well"])], 24)
            read = any(small_number(cells[c]) is not None or means_no_signal(cells[c]) for c in self.header.cts)
            labelled = self.cell(cells, "sample") or self.cell(cells, "target")
            if placed or (labelled and (read or known_marker(self.cell(cells, "target")))):
                rows.append(row)
            elif labelled and any(cells[c] != "" for c in self.header.cts) and not self.is_export:
                rows.append(row)  # neither a well nor a footer: reading its Ct will say what is wrong
        yield from rows

    def cell(self, cells: Row, role: str) -> str:
        for column in self.roles.get(role, ()):
            if (found := text(cells[column])) not in ("", "---"):
                return found
            if role in ("sample", "target") and self.header.words[column + 1 :][:1] != ["wellname"]:
                break  # another column's value would be a different kind of name
        return ""

    def names(self, cells: Row) -> Well:
        sample, target = self.cell(cells, "sample"), self.cell(cells, "target")
        dye = self.cell(cells, "dye") or self.channel
        where = position(self.cell(cells, "well"), self.columns)
        number = self.cell(cells, "well")
        if self.is_export and number.isdecimal() and sample in (position(number, 12), position(number, 24)):
            where, sample = position(sample), ""  # the 7900HT names an unnamed well after its place
        if is_dye(target):
            dye, target = dye or target, ""
        role = role_of(self.cell(cells, "type"), sample)
        return Well(
            where, sample or None, None if target in ("", "None") else target, None, State.NOT_MEASURED, role, dye
        )

    def wells(self, row: int) -> Iterator[Well]:
        cells = self.sheet.rows[row]
        well = self.names(cells)
        if not (well.position or well.sample or self.is_export):
            raise self.sheet.error(row, "the sample ID is missing. Fill it in on every row.")
        omitted = word(self.cell(cells, "omit")) in _TRUE or word(self.cell(cells, "include") or "y") not in _TRUE
        no_amp = word(self.cell(cells, "amp")) == "noamp" or word(self.cell(cells, "noamp")) in _TRUE
        for column in self.header.cts:
            ct, state = read_ct(self.sheet, row, cells[column], self.is_export)
            yield Well(
                well.position,
                well.sample,
                well.target,
                ct,
                State.OMITTED if omitted else state,
                well.role,
                well.dye,
                no_amp,
            )


def _tables(sheet: Sheet, headers: list[Header], wanted: list[Header]) -> list[_Table]:
    ends = dict(
        zip((header.row for header in headers), [*(header.row for header in headers[1:]), len(sheet.rows)], strict=True)
    )
    return [_Table(sheet, header, ends[header.row]) for header in wanted]


def read_plates(sheet: Sheet, headers: list[Header], file: SourceFile) -> list[Plate]:
    tables = _tables(sheet, headers, [header for header in headers if header.cts])
    if any(table.is_export and "well" in table.roles for table in tables):
        tables = [table for table in tables if "well" in table.roles]  # the others summarise replicates
    plates: dict[str, dict[object, Well]] = defaultdict(dict)
    infos: list[SampleInfo] = []
    block = 1
    for table in tables:
        header = table.header
        if any(
            header.words.count(header.words[table.roles[role][0]]) > 1
            for role in ("sample", "well")
            if role in table.roles
        ):
            raise sheet.error(
                header.row, "two tables stand side by side. Put one under the other, or on its own sheet."
            )
        if table.is_export:
            sheet.require_whole(table.rows[-1:], header.cts[-1])
        else:
            sheet.require_headed(header.row, table.rows)
        if "sample" in table.roles:
            infos += details_beside(sheet, header.words, table.rows, table.roles["sample"][0])
        for row in table.rows:
            label = table.cell(sheet.rows[row], "plate")
            for replicate, well in enumerate(table.wells(row)):
                key = (well.position or row, well.dye, well.target, replicate)
                if row == table.rows[0] and not replicate and not label and key in plates.get(f"table {block}", ()):
                    block += 1  # a second plate pasted under the first, header and all
                if plates[label or f"table {block}"].setdefault(key, well) != well:
                    raise sheet.error(
                        row, f"well {well.position} is listed twice. If these are two plates, add a Plate column."
                    )
    if not any(well.state is not State.NOT_MEASURED for wells in plates.values() for well in wells.values()):
        raise InputError(
            f"{sheet.title} has a Ct column but no Ct values. "
            "Analyse the run in the instrument's software and export the results."
        )
    is_export = tables[0].is_export
    form = "qPCR export" if is_export else "Ct table"
    found = [make_plate(file, sheet.name, form, list(wells.values()), is_export, infos) for wells in plates.values()]
    if len(found) == 1:
        return found
    return [replace(plate, sheet=f"{sheet.name} {label}".strip()) for plate, label in zip(found, plates, strict=True)]


def read_layout(sheet: Sheet, headers: list[Header], file: SourceFile) -> Layout:
    assignments = []
    infos: list[SampleInfo] = []
    for table in _tables(sheet, headers, [header for header in headers if header.is_layout]):
        sheet.require_headed(table.header.row, table.rows)
        for row in table.rows:
            well = table.names(sheet.rows[row])
            if well.position is None:
                raise sheet.error(row, f"“{table.cell(sheet.rows[row], 'well')}” is not a well. Write it like A1.")
            assignments.append(Assignment(well.position, well.sample, well.target, well.role, well.dye))
        if "sample" in table.roles:
            infos += details_beside(sheet, table.header.words, table.rows, table.roles["sample"][0])
    return make_layout(file, sheet, assignments, infos)
