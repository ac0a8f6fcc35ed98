"""From dropped paths to readings: which reader takes which file."""

import os
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

from engine.core.errors import InputError, counted
from engine.core.jobs import UNWATCHED, Job
from engine.domain import sample_sheet
from engine.domain.assay import Context
from engine.domain.reading import SAMPLE_SHEET, Claim, Reading
from engine.files import sizes
from engine.files.column_mapping import UnknownColumns, apply_mapping
from engine.files.sheet import Sheet
from engine.files.source import Source
from engine.files.text import Unreadable
from engine.workflow.assays import ASSAYS, assay_named

# What pipelines leave beside their results. Opening these to look inside would take long and find nothing.
_NEVER_INPUT = {".bam", ".bai", ".cram", ".fastq", ".fq", ".fasta", ".fa", ".vcf", ".wig", ".bw", ".rdata", ".rds"}
_NEVER_INPUT |= {".pdf", ".png", ".jpg", ".html", ".log", ".md", ".docx", ".pptx", ".py", ".r", ".sh"}


@dataclass(frozen=True)
class Dropped:
    path: Path
    in_folder: bool = False  # found by looking through a folder, so it may be skipped
    kind: str = ""  # a test's key, or SAMPLE_SHEET, where the user has said


@dataclass(frozen=True)
class Loaded:
    dropped: Dropped
    readings: tuple[Reading, ...] = ()
    problem: InputError | None = None

    @property
    def skipped(self) -> bool:
        return self.dropped.in_folder and isinstance(self.problem, Unreadable)


def expand(paths: Iterable[Path], job: Job = UNWATCHED) -> list[Dropped]:
    dropped: dict[Path, Dropped] = {}
    for path in paths:
        if not path.is_dir():
            dropped[path.resolve()] = Dropped(path)
            continue
        for folder, inner, names in os.walk(path):
            job.check()
            inner[:] = sorted(name for name in inner if not name.startswith((".", "__MACOSX")))
            for found in (Path(folder, name) for name in sorted(names) if not name.startswith((".", "~$"))):
                dropped.setdefault(found.resolve(), Dropped(found, in_folder=True))
            sizes.within(len(dropped), sizes.FILES, "files", f"The folder {path.name}")
    return list(dropped.values())


def load(dropped: Dropped, context: Context, job: Job = UNWATCHED) -> Loaded:
    """Read one file. A refusal is returned, not raised, so that it never blocks the rest."""
    path = dropped.path
    try:
        if not path.is_file():
            raise (Unreadable if path.exists() else InputError)(f"{path} does not exist, or is not a file.")
        if dropped.in_folder and _NEVER_INPUT.intersection(suffix.lower() for suffix in _last_suffixes(path)):
            raise Unreadable(f"{path.name} is not a kind of file that UroCall reads.")
        return Loaded(dropped, tuple(_read(Source(path, job), dropped.kind, context)))
    except OSError as error:
        problem = InputError(
            f"{path.name} cannot be read: {error.strerror or error}. Close it elsewhere, or copy it here."
        )
        return Loaded(dropped, problem=problem)
    except InputError as problem:
        return Loaded(dropped, problem=problem.with_traceback(None))  # a traceback would keep the whole table alive


def _last_suffixes(path: Path) -> list[str]:
    return path.suffixes[-2:] if path.suffix == ".gz" else [path.suffix]


def read_all(dropped: Sequence[Dropped], context: Context, job: Job = UNWATCHED) -> tuple[list[Reading], list[Path]]:
    """The readings and the skipped files. Any refusal is raised."""
    readings: list[Reading] = []
    skipped = []
    for index, each in enumerate(dropped):
        loaded = load(each, context, job.part(index / len(dropped), (index + 1) / len(dropped), "Reading files"))
        if loaded.skipped:
            skipped.append(each.path)
        elif loaded.problem:
            raise loaded.problem
        readings += loaded.readings
    return readings, skipped


def _read(source: Source, kind: str, context: Context) -> list[Reading]:
    for assay in ASSAYS if kind != SAMPLE_SHEET else ():
        if (found := assay.read_file(source, context)) is not None:
            return list(found)
    readings: list[Reading] = []
    unknown: list[Sheet] = []
    for name in sorted(source.sheet_names, key=lambda name: bool(_beside_results_of(name))):
        if any(reading.assay == _beside_results_of(name) and reading.is_export for reading in readings):
            continue
        sheet = source.sheet(name)
        if pointed := apply_mapping(sheet, context.settings.column_mappings):
            owner, sheet = pointed
        else:
            owner = _owner(sheet, context) if sheet.rows else ""
        if owner and (kind != SAMPLE_SHEET or owner == kind):
            readings += _read_sheet(owner, sheet, source, context)
        elif sheet.rows:
            unknown.append(sheet)
    if readings:
        return readings + [
            Reading(assay="", file=source.file, sheet=s.name, kind=f"“{s.name}” not read") for s in unknown
        ]
    if not unknown:
        raise Unreadable(f"{source.name} is empty.")
    if kind:
        return _read_sheet(kind, unknown[0], source, context)
    largest = max(unknown, key=lambda sheet: len(sheet.rows))
    raise UnknownColumns(
        largest,
        f"{largest.title}: found no Ct (Cq) column, taxon names, genome positions or sample-sheet header. "
        "Export the results table itself, or drop the file on the window and point at its columns.",
    )


def _beside_results_of(sheet_name: str) -> str:
    return next((assay.key for assay in ASSAYS if any(side in sheet_name.lower() for side in assay.side_sheets)), "")


def _owner(sheet: Sheet, context: Context) -> str:
    claims = {assay.key: assay.claim(sheet, context) for assay in ASSAYS}
    claims[SAMPLE_SHEET] = Claim.NO if sample_sheet.find_header(sheet) is None else Claim.LIKELY
    surest = [key for key, claim in claims.items() if claim == max(claims.values()) > Claim.NO]
    if SAMPLE_SHEET in surest:  # its header was recognised, whereas the test went by shape alone
        return SAMPLE_SHEET
    if len(surest) > 1:
        tests = " or for ".join(assay_named(key).short_title for key in surest)
        raise UnknownColumns(sheet, f"{sheet.title} could be a table for {tests}. Point at its columns to say which.")
    return surest[0] if surest else ""


def _read_sheet(owner: str, sheet: Sheet, source: Source, context: Context) -> list[Reading]:
    if owner != SAMPLE_SHEET:
        return list(assay_named(owner).read_sheet(sheet, source, context))
    try:
        infos = sample_sheet.read_sample_sheet(sheet, context.settings.date_order)
    except InputError as problem:
        raise sample_sheet.UnreadSheet(str(problem)) from None
    kind = f"Sample sheet, {counted(len(infos), 'sample')}"
    return [Reading(assay=SAMPLE_SHEET, file=source.file, sheet=sheet.name, kind=kind, infos=infos)]
