"""A table with a row a well, under one header."""

import re
from collections.abc import Iterator
from functools import cached_property

from engine.assays.qpcr.markers import is_dye, known_marker
from engine.assays.qpcr.readers.cells import is_blank, is_omitted, is_reading, is_ticked, read_ct
from engine.assays.qpcr.readers.headers import Header
from engine.assays.qpcr.wells import Well, WellState, position, role_of, tube
from engine.domain.details import DetailColumns
from engine.domain.sample_info import SampleInfo
from engine.domain.sample_sheet import details_beside
from engine.files.numbers import is_number
from engine.files.sheet import Row, Sheet, text, word


class WellTable:
    def __init__(self, sheet: Sheet, header: Header, end: int) -> None:
        self.sheet, self.header, self.roles, self.is_export = sheet, header, header.roles, header.is_export
        self.rows = list(self._data_rows(end))
        self.title = text(sheet.rows[header.row - 1][0]) if header.row else ""
        page = re.search(r"Cycling [A-Z]\.(\w+)(?: \((.*)\))?", self.title)  # Rotor-Gene's channel and page
        self._channel, self._page = (page[1], known_marker(page[2] or "") or "") if page else ("", "")

    def _data_rows(self, end: int) -> Iterator[int]:
        for row in range(self.header.row + 1, end):
            cells = self.sheet.rows[row]
            if re.fullmatch(r"\[[\w ]+\]", text(cells[0])) and not any(cells[1:]):
                return
            cts = [cells[column] for column in self.header.cts]
            # With no Ct that can be read, a row made by hand is still no footer: reading it will say what is wrong.
            measured = any(map(is_reading, cts)) or (any(cts) and not self.is_export)
            target = self.cell(cells, "target")
            if self._starts_a_well(cells) or (
                (self.cell(cells, "sample") or target) and (measured or known_marker(target))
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

    @cached_property
    def _is_rotor(self) -> bool:
        written = [self.cell(self.sheet.rows[row], "well") for row in self.rows]
        if self.header.is_rdes:
            return all(map(tube, written)) and any(name.isdecimal() or not position(name) for name in written)
        headed = self.header.words[self.roles["well"][0]]
        return (headed == "no" or headed.startswith("tube")) and all(name.isdecimal() for name in written if name)

    def _position(self, written: str) -> str | None:
        if self._is_rotor:
            return tube(written)
        if written.isdecimal() and not self.header.cts:
            return str(int(written))  # only the run can say where a layout's number lies
        return position(written, self._plate_columns)

    def _number(self, cells: Row) -> str:
        """The well's own number. Beside a column of wells, “No.” only counts the rows."""
        columns = self.roles.get("well", ())
        written = (text(cells[c]) for c in columns if c == columns[0] or self.header.words[c] != "no")
        return next((str(int(name)) for name in written if name.isdecimal()), "")

    def cell(self, cells: Row, role: str) -> str:
        """From the role's preferred column. Only Agilent's Well Name stands in for an empty Sample Name."""
        for rank, column in enumerate(self.roles.get(role, ())):
            if (not rank or self.header.words[column] == "wellname") and (found := text(cells[column])) not in (
                "",
                "---",
            ):
                return found
        return ""

    def names(self, cells: Row) -> Well:
        number, sample, target = (self.cell(cells, role) for role in ("well", "sample", "target"))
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
        role = role_of(self.cell(cells, "type"), sample)
        target = target or self._page
        return Well(
            where, sample or None, target or None, None, WellState.NOT_MEASURED, role, dye, number=self._number(cells)
        )

    def wells(self, row: int) -> Iterator[Well]:
        cells = self.sheet.rows[row]
        well = self.names(cells)
        if not (well.position or well.sample or self.is_export):
            raise self.sheet.error(row, "the sample ID is missing. Fill it in on every row.")
        omitted = is_omitted(self.sheet, row, self.cell(cells, "omit"), self.cell(cells, "include"))
        no_amp = word(self.cell(cells, "amp")) == "noamp" or is_ticked(self.sheet, row, self.cell(cells, "noamp"))
        for column in self.header.cts:
            ct, state = read_ct(self.sheet, row, cells[column], self.is_export)
            if word(self.cell(cells, "call")) == "invalid" or (self.header.is_rdes and is_blank(cells[column])):
                ct, state = None, WellState.NOT_MEASURED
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
            )

    def check(self) -> None:
        sheet, header = self.sheet, self.header
        if any(
            header.words.count(header.words[self.roles[role][0]]) > 1
            for role in ("sample", "well")
            if role in self.roles
        ):
            raise sheet.error(
                header.row, "two tables stand side by side. Put one under the other, or on its own sheet."
            )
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

    def details(self, columns: DetailColumns) -> tuple[SampleInfo, ...]:
        words = [
            "" if column in self.roles.get("type", ()) else found for column, found in enumerate(self.header.words)
        ]
        return (
            details_beside(self.sheet, words, self.rows, self.roles["sample"][0], columns)
            if "sample" in self.roles
            else ()
        )


def well_tables(sheet: Sheet, headers: list[Header]) -> list[WellTable]:
    ends = [*(header.row for header in headers[1:]), len(sheet.rows)]
    return [
        WellTable(sheet, header, end)
        for header, end in zip(headers, ends, strict=True)
        if header.cts or header.is_layout
    ]
