"""A data folder that UroCall 1.1.0 wrote, of synthetic samples.

The lab calibrated one model, trained one and imported one. Records 1 and 2 are of the first, and 3 and 4 of the second.
Records 1 and 3 are released, and so is record 5, of the imported one. It also adopted two, one of them with PSA.
"""

import shutil
from pathlib import Path

import pytest

from engine.core.errors import InputError
from engine.domain.letterhead import Letterhead
from engine.domain.patient import Patient, Sex
from engine.records import model_notes, queries
from engine.records.model_states import model_state
from engine.records.review import Decision, decide
from engine.reports.export import export_report
from engine.workflow.models.library import find_model
from tests.helpers import amended, pdf_pages, score


@pytest.fixture(autouse=True)
def old_folder(home):
    shutil.copytree(Path(__file__).parents[2] / "fixtures" / "version-6", home)


def test_its_results_stay_as_they_are():
    entries = queries.entries([1, 2, 3, 4])
    assert [(e.result.call, round(e.result.score, 4), e.signoff.word, e.result.model_state) for e in entries] == [
        ("negative", 0.2564, "Released", "unverified"),
        ("positive", 0.9402, "Draft", "unverified"),
        ("negative", 0.0387, "Released", "verified"),
        ("positive", 0.9712, "Draft", "verified"),
    ]


def test_only_the_model_that_it_trained_is_verified_and_all_go_on_scoring(write):
    models = [find_model(name) for name in ("trained", "calibrated", "imported")]
    assert list(map(model_state, models)) == ["verified", None, None]
    assert [model_notes.report_of(model) is not None for model in models] == [True, True, False]
    cts = write("p.csv", "sample,ACTB,18S,PCA3,TMPRSS2:ERG\nP0,24,16,27,32.5\n")
    assert [score(cts, model=model)["P0"].call for model in models] == ["positive"] * 3


def test_the_trained_models_results_can_be_released_and_amended_and_the_calibrated_ones_cannot():
    amendment = amended(3, Patient("H9", sex=Sex.MALE, age=70))
    decide([Decision(record, release=True, comment="Seen") for record in (4, amendment)], "Director", Letterhead())
    assert [(e.signoff.word, e.result.call) for e in queries.entries([4, amendment])] == [
        ("Released", "positive"),
        ("Amended", "negative"),
    ]
    with pytest.raises(InputError, match="is Unverified"):
        decide([Decision(2, release=True, comment="Seen")], "Director", Letterhead())


def test_a_reprint_has_the_same_call_and_no_borrowed_sensitivity(tmp_path):
    export_report(queries.stored_report([1]), "pdf", tmp_path / "r.pdf")
    (page,) = pdf_pages(tmp_path / "r.pdf")
    assert all(words in page for words in ("Released", "Negative", "Score 0.256", "ExoMeth"))
    assert "Sensitivity in" not in page and "cannot be released" not in page


def test_an_imported_models_released_result_is_not_called_verified():
    assert queries.entries([5])[0].result.model_state == "unverified"


def test_an_adopted_model_is_verified_unless_psa_may_have_carried_it():
    assert [model_state(find_model(name)) for name in ("without-psa", "with-psa")] == ["verified", None]
