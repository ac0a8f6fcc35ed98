"""A new lab's way from Demo calls to a model of its own."""

import pandas as pd

from engine.records import queries
from engine.workflow.examples import example_cohort, example_references
from tests.helpers import Urines, as_own, table


def test_from_a_demo_call_through_calibration_and_outcomes_to_a_trained_model(user, tmp_path):
    cohort = as_own(example_cohort("qpcr"), tmp_path / "patients")
    outcomes = pd.read_csv(cohort / "diagnoses.csv", comment="#")[:60]
    pd.read_csv(cohort / "ct-values.csv", comment="#")[:60].to_csv(cohort / "ct-values.csv", index=False)
    outcomes.drop(columns="diagnosis").to_csv(cohort / "diagnoses.csv", index=False)
    user.drop(cohort)
    assert {call for _, call in user.rows()} <= {"Demo positive", "Demo negative", "No call"}

    user.click("Set up this test in your lab…")
    assert "at least 20 men" in user.sees()
    user.drop(as_own(example_references("qpcr"), tmp_path / "references"))
    user.click("Set up")
    assert "Verified, so its results can be released" in user.sees()
    assert "specificity of at least 80%" in user.sees()
    user.click("Ruling out")
    assert "specificity of at least 38%" in user.sees()
    user.click("Save and use")
    user.give_reason()

    assert user.window.models.library.models[-1].card.reference.specificity.value == 10 / 25

    user.click("Results")
    assert {"Positive", "Negative"} <= {call for _, call in user.rows()} <= {"Positive", "Negative", "No call"}
    user.release(comment="Seen")
    user.type("Search", "Q00")
    page = next(page for page in user.export_pdfs().values() if "ROC curve" in page)
    assert [
        words
        for words in ("Released", "Verified", "Sensitivity in this lab", "ROC curve in this lab")
        if words not in page
    ] == []

    user.click("History")
    user.click("Diagnosis…")
    user.qtbot.keyClicks(user.dialog.fields["Diagnosis"], outcomes["diagnosis"].iloc[-1][0])
    user.type("Your name", "Operator 1")
    assert [found.sample for found in queries.search(queries.Search()) if found.diagnosis] == ["Q060"]
    outcomes[["sample", "diagnosis"]].to_csv(tmp_path / "biopsies.csv", index=False)
    user.drop(tmp_path / "biopsies.csv")
    assert "59 stored results will get a diagnosis" in user.sees()
    user.type("Your name", "Operator 1")

    user.click("Models")
    assert all(words in user.sees() for words in ("Sensitivity since it was made", "To train the nine-marker panel"))
    user.click("Train a model…")
    user.click("Use History")
    user.click("Each is from a different patient")
    user.type("Markers to use", "PCA3, miR-222-3p, miR-24-3p")
    user.type("Repeats", "1")
    user.click("Train")
    user.click("Save model")
    trained = next(model.card for model in user.window.models.library.models if model.card.evidence == "local")
    cancers = (outcomes["diagnosis"] == "cancer").sum()
    assert trained.source.startswith(f"Trained on {cancers} cancer and {60 - cancers} benign samples")


def test_measurements_dropped_on_history_are_scored(user, write):
    user.click("History")
    user.drop(write("t.csv", "Genus,U1\nPorphyromonas,1000\nSphingomonas,100\nEscherichia,2900\n"))
    assert user.results.isVisible() and user.rows() == [("U1", "Positive")]


def test_a_model_without_cancers_cannot_release_until_historys_diagnoses_verify_it(user, write):
    urines = Urines(write)
    user.click("Models")
    user.click("Set up this test…")
    user.drop(*urines.files("R", [False] * 20))
    assert "saved as Unverified" in user.sees()
    user.click("Set up")
    user.click("Save and use")
    user.give_reason()
    assert "Needs 10 more cancer" in user.sees()

    user.click("Results")
    diagnoses = [True, False] * 12
    user.drop(*urines.files("P", diagnoses, with_diagnoses=False, batches=4))
    user.click("Release…")
    assert not user.dialog and "24 drafts cannot be released" in user.sees()
    user.click("History")
    rows = [(f"P{n}", "cancer" if has_cancer else "benign") for n, has_cancer in enumerate(diagnoses)]
    user.drop(write("biopsies.csv", table([("sample", "diagnosis"), *rows])))
    user.type("Your name", "Operator 1")

    user.click("Models")
    assert "Within reach. The lab has 12 patients with cancer and 32 benign" in user.sees()
    user.click("Verify…")
    user.click("Set up")
    assert "12 patients with cancer higher than 32 without" in user.sees()
    user.click("Save and use")
    user.give_reason()
    user.click("Results")
    assert "Verified model" in user.sees()
    user.release(comment="Seen")
    assert len(queries.search(queries.Search(state="released"))) == 24


def test_a_dead_assay_is_not_saved(user, write):
    user.click("Models")
    user.click("Set up this test…")
    user.drop(*Urines(write, effect=0).files("R", [False, True] * 20))
    user.click("Set up")
    assert "no model is saved" in user.sees() and "Primer-dimer" in user.sees()
    assert not user.button("Save and use").isEnabled()


def test_the_last_set_ups_files_do_not_verify_a_dead_kit(user, write):
    user.click("Models")
    user.click("Set up this test…")
    user.drop(*Urines(write).files("R", [False, True] * 20))
    user.click("Set up")
    user.click("Save and use")
    user.give_reason()
    user.click("Set up this test…")
    user.drop(*Urines(write, effect=0, seed=8).files("D", [False, True] * 20))
    user.click("Set up")
    assert "no model is saved" in user.sees() and "is now Suspended" in user.sees()
