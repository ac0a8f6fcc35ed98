"""What goes into a report, apart from how it is drawn."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from enum import StrEnum
from pathlib import Path

from engine.charts.shapes import Chart
from engine.errors import InputError
from engine.results import Control, Result
from engine.settings import Settings

Value = str | float | None
_LOGO_BYTES = 2_000_000
LOGO_TYPES = {b"\x89PN": "image/png", b"\xff\xd8\xff": "image/jpeg"}


@dataclass(frozen=True)
class Letterhead:
    name: str = ""
    address: str = ""
    logo: bytes = b""
    paper: str = "a4"


def read_logo(path: str) -> bytes:
    try:
        with Path(path).open("rb") as stream:
            logo = stream.read(_LOGO_BYTES + 1)
    except OSError:
        return b""  # a logo that has moved must not hold up a result
    if len(logo) > _LOGO_BYTES or logo[:3] not in LOGO_TYPES:
        raise InputError(
            f"The logo {Path(path).name} must be a PNG or JPEG of at most 2 MB. Choose another in Settings."
        )
    return logo


def letterhead(settings: Settings) -> Letterhead:
    return Letterhead(settings.lab_name, settings.lab_address, read_logo(settings.logo), settings.paper)


def now() -> str:
    return datetime.now().astimezone().isoformat(timespec="seconds")


def minute(moment: str) -> str:
    return moment[:16].replace("T", " ")


class State(StrEnum):
    DRAFT = "draft"
    RELEASED = "released"
    SUPERSEDED = "superseded"
    RETRACTED = "retracted"


@dataclass(frozen=True)
class Signoff:
    """Where a result stands in the lab's record."""

    scored_at: str
    operator: str = ""
    lot: str = ""
    record: int | None = None  # None if it is not saved
    state: State = State.DRAFT
    version: int = 1
    approver: str = ""
    released_at: str = ""
    amends: int | None = None  # the released record that this corrects
    reason: str = ""
    retest_of: int | None = None

    @property
    def word(self) -> str:
        if self.amends and self.state in (State.DRAFT, State.RELEASED):
            return "Amended" if self.state is State.RELEASED else "Draft amendment"
        return self.state.capitalize()

    @property
    def facts(self) -> list[tuple[str, str]]:
        facts = [
            ("Record", f"{self.record}, version {self.version}" if self.record else ""),
            ("Amends", f"Record {self.amends}. {self.reason}" if self.amends else ""),
            ("Retest of", f"Record {self.retest_of}, which was invalid" if self.retest_of else ""),
            ("Reagent lot", self.lot),
            ("Operator", f"{self.operator or 'Not named'}, {minute(self.scored_at)}"),
            ("Approver", f"{self.approver}, {minute(self.released_at)}" if self.approver else "Not released"),
        ]
        return [fact for fact in facts if fact[1]]


@dataclass(frozen=True)
class Entry:
    result: Result
    signoff: Signoff
    letterhead: Letterhead | None = None  # as it stood when the result was stored


@dataclass(frozen=True)
class Report:
    letterhead: Letterhead
    entries: Sequence[Entry]
    batch_controls: Sequence[Control] = ()

    @property
    def controls(self) -> list[Control]:
        """Those of the tests and folders that these results came from."""
        runs = {(e.result.card.assay, Path(file.path).parent) for e in self.entries for file in e.result.sources}
        return [c for c in self.batch_controls if (c.assay, Path(c.source.path).parent) in runs]


def unsaved_entries(results: Sequence[Result], operator: str, lot: str = "") -> list[Entry]:
    signoff = Signoff(now(), operator, lot)
    return [Entry(result, signoff) for result in results]


@dataclass(frozen=True)
class Table:
    title: str
    header: tuple[str, ...]
    rows: Sequence[tuple[Value, ...]]
    shown: int = 60  # on screen and in the PDF; the workbook has them all

    @property
    def head(self) -> Sequence[tuple[Value, ...]]:
        return self.rows[: self.shown]

    @property
    def numeric(self) -> list[bool]:
        return [not any(isinstance(row[column], str) for row in self.head) for column in range(len(self.header))]

    @property
    def more(self) -> str:
        return (
            f"{len(self.rows) - self.shown:,} more rows are in the Excel report." if len(self.rows) > self.shown else ""
        )


@dataclass(frozen=True)
class Section:
    title: str
    text: str = ""
    facts: Sequence[tuple[str, str]] = ()
    charts: Sequence[Chart] = ()
    tables: Sequence[Table] = ()


@dataclass(frozen=True)
class Document:
    """A validation or study report."""

    title: str
    subtitle: str
    sections: Sequence[Section]
    simulated: bool = False
    signed: bool = False  # ends with a block for the director's signature


def shown(value: Value) -> str:
    if isinstance(value, str):
        return value
    if value is None or value != value:
        return "–"
    if float(value).is_integer():
        return f"{int(value):,}".replace("-", "−")
    return (f"{value:.1e}" if abs(value) < 0.001 else f"{value:.3f}" if abs(value) < 100 else f"{value:,.1f}").replace(
        "-", "−"
    )
