"""The page on which the approver reviews drafts, and releases or holds each."""

from collections.abc import Callable, Collection, Sequence
from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtGui import QColor
from PySide6.QtWidgets import QAbstractItemView, QHeaderView, QTableWidget, QTableWidgetItem

from engine.core.errors import counted, listed
from engine.core.jobs import Job
from engine.domain.finding import Status
from engine.domain.letterhead import letterhead
from engine.domain.report import Entry
from engine.domain.result import Result
from engine.domain.signoff import Standing
from engine.records.review import Decision, decide, reasons_to_hold
from engine.workflow import explain
from gui import icons
from gui.theme import theme
from gui.widgets.basics import STRETCH, button, card, column, field, label, row, tip
from gui.widgets.dialogs import SubmitDialog
from gui.widgets.screen import Screen

RELEASE, HOLD, COMMENT = 0, 1, 7
_HEADER = (
    "Release",
    "Hold",
    "Sample",
    "Patient",
    "Call",
    "Controls",
    "Flags, and why it is held back",
    "Click to comment",
)


def review(parent: Screen, entries: Sequence[Entry], chosen: Collection[int | None] = ()) -> None:
    """`chosen` are the records that the user has selected. With none, all that are ready are ticked."""
    drafts = [entry for entry in entries if entry.signoff.record and entry.signoff.state is Standing.DRAFT]
    ready = [entry for entry in drafts if entry.result.is_verified]
    barred = [entry.result for entry in drafts if not entry.result.is_verified]
    if parent.lab.unreadable:
        parent.messages.add(parent.lab.unreadable, "error")
    elif ready:
        parent.messages.replace_all({})  # an earlier refusal no longer holds
        ReviewPage(parent, ready, chosen, _why_barred(barred)).open()
    elif barred:
        set_up = partial(parent.lab.set_up_wanted.emit, barred[0].card.assay)
        parent.messages.add(_why_barred(barred), actions={"Set up this test…": set_up})
    else:
        parent.messages.add("There is no draft to release here.")


def _why_barred(results: Sequence[Result]) -> str:
    if not results:
        return ""
    models = listed(dict.fromkeys(f"{result.card.title} is {result.model_state.word}" for result in results), 3)
    return (
        f"{counted(len(results), 'draft')} cannot be released: {models}. "
        "With a Verified model in use, open the run again to score it anew."
    )


def _controls(entry: Entry) -> tuple[str, str]:
    states = {check.status for check in entry.result.checks if "control" in check.name.lower()}
    order = (Status.FAILED, Status.WARNING, Status.NO_LIMITS, Status.NOT_ASSESSED, Status.PASSED)
    return next(((status.value, status.tone) for status in order if status in states), ("None", "muted"))


def _patient(entry: Entry) -> str:
    patient = entry.result.info.patient
    person = dict(explain.patient_facts(entry.result.info)).get("Sex and age", "")
    first = "  ·  ".join(filter(None, [patient.id, patient.name])) or "Not named"
    return "\n".join(filter(None, [first, ", born ".join(filter(None, [person, str(patient.born or "")]))]))


class ReviewPage(SubmitDialog):
    def __init__(self, parent: Screen, drafts: Sequence[Entry], chosen: Collection[int | None], barred: str) -> None:
        super().__init__(parent, "Review and release", "Release", lambda _: parent.lab.records_changed.emit())
        self._lab = parent.lab
        self.drafts = sorted(drafts, key=lambda e: (not (reasons_to_hold(e) or e.signoff.held), not e.result.alerts))
        self.table = table = QTableWidget(len(drafts), len(_HEADER))
        table.setAccessibleName("Drafts")
        table.setHorizontalHeaderLabels(_HEADER)
        table.horizontalHeader().setDefaultAlignment(Qt.AlignmentFlag.AlignLeft)
        table.verticalHeader().hide()
        table.verticalHeader().setDefaultSectionSize(46)
        table.setShowGrid(False)
        table.setSelectionMode(QAbstractItemView.SelectionMode.NoSelection)
        table.setEditTriggers(QAbstractItemView.EditTrigger.AllEditTriggers)
        for line, entry in enumerate(self.drafts):
            self._fill(line, entry, not chosen or entry.signoff.record in chosen)
        for place in range(COMMENT - 1):
            table.resizeColumnToContents(place)
        for place in (COMMENT - 1, COMMENT):
            table.horizontalHeader().setSectionResizeMode(place, QHeaderView.ResizeMode.Stretch)
        table.itemChanged.connect(self._ticked)
        self.approver, self.reason = field("Approver"), field("Reason for amending")
        self.approver.setFixedWidth(220)
        self.approver.textChanged.connect(self._sum_up)
        self.reason.setVisible(any(entry.signoff.amends and not entry.signoff.reason for entry in drafts))
        self._remark = label(kind="muted", wrap=True)
        advice = (
            "Releasing locks a result under your name. One that is held back can be released with a comment, "
            f"which goes on its report. {barred}"
        )
        footer = row(self.approver, self.reason, self._remark, button("Cancel", self.reject), self._go)
        footer.setStretch(2, 1)
        header = row(
            label("Review and release", "title"), STRETCH, button("Tick all that are ready", self._tick_ready, "quiet")
        )
        self.setLayout(
            column(header, label(advice, "muted", wrap=True), card(table, margin=8), self._error, footer, margin=18)
        )
        self.resize(parent.window().width() - 60, min(parent.window().height() - 60, 260 + 46 * len(drafts)))
        self._sum_up()
        self.approver.setFocus()

    def _fill(self, line: int, entry: Entry, is_chosen: bool) -> None:
        result, holds = entry.result, reasons_to_hold(entry)
        remarks = [
            *holds,
            *filter(None, [explain.flag_words(result), entry.signoff.changes and f"Amends: {entry.signoff.changes}"]),
        ]
        cells = [
            ("", "ink"),
            ("", "ink"),
            (result.sample, "ink"),
            (_patient(entry), "ink"),
            (
                f"{result.call.word}  {explain.score_of(result) if result.score is not None else ''}",
                result.call.tone,
            ),
            _controls(entry),
            (". ".join(remarks), "cancer" if holds else "amber"),
            (entry.signoff.comment, "ink"),
        ]
        for place, (text, tone) in enumerate(cells):
            self.table.setItem(line, place, item := QTableWidgetItem(text))
            item.setForeground(QColor(theme[tone]))
            item.setFlags(Qt.ItemFlag.ItemIsEnabled)
        self._item(line, 4).setIcon(icons.icon(result.call, result.call.tone, 12))
        self._item(line, 6).setToolTip(tip(" ".join(flag.message for flag in result.alerts)))
        self._item(line, COMMENT).setFlags(Qt.ItemFlag.ItemIsEnabled | Qt.ItemFlag.ItemIsEditable)
        for place, on in ((RELEASE, is_chosen and not holds and not entry.signoff.held), (HOLD, entry.signoff.held)):
            self._item(line, place).setFlags(Qt.ItemFlag.ItemIsEnabled | Qt.ItemFlag.ItemIsUserCheckable)
            self._set(line, place, on)

    def _item(self, line: int, place: int) -> QTableWidgetItem:
        item = self.table.item(line, place)
        assert item
        return item

    def _is_on(self, line: int, place: int) -> bool:
        return self._item(line, place).checkState() == Qt.CheckState.Checked

    def _set(self, line: int, place: int, on: bool) -> None:
        self._item(line, place).setCheckState(Qt.CheckState.Checked if on else Qt.CheckState.Unchecked)

    def _ticked(self, item: QTableWidgetItem) -> None:
        if item.column() in (RELEASE, HOLD) and self._is_on(item.row(), item.column()):
            self._set(item.row(), RELEASE + HOLD - item.column(), False)
        self._sum_up()

    def _tick_ready(self) -> None:
        self.table.blockSignals(True)
        for line, entry in enumerate(self.drafts):
            if not reasons_to_hold(entry) and not self._is_on(line, HOLD):
                self._set(line, RELEASE, True)
        self.table.blockSignals(False)
        self._sum_up()

    def _sum_up(self) -> None:
        ticked = [entry for line, entry in enumerate(self.drafts) if self._is_on(line, RELEASE)]
        self._go.setText(f"Release {counted(len(ticked), 'result')}" if ticked else "Save holds and comments")
        is_same = any(entry.signoff.is_operator(self.approver.text()) for entry in ticked)
        self._remark.setText("You are also the operator. The reports will say so." if is_same else "")

    def _work(self) -> Callable[[Job], object]:
        self.table.setCurrentCell(-1, -1)  # commits a comment under way
        decisions = [
            Decision(
                entry.signoff.record or 0,
                self._is_on(line, RELEASE),
                self._is_on(line, HOLD),
                self._item(line, COMMENT).text(),
            )
            for line, entry in enumerate(self.drafts)
        ]
        approver, reason, settings = self.approver.text(), self.reason.text(), self._lab.settings
        return lambda job: decide(decisions, approver, letterhead(settings), reason)
