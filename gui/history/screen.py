"""The History screen: stored results, controls across runs, and the audit trail."""

from collections.abc import Callable
from datetime import date, timedelta
from functools import partial
from operator import itemgetter
from pathlib import Path

from PySide6.QtCore import QDate
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QDateEdit, QSplitter, QTabWidget, QWidget

from engine.core.errors import counted
from engine.core.jobs import Job
from engine.domain.document import Document, Section, Table
from engine.domain.letterhead import letterhead
from engine.domain.reading import SAMPLE_SHEET
from engine.domain.report import Entry, Report
from engine.domain.result import Call
from engine.domain.signoff import Standing
from engine.files.source import SourceFile
from engine.records import backup, diagnoses, lab_system, queries, trends
from engine.records.diagnoses import Matched
from engine.records.erasure import what_would_go
from engine.records.queries import Listed, Search
from engine.reports.export import Format, export_document
from engine.workflow.assays import ASSAYS
from engine.workflow.diagnosis_sheet import read_diagnoses
from gui.assays.registry import TOOLS
from gui.history import actions
from gui.history.diagnoses import ask_for_diagnosis, ask_to_enter_sheet
from gui.lab import Lab
from gui.report_exports import ReportExports
from gui.results.patient import PatientPane
from gui.results.review import review
from gui.results.worklist import result_columns
from gui.tasks import Runner
from gui.widgets.basics import STRETCH, button, card, chooser, field, label, menu_button, panel, row
from gui.widgets.dialogs import ask_file
from gui.widgets.screen import Screen
from gui.widgets.sections import SectionsView
from gui.widgets.table import FIT, Column, ItemTable

_BETWEEN = "between"
_PERIODS = {"": "Any date", "0": "Today", "7": "Last 7 days", "30": "Last 30 days", _BETWEEN: "Between…"}
_STATES = {"": "Current", Standing.DRAFT: "Drafts", Standing.RELEASED: "Released", "all": "All versions"}


class HistoryScreen(Screen):
    def __init__(self, lab: Lab) -> None:
        super().__init__(lab)
        self.listing, self.opening, self.reading = Runner(self), Runner(self), Runner(self)
        for runner in (self.listing, self.opening, self.reading):
            runner.failed.connect(self.messages.problem)
        self.tabs = QTabWidget()
        self.tabs.addTab(self._results_tab(), "Results")
        for tools in TOOLS:
            for title, tab in tools.history_tabs(self).items():
                self.tabs.addTab(tab, title)
        widths = {"When": FIT, "What": FIT, "Record": 70, "Sample": FIT, "Who": 140, "Account": 110, "Detail": 0}
        self.trail_search = field("Search the trail")
        self.trail_search.textChanged.connect(self.refresh)
        self.trail = ItemTable(
            "Audit trail", [Column(name, itemgetter(at), width) for at, (name, width) in enumerate(widths.items())]
        )
        self.tabs.addTab(
            card(
                label(
                    "The latest 1,000 entries. Names are as typed, and accounts as the computer "
                    "gives them: this is not a login.",
                    "small",
                ),
                row(self.trail_search, button("Export…", self._export_trail, hint="Every entry that fits, as Excel")),
                self.trail,
                margin=10,
            ),
            "Audit trail",
        )
        self.tabs.currentChanged.connect(self.refresh)

        self._release, self._amend = (
            button("Release…", self._ask_release),
            button("Amend…", lambda: self._with_entry(actions.ask_to_amend)),
        )
        self._diagnose = button("Diagnosis…", self._ask_diagnosis, hint="Or drop a sheet of diagnoses on this screen")
        self._reopen = button("Open run", self._open_run, hint="With its files, layouts and exclusions")
        self._release.setShortcut("Ctrl+R")
        self.exports = ReportExports(self, self._take_report)
        self.table.scope_changed.connect(self._enable)
        more = {
            "Enter a sheet of diagnoses…": self._choose_diagnoses,
            "Export released results as CSV…": lambda: self.save_as(
                "released.csv", _export_released, what="CSV for the lab system"
            ),
            "Save this result's stored files…": self._save_copies,
            "Back up…": lambda: self.save_as(
                f"UroCall backup {date.today()}.zip", lambda path, job: backup.back_up(path), what="a backup"
            ),
            "Restore a backup…": lambda: actions.ask_to_restore(self),
            "Retract this result…": lambda: self._with_entry(actions.ask_to_retract),
            "Erase this patient…": self._ask_erase,
            "Erase a set-up patient…": lambda: actions.ask_to_erase_set_up_patient(self),
        }
        self.lay_out(
            row(
                label("History", "title"),
                STRETCH,
                menu_button("More", more),
                self._reopen,
                self._diagnose,
                self._amend,
                self._release,
                *self.exports.buttons,
            ),
            self.tabs,
        )
        lab.records_changed.connect(self.refresh)
        lab.records_replaced.connect(self.refresh)

    def _results_tab(self) -> QWidget:
        self.search = field("Search sample, patient, name, model, lot, file or date (2027-01-31)")
        self.search.setClearButtonEnabled(True)
        self.search.textChanged.connect(self.refresh)
        self.filters = [
            chooser("Test", {"": "All tests"} | {assay.key: assay.short_title for assay in ASSAYS}),
            chooser("Call", {"": "All calls"} | {call: call.word for call in Call}),
            chooser("Status", _STATES),
            chooser("Date", _PERIODS),
        ]
        for each in self.filters:
            each.currentIndexChanged.connect(self.refresh)
        self.dates = [QDateEdit(QDate.currentDate().addDays(days)) for days in (-30, 0)]
        for box, name in zip(self.dates, ("From", "To"), strict=True):
            box.setAccessibleName(name)
            box.setCalendarPopup(True)
            box.setDisplayFormat("yyyy-MM-dd")
            box.dateChanged.connect(self.refresh)
        self._range = panel(row(STRETCH, label("Scored from"), self.dates[0], label("to"), self.dates[1]))
        self._range.hide()
        columns = result_columns(lambda found: found)
        columns += [
            Column(
                "Diagnosis",
                lambda found: found.diagnosis.capitalize(),
                FIT,
                wanted=lambda rows: any(found.diagnosis for found in rows),
            ),
            Column("Scored", lambda found: found.signoff.scored_at[:10], FIT),
        ]
        self.table, self._found = (
            ItemTable("Stored results", columns, lambda found: found.signoff.record),
            label(kind="small"),
        )
        self.table.current_changed.connect(self._open)
        self.result, self.patient, self.own_trail = PatientPane(), SectionsView(), SectionsView()
        self.result.set_up.connect(self.lab.set_up_wanted)
        self.details = QTabWidget()
        for title, page in (
            ("This result", self.result),
            ("Patient over time", self.patient),
            ("Trail", self.own_trail),
        ):
            self.details.addTab(page, title)
        self.details.currentChanged.connect(self._open)
        splitter = QSplitter(childrenCollapsible=False, handleWidth=12)
        splitter.addWidget(card(self.search, row(*self.filters), self._range, self.table, self._found, margin=10))
        splitter.addWidget(self.details)
        splitter.setStretchFactor(1, 1)
        splitter.setSizes([700, 480])
        return splitter

    def showEvent(self, event: QShowEvent) -> None:
        self.refresh()

    def refresh(self) -> None:
        if not self.isVisible():
            return
        if self.tabs.currentIndex() == 0:
            assay, call, state, days = (each.currentData() for each in self.filters)
            self._range.setVisible(days == _BETWEEN)
            period = [str(date.today() - timedelta(int(days))) if days.isdecimal() else "", ""]
            since, until = sorted(box.text() for box in self.dates) if days == _BETWEEN else period
            wanted = Search(self.search.text(), assay, call, state, since, until)
            self.listing.start(lambda job: queries.search(wanted), self._list)
        elif self.trail.isVisible():
            text = self.trail_search.text()
            self.listing.start(
                lambda job: queries.audit_trail(text=text),
                lambda trail: self.trail.show_items(trail.rows, select=False),
            )
        self._enable()

    def _list(self, found: list[Listed]) -> None:
        self.table.show_items(found)
        many = (
            f"The latest {len(found)} results. Search to find older ones."
            if len(found) == Search().most
            else counted(len(found), "result")
        )
        self._found.setText(
            many if found else "Nothing found. Results are saved here as they are scored; examples are not."
        )

    def _open(self) -> None:
        self._enable()
        found: Listed | None = self.table.current
        tab = self.details.currentIndex()
        if found is None:
            self.opening.cancel()
            self._opened((None, []))
            return

        def work(job: Job) -> tuple[Entry | None, list[Section]]:
            (entry,) = queries.entries([found.signoff.record or 0])
            if tab == 0:
                return entry, []
            everything = queries.patient_entries(found.signoff.record or 0)
            if tab == 1:
                return entry, [trends.patient_section(everything)]
            trail: Table = queries.audit_trail(
                [each.signoff.record or 0 for each in everything if each.result.sample == found.sample]
            )
            return entry, [Section(f"Every version of {found.sample}", tables=[trail])]

        self.opening.start(work, self._opened)

    def _opened(self, found: tuple[Entry | None, list[Section]]) -> None:
        self.result.show_entry(found[0])
        for view in (self.patient, self.own_trail):
            view.show_sections(found[1] if view is self.details.currentWidget() else [])

    def _enable(self) -> None:
        found: Listed | None = self.table.current if self.tabs.currentIndex() == 0 else None
        self._release.setEnabled(
            found is not None and any(each.signoff.state is Standing.DRAFT for each in self.table.scope)
        )
        self._amend.setEnabled(found is not None and found.signoff.state is Standing.RELEASED)
        self.exports.show_count(len(self.table.scope) if found else 0)
        for each in (self._diagnose, self._reopen):
            each.setEnabled(found is not None)

    def _entry(self) -> Entry | None:
        """The current row's result, once it has arrived."""
        found, entry = self.table.current, self.result.entry
        if found and entry and entry.signoff.record == found.signoff.record:
            return entry
        self.messages.add("Select a result first.")
        return None

    def _with_entry(self, ask: Callable[[Screen, Entry], None]) -> None:
        if entry := self._entry():
            ask(self, entry)

    def _ask_erase(self) -> None:
        if entry := self._entry():
            record = entry.signoff.record or 0
            self.opening.queue(lambda job: what_would_go(record), partial(actions.ask_to_erase, self, entry))

    def _ask_diagnosis(self) -> None:
        if entry := self._entry():
            record = entry.signoff.record or 0
            self.opening.queue(lambda job: diagnoses.outcome_of(record), partial(ask_for_diagnosis, self, entry))

    def _choose_diagnoses(self) -> None:
        if path := ask_file(self, "Enter a sheet of diagnoses"):
            self.take_diagnoses(path)

    def take_diagnoses(self, path: Path, otherwise: Callable[[], None] | None = None) -> None:
        """`otherwise` takes a file that turns out to hold measurements."""
        settings, assay = self.lab.settings, self.filters[0].currentData()

        def work(job: Job) -> Matched:
            return diagnoses.match_sheet(read_diagnoses(path, settings, "" if otherwise else SAMPLE_SHEET), assay)

        def read(matched: Matched) -> None:
            if matched.lines:
                ask_to_enter_sheet(self, path, matched)
            elif otherwise:
                otherwise()

        self.reading.start(work, read)

    def _ask_release(self) -> None:
        records = [found.signoff.record for found in self.table.scope if found.signoff.state is Standing.DRAFT]
        self.opening.queue(lambda job: queries.entries(records), partial(review, self))

    def _open_run(self) -> None:
        if entry := self._entry():
            self.lab.run_wanted.emit(entry.signoff.run)

    def _export_trail(self) -> None:
        text, settings = self.trail_search.text(), self.lab.settings

        def write(path: Path, job: Job) -> list[str]:
            section = Section(
                "Audit trail", f"Entries with “{text}”" if text else "", tables=[queries.audit_trail(None, -1, text)]
            )
            return export_document(Document("Audit trail", "", [section]), letterhead(settings), "xlsx", path, job)

        self.export("xlsx", write, "the audit trail")

    def _take_report(self, send: Callable[[Callable[[], Report]], object]) -> None:
        if records := sorted(found.signoff.record for found in self.table.scope):
            send(lambda: queries.stored_report(records))

    def export_all(self, form: Format) -> None:
        self.exports.export(form)

    def print_all(self) -> None:
        self.exports.print()

    def _save_copies(self) -> None:
        if entry := self._entry():
            for file in (*entry.result.sources, *entry.result.companions):
                self._save_copy(file)

    def _save_copy(self, file: SourceFile) -> None:
        self.save_as(Path(file.name).name, lambda path, job: queries.save_stored_copy(file, path), what="a stored file")


def _export_released(path: Path, job: Job) -> None:
    lab_system.export_released(path)
