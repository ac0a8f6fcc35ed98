"""Monday's and Tuesday's files share a sample ID. In whatever order they come and go, each stays with its patient."""

from unittest.mock import Mock

import pytest

from engine.core.errors import InputError
from engine.records import queries
from tests.gui.test_week import SHEET, export
from tests.helpers import plate

HIGH, LOW = {"PCA3": 27.5, "TMPRSS2:ERG": 30}, {"PCA3": 35, "TMPRSS2:ERG": 36}


@pytest.fixture
def files(write):
    return {
        "mon": write("mon.csv", plate(HIGH, "S1", [("S1", "PCA3", 27.9), ("S1", "PCA3", 27.6)])),
        "tue": write("tue.csv", plate(LOW, "S1")),
        "mon sheet": write("ms.csv", "sample,patient,sex,age\nS1,H1,M,70\n"),
        "tue sheet": write("ts.csv", "sample,patient,sex,age\nS1,H2,M,60\n"),
    }


def standing():
    return sorted((each.patient, each.call.word) for each in queries.search(queries.Search()))


def remove(user, path):
    user.qtbot.waitUntil(lambda: len(user.results.file_list.items) == len(user.results.files.items))
    user.click_row(user.results.file_list, user.rows(user.results.file_list, [0]).index((path.name,)), column=3)


@pytest.mark.parametrize(
    "steps", ["+tue,-mon,+tue sheet,-mon sheet", "-mon,+tue sheet,-mon sheet,+tue", "+tue sheet,+tue,-mon sheet,-mon"]
)
def test_swapping_the_files_one_by_one_asks_and_keeps_both_days(steps, launch, files):
    user = launch()
    user.drop(files["mon"], files["mon sheet"])
    for step in steps.split(","):
        user.drop(files[step[1:]]) if step[0] == "+" else remove(user, files[step[1:]])
        assert [patient for patient, _ in standing()] == ["H1"] and ("H1", "Negative") not in standing()
    user.click("Another run")
    assert standing() == [("H1", "Positive"), ("H2", "Negative")]
    user.click("Clear")
    user.click("Open run 1")
    assert user.rows(columns=(1, 4)) == [("H1", "Positive")]


def test_a_sheet_dropped_the_next_morning_does_not_name_the_open_run_unasked(launch, files):
    launch().drop(files["mon"])
    user = launch()
    user.drop(files["tue sheet"])
    assert standing() == [("", "Positive")] and user.button("Add them to run 1")


def test_a_plate_dropped_into_another_run_keeps_what_its_sheet_ruled_out(launch, files, write):
    user = launch()
    user.drop(files["mon"], write("f.csv", "sample,patient,sex\nS1,H1,F\n"))
    user.click("Clear")
    user.drop(write("other.csv", plate(LOW, "S2")))
    user.drop(files["mon"])
    assert standing() == [("", "Negative"), ("H1", "No call")] and ("S1", "No call") in user.rows()


def test_files_added_to_a_run_bring_their_typed_details_and_holds(launch, files, write):
    user = launch()
    user.drop(write("failed.csv", plate({"ACTB": 39}, "S1")))
    user.click("Clear")
    user.drop(write("s5.csv", plate(HIGH, "S5")), files["tue"])
    user.click_row(user.results.worklist.table, [name for name, _ in user.rows()].index("S5"))
    user.click("Edit details…")
    user.type("Sex", "F")
    user.click("Release…")
    table = user.dialog.table
    user.tick(table, next(row for row in range(2) if table.item(row, 2).text() == "S5"), 1)
    user.type("Approver", "Director")
    user.click("Add these files to run 1")
    (moved,) = (each for each in queries.search(queries.Search()) if each.sample == "S5")
    assert (moved.sample, moved.call, moved.signoff.word, moved.signoff.run) == ("S5", "no_call", "On hold", 1)


def test_scoring_again_does_not_undo_an_amendment(launch, files):
    user = launch()
    user.drop(files["mon"], files["mon sheet"])
    user.release(comment="Seen")
    user.click("History")
    user.click("Amend…")
    user.type("Sex", "F", enter=False)
    user.type("Your name", "Director", enter=False)
    user.type("Reason", "Wrong form")
    user.click_row(user.window.history.table, 0)
    user.release(comment="Seen")
    user = launch()
    user.click("Exclude a well…")
    (wells := user.dialog.fields["Well"]).setCurrentIndex(wells.findText("PCA3  ·  A12  ·  Ct 27.90"))
    user.type("Reason", "Bubble")
    assert standing() == [("H1", "No call")] and "was amended" in user.sees()


def test_the_planned_sheet_dropped_with_its_exports_finds_the_plan(launch, write):
    user = launch()
    user.drop(sheet := write("monday.csv", SHEET))
    user.click("Plan plates…")
    user.click("Save plan and loading map")
    user.click("Clear")
    user.drop(sheet, write("plate 1.txt", export(1)))
    assert user.button("Name from the plan…") and "Run 1" in user.sees().splitlines()


def test_a_run_whose_files_were_all_removed_opens_with_its_drafts(launch, files):
    user = launch()
    user.drop(files["mon"], files["mon sheet"])
    remove(user, files["mon"])
    remove(user, files["mon sheet"])
    user.click("Open run 1")
    assert user.rows(columns=(1, 4)) == [("H1", "Positive")]


def test_a_released_retest_can_no_longer_be_moved_to_the_first_run(launch, write):
    sheet = "sample,patient,sex,age\nP1,H1,M,70\n"
    launch().drop(write("monday.csv", plate({"ACTB": 40})), write("monday list.csv", sheet))
    user = launch()
    user.drop(write("retest.csv", plate()), write("retest list.csv", f"{sheet}\n"))
    assert user.button("Add these files to run 1")
    user.release(comment="Seen")
    with pytest.raises(LookupError):
        user.button("Add these files to run 1")


def test_after_a_failed_save_the_button_tries_again_and_replaces_nothing(launch, write, monkeypatch):
    user = launch()
    with monkeypatch.context() as patched:
        patched.setattr("gui.results.workspace.save_batch", Mock(side_effect=InputError("The disk is full.")))
        user.drop(write("monday.csv", plate()))
    assert "not saved" in user.sees()
    user.click("Try again")
    assert "not saved" not in user.sees() and user.results.workspace.entries[0].signoff.record == 1
