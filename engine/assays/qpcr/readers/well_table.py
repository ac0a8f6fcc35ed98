"""A table with a row a well, under one header."""

import math
import re
from collections.abc import Iterator, Sequence
from functools import cached_property

from engine.assays.qpcr.markers import is_dye, known_marker
from engine.assays.qpcr.readers import identity
from engine.assays.qpcr.readers.beside import detail_uses, read_details
from engine.assays.qpcr.readers.cells import (
    is_blank,
    is_omitted,
    is_reading,
    is_ticked,
    read_ct,
    require_ticks_throughout,
)
from engine.assays.qpcr.readers.headers import Header
from engine.assays.qpcr.readers.well_types import role_in, type_columns
from engine.assays.qpcr.wells import Role, Well, WellState, position, tube
from engine.core.errors import InputError
from engine.domain.details import DetailColumns
from engine.domain.sample_info import SampleInfo
from engine.files.account import Account, account_of, confirm
from engine.files.numbers import is_missing, is_number, read_block
from engine.files.sheet import Row, Sheet, text, word

_USES = {"amp": "Amplification status", "noamp": "No-amplification flag", "call": "Instrument's call"}


class WellTable:
    def __init__(self, sheet: Sheet, header: Header, end: int, is_export: bool = False, is_rotor: bool = False) -> None:
        self.sheet, self.header, self.roles = sheet, header, dict(header.roles)
        self.is_export = is_export or header.is_export
        self.rows = list(self._data_rows(end))
        self._columns = identity.Columns(sheet, header.row, self.rows)
        self._is_rotor = is_rotor or ("well" in self.roles and self._numbers_tubes())
        self._doubts: list[str] = []
        self._settle_roles()
        self.title = text(sheet.rows[header.row - 1][0]) if header.row else ""
        page = re.search(r"Cycling [A-Z]\.(\w+)(?: \((.*)\))?", self.title)  # Rotor-Gene's channel and page
        self._channel, self._page = (page[1], known_marker(page[2] or "") or "") if page else ("", "")

    def _settle_roles(self) -> None:
        """Where the header alone does not say which columns hold the samples and the well types."""
        samples = identity.headed_as_samples(self._columns)
        self.roles["type"], typing_doubt = type_columns(
            self._columns, self.roles.get("type", ()), self._unknown(), next(iter(samples.columns), None)
        )
        if not (samples.columns or self.is_export):
            fewest = 2 if "well" in self.roles else 1  # with wells, a layout may yet name them
            labels = filter(self._columns.could_name, self._unknown())
            found = next((c for c in labels if fewest <= len(self._columns.distinct(c)) < len(self.rows)), None)
            samples = samples if found is None else identity.guessed_sample(self._columns, found)
        self.roles = {role: columns for role, columns in (self.roles | {"sample": samples.columns}).items() if columns}
        self._doubts += [samples.doubt, typing_doubt]

    def _unknown(self) -> list[int]:
        known = {*self.header.cts, *self.header.rival_cts, *(c for columns in self.roles.values() for c in columns)}
        return [column for column in range(len(self.header.words)) if column not in known]

    def _data_rows(self, end: int) -> Iterator[int]:
        for row in range(self.header.row + 1, end):
            cells = self.sheet.rows[row]
            if re.fullmatch(r"\[[\w ]+\]", text(cells[0])) and not any(cells[1:]):
                return
            cts = [cells[column] for column in self.header.cts]
            # With no Ct that can be read, a row made by hand is still no footer: reading it will say what is wrong.
            measured = any(map(is_reading, cts)) or (any(cts) and not self.is_export)
            sample, target = self.cell(cells, "sample"), self.cell(cells, "target")
            if self._starts_a_well(cells) or (
                (sample or target) and (measured or known_marker(target)) and not identity.labels_a_summary(sample)
            ):
                yield row

    def _starts_a_well(self, cells: Row) -> bool:
        """A footer's value may stand under the second column of wells, but its label then stands under the first."""
        filled = [cells[column] for column in sorted(self.roles.get("well", ())) if cells[column] != ""]
        return bool(filled) and position(filled[0], 24) is not None

    @cached_property
    def _plate_columns(self) -> int:
        numbers = [text(self.sheet.rows[row][self.roles["well"][0]]) for row in self.rows]
        preamble = " ".join(text(cell) for cells in self.sheet.rows[: self.header.row][:60] for cell in cells[:2])
        return (
            24 if any(n.isdecimal() and int(n) > 96 for n in numbers) or re.search(r"(?i)384.?well", preamble) else 12
        )

    def _numbers_tubes(self) -> bool:
        written = [self.cell(self.sheet.rows[row], "well") for row in self.rows]
        if self.header.is_rdes:
            return all(map(tube, written)) and any(name.isdecimal() or not position(name) for name in written)
        return self.header.counts_tubes and all(name.isdecimal() for name in written if name)

    def _position(self, written: str) -> str | None:
        if self._is_rotor:
            return tube(written)
        if written.isdecimal() and not self.header.cts:
            return str(int(written))  # only the run can say where a layout's number lies
        return position(written, self._plate_columns)

    def _number(self, cells: Row) -> str:
        """The well's own number. Beside a column of wells, “No.” only counts the rows."""
        columns = self.roles.get("well", [])
        written = (text(cells[c]) for c in columns if c == columns[0] or self.header.words[c] != "no")
        return next((str(int(name)) for name in written if name.isdecimal()), "")

    def cell(self, cells: Row, role: str) -> str:
        """From the role's preferred column. Only Agilent's Well Name stands in for an empty Sample Name."""
        if role not in self.roles:
            return ""
        for rank, column in enumerate(self.roles[role]):
            if (not rank or self.header.words[column] == "wellname") and (found := text(cells[column])) not in (
                "",
                "---",
            ):
                return found
        return ""

    def names(self, cells: Row) -> Well:
        number, sample, target = self.cell(cells, "well"), self.cell(cells, "sample"), self.cell(cells, "target")
        where = self._position(number) if number else None
        if (
            self.is_export
            and number.isdecimal()
            and not self._is_rotor
            and sample in (position(number, 12), position(number, 24))
        ):
            where, sample = sample, ""  # the 7900HT names an unnamed well after its place
        dye = self.cell(cells, "dye") or self._channel
        if is_dye(target) or target == "None":
            dye, target = dye or target.replace("None", ""), ""
        role = role_in(cells, self.roles.get("type", ()), sample)
        target = target or self._page
        return Well(
            where,
            sample or None,
            target or None,
            None,
            WellState.NOT_MEASURED,
            role,
            dye,
            number=number and self._number(cells),
        )

    def wells(self, row: int) -> Iterator[Well]:
        cells = self.sheet.rows[row]
        well = self.names(cells)
        if not (well.position or well.sample or self.is_export):
            raise self.sheet.error(row, "the sample ID is missing. Fill it in on every row.")
        omit, include, flag = self.cell(cells, "omit"), self.cell(cells, "include"), self.cell(cells, "noamp")
        call = word(self.cell(cells, "call"))
        omitted = call == "excluded" or (bool(omit or include) and is_omitted(self.sheet, row, omit, include))
        no_amp = word(self.cell(cells, "amp")) == "noamp" or is_ticked(self.sheet, row, flag)
        for column in self.header.cts:
            ct, state = read_ct(self.sheet, row, cells[column], self.is_export)
            # Rotor-Gene gives no Ct for a curve that crosses the threshold twice.
            if call in ("invalid", "negmultict") or (self.header.is_rdes and is_blank(cells[column])):
                ct, state = None, WellState.NOT_MEASURED
            elif call == "negative" and self.header.is_lightcycler96:
                ct, state = None, WellState.NOT_DETECTED
            yield Well(
                well.position,
                well.sample,
                well.target,
                ct,
                WellState.OMITTED if omitted else state,
                well.role,
                well.dye,
                no_amp,
                number=well.number,
                quantity=self._quantities.get(row) if well.role is Role.OTHER else None,
            )

    @cached_property
    def _quantities(self) -> dict[int, float]:
        """Of the standards, by row. No call rests on them, so one that cannot be read does not hold up the plate."""
        column, cells = self.header.quantity, self.sheet.rows
        if column is None:
            return {}
        rows = [r for r in self.rows if not is_missing(cells[r][column]) and self.names(cells[r]).role is Role.OTHER]
        lost = {row: math.nan for row in rows if word(cells[row][column]) == "noct"}  # MxPro writes that over it
        rows = [row for row in rows if row not in lost]
        try:
            return lost | dict(zip(rows, read_block(self.sheet, rows, [column])[:, 0].tolist(), strict=True))
        except InputError:
            return dict.fromkeys(rows, math.inf)

    def check(self) -> None:
        sheet, header = self.sheet, self.header
        if any(
            header.words.count(header.words[self.roles[role][0]]) > 1
            for role in ("sample", "well")
            if role in self.roles
        ):
            raise sheet.error(
                header.row,
                "two columns have the same header. Keep one, or put tables that stand side by side under each other.",
            )
        if not {"sample", "well"} & set(self.roles):
            raise sheet.error(header.row, "no column names the sample or the well. Add a Sample column.")
        if "include" in self.roles:
            require_ticks_throughout(sheet, self.rows, self.roles["include"][0])
        if self.is_export and header.cts:
            sheet.require_whole(self.rows[-1:], header.cts[-1])
            return
        sheet.require_headed(header.row, self.rows)
        beside = header.cts[-1] + 1 if header.cts else len(header.words)
        if header.words[beside : beside + 1] == [""] and any(is_number(sheet.rows[row][beside]) for row in self.rows):
            raise sheet.error(
                header.row,
                "the column after Ct has numbers but no header. If they are replicates, head them Ct 2, Ct 3.",
            )

    def _detail_uses(self, details: DetailColumns) -> dict[int, str]:
        samples = self.roles.get("sample")
        return detail_uses(self._columns, samples, self.roles.get("type", ()), details) if samples else {}

    def details(self, details: DetailColumns) -> tuple[SampleInfo, ...]:
        columns = self._detail_uses(details)
        return read_details(self._columns, self.roles["sample"][0], columns, details) if columns else ()

    def uses(self, details: DetailColumns) -> dict[int, str]:
        uses = self._detail_uses(details)
        uses |= {columns[0]: _USES.get(role, role.title()) for role, columns in self.roles.items() if role != "cycle"}
        uses |= {c: "Well number" for c in self.roles.get("well", ())[1:] if self.header.words[c] != "no"}
        uses |= {c: "Well name" for c in self.roles.get("sample", ())[1:] if self.header.words[c] == "wellname"}
        uses |= {} if self.header.quantity is None else {self.header.quantity: "Standard's quantity"}
        return uses | dict.fromkeys(self.roles.get("type", ()), "Type") | dict.fromkeys(self.header.cts, "Ct")

    def doubt(self) -> str:
        """The first guess that the reading rests on; "" if there is none."""
        doubt = next(filter(None, self._doubts), "")
        if doubt or self.is_export or not self.header.cts:
            return doubt
        table, plates = self._columns, self.roles.get("plate", [])
        for rival in self.header.rival_cts:
            if table.cells(rival) != table.cells(self.header.cts[0]):
                return f"{table.quoted(self.header.cts[0])} and {table.quoted(rival)} could each be the Ct. Keep one."
        if plates and self.header.words[plates[0]] == "date" and len(table.distinct(plates[0])) > 1:
            return "“Date” may be the run's or the specimen's. Head it Run date or Collected."
        return identity.pooling_doubt(table, [*self._unknown(), *plates[1:]], self._measured)

    def _measured(self) -> Iterator[tuple[str, list[tuple[str, str]]]]:
        for cells in (self.sheet.rows[row] for row in self.rows):
            sample = self.cell(cells, "sample")
            is_patient = role_in(cells, self.roles.get("type", ()), sample) is Role.SAMPLE
            yield sample * is_patient, [(self.cell(cells, "plate"), self.cell(cells, "target"))]


def accounted(tables: Sequence[WellTable], columns: DetailColumns) -> tuple[Account, list[SampleInfo]]:
    """The account of a sheet's tables under the first one's header, and the patients' details. Asks about any guess."""
    read = [row for table in tables for row in (table.header.row, *table.rows)]
    accounts = []
    infos: list[SampleInfo] = []
    for table in tables:
        table.check()
        accounts.append(account_of(table.sheet, table.header.row, table.uses(columns), read))
        if doubt := table.doubt():
            confirm(table.sheet, accounts[-1], doubt)
        infos += table.details(columns)
    return accounts[0], infos


def well_tables(sheet: Sheet, headers: list[Header]) -> list[WellTable]:
    ends = [*(header.row for header in headers[1:]), len(sheet.rows)]
    return [
        WellTable(sheet, header, end)
        for header, end in zip(headers, ends, strict=True)
        if header.cts or header.is_layout
    ]
