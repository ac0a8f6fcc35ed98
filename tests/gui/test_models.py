from PySide6.QtCore import QPoint, QPointF

from engine.workflow.examples import example_cohort
from engine.workflow.models.file import save_model
from engine.workflow.models.library import find_model, retitled
from gui.models.cutoff import CutoffMover
from tests.gui.user import LEFT
from tests.helpers import pdf_pages, sheet_rows


def open_models(user, tab):
    user.click("Models")
    tabs = user.window.models.library.tabs
    user.qtbot.mouseClick(tabs, LEFT, pos=tabs.tabRect(tab).center())
    user.wait()


def as_the_labs_own(write):
    return [
        write(path.name, path.read_text(encoding="utf-8").replace("DEMO-", "")) for path in example_cohort("urobiome")
    ]


def test_train_review_save_and_score_a_new_drop(user, write):
    sheet, counts = as_the_labs_own(write)
    open_models(user, 1)
    user.click("Train a model…")
    user.drop(counts)
    assert "No sample has a diagnosis" in user.sees() and not user.button("Train").isEnabled()
    user.drop(sheet)
    assert "Is each from a different patient?" in user.sees() and not user.button("Train").isEnabled()
    user.click("Each is from a different patient")
    assert "27 cancer and 24 benign" in user.sees() and "A model is kept if" in user.sees()

    user.click("Train", wait=False)
    user.qtbot.waitUntil(lambda: "Cross-validating" in user.sees(), timeout=60_000)
    user.click("Cancel")
    user.type("Repeats", "1")
    user.click("Train")
    assert "Honest AUC" in user.sees() and "optimistic" in user.sees()
    user.type("Name for the model", "Our index")
    user.click("Save model")
    user.click("Use it for this test")
    user.give_reason()
    user.click("Report")
    assert "Honest AUC" in user.sees() and "Acceptance rule" in user.sees()
    user.click("‹ Back")
    assert user.window.models.library.isVisible()

    user.click("Results")
    user.drop(write("new.csv", "Genus,N1\nAnaerococcus,3000\nEscherichia,3000\n"))
    assert user.rows() == [("N1", "Positive")] and "Our index" in user.sees() and "Out-of-fold scores" in user.sees()


def test_validate_drag_the_cutoff_and_adopt(user, write):
    open_models(user, 1)
    user.click("Set up…")
    user.drop(*as_the_labs_own(write))
    user.click("Each is from a different patient")
    keep = user.button("Keep the model's own baseline and cut-off")
    user.qtbot.mouseClick(keep, LEFT, pos=QPoint(8, keep.height() // 2))
    user.wait()
    user.click("Set up")
    chart = user.window.findChild(CutoffMover).chart
    start, end = (
        chart.canvas.mapFromScene(chart.handle.getViewBox().mapViewToScene(QPointF(x, 1))) for x in (0, 0.004)
    )
    user.qtbot.mouseMove(chart.canvas.viewport(), start)
    user.qtbot.mousePress(chart.canvas.viewport(), LEFT, pos=start)
    for place in ((start + end) / 2, end):
        user.qtbot.wait(30)
        user.qtbot.mouseMove(chart.canvas.viewport(), place)
    user.qtbot.mouseRelease(chart.canvas.viewport(), LEFT, pos=end)
    user.wait()
    assert "Chosen on the validation cohort itself" in user.sees()
    user.click("Adopt")
    card = find_model("microbiome-index-genus-validated").card
    assert card.evidence == "local" and abs(card.reference.cutoff - 0.004) < 0.002
    assert "Verified. This lab has shown" in user.sees()


def test_the_study_is_reached_from_cfdna_training(user):
    open_models(user, 2)
    user.click("Train a model…")
    user.click("Try the synthetic cohort")
    user.click("Study analyses…")
    user.click("Run the study")
    assert "Planted set (synthetic)" in user.sees() and "Volcano plot" in user.sees()
    user.click("Export PDF")
    user.click("Export Excel")
    assert (
        "Marker discovery" in pdf_pages(user.report(".pdf"))[0]
        and len(sheet_rows(user.report(".xlsx"), "Markers")) == 400
    )


def test_a_dropped_model_is_imported_and_a_damaged_one_refused(user, write, tmp_path):
    save_model(retitled(find_model("prostate-demo"), "From <i>elsewhere"), tmp_path / "m.urocall")
    user.drop(tmp_path / "m.urocall", write("bad.urocall", "nonsense"))
    assert "From <i>elsewhere is in the library" in user.sees() and "bad.urocall is damaged" in user.sees()
