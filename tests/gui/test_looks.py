"""What must hold on every screen, however long the names and however many the messages."""

import pytest
from PySide6.QtCore import QDate, Qt
from PySide6.QtPrintSupport import QPrintDialog
from PySide6.QtWidgets import QAbstractButton, QAbstractItemView, QAbstractSpinBox, QComboBox, QHeaderView, QLineEdit

from engine.charts.palette import DARK
from engine.records import queries
from engine.workflow.settings_file import load_settings
from gui.theme import theme
from tests.gui.test_history import COUNTS, SHEET
from tests.helpers import pdf_pages

LONG = "2026-UROLOGY-OUTPATIENT-000417-B"


@pytest.fixture
def busy(user, write):
    user.window.resize(1280, 720)
    sheet = f"sample,patient,name,sex,age\n{LONG},MRN-{'9' * 18},{'Long Name ' * 6},M,70\nU-2,MRN-2,,M,70\n"
    broken = [write(f"bad {n}.xlsx", b"PK\x03\x04 cut") for n in range(6)]
    user.drop(write("t.csv", COUNTS.replace("U-1", LONG)), write("s.csv", sheet), *broken)
    return user


def test_no_id_or_call_is_cut_short(busy):
    for screen in ("Results", "History"):
        busy.click(screen)
        table = busy.window.history.table if screen == "History" else busy.results.worklist.table
        assert LONG in dict(busy.rows(table))
        for column in (0, 1, 4, 5, 7):
            assert table.columnWidth(column) >= table.sizeHintForColumn(column)


def test_messages_never_push_the_window_off_the_screen_or_the_name_out_of_view(busy):
    busy.click("Export Excel")
    for number in range(5):
        busy.results.messages.add(f"Message {number}. " * 30)
    busy.qtbot.wait(20)
    pane = busy.results.patient
    pane.area.verticalScrollBar().setValue(10_000)
    assert busy.window.height() == 720 and not pane.sample.visibleRegion().isEmpty()
    assert not pane.call.visibleRegion().isEmpty()


@pytest.mark.parametrize("screen", ["Results", "History", "Models", "Settings"])
def test_every_control_has_a_name(screen, busy):
    busy.click(screen)
    kinds = (QAbstractButton, QLineEdit, QComboBox, QAbstractItemView, QAbstractSpinBox)
    nameless = [
        (widget, widget.parent())
        for kind in kinds
        for widget in busy.window.findChildren(kind)
        if widget.isVisible()
        and not isinstance(widget, QHeaderView)
        and not isinstance(widget.parent(), kinds)  # Qt's own parts, such as a field's clear button
        and not (widget.accessibleName() or (isinstance(widget, QAbstractButton) and widget.text()))
    ]
    assert nameless == []


def test_print_sends_a_page_for_each_result_and_tells_the_trail(user, write, tmp_path, monkeypatch):
    def to_file(dialog):
        dialog.printer().setOutputFileName(str(tmp_path / "printed.pdf"))
        return True

    monkeypatch.setattr(QPrintDialog, "exec", to_file)
    user.drop(write("t.csv", COUNTS), write("s.csv", SHEET))
    user.choose("Other exports", "Print…")
    assert len(pdf_pages(tmp_path / "printed.pdf")) == 2 and len(queries.audit_trail(text="printed").rows) == 2


def test_history_takes_a_range_of_dates(user, write):
    user.drop(write("t.csv", COUNTS), write("s.csv", SHEET))
    user.click("History")
    history = user.window.history
    user.qtbot.keyClick(history.filters[3], Qt.Key.Key_End)
    user.wait()
    assert len(history.table.items) == 2
    history.dates[1].setDate(QDate.currentDate().addDays(-1))
    user.wait()
    assert history.table.items == []


def test_the_theme_is_kept_and_limits_are_reset_with_a_reason(user):
    user.click("Settings")
    choice = next(box for box in user.window.findChildren(QComboBox) if box.accessibleName() == "Theme")
    user.qtbot.keyClick(choice, Qt.Key.Key_End)
    assert (theme["paper"], load_settings().theme) == (DARK["paper"], "dark")
    user.qtbot.keyClick(choice, Qt.Key.Key_Home)
    user.type("Latest reference Ct", "30")
    user.give_reason()
    user.click("Reset limits…")
    user.give_reason("Back to the paper's")
    assert load_settings().options_of("qpcr") == {} and queries.audit_trail(text="from 30").rows
