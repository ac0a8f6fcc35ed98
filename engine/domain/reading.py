"""What a file holds, and the readers that find it out."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from enum import IntEnum
from typing import TypeVar

from engine.core.errors import counted, listed
from engine.domain.details import DetailColumns
from engine.domain.sample_info import SampleInfo
from engine.files.account import Account
from engine.files.sheet import Sheet
from engine.files.source import Source, SourceFile

SAMPLE_SHEET = "samples"


@dataclass(frozen=True, kw_only=True, eq=False)
class Reading:
    """What one file, or one sheet of it, holds. Each test has its own kinds."""

    assay: str
    file: SourceFile
    kind: str  # for the user: "Ct table, 96 wells"
    sheet: str = ""
    infos: tuple[SampleInfo, ...] = ()  # patients' details, from a sample sheet or beside the measurements
    account: Account | None = None  # if it is a table
    left_out: tuple[str, ...] = ()  # a sentence for anything else in the file that was not used
    is_export: bool = False  # written by an instrument, not by hand
    edited: bool = False  # changed by the user since it was read

    @property
    def title(self) -> str:
        return f"{self.file.name}, sheet “{self.sheet}”" if self.sheet else self.file.name

    @property
    def is_measured(self) -> bool:
        """It holds a run's own data, and not what may serve many runs, such as a layout."""
        return self.assay not in ("", SAMPLE_SHEET)

    @property
    def edit_key(self) -> str:
        """The same under any file name."""
        return f"{self.file.sha256}/{self.sheet}"

    @property
    def summary(self) -> str:
        unused = len(self.account.unused_columns) if self.account and self.assay and not self.is_export else 0
        return f"{self.kind}, {counted(unused, 'column')} not used" if unused else self.kind

    @property
    def rows_passed_over(self) -> str:
        """In a table made by hand, a row that looks like a summary may be a patient's."""
        if not self.account or self.is_export or self.account.fixed:
            return ""
        rows = [f"{line} (“{first}”)" for line, first in self.account.unused_rows if first.isalpha() and len(first) < 4]
        return f"{self.title}: not read, as it may be a summary: row {listed(rows)}." if rows else ""

    @property
    def sample_ids(self) -> Sequence[str]:
        """Those that the file itself names."""
        return [info.sample for info in self.infos]

    @property
    def key(self) -> str:
        return f"{self.file.sha256[:16]}/{self.file.name}/{self.sheet}"


class Claim(IntEnum):
    """How sure a reader is that a table is its own. The surest takes it; a tie between two tests is an error."""

    NO = 0
    POSSIBLE = 1
    LIKELY = 2
    CERTAIN = 3


Kind = TypeVar("Kind", bound=Reading)


def of_kind(readings: Sequence[Reading], kind: type[Kind]) -> list[Kind]:
    return [reading for reading in readings if isinstance(reading, kind)]


@dataclass(frozen=True)
class FileReader:
    """A format with a signature of its own. `read` may return nothing, to have the file tried as a table."""

    sniff: Callable[[Source], bool]
    read: Callable[[Source, DetailColumns], Sequence[Reading]]


@dataclass(frozen=True)
class SheetReader:
    """A format that is a grid of cells."""

    sniff: Callable[[Sheet, DetailColumns], Claim]
    read: Callable[[Sheet, Source, DetailColumns], Sequence[Reading]]
