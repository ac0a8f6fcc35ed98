"""Writing a report in the format that is asked for. The writers are slow to import, so they load on first use."""

from datetime import datetime
from itertools import count
from pathlib import Path
from typing import Literal

from engine.core.errors import InputError
from engine.core.folders import home, private_home
from engine.core.jobs import UNWATCHED, Job
from engine.domain.document import Document
from engine.domain.letterhead import Letterhead
from engine.domain.report import Report
from engine.domain.settings import Settings
from engine.files.stored import refuse_protected

Format = Literal["pdf", "xlsx"]


def reports_folder(settings: Settings) -> Path:
    """By default inside the private data folder: Documents is often synced to a cloud."""
    return Path(settings.reports_folder) if settings.reports_folder else home() / "reports"


def new_report_path(settings: Settings, form: Format) -> Path:
    """A name that no earlier report has."""
    folder = reports_folder(settings)
    try:
        if not settings.reports_folder:
            private_home()
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(
            f"The reports folder {folder} cannot be made: {error.strerror}. Choose another in Settings."
        ) from error
    stem = f"UroCall {datetime.now():%Y-%m-%d %H%M%S}"
    return next(
        path for copy in count(1) if not (path := folder / f"{stem}{f' ({copy})' * (copy > 1)}.{form}").exists()
    )


def export_report(report: Report, form: Format, path: Path, job: Job = UNWATCHED, who: str = "") -> list[str]:
    """Returns what the user should know of the file."""
    results = [entry.result for entry in report.entries]
    refuse_protected(path, {Path(file.path) for result in results for file in (*result.sources, *result.companions)})
    notes: list[str] = []
    if form == "pdf":
        from engine.reports.pdf import write_report_pdf

        notes = write_report_pdf(report, path, job)
    else:
        from engine.reports.excel import write_report_workbook

        write_report_workbook(report, path, job)
    if records := [entry.signoff.record for entry in report.entries if entry.signoff.record]:
        from engine.records.changes import note_export

        notes += note_export(who, "PDF" if form == "pdf" else "Excel", records)
    return notes


def export_document(document: Document, head: Letterhead, form: Format, path: Path, job: Job = UNWATCHED) -> list[str]:
    if form == "pdf":
        from engine.reports.pdf import write_document_pdf

        return write_document_pdf(document, head, path, job)
    from engine.reports.excel import write_document_workbook

    write_document_workbook(document, path, job)
    return []
