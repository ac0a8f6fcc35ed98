import numpy as np
import pytest

from engine.core.errors import InputError
from engine.domain.letterhead import Letterhead
from engine.domain.sample_info import Diagnosis
from engine.records import queries
from engine.records.diagnoses import Outcome, enter
from engine.records.model_states import model_state
from engine.records.review import Decision, decide
from engine.records.saving import save_batch
from tests.helpers import Urines, batch, calibrated

BOTH = [False, True] * 20


@pytest.fixture
def set_up(write):
    return Urines(write).files("S", BOTH, psa=5 + np.arange(40) / 20)


@pytest.fixture
def model(set_up):
    return calibrated(*set_up).model


def saved(model, files):
    return [entry.signoff.record for entry in save_batch(batch(*files, model=model), Letterhead()).entries]


def diagnose(records, diagnosis):
    return enter(dict.fromkeys(records, Outcome(diagnosis)), "Director")


def unknown(write, prefix, count, effect=0, **more):
    return Urines(write, effect, seed=ord(prefix)).files(prefix, [True] * count, with_diagnoses=False, **more)


def test_a_working_assay_stays_verified(model, write):
    assert diagnose(saved(model, unknown(write, "P", 60, effect=2.5)), Diagnosis.CANCER) == []
    assert model_state(model) == "verified"


@pytest.mark.parametrize("more", [{}, {"psa": 90}], ids=["alone", "hidden by PSA"])
def test_missed_cancers_suspend_it(more, model, write):
    records = saved(model, unknown(write, "P", 25, **more))
    (note,) = diagnose(records, Diagnosis.CANCER)
    assert "is now Suspended" in note and model_state(model) == "suspended"
    assert "Model suspended" in [row[1] for row in queries.audit_trail().rows]
    with pytest.raises(InputError, match="is Suspended"):
        decide([Decision(records[0], release=True, comment="Seen")], "Director", Letterhead())


def test_diagnoses_in_a_sample_sheet_count_too(model, write):
    done = save_batch(batch(*Urines(write, 0, seed=2).files("P", [True] * 25), model=model), Letterhead())
    assert "is now Suspended" in done.notes[0] and done.entries[0].result.model_state == "suspended"


def test_one_patients_many_samples_count_once(model, write):
    assert diagnose(saved(model, unknown(write, "P", 25, patient="H1")), Diagnosis.CANCER) == []


def test_false_positives_suspend_it(model, write):
    (note,) = diagnose(saved(model, unknown(write, "P", 25, effect=3)), Diagnosis.BENIGN)
    assert "patients without cancer in a row" in note


def test_biopsies_of_the_positives_alone_do_not(model, write):
    entries = queries.entries(saved(model, unknown(write, "P", 200)))
    positives = [entry.signoff.record for entry in entries if entry.result.call == "positive"]
    assert len(positives) > 15 and diagnose(positives, Diagnosis.BENIGN) == []


def test_only_a_correction_lifts_it(model, write):
    earlier, records = saved(model, unknown(write, "Q", 40, effect=3)), saved(model, unknown(write, "P", 25))
    diagnose(records, Diagnosis.CANCER)
    assert diagnose(earlier, Diagnosis.CANCER) == [] and model_state(model) == "suspended"
    (note,) = diagnose(records, Diagnosis.BENIGN)
    assert "Verified again" in note and model_state(model) == "verified"


def test_samples_from_before_the_failure_cannot_verify_it_again(set_up, model, write):
    before = Urines(write, seed=3).files("Q", BOTH)
    saved(model, before)
    diagnose(saved(model, unknown(write, "P", 25)), Diagnosis.CANCER)
    for files in (set_up, before):
        with pytest.raises(InputError, match="before this test's model was suspended"):
            calibrated(*files, purpose="rule-out")
    assert calibrated(*Urines(write, seed=4).files("N", BOTH)).state == "verified"


def test_another_model_from_the_same_samples_is_suspended_with_it(set_up, model, write):
    other, fresh = (
        calibrated(*set_up, purpose="rule-out").model,
        calibrated(*Urines(write, seed=4).files("N", BOTH)).model,
    )
    records = saved(model, unknown(write, "P", 25))
    diagnose(records, Diagnosis.CANCER)
    assert (model_state(other), model_state(fresh)) == ("suspended", "verified")
    diagnose(records, Diagnosis.BENIGN)
    assert model_state(other) == "verified"
