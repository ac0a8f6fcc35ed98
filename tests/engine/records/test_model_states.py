"""Only a Verified model's results can be released."""

import sqlite3
from dataclasses import replace

import pytest

from engine.core.errors import InputError
from engine.domain.letterhead import Letterhead
from engine.domain.patient import Patient, Sex
from engine.domain.settings import Settings
from engine.records import queries
from engine.records.reopening import reopen
from engine.records.review import Decision, decide
from engine.records.saving import save_batch
from engine.records.store import transaction
from engine.records.view import LabRecord
from engine.reports.export import export_report
from engine.workflow.models.file import load_model, save_model
from engine.workflow.models.library import add_model, find_model, retitled
from engine.workflow.open_batch import OpenBatch
from tests.engine.workflow.evaluation.test_calibrate import MEN, counts, sheet
from tests.helpers import amended, batch, calibrated, codes, pdf_pages, release, score, sheet_rows, verify

COUNTS = "Genus,U1,U2\nPorphyromonas,1000,0\nSphingomonas,100,900\nEscherichia,2900,2900\n"
SHEET = "sample,patient,sex,age\nU1,H1,M,70\nU2,H2,M,71\n"


@pytest.fixture
def saved(write):
    return save_batch(batch(write("t.csv", COUNTS), write("s.csv", SHEET), prevalence={"urobiome": 0.1}), Letterhead())


@pytest.fixture
def own(write):
    return calibrated(counts(write, {name: 100 * n for n, name in enumerate(MEN, 1)}, name="r.csv"), sheet(write)).model


def take_verification_away():
    with transaction(writing=True) as store:
        store.execute("UPDATE model_states SET state = 'suspended'")


def test_an_unverified_model_scores_and_cannot_be_released_with_any_comment(saved):
    assert [(e.result.call, e.result.model_state) for e in saved.entries] == [
        ("positive", "unverified"),
        ("negative", "unverified"),
    ]
    with pytest.raises(InputError, match="is Unverified"):
        decide([Decision(2, release=True, comment="Urgent")], "Director", Letterhead())
    with pytest.raises(sqlite3.IntegrityError), transaction(writing=True) as store:
        store.execute("UPDATE results SET state = 'released'")


def test_its_reports_give_no_rate(saved, tmp_path):
    export_report(queries.stored_report([2]), "pdf", tmp_path / "r.pdf")
    export_report(queries.stored_report([2]), "xlsx", tmp_path / "r.xlsx")
    (page,), (row,) = pdf_pages(tmp_path / "r.pdf"), sheet_rows(tmp_path / "r.xlsx", "Results")
    assert "The model is Unverified, so this result cannot be released" in page
    assert [words for words in ("Sensitivity in", "PPV", "Higher than") if words in page] == []
    assert (row["Model state"], row["Reference sensitivity at score"]) == ("Unverified", None)


def test_a_draft_follows_its_models_state_and_a_released_result_stays(saved):
    release([1])
    take_verification_away()
    assert [entry.result.model_state for entry in queries.entries([1, 2])] == ["verified", "suspended"]
    with pytest.raises(InputError, match="is Suspended"):
        decide([Decision(2, release=True, comment="Urgent")], "Director", Letterhead())
    with pytest.raises(InputError, match="retract it"):
        amended(1, Patient("H9", sex=Sex.MALE, age=70))


def test_a_reopened_runs_drafts_move_to_the_verified_model_and_its_released_results_do_not(own, saved):
    release([1])
    take_verification_away()
    verify(own.key)
    settings = Settings(default_models={"urobiome": add_model(retitled(own, "Ours")).card.name})
    again = reopen(saved.run, OpenBatch(settings, LabRecord())).score()
    assert [result.card.name for result in again.results] == ["wci-genus", "ours"]


def test_a_model_that_another_lab_calibrated_gives_no_call(own, write, tmp_path, monkeypatch):
    data = counts(write, {"A1": 5000})
    assert score(data, model=own)["A1"].call == "positive"
    monkeypatch.setenv("UROCALL_HOME", str(tmp_path / "another lab"))
    result = score(data, model=own)["A1"]
    assert (result.call, "not_calibrated" in codes(result)) == ("no_call", True)


def test_a_calibration_that_names_no_lab_scores_and_loses_its_borrowed_cancers(own, write, tmp_path, monkeypatch):
    borrowed = replace(own.card.reference, cancer=(0.01, 0.02), source=None)
    save_model(replace(own, card=replace(own.card, lab="", references={"whole": borrowed})), tmp_path / "m.urocall")
    monkeypatch.setenv("UROCALL_HOME", str(tmp_path / "another lab"))
    result = score(counts(write, {"A1": 5000}), model=load_model(tmp_path / "m.urocall"))["A1"]
    assert (result.call, result.model_state, result.reference.cancer) == ("positive", "unverified", ())
    assert result.reference.source == find_model("wci-genus").card.reference
