"""Writing a report in the format that is asked for. The writers are slow to import, so they load on first use."""

from pathlib import Path
from typing import Literal

from engine.errors import InputError
from engine.jobs import UNWATCHED, Job
from engine.reports.content import Document, Letterhead, Report

Format = Literal["pdf", "xlsx"]


def export_report(report: Report, form: Format, path: Path, job: Job = UNWATCHED) -> None:
    sources = {file.path for entry in report.entries for file in (*entry.result.sources, *entry.result.companions)}
    if str(path.resolve()) in sources:
        raise InputError(f"{path.name} is one of the files that these results came from. Choose another name.")
    if form == "pdf":
        from engine.reports.pdf import write_report_pdf

        write_report_pdf(report, path, job)
    else:
        from engine.reports.excel import write_report_workbook

        write_report_workbook(report, path, job)


def export_document(document: Document, head: Letterhead, form: Format, path: Path, job: Job = UNWATCHED) -> None:
    if form == "pdf":
        from engine.reports.pdf import write_document_pdf

        write_document_pdf(document, head, path, job)
    else:
        from engine.reports.excel import write_document_workbook

        write_document_workbook(document, path, job)
