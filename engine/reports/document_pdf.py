"""A validation, study or other document as a PDF."""

from pathlib import Path
from typing import Any

from engine.core.clock import minute, now
from engine.core.jobs import UNWATCHED, Job
from engine.domain.document import Document, Table, shown
from engine.domain.letterhead import Letterhead
from engine.files.stored import write_whole
from engine.reports.typesetting import drawn, font_notes, typeset


def _table(table: Table) -> dict[str, Any]:
    rows = [[shown(value) for value in row] for row in table.head]
    return {"title": table.title, "header": table.header, "numeric": table.numeric, "rows": rows, "more": table.more}


def write_document_pdf(document: Document, head: Letterhead, path: Path, job: Job = UNWATCHED) -> list[str]:
    sections = [
        {
            "title": section.title,
            "text": section.text,
            "facts": section.facts,
            "charts": [drawn(chart) for chart in section.charts],
            "tables": [_table(table) for table in section.tables if table.head],
        }
        for section in document.sections
    ]
    data = {
        "title": document.title,
        "subtitle": document.subtitle,
        "date": minute(now()),
        "sections": sections,
        "watermark": "SIMULATED" if document.simulated else "",
        "signed": document.signed,
    }
    pages = typeset("document.typ", [head], data)
    job.step(0.3, "Setting the pages")
    pdf = pages.pdf()
    job.check()
    write_whole(path, pdf)
    return font_notes(pages.spellings)
