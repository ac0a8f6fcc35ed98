"""The buttons that send results out, for any screen that lists them."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from PySide6.QtCore import QRect, Qt
from PySide6.QtGui import QImage, QPagedPaintDevice, QPainter

from engine.core.errors import InputError, counted
from engine.core.jobs import Job
from engine.domain.report import Report
from engine.reports.export import Format, export_each, export_report, export_worksheet, note_in_trail
from gui.widgets.basics import button, menu_button
from gui.widgets.screen import Screen

MOST_PRINTED = 100
Take = Callable[[Callable[[Callable[[], Report]], object]], None]  # hands over a way to make the report, when it can


class ReportExports:
    def __init__(self, screen: Screen, take: Take) -> None:
        self._screen, self._take = screen, take
        more: dict[str, Callable[[], None]] = {
            "Print…": self.print,
            "Run worksheet": self.worksheet,
            "A folder for each requester": partial(self.each, grouped=True),
            "One PDF of them all…": partial(self.save_as, "pdf"),
            "Excel workbook to another place…": partial(self.save_as, "xlsx"),
        }
        hint = "A file for each selected result, into the reports folder. Ctrl+A in the list selects all."
        self._pdf = button("Export PDFs", self.each, "primary", hint)
        excel = button("Export Excel", self.excel, hint="Into the reports folder")
        self.buttons = [menu_button("Other exports", more), excel, self._pdf]

    def show_count(self, count: int) -> None:
        """Of the results that an export would take."""
        self._pdf.setText(f"Export {counted(count, 'PDF')}" if count else "Export PDFs")
        for each in self.buttons:
            each.setEnabled(bool(count))

    def export(self, form: Format) -> None:
        self.each() if form == "pdf" else self.excel()

    def _send(self, send: Callable[..., None], write: Callable[..., list[str]]) -> None:
        who = self._screen.lab.settings.operator

        def go(make: Callable[[], Report]) -> None:
            made: list[Report] = []

            def work(path: Path, job: Job) -> list[str]:
                made.append(make())
                return write(made[0], path=path, job=job, who=who)

            send(work, contents=lambda: counted(len(made[0].entries), "result"))

        self._take(go)

    def each(self, grouped: bool = False) -> None:
        self._send(partial(self._screen.export, ""), partial(export_each, grouped=grouped))

    def excel(self) -> None:
        self._send(partial(self._screen.export, "xlsx"), partial(export_report, form="xlsx"))

    def worksheet(self) -> None:
        self._send(partial(self._screen.export, "pdf"), export_worksheet)

    def save_as(self, form: Format) -> None:
        self._send(partial(self._screen.save_as, f"UroCall report.{form}"), partial(export_report, form=form))

    def print(self) -> None:
        self._take(lambda make: self._screen.writing.queue(lambda job: _pictures(make(), job), self._ask_printer))

    def _ask_printer(self, made: tuple[Report, list[bytes]]) -> None:
        from PySide6.QtPrintSupport import QPrintDialog, QPrinter

        screen, (report, pages), printer = self._screen, made, QPrinter(QPrinter.PrinterMode.HighResolution)
        printer.setFullPage(True)  # the pages have their own margins
        dialog = QPrintDialog(printer, screen)
        dialog.setOption(QPrintDialog.PrintDialogOption.PrintPageRange, False)
        if dialog.exec():
            who = screen.lab.settings.operator
            screen.writing.queue(lambda job: _print(pages, printer, report, who), partial(self._printed, len(pages)))

    def _printed(self, count: int, notes: list[str]) -> None:
        self._screen.messages.add(" ".join([f"Sent {counted(count, 'report')} to the printer.", *notes]), "done")


def _pictures(report: Report, job: Job) -> tuple[Report, list[bytes]]:
    from engine.reports.pdf import patient_pages

    if len(report.entries) > MOST_PRINTED:
        raise InputError(f"Select at most {MOST_PRINTED} results to print, or save one PDF of them all and print that.")
    pages = []
    for done, entry in enumerate(report.entries):
        job.step(done / len(report.entries), "Setting the pages")
        pages += patient_pages(Report(entry.letterhead or report.letterhead, [entry])).pictures()
    return report, pages


def _print(pages: list[bytes], printer: QPagedPaintDevice, report: Report, who: str) -> list[str]:
    painter = QPainter()
    if not painter.begin(printer):
        raise InputError("The printer did not take the reports. Check it, or export them as PDF.")
    for number, page in enumerate(pages):
        if number:
            printer.newPage()
        picture = QImage.fromData(page)
        size = picture.size().scaled(painter.viewport().size(), Qt.AspectRatioMode.KeepAspectRatio)
        painter.drawImage(QRect(0, 0, size.width(), size.height()), picture)
    painter.end()
    return note_in_trail(report, "Printed", who)
