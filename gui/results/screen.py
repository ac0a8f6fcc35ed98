"""The Results screen: from a drop to a report."""

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtGui import QCursor, QResizeEvent
from PySide6.QtWidgets import QFrame, QMenu, QSplitter, QStackedWidget

from engine.core.errors import counted, listed
from engine.domain.assay import ReadingsExport
from engine.domain.correction import Correction
from engine.domain.finding import Status
from engine.domain.letterhead import letterhead
from engine.domain.report import Report
from engine.records import runs
from engine.reports.export import Format
from engine.workflow import explain
from engine.workflow.assays import ASSAYS
from engine.workflow.examples import example_files
from engine.workflow.open_batch import SHEET_REMOVED
from gui.files.panel import FilesPanel
from gui.lab import Lab
from gui.problems import Problems
from gui.report_exports import ReportExports
from gui.results.empty import EmptyState
from gui.results.identity import MatchDialog, ask_for_details
from gui.results.patient import PatientPane
from gui.results.review import review
from gui.results.run_facts import RunFacts
from gui.results.worklist import Worklist
from gui.results.workspace import Workspace
from gui.tasks import Runner
from gui.widgets.basics import (
    STRETCH,
    button,
    card,
    column,
    label,
    literal,
    panel,
    row,
    scrolling,
)
from gui.widgets.dialogs import Dialog, ask_files, ask_folder
from gui.widgets.messages import Actions, Progress
from gui.widgets.screen import Screen
from gui.widgets.text import RichText, span, table_html


class ResultsScreen(Screen):
    def __init__(self, lab: Lab) -> None:
        super().__init__(lab)
        self.workspace = workspace = Workspace(lab, self)
        self.files = files = workspace.files
        self.problems = Problems(files, self)
        self._for_patient = {
            button(words, partial(self._act_on_patient, action), "quiet"): assay
            for tools in self.problems.tools
            for assay, words, action in tools.for_patient()
        }
        self.worklist = Worklist()
        self.patient = PatientPane(*self._for_patient, button("Edit details…", self._edit_details, "quiet"))
        self.worklist.table.current_changed.connect(self._show_patient)
        self.patient.set_up.connect(lab.set_up_wanted)
        self.splitter = QSplitter(childrenCollapsible=False, handleWidth=12)
        left = column(self._run_card(), card(self.worklist, margin=10))
        left.setStretch(1, 1)
        self.splitter.addWidget(panel(left))
        self.splitter.addWidget(self.patient)
        self.splitter.setStretchFactor(1, 1)
        self.splitter.setSizes([650, 510])
        self._pages = QStackedWidget()
        self._pages.setMinimumHeight(380)  # or the start screen, even when hidden, would size the window
        self.empty = EmptyState(self.open_files, self.open_folder, lambda assay: self.take_files(example_files(assay)))
        self.empty.run_chosen.connect(workspace.open_run)
        self._pages.addWidget(self.empty)
        self._pages.addWidget(self.splitter)
        progress = Progress(files.reading, "Reading"), Progress(workspace.scoring, "Scoring", workspace.cancel_scoring)
        self.facts = RunFacts(workspace)
        self.tray.hold(self.problems)
        self.lay_out(self._header(), self.facts, *progress, self._pages)

        self.file_list.refreshed.connect(self._show_files)
        files.changed.connect(self._show_files)
        workspace.changed.connect(self._show_batch)
        for runner in (files.reading, workspace.scoring, workspace.saving):
            runner.busy_changed.connect(self._enable)
        for runner in (files.reading, workspace.scoring):
            runner.failed.connect(self.messages.problem)
        workspace.run_changed.connect(self._show_run)
        self.listing = Runner(self)
        self.listing.failed.connect(self.messages.problem)
        workspace.saving.busy_changed.connect(self._list_waiting)
        lab.run_wanted.connect(workspace.open_run)
        for tools in self.problems.tools:
            tools.editing_changed.connect(workspace.hold_saving)
        self._show_files()
        self.problems.show_problems([])

    def _header(self) -> QFrame:
        self._title = label("Results", "title")
        hint = "Review the drafts in view, and release or hold each"
        self._release = button("Release…", lambda: self.workspace.when_saved(self._ask_release), hint=hint)
        self.exports = ReportExports(self, self._take_report)
        self.worklist.table.scope_changed.connect(self._enable)
        self._release.setShortcut("Ctrl+R")
        return panel(row(self._title, STRETCH, self._release, *self.exports.buttons))

    def resizeEvent(self, event: QResizeEvent) -> None:
        self.file_list.show_up_to(max(3, (self.height() - 400) // 80))

    def _run_card(self) -> QFrame:
        self._count, self.file_list, self._controls = label(kind="strong"), FilesPanel(self.files, rows=3), RichText()
        self.file_list.opened.connect(self.problems.open_file)
        self._for_kinds = [each for tools in self.problems.tools for each in tools.buttons()]
        self._for_tests = [
            (button(export.label, partial(self._export, export), "quiet"), assay.key)
            for assay in ASSAYS
            for export in assay.exports
        ]
        self._details = button("Details", self._show_controls, "quiet")
        actions = (
            *(each for each, _ in (*self._for_kinds, *self._for_tests)),
            button("Add…", self.open_files, "quiet"),
            button(
                "Clear", self.files.clear, "quiet", "Close this run. It stays in History, and opens again from there."
            ),
        )
        self._controls.setAlignment(Qt.AlignmentFlag.AlignVCenter)
        controls = row(self._controls, self._details)
        controls.setStretch(0, 1)
        return panel(
            column(row(self._count, STRETCH, *actions, gap=0), self.file_list, controls, gap=3, margin=10), "card"
        )

    def take_files(self, paths: Sequence[Path]) -> None:
        if paths:
            self.files.add(paths)

    def open_files(self) -> None:
        self.take_files(ask_files(self))

    def open_folder(self) -> None:
        self.take_files(list(filter(None, [ask_folder(self)])))

    def _show_files(self) -> None:
        items, skipped = self.files.batch.files, len(self.files.batch.skipped)
        self._count.setText(counted(len(items), "file") + (f", {skipped} skipped" if skipped else ""))
        readings = self.files.batch.one_of_each_kind
        for each, is_for in self._for_kinds:
            each.setVisible(any(map(is_for, readings)))
        for each, assay in self._for_tests:
            each.setVisible(any(reading.assay == assay for reading in readings))
        self._pages.setCurrentIndex(int(bool(items)))
        self._enable()

    def _show_batch(self) -> None:
        workspace = self.workspace
        self.worklist.show_entries(workspace.entries)
        is_withheld = workspace.unsaved == workspace.saved.withheld  # else the record could not be written
        retry = {"Replace it with these" if is_withheld else "Try again": partial(workspace.save, is_withheld)}
        more: dict[str, Actions] = {workspace.unsaved: retry} if workspace.unsaved else {}
        batch, placed = self.files.batch, workspace.placed
        if workspace.batch.run is None and (question := batch.replacement_question):
            more[question] = {
                "Another run": workspace.start_another_run,
                "A correction": partial(self._go_on, batch.accept_replacement),
            }
        elif SHEET_REMOVED in workspace.batch.notes:
            more[SHEET_REMOVED] = {"Score without one": partial(self._go_on, batch.go_without_sheet)}
        for number, words in workspace.saved.repeats.items():
            adding: Actions = {f"Add these files to run {number}": partial(workspace.add_to_run, number)}
            more[words] = {} if workspace.saved.has_released else adding
        if placed.left and placed.left not in workspace.saved.repeats and not workspace.saved.has_released:
            more[placed.note] = {f"Add them to run {placed.left}": partial(workspace.add_to_run, placed.left)}
        notes = [*([] if placed.left else filter(None, [placed.note])), *workspace.batch.notes, *workspace.saved.notes]
        self._title.setText(f"Run {workspace.saved.run}" if workspace.saved.run else "Results")
        if workspace.batch.unlisted:
            more[workspace.batch.unlisted_note] = {"Match…": self._match} if workspace.batch.spare_entries else {}
        by_hand = [each.info.sample for each in workspace.batch.by_hand]
        undo = {f"Matched or typed by hand: {listed(by_hand)}.": {"Undo…": self._undo_by_hand}} if by_hand else {}
        self.problems.show_problems(workspace.batch.problems, notes, more, undo)
        states = [control.status for control in workspace.batch.controls]
        counts = [
            (f"{states.count(status)} {'with ' if status is Status.NO_LIMITS else ''}{status.lower()}", status.tone)
            for status in (Status.FAILED, Status.WARNING, Status.NOT_ASSESSED, Status.NO_LIMITS, Status.PASSED)
            if status in states
        ]
        counts = counts or [("not assessed, as these files hold none", "muted")]
        self._controls.compose(
            lambda: (
                span("Controls: ", style="font-weight:600") + ", ".join(span(*count) for count in counts)
                if workspace.entries
                else ""
            )
        )
        self._details.setVisible(bool(states))
        self._enable()

    def _go_on(self, answer: Callable[[], None]) -> None:
        answer()
        self.files.announce()

    def _match(self) -> None:
        batch = self.workspace.batch
        MatchDialog(self, self.files, batch.unlisted, batch.spare_entries).open()

    def _undo_by_hand(self) -> None:
        menu = QMenu(self)
        for each in self.workspace.batch.by_hand:
            nothing_said = Correction(each.said.sample, each.said.files)
            menu.addAction(literal(f"Undo for {each.said.sample}"), partial(self.files.correct, [nothing_said]))
        menu.popup(QCursor.pos())

    def _show_patient(self) -> None:
        self.patient.show_entry(entry := self.worklist.table.current)
        for each, assay in self._for_patient.items():
            each.setVisible(entry is not None and entry.result.card.assay == assay)

    def _act_on_patient(self, action: Callable[[str], None]) -> None:
        if self.workspace.settled and (entry := self.patient.entry):
            action(entry.result.sample)

    def _edit_details(self) -> None:
        if self.workspace.settled and (entry := self.patient.entry):
            assay = entry.result.card.assay
            ask_for_details(self, self.files, assay, self.workspace.batch.identities[assay, entry.result.sample])

    def _show_run(self) -> None:
        self.worklist.search.clear()
        self.worklist.show_entries([])  # so that no selection carries over to a sample of the same ID
        self.messages.replace_all({})

    def _list_waiting(self) -> None:
        if not self.files.batch.files and self.workspace.settled and not self.workspace.saving.busy:
            self.listing.start(lambda job: runs.waiting(), self.empty.show_waiting)

    def _enable(self) -> None:
        ready = bool(self.workspace.entries) and self.workspace.settled
        self.exports.show_count(len(self.worklist.table.scope) * ready)
        self._release.setEnabled(ready and any(entry.signoff.record for entry in self.workspace.entries))

    def _ask_release(self) -> None:
        table = self.worklist.table
        review(self, table.items, [entry.signoff.record for entry in table.picked])

    def _take_report(self, send: Callable[[Callable[[], Report]], object]) -> None:
        def go() -> None:
            settings, entries, controls = self.lab.settings, self.worklist.table.scope, self.workspace.batch.controls
            if entries:
                send(lambda: Report(letterhead(settings), entries, controls))

        self.workspace.when_saved(go)

    def export_all(self, form: Format) -> None:
        self.exports.export(form)

    def print_all(self) -> None:
        self.exports.print()

    def _export(self, export: ReadingsExport) -> None:
        batch = self.files.batch
        self.save_as(
            export.file_name,
            partial(export.write, batch.readings, dict(batch.run.answers)),
            *export.other_suffixes,
            what=export.file_name,
        )

    def _show_controls(self) -> None:
        controls = sorted(
            explain.brief_controls(self.workspace.batch.controls), key=lambda control: control.status is Status.PASSED
        )
        rows = [(c.plate or c.source.name, c.kind, c.target, c.found, (c.status, c.status.tone)) for c in controls]
        dialog = Dialog(self, "Controls")
        table = RichText(lambda: table_html(("Run", "Control", "For", "Found", "State"), rows))
        dialog.setLayout(
            column(
                scrolling(card(label("The run's controls", "heading"), table, STRETCH)),
                row(STRETCH, button("Close", dialog.accept)),
                margin=16,
            )
        )
        dialog.resize(860, 380)
        dialog.open()
