"""Writing a report in the format that is asked for. The writers are slow to import, so they load on first use."""

import threading
from collections.abc import Container
from datetime import datetime
from itertools import chain, count
from pathlib import Path
from typing import Literal

from engine.core.errors import InputError
from engine.core.folders import home, private_home
from engine.core.jobs import UNWATCHED, Job
from engine.domain.document import Document
from engine.domain.letterhead import Letterhead
from engine.domain.report import Entry, Report
from engine.domain.settings import Settings
from engine.files.names import as_file_name
from engine.files.stored import refuse_protected
from engine.workflow.assays import assay_named

Format = Literal["pdf", "xlsx"]


def reports_folder(settings: Settings) -> Path:
    """By default inside the private data folder: Documents is often synced to a cloud."""
    return Path(settings.reports_folder) if settings.reports_folder else home() / "reports"


def new_report_path(settings: Settings, form: Format | Literal[""]) -> Path:
    """A name that no earlier report has. With no format, it is for a folder."""
    folder = reports_folder(settings)
    try:
        if not settings.reports_folder:
            private_home()
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(
            f"The reports folder {folder} cannot be made: {error.strerror}. Choose another in Settings."
        ) from error
    return _unused(folder, f"UroCall {datetime.now():%Y-%m-%d %H%M%S}", form and f".{form}")


def _unused(folder: Path, stem: str, suffix: str, taken: Container[str] = ()) -> Path:
    paths = (folder / f"{stem}{f' ({n})' * (n > 1)}{suffix}" for n in count(1))
    return next(path for path in paths if str(path).casefold() not in taken and not path.exists())


def _refuse_inputs(report: Report, path: Path) -> None:
    results = [entry.result for entry in report.entries]
    refuse_protected(path, {Path(file.path) for result in results for file in (*result.sources, *result.companions)})


def note_in_trail(report: Report, what: str, who: str) -> list[str]:
    if not (records := [entry.signoff.record for entry in report.entries if entry.signoff.record]):
        return []
    from engine.records.changes import note_export

    return note_export(who, what, records)


def export_report(report: Report, form: Format, path: Path, job: Job = UNWATCHED, who: str = "") -> list[str]:
    """Returns what the user should know of the file."""
    _refuse_inputs(report, path)
    if form == "xlsx":
        from engine.reports.excel import write_report_workbook

        write_report_workbook(report, path, job)
        return note_in_trail(report, "Excel", who)
    from engine.reports.pdf import patient_pages

    return patient_pages(report).write(path, job) + note_in_trail(report, "PDF", who)


def export_worksheet(report: Report, path: Path, job: Job = UNWATCHED, who: str = "") -> list[str]:
    from engine.reports.pdf import worksheet

    _refuse_inputs(report, path)
    return worksheet(report).write(path, job) + note_in_trail(report, "Run worksheet", who)


def export_each(report: Report, path: Path, job: Job = UNWATCHED, who: str = "", grouped: bool = False) -> list[str]:
    """A PDF for each result in this folder, or in one below it for each requester if `grouped`. No file is replaced."""
    from engine.reports.pdf import TYPESETTERS, patient_pages

    written: list[Entry] = []
    taken: set[str] = set()
    naming = threading.Lock()

    def write(entry: Entry) -> list[str]:
        place = path / (as_file_name(entry.result.info.requester) or "No requester") if grouped else path
        with naming:
            file = _unused(place, _file_stem(entry), ".pdf", taken)
            taken.add(str(file).casefold())
        refuse_protected(file, ())
        try:
            place.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise InputError(f"The folder {place} cannot be made: {error.strerror}.") from error
        own = patient_pages(Report(entry.letterhead or report.letterhead, [entry])).write(file)
        written.append(entry)
        return own

    try:
        notes = job.part(0, 1, "Writing reports").map(write, report.entries, TYPESETTERS)
    finally:  # those that were written before a Cancel have left the app too
        of_trail = note_in_trail(Report(report.letterhead, written), "PDF", who)
    return [*chain.from_iterable(notes), *of_trail]


def _file_stem(entry: Entry) -> str:
    result, signoff = entry.result, entry.signoff
    day = str(result.info.specimen.collected or (signoff.released_at or signoff.scored_at)[:10])
    status = "" if signoff.word == "Released" else signoff.word
    parts = (result.info.patient.id, result.sample, day, assay_named(result.card.assay).tag, status)
    return " ".join(map(as_file_name, filter(None, parts)))


def export_document(document: Document, head: Letterhead, form: Format, path: Path, job: Job = UNWATCHED) -> list[str]:
    if form == "pdf":
        from engine.reports.document_pdf import write_document_pdf

        return write_document_pdf(document, head, path, job)
    from engine.reports.excel import write_document_workbook

    write_document_workbook(document, path, job)
    return []
