"""From dropped paths to readings: which reader takes which file."""

import os
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path

from engine.core.errors import InputError
from engine.core.folders import EXAMPLES
from engine.core.jobs import UNWATCHED, Job
from engine.domain import sample_sheet
from engine.domain.details import DetailColumns
from engine.domain.reading import SAMPLE_SHEET, Claim, Reading, SheetReader
from engine.domain.settings import Settings
from engine.files import sizes
from engine.files.account import Unconfirmed, unread_account
from engine.files.column_mapping import UnknownColumns, apply_mapping
from engine.files.sheet import Sheet
from engine.files.source import Source
from engine.files.text import Unreadable
from engine.workflow.assays import ASSAYS, assay_named, sheet_fields
from engine.workflow.run import RunFile

# What pipelines leave beside their results. Opening these to look inside would take long and find nothing.
_NEVER_INPUT = {".bam", ".bai", ".cram", ".fastq", ".fq", ".fasta", ".fa", ".vcf", ".wig", ".bw", ".rdata", ".rds"}
_NEVER_INPUT |= {".pdf", ".png", ".jpg", ".html", ".log", ".md", ".docx", ".pptx", ".py", ".r", ".sh"}
_IS_CLUTTER = re.compile(r"\.|~\$|(eh)?thumbs\.db$|desktop\.ini$|.*\.lnk$|icon\r$", re.IGNORECASE)


@dataclass(frozen=True)
class Dropped:
    path: Path
    in_folder: bool = False  # found by looking through a folder, so it may be skipped
    kind: str = ""  # a test's key, or SAMPLE_SHEET, where the user has said

    place: Path = field(init=False)
    is_example: bool = field(init=False)

    def __post_init__(self) -> None:
        # Now, since the disk is asked, and that must not be left to the window's thread.
        object.__setattr__(self, "place", self.path.resolve())
        object.__setattr__(self, "is_example", self.path.is_relative_to(EXAMPLES))


@dataclass(frozen=True)
class Loaded:
    dropped: Dropped
    readings: tuple[Reading, ...] = ()
    problem: InputError | None = None

    @property
    def is_read(self) -> bool:
        return bool(self.readings or self.problem)

    @cached_property
    def run_file(self) -> RunFile | None:
        """None if it is no part of a stored run."""
        if not self.readings or self.dropped.is_example:
            return None
        assay = next((reading.assay for reading in self.readings if reading.is_measured), "")
        return RunFile(self.readings[0].file, assay, self.dropped.kind)

    @property
    def skipped(self) -> bool:
        return self.dropped.in_folder and isinstance(self.problem, Unreadable)


def expand(paths: Iterable[Path], job: Job = UNWATCHED) -> list[Dropped]:
    dropped: dict[Path, Dropped] = {}
    for path in paths:
        if not path.is_dir():
            given = Dropped(path)
            dropped[given.place] = given
            continue
        for folder, inner, names in os.walk(path):
            job.check()
            inner[:] = sorted(name for name in inner if not name.startswith((".", "__MACOSX")))
            for name in (name for name in sorted(names) if not _IS_CLUTTER.match(name)):
                job.check()
                found = Dropped(Path(folder, name), in_folder=True)
                dropped.setdefault(found.place, found)
                sizes.within(len(dropped), sizes.FILES, "files", f"The folder {path.name}")
    return list(dropped.values())


def load(dropped: Dropped, settings: Settings, job: Job = UNWATCHED, stand_in: Path | None = None) -> Loaded:
    """Read one file, or a copy that stands in for it. A refusal is returned, so that it never blocks the rest."""
    path = stand_in or dropped.path
    try:
        if not path.is_file():
            raise (Unreadable if path.exists() else InputError)(f"{path} does not exist, or is not a file.")
        if dropped.in_folder and _NEVER_INPUT.intersection(suffix.lower() for suffix in _last_suffixes(path)):
            raise Unreadable(f"{path.name} is not a kind of file that UroCall reads.")
        return Loaded(dropped, tuple(_read(Source(path, job, dropped.path), dropped.kind, settings)))
    except OSError as error:
        problem = InputError(
            f"{path.name} cannot be read: {error.strerror or error}. Close it elsewhere, or copy it here."
        )
        return Loaded(dropped, problem=problem)
    except InputError as problem:
        return Loaded(dropped, problem=problem.with_traceback(None))  # a traceback would keep the whole table alive


def _last_suffixes(path: Path) -> list[str]:
    return path.suffixes[-2:] if path.suffix == ".gz" else [path.suffix]


def _read(source: Source, kind: str, settings: Settings) -> list[Reading]:
    columns = DetailColumns(sheet_fields(), settings.date_order)
    file_readers = [reader for assay in ASSAYS for reader in assay.file_readers] if kind != SAMPLE_SHEET else []
    for reader in file_readers:
        if reader.sniff(source) and (found := reader.read(source, columns)):
            return [replace(each, account=each.account and replace(each.account, fixed=True)) for each in found]
    readings: list[Reading] = []
    unknown: list[Sheet] = []
    for name in sorted(source.sheet_names, key=lambda name: bool(_beside_results_of(name))):
        if any(reading.assay == _beside_results_of(name) and reading.is_export for reading in readings):
            continue
        sheet = source.sheet(name)
        mapped = apply_mapping(sheet, settings.column_mappings)
        owner = mapped.mapping.kind if mapped else _owner(sheet, columns) if sheet.rows else ""
        if owner and (kind != SAMPLE_SHEET or owner == kind):
            found = _read_sheet(owner, mapped.sheet if mapped else sheet, source, columns)
            readings += [replace(each, account=mapped.restated(each.account)) for each in found] if mapped else found
        elif sheet.rows:
            unknown.append(sheet)
    if readings:
        return readings + [
            Reading(assay="", file=source.file, sheet=s.name, kind=f"“{s.name}” not read", account=unread_account(s))
            for s in unknown
        ]
    if not unknown:
        raise Unreadable(f"{source.name} is empty.")
    if kind:
        return list(_read_sheet(kind, unknown[0], source, columns))
    largest = max(unknown, key=lambda sheet: len(sheet.rows))
    raise UnknownColumns(
        largest,
        f"{largest.title}: found no {', '.join(assay.looks_for for assay in ASSAYS)} or sample-sheet header. "
        "Export the results table itself, or drop the file on the window and point at its columns.",
    )


def _read_sheet(owner: str, sheet: Sheet, source: Source, columns: DetailColumns) -> Sequence[Reading]:
    try:
        return _surest(owner, sheet, columns)[1].read(sheet, source, columns)
    except Unconfirmed as question:
        question.kind = owner
        raise


def _surest(owner: str, sheet: Sheet, columns: DetailColumns) -> tuple[Claim, SheetReader]:
    readers = (sample_sheet.READER,) if owner == SAMPLE_SHEET else assay_named(owner).sheet_readers
    best = Claim.NO, readers[-1]
    for reader in readers:
        if best[0] < Claim.CERTAIN and (claim := reader.sniff(sheet, columns)) > best[0]:
            best = claim, reader
    return best


def _owner(sheet: Sheet, columns: DetailColumns) -> str:
    owners = [*(assay.key for assay in ASSAYS if assay.sheet_readers), SAMPLE_SHEET]
    claims = {owner: _surest(owner, sheet, columns)[0] for owner in owners}
    surest = [key for key, claim in claims.items() if claim == max(claims.values()) > Claim.NO]
    if SAMPLE_SHEET in surest:  # its header was recognised, whereas the test went by shape alone
        return SAMPLE_SHEET
    if len(surest) > 1:
        tests = " or for ".join(assay_named(key).short_title for key in surest)
        raise UnknownColumns(sheet, f"{sheet.title} could be a table for {tests}. Point at its columns to say which.")
    return surest[0] if surest else ""


def _beside_results_of(sheet_name: str) -> str:
    return next((assay.key for assay in ASSAYS if any(side in sheet_name.lower() for side in assay.side_sheets)), "")
