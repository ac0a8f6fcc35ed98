from engine.records import set_up_samples
from engine.records.store import transaction
from engine.workflow.assays import assay_named
from tests.helpers import Urines, calibrated, plate

COUNTS = "Genus,U-1,U-2\nPorphyromonas,1000,0\nSphingomonas,100,1000\nEscherichia,2900,3000\n"
SHEET = "sample,patient,sex,age\nU-1,MRN-1,M,70\nU-2,MRN-2,M,70\n"


def test_drop_review_release_amend_and_reprint(verified_index, user, write):
    user.type("Operator", "Operator 1")
    user.drop(write("t.csv", COUNTS), write("s.csv", SHEET))
    user.type("Reagent lot", "L7")
    assert "Draft" in user.sees().splitlines()
    user.click("Release…")
    user.click("Release 2 results")
    assert "Enter the approver's name" in user.sees()
    user.type("Approver", "Director")
    assert "Released" in user.sees().splitlines()
    released = user.export_pdfs()

    user.click("History")
    table = user.window.history.table
    assert user.export_pdfs() == released and ["Director" in page for page in released.values()] == [True, True]
    user.qtbot.waitUntil(lambda: "Saved 2 results in" in user.sees())

    user.type("Search", "u-1")
    user.click("Amend…")
    user.type("Patient ID", "MRN-9", enter=False)
    user.type("Sex", "M", enter=False)
    user.type("Age", "70", enter=False)
    user.type("Reason", "Wrong label")
    assert user.rows(table, (1, 7)) == [("MRN-9", "Draft amendment"), ("MRN-1", "Released")]
    user.click_row(table, 0)
    user.click("Release…")
    user.type("Approver", "Director")
    assert user.rows(table, (1, 7)) == [("MRN-9", "Amended")]
    (page,) = user.export_pdfs().values()
    assert all(words in page for words in ("Amended", "Wrong label", "MRN-9", "version 2"))

    for tab, words in ((1, "All tests"), (2, "Wrong label")):
        user.window.history.details.setCurrentIndex(tab)
        user.wait()
        assert words in user.sees()


def test_back_up_erase_and_restore(user, write, tmp_path, monkeypatch):
    for asker in ("gui.widgets.screen.ask_where", "gui.history.actions.ask_file"):
        monkeypatch.setattr(asker, lambda *_: tmp_path / "backup.zip")
    user.drop(write("t.csv", COUNTS), write("s.csv", SHEET))
    user.click("History")
    table = user.window.history.table
    user.choose("More", "Back up…")
    user.choose("More", "Erase this patient…")
    user.type("Your name", "Director")
    assert "Type MRN-2 to confirm" in user.sees()
    user.type("Type the ID", "MRN-2")
    assert user.rows(table, [0]) == [("U-1",)] and user.rows() == [] and user.window.recent == []
    user.choose("More", "Restore a backup…")
    user.click("Restore")
    assert user.rows(table, [0]) == [("U-2",), ("U-1",)]


def test_typed_limits_reject_a_run_once_its_lot_is_named_and_in_its_reports(user, write):
    user.click("History")
    user.window.history.tabs.setCurrentIndex(1)
    for lot, lowest, highest in (("L1", "24,5", "25.5"), ("L2", "20", "40")):
        user.click("Set limits…")
        for name, text in (("Target", "pca3"), ("Reagent lot", lot), ("Lowest", lowest), ("Highest", highest)):
            user.type(name, text, enter=False)
        user.type("Your name", "Director", enter=False)
        user.type("Reason", "From the kit's insert")
    assert "typed by Director" in user.sees()
    user.drop(write("p.csv", plate(extra=[("Positive control", "PCA3", 34)])))
    assert user.rows() == [("P1", "Demo positive")]
    user.type("Reagent lot", "L1")
    assert user.rows() == [("P1", "Invalid")] and "1 failed" in user.sees()
    user.type("Reagent lot", "L2")
    assert "PCA3 (Ct 34.00, outside 24.50–25.50)" in user.worksheet()[1]


def test_a_set_up_patient_with_no_result_can_be_erased(user, write, home):
    calibrated(*Urines(write).files("S", [False] * 20, Address=[f"{n} Long Road" for n in range(20)]))
    with transaction() as store:
        assert "Long Road" not in repr(list(set_up_samples.restored(store, assay_named("qpcr"), ())))
    user.click("History")
    user.choose("More", "Erase a set-up patient…")
    user.type("Your name", "Director", enter=False)
    user.type("Patient ID", "H-S99")
    assert "No model's samples" in user.sees()
    user.type("Patient ID", "h-s17")
    kept = (home / "records.sqlite").read_bytes().lower()
    assert b"h-s17" not in kept and b"h-s16" in kept
