"""A lab's week through the window: plan, run, quit, resume, exclude, retest, review, release and amend."""

from PySide6.QtCore import Qt
from PySide6.QtGui import QGuiApplication

from engine.records import queries
from tests.gui.test_plate_editor import select
from tests.helpers import CONTROLS, PANEL_CTS, pdf_pages, plate, table

SHEET = (
    "sample,patient,name,sex,born\nS1,H1,,M,1950-03-14\nS2,H2,,M,1951-03-15\nS3,H3,,M,1952-03-16\nS4,,,M,1953-01-17\n"
)
FAULTS = {(1, "B8"): 38.5, **{(1, f"C{n}"): 39 for n in (1, 2, 3)}}  # a stray PCA3 well of S2, and S3's ACTB


def export(number):
    """As MxPro writes a planned plate that nobody named: four patients, and the controls in rows G and H."""
    cts = list(PANEL_CTS.values())[4 * (number - 1) : 4 * number]
    rows = [
        (well, "Unknown", 0.1, "No Ct" if row == "H" else FAULTS.get((number, well), round(ct + drift, 2)))
        for line, row in enumerate("ABCDGH")
        for at, ct in enumerate(cts)
        for copy in range(3)
        for well, drift in [(f"{row}{3 * at + copy + 1}", 0.3 * ((line * (at + number)) % 5) + 0.05 * copy)]
    ]
    return table([("Well", "Well Type", "Threshold (dRn)", "Ct (dRn)"), *rows], "\t")


def standing():
    return sorted((each.sample, each.patient, each.signoff.word) for each in queries.search(queries.Search()))


def test_the_week(launch, write, home):
    user = launch()
    user.type("Operator", "Operator 1")
    user.drop(write("monday.csv", SHEET))
    user.click("Plan plates…")
    user.qtbot.keyClick(user.dialog.instrument, Qt.Key.Key_End)
    user.click("Save plan and loading map")
    assert "Plate 3 of 3" in pdf_pages(user.report(".pdf"))[0] and "B,7,PCA3,S2" in user.report("1.csv").read_text()
    user.qtbot.waitUntil(lambda: "set-up files are beside the loading map" in user.sees())
    user.click("Clear")
    assert "Run 1: Planned, awaits its exports" in user.sees()
    user.click("Open run 1")

    user = launch()
    exports = [write(f"plate {number}.txt", export(number)) for number in (1, 2, 3)]
    user.drop(*exports)
    for _ in exports:
        user.click("Name from the plan…")
        user.click("Name these wells")
    assert [name for name, _ in user.rows()] == ["S1", "S2", "S3", "S4"] and user.rows()[2] == ("S3", "Invalid")

    user = launch()
    user.click_row(user.results.worklist.table, 1)
    user.click("Exclude a well…")
    assert "PCA3  ·  B8  ·  Ct 38.50  ·  Apart" in user.dialog.fields["Well"].currentText()
    user.type("Reason", "Bubble")
    user.click("Clear")
    assert "repeat due: S3" in user.sees()
    for path in exports[1:]:
        path.unlink()
    user.drop(exports[0])
    s2 = user.results.workspace.entries[1].result
    assert s2.remarks["PCA3"] == "Ct 31.45 (B7 31.40, B9 31.50)" and "Well B8 (PCA3) excluded: Bubble" in s2.adjustments

    user = launch()
    user.drop(write("retest.csv", plate(sample="S3", extra=CONTROLS)))
    user.click("Add these files to run 1")
    for _ in exports:
        user.click("retest.csv")
    assert user.rows()[2][1] in ("Positive", "Negative") and user.results.workspace.entries[2].signoff.retest_of

    user.click("Release…")
    review = user.dialog.table
    assert [review.item(0, column).text() for column in (2, 6)] == ["S4", "No patient ID"]
    held = next(row for row in range(4) if review.item(row, 2).text() == "S2")
    user.tick(review, held, 1)
    user.type("Approver", "operator 1", enter=False)
    assert "You are also the operator" in user.sees()
    user.click("Release 2 results")
    assert standing() == [
        ("S1", "H1", "Released"),
        ("S2", "H2", "On hold"),
        ("S3", "H3", "Released"),
        ("S4", "", "Draft"),
    ]

    user.click("History")
    user.type("Search", "S1")
    user.click("Amend…")
    for name, value in (("Patient ID", "H9"), ("Sex", "F"), ("Age", "40")):
        user.type(name, value, enter=False)
    user.type("Reason", "Wrong label")
    user.click_row(user.window.history.table, 0)
    user.release()
    (page,) = user.export_pdfs().values()
    assert [words for words in ("Amended", "H9", "Female, 40", "No call", "Wrong label") if words not in page] == []

    user = launch()
    assert user.rows()[0] == ("S1", "No call") and ("S1", "H9", "Amended") in standing() and len(standing()) == 4


def test_a_plate_given_the_wrong_plan_starts_again(launch, write):
    user = launch()
    user.drop(write("monday.csv", SHEET))
    user.click("Plan plates…")
    user.click("Save plan and loading map")
    user.drop(write("first.txt", export(1)))
    user.click("Name from the plan…")
    assert not user.button("Name these wells").isEnabled()
    user.qtbot.keyClicks(user.dialog.planned, "Plate 2")
    user.click("Name these wells")
    user.click("Edit plate…")
    user.click("Start again")
    user.click("Drop them")
    user.click("Name from the plan…")
    assert user.dialog.planned.count() == 2 and user.rows() == []


def test_without_a_plan_patients_are_named_all_at_once(launch, write):
    user = launch()
    user.drop(write("a.txt", export(1)), write("monday.csv", SHEET))
    select(user, (0, 0))
    QGuiApplication.clipboard().setText(table([[name for name in list(PANEL_CTS)[:4] for _ in range(3)]] * 4, "\t"))
    user.click("Paste targets")
    user.choose("Name all patients", "From the sample sheet, in its order")
    assert [name for name, _ in user.rows()] == ["S1", "S2", "S3", "S4"]
    QGuiApplication.clipboard().setText("T1\nT2\nT3\nT4\n")
    user.click("Paste samples")
    select(user, (3, 0), (3, 11))
    user.qtbot.keyClick(user.dialog.view, "X")
    user.qtbot.keyClicks(user.dialog.sample, "9")
    user.qtbot.keyClick(user.dialog.sample, Qt.Key.Key_Return)
    user.click("Done")
    user.drop(write("b.txt", export(2)))
    user.choose("Name all patients", "Same patients as a.txt")
    assert user.dialog.plate.sample_ids == ["T1", "T2", "T3", "X9"]
