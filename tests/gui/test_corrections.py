"""What the record does when files are dropped again, corrected or taken back."""

import csv

from engine.domain.settings import Settings
from engine.records import lab_system, queries
from engine.workflow.settings_file import save_settings
from gui.window import MainWindow
from tests.gui.test_history import COUNTS, SHEET
from tests.gui.user import User

SWAPPED = COUNTS.replace("U-1,U-2", "U-2,U-1")


def record():
    found = queries.search(queries.Search(state="all"))
    return [(each.sample, each.call, each.signoff.word) for each in reversed(found)]


def release(user):
    user.release(comment="Checked on the request form")


def test_a_corrected_file_supersedes_its_drafts_and_amends_what_was_released(verified_index, user, write):
    user.drop(write("t.csv", COUNTS), write("s.csv", SHEET))
    user.type("Search", "U-1")
    release(user)
    user.drop(write("t.csv", SWAPPED))
    assert "t.csv has changed since it was scored" in user.sees() and len(record()) == 2
    user.click("A correction")
    assert sorted(record()) == [
        ("U-1", "negative", "Draft amendment"),
        ("U-1", "positive", "Released"),
        ("U-2", "negative", "Superseded"),
        ("U-2", "positive", "Draft"),
    ]


def test_the_same_file_without_its_sheet_opens_its_run_with_the_sheet(user, write):
    user.drop(write("t.csv", COUNTS), write("s.csv", SHEET.replace("MRN-2,M", "MRN-2,F")))
    user.click("Clear")
    user.drop(write("t.csv", COUNTS))
    assert "These files belong to run 1" in user.sees() and user.rows()[1] == ("U-2", "No call")
    assert record() == [("U-1", "positive", "Draft"), ("U-2", "no_call", "Draft")]


def test_nothing_is_scored_beside_an_unreadable_sample_sheet(user, write):
    user.drop(write("t.csv", COUNTS), write("s.csv", "sample,sex,collected\nU-1,F,03/04/2026\n"))
    assert "Nothing is scored until" in user.sees() and record() == []


def test_a_retraction_reaches_the_lab_system(verified_index, user, write, tmp_path):
    user.drop(write("t.csv", COUNTS), write("s.csv", SHEET))
    release(user)
    user.click("History")
    user.type("Search", "U-1")
    user.choose("More", "Retract this result…")
    user.type("Your name", "Director", enter=False)
    user.type("Reason", "Tubes swapped")
    lab_system.export_released(tmp_path / "out.csv")
    rows = csv.DictReader((tmp_path / "out.csv").read_text(encoding="utf-8-sig").splitlines())
    assert [row["call"] for row in rows if row["sample"] == "U-1"][-1] == "retracted"


def test_erasing_a_patient_spares_an_older_sample_with_the_same_id(verified_index, user, write):
    user.drop(write("may.csv", COUNTS))
    release(user)
    user.click("Clear")
    user.drop(write("june.csv", SWAPPED), write("s.csv", SHEET))
    user.click("History")
    user.type("Search", "MRN-2")
    user.choose("More", "Erase this patient…")
    user.type("Your name", "Director", enter=False)
    user.type("Type the ID", "MRN-2")
    assert [each for each in record() if each[0] == "U-2"] == [("U-2", "negative", "Released")]


def test_settings_that_cannot_be_read_stop_scoring_until_they_are_mended(themed, qtbot, write, home):
    save_settings(Settings(options={"urobiome": {"min_reads": 5000}}))
    whole = (home / "settings.json").read_text()
    (home / "settings.json").write_text(whole[:-20])
    qtbot.addWidget(window := MainWindow())
    window.show()
    user = User(window, qtbot)
    assert "Nothing is scored or released" in user.sees()
    user.drop(write("t.csv", COUNTS))
    assert user.rows() == record() == [] and "Nothing is scored or released" in user.sees()
    (home / "settings.json").write_text(whole)
    user.click("Try again")
    assert [call for _, call in user.rows()] == ["Invalid"] * 2 and "Nothing is scored" not in user.sees()
    window.close()
