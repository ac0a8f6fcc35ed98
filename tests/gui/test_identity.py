"""Checking how a file was read, and saying whose a sample is."""

from PySide6.QtWidgets import QApplication

from engine.records import queries
from tests.gui.user import LEFT

COUNTS = "Genus,X101,X102\nPorphyromonas,1000,1000\nSphingomonas,100,100\nEscherichia,2900,2900\n"


def test_near_matches_are_offered_and_the_sheet_then_decides(user, write):
    user.drop(write("t.csv", COUNTS), write("s.csv", "sample,mrn,sex,age\n102,B,M,70\n101,A,F,70\n"))
    assert user.rows() == [("X101", "No call"), ("X102", "No call")]
    user.click("Match…")
    assert [box.currentText().split()[0] for box in user.dialog.boxes] == ["101", "102"]
    user.qtbot.keyClicks(user.dialog.boxes[0], "102")
    user.click("Match")
    assert "chosen for both" in user.sees()
    user.dialog.boxes[0].setCurrentIndex(2)
    user.click("Match")
    assert user.rows(columns=(0, 1, 4)) == [("X101", "A", "No call"), ("X102", "B", "Positive")]
    assert "is a woman" in user.sees() and user.results.problems.texts == ["Matched or typed by hand: X101, X102."]
    user.click("Undo…")
    menu = QApplication.activePopupWidget()
    user.qtbot.mouseClick(menu, LEFT, pos=menu.actionGeometry(menu.actions()[1]).center())
    user.wait()
    assert user.rows(columns=(0, 1, 4)) == [("X101", "A", "No call"), ("X102", "", "No call")]


def test_details_are_typed_checked_and_stored(user, write):
    user.drop(write("t.csv", COUNTS))
    user.click("Edit details…")
    for name, text in (("Patient ID", "MRN-5"), ("Sex", "M"), ("Age", "400")):
        user.type(name, text, enter=False)
    user.click("Use these details")
    assert "not an age" in user.sees()
    user.type("Age", "40")
    assert user.rows(columns=(0, 1, 4)) == [("X101", "MRN-5", "No call"), ("X102", "", "Positive")]
    assert {(found.sample, found.call) for found in queries.search(queries.Search())} == {
        ("X101", "no_call"),
        ("X102", "positive"),
    }


def test_a_guessed_column_holds_scoring_back_and_is_asked_about_once(user, write):
    user.drop(write("t.csv", COUNTS), write("s.csv", "sample,age,S\nX101,70,F\nX102,70,M\n"))
    assert user.rows() == []
    user.click("Check the columns…")
    assert [box.currentText() for box in user.dialog.pages[0].columns] == ["Sample", "Age", "Sex"]
    user.click("Read it this way")
    assert user.rows() == [("X101", "No call"), ("X102", "Positive")]
    user.click("Clear")
    user.drop(write("u.csv", COUNTS.replace("X", "Y")), write("z.csv", "sample,age,S\nY101,70,M\nY102,70,F\n"))
    assert user.rows() == [("Y101", "Positive"), ("Y102", "No call")]


def test_any_files_reading_opens_from_the_list_and_can_be_corrected(user, write):
    user.drop(write("t.csv", COUNTS), write("s.csv", "Clinic list\nsample,sex,Yrs\nX101,M,30\nX102,M,70\nTotal,,2\n"))
    assert user.rows() == [("X101", "Positive"), ("X102", "Positive")]
    user.qtbot.waitUntil(lambda: len(user.results.file_list.items) == 2)
    user.click_row(user.results.file_list, 1, 2)
    assert "IDs: X101, X102" in user.sees() and "1 row not used: 5 (“Total”)" in user.sees()
    user.qtbot.keyClicks(user.dialog.pages[0].columns[2], "Age")
    user.click("Read it this way")
    assert user.rows() == [("X101", "No call"), ("X102", "Positive")]


def test_the_date_order_is_one_click(user, write):
    user.drop(write("t.csv", COUNTS), write("s.csv", "sample,sex,dob\nX101,M,03/04/1950\n"))
    user.click("The month first")
    assert "1950-03-04" in user.sees()
