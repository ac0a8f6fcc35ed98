from PySide6.QtCore import Qt
from PySide6.QtGui import QGuiApplication

from engine.records import queries
from tests.gui.user import LEFT
from tests.helpers import PANEL_CTS, plate, table


def mxpro(shift=0):
    rows = [
        (f"{row}{n}", "Unknown", 0.1, ct + shift * (n == 3))
        for row in "AB"
        for n, ct in enumerate(PANEL_CTS.values(), start=1)
    ]
    return table([("Well", "Well Type", "Threshold (dRn)", "Ct (dRn)"), *rows, ("C3", "NTC", 0.1, "No Ct")], "\t")


def select(user, first, last=None):
    view = user.dialog.view
    start, end = (view.cell(*place).center().toPoint() for place in (first, last or first))
    user.qtbot.mousePress(view, LEFT, pos=start)
    user.qtbot.mouseMove(view, end)
    user.qtbot.mouseRelease(view, LEFT, pos=end)


def test_a_file_with_no_names_is_laid_out_and_the_next_takes_one_click(user, write):
    user.drop(write("run1.txt", mxpro()))
    select(user, (0, 0))
    QGuiApplication.clipboard().setText(table([PANEL_CTS] * 3, "\t"))
    user.click("Paste targets")
    for row, name in enumerate(("P-1", "P-2")):
        select(user, (row, 0), (row, 10))
        user.type("Sample", name)
    assert [name for name, _ in user.rows()] == ["P-1", "P-2"]
    user.click("Done")
    page = user.worksheet()[1]
    assert "P-1" in page and "−10.50" in page and "laid out in the editor" in page
    assert len(queries.search(queries.Search(state="all"))) == 2

    user.click("Clear")
    user.drop(write("run2.txt", mxpro(shift=1)))
    assert user.dialog is None
    user.click("Use “Plate layout” (ACTB, 18S, PCA3…)")
    user.click("Quality and values")
    assert [name for name, _ in user.rows()] == ["run2 A1", "run2 B1"] and "−11.50" in user.sees()


def test_excluding_needs_a_reason_rescores_at_once_and_can_be_undone(user, write):
    user.drop(write("p.csv", plate(extra=[("P1", "PCA3", 34.5)])))

    def pca3():
        return user.results.workspace.entries[0].result.features["PCA3"]

    user.click("Edit plate…")
    select(user, (0, 11))
    user.click("Exclude")
    assert pca3() == -12.5 and "Give a reason" in user.sees()
    user.type("Reason", "Bubble", enter=False)
    user.click("Exclude")
    assert pca3() == -10.5
    user.click("Undo")
    assert pca3() == -12.5
    user.click("Redo")
    user.click("Done")
    assert "Well A12 (PCA3) excluded: Bubble" in user.sees()


def test_well_names_are_split_with_a_preview_and_a_renamed_target_can_become_an_alias(user, write):
    user.drop(write("r.txt", "Pos\tName\tCp\nA1\tP 1 ACTB\t24\nA2\tP 1 18S\t16\nA3\tP 1 Mix7\t30\n"))
    user.qtbot.keyClick(user.dialog.splitter, Qt.Key.Key_Down)
    assert "P 1 Mix7 → P 1 | Mix7" in user.sees()
    user.click("Split")
    select(user, (0, 2))
    user.type("Target", "pca3")
    user.click("Always")
    assert user.window.lab.settings.aliases == {"mix7": "PCA3"}
    assert user.results.workspace.entries[0].result.features == {"PCA3": -10}
