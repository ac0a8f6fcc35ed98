import threading

import pytest
from PySide6.QtCore import Qt
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QApplication

from engine.records import queries
from engine.workflow.examples import example_files
from engine.workflow.models.library import find_model
from gui.files.panel import FilesPanel
from gui.tasks import Runner
from gui.theme import theme
from gui.window import MainWindow
from tests.gui.user import LEFT, drop
from tests.helpers import POSITIVE_INDEX, plate, sheet_rows, table, verify

IDS = ["007", "=1+1", "<b>x", "환자-01"]
COUNTS = table(
    [
        ("Genus", *IDS),
        ("Porphyromonas", 1000, 0, 10, 900),
        ("Sphingomonas", 100, 2000, 1, 90),
        ("Escherichia", 2900, 2000, 9, 810),
    ]
)


def test_from_a_drop_to_both_reports(user, write):
    user.drop(write("t.csv", COUNTS), write("s.csv", "sample,sex,age\n007,M,70\n=1+1,M,70\n<b>x,M,70\n환자-01,F,70\n"))
    calls = list(zip(IDS, ["Positive", "Negative", "Invalid", "No call"], strict=True))
    assert user.rows() == calls
    for view, words in (("Why", "Why this score"), ("Quality and values", "Read depth"), ("Result", "ROC curve")):
        user.click(view)
        assert all(each in user.sees() for each in ("007", "Positive", "0.0421", words))
    for name, reason in (("=1+1", "below the cut-off"), ("<b>x", "Only 20 usable reads"), ("환자-01", "is a woman")):
        user.qtbot.keyClick(user.results.worklist.table, Qt.Key.Key_Down)
        user.wait()
        assert name in user.sees().splitlines() and reason in user.sees()
    assert "ROC curve" not in user.sees()

    assert [name.split()[0] for name in user.export_pdfs()] == ["환자-01"]
    user.qtbot.keyClick(user.results.worklist.table, Qt.Key.Key_A, Qt.KeyboardModifier.ControlModifier)
    pages = user.export_pdfs().values()
    assert [sum(f"{name} (urine)" in page and call in page for page in pages) for name, call in calls] == [1] * 4
    user.click("Export Excel")
    rows = sheet_rows(user.report(".xlsx"), "Results")
    assert [(row["Sample"], row["Call"]) for row in rows] == calls and rows[0]["Score"] == pytest.approx(POSITIVE_INDEX)


def test_search_counts_and_sorting(user, write):
    user.drop(write("t.csv", COUNTS))
    user.click("2 Positive")
    assert [name for name, _ in user.rows()] == ["007", "환자-01"]
    user.click("2 Positive")
    header = user.results.worklist.table.horizontalHeader()
    user.qtbot.mouseClick(
        header.viewport(), LEFT, pos=user.results.worklist.table.visualRect(header.model().index(0, 5)).center()
    )
    assert [name for name, _ in user.rows()] == ["<b>x", "=1+1", "007", "환자-01"]
    user.type("Search", "<B")
    assert user.rows() == [("<b>x", "Invalid")]


def test_an_example_is_one_click_says_demo_and_gives_way_to_real_files(user, write):
    user.click("Try an example")
    assert [call for _, call in user.rows()][:2] == [
        "Demo positive",
        "Demo negative",
    ] and "To release results" in user.sees()
    user.drop(write("t.csv", COUNTS))
    assert [name for name, _ in user.rows()] == IDS and len(queries.search(queries.Search())) == 4


def test_one_bad_file_never_blocks_the_rest_and_a_later_drop_joins(user, write):
    user.drop(write("bad.xlsx", b"PK\x03\x04 cut"), write("t.csv", COUNTS))
    assert len(user.rows()) == 4 and "bad.xlsx is damaged" in user.sees()
    user.drop(write("s.csv", "sample,sex\n007,F\n"))
    assert user.rows()[0] == ("007", "No call")
    user.qtbot.waitUntil(lambda: len(user.rows(user.results.file_list, [0])) == 3)
    user.click_row(user.results.file_list, 2, column=3)
    assert user.rows() == [] and "This run had a sample sheet" in user.sees()
    user.click("Score without one")
    assert user.rows()[0] == ("007", "Positive")


def test_a_retest_is_asked_about(user, write):
    user.drop(write("a.csv", plate()), write("b.csv", plate({"PCA3": 31.5})))
    assert not user.rows()
    user.click("b.csv")
    user.click("Quality and values")
    assert "−11.50" in user.sees()


def test_unknown_columns_are_pointed_at_once(user, write):
    user.drop(write("a.csv", "Probe,Gen,Zyklus\nP1,ACTB,24\nP1,18S,16\nP1,PCA3,30\n"))
    user.click("Point at columns…")
    for box, role in zip(user.dialog.pages[0].columns, ("Sample", "Target", "Ct"), strict=True):
        user.qtbot.keyClicks(box, role)
    user.click("Read it this way")
    user.drop(write("b.csv", "Probe,Gen,Zyklus\nP2,ACTB,24\n"))
    assert [name for name, _ in user.rows()] == ["P1", "P2"]


def test_cfdna_files_can_be_paired_by_hand(user, write):
    files = {path.name: path.read_bytes() for path in example_files("cfdna")}
    user.drop(
        write("run/A.correctedDepth.txt", files["DEMO-C01.correctedDepth.txt"]),
        write("run/A_v2_CpG.bedGraph", files["DEMO-C01_CpG.bedGraph"]).parent,
    )
    assert len(user.rows()) == 2
    user.click("Pair files…")
    user.click_row(user.dialog.table, 1)
    editor = user.dialog.table.viewport().focusWidget()
    user.qtbot.keyClicks(editor, "A")
    user.click("Apply")
    assert user.rows() == [("A", "Demo positive")]
    user.click("Why")
    assert "Copy number across the genome" in user.sees() and "Marker methylation against healthy" in user.sees()
    user.click("Quality and values")
    assert "paired with this sample" in user.sees()


def test_settings_rescore_at_once(user, write):
    verify(find_model("wci-genus").key)
    user.drop(write("t.csv", COUNTS))
    user.click("Settings")
    user.type("Fewest reads", "10")
    user.give_reason()
    user.type("Prevalence for Microbiome", "12,5")
    user.click("Results")
    assert user.rows()[2] == ("<b>x", "Positive") and "If 12.5% of those tested" in user.sees()


def test_without_the_store_scoring_and_export_still_work(user, write):
    write("home/records.sqlite", "not a database, but long enough to be taken for a damaged one" * 9)
    user.drop(write("t.csv", COUNTS))
    assert "not saved" in user.sees() and "damaged" in user.sees()
    user.click("Export Excel")
    assert len(sheet_rows(user.report(".xlsx"), "Results")) == 4


def test_a_bug_gives_a_message_and_a_log_entry_and_the_window_lives(user, write, home, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr("engine.assays.urobiome.scoring.findings.assess", lambda *_: 1 / 0)
        user.drop(write("t.csv", COUNTS))
    assert "unexpected error" in user.sees() and "ZeroDivisionError" in (home / "urocall.log").read_text()
    (home / "urocall.log").unlink()
    user.drop(write("t.csv", COUNTS))
    assert len(user.rows()) == 4


@pytest.fixture
def endless(monkeypatch):
    """Reading that goes on until it is cancelled, and notes the thread that it ran in."""
    threads = []

    def read_for_ever(dropped, context, job):
        threads.append(threading.current_thread())
        while True:
            job.step(0.5)
            threading.Event().wait(0.005)

    monkeypatch.setattr("gui.files.file_set.load", read_for_ever)
    return threads


def test_cancel_stops_background_reading(user, write, endless):
    drop(user.window, write("t.csv", COUNTS))
    user.qtbot.waitUntil(lambda: "Reading file 1 of 1" in user.sees())
    user.click("Cancel")
    assert "Drop files or folders here" in user.sees() and endless != [threading.main_thread()]


def test_closing_during_a_job_is_safe(user, write, endless):
    drop(user.window, write("t.csv", COUNTS))
    user.qtbot.waitUntil(lambda: bool(endless))
    user.window.close()
    assert not endless[0].is_alive()


def test_every_quick_result_arrives_and_no_replaced_one_does(user):
    runner, arrived = Runner(user.window), []
    for number in range(300):
        runner.queue(lambda job, number=number: number, arrived.append)
    user.wait()
    for number in range(300, 400):
        runner.start(lambda job, number=number: number, arrived.append)
    user.wait()
    assert arrived == [*range(300), 399]


def test_the_theme_follows_the_system_live(user, write):
    user.drop(write("t.csv", COUNTS))
    shades = []
    for scheme in (Qt.ColorScheme.Dark, Qt.ColorScheme.Light):
        QApplication.styleHints().colorSchemeChanged.emit(scheme)
        shades.append(user.window.grab().toImage().pixelColor(90, 715).lightness())
        assert theme["cancer"] in user.results.patient.call.text()
    assert shades[0] < 60 < 200 < shades[1]


def test_every_screen_fits_1280_by_720_and_the_guide_opens(user):
    user.drop(*example_files("qpcr"), *example_files("cfdna"))
    for screen in ("History", "Models", "Settings", "Results"):
        user.click(screen)
        assert user.window.minimumSizeHint().width() <= 1280 and user.window.minimumSizeHint().height() <= 720
    next(action for action in user.window.findChildren(QAction) if "Guide" in action.text()).trigger()
    assert "Export Excel" in user.dialog.page.toPlainText()


def test_recent_files_are_remembered(user, write, qtbot):
    user.drop(path := write("t.csv", COUNTS))
    user.window.close()
    qtbot.addWidget(again := MainWindow())
    assert again.recent == [str(path)]


@pytest.mark.parametrize("key", [Qt.Key.Key_Delete, Qt.Key.Key_Backspace])
def test_either_delete_key_removes_a_file(user, write, key):
    user.drop(write("t.csv", COUNTS))
    user.window.activateWindow()
    user.qtbot.waitUntil(user.window.isActiveWindow)
    panel = next(each for each in user.window.findChildren(FilesPanel) if each.isVisible() and each.items)
    user.click_row(panel, 0)
    user.qtbot.keyClick(panel, key)
    user.wait()
    assert not user.results.files.items


def test_a_long_list_still_fits_its_longest_id_and_counts_every_call(user, write):
    names = [f"S{n}" for n in range(700)]
    names[333] = "A-very-long-sample-ID-2027-0333"
    counts = [("Porphyromonas", *[1000] * 700), ("Sphingomonas", *[100] * 700), ("Escherichia", *[2900] * 700)]
    user.drop(write("t.csv", table([("Genus", *names), *counts])))
    listed = user.results.worklist.table
    assert listed.columnWidth(0) > listed.fontMetrics().horizontalAdvance(names[333])
    assert user.button("700 Positive") and len(user.rows()) == 700


def test_many_bad_files_are_counted_and_hold_up_no_other(user, write):
    for number in range(60):
        write(f"day/bad {number}.csv", f"Genus,S{number}\nPorphyromonas,-5\n")
    user.drop(write("day/t.csv", COUNTS).parent)
    assert (
        len(user.rows()) == 4 and "10 more problems will be shown as these are settled." in user.results.problems.texts
    )


def test_what_is_typed_while_an_empty_run_is_being_scored_is_kept(user):
    user.wait()
    user.results.files.announce()
    user.type("Instrument", "CFX 2")
    assert user.results.files.batch.run.instrument == user.results.facts.instrument.text() == "CFX 2"
