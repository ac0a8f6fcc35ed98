import numpy as np
import pandas as pd
import pytest

from engine.core.errors import InputError
from engine.core.options import Choices
from engine.domain.context import Context
from engine.domain.letterhead import Letterhead
from engine.domain.sample_info import Diagnosis
from engine.records import model_notes, queries
from engine.records.changes import retract
from engine.records.cohorts import history_pool
from engine.records.diagnoses import Outcome, enter
from engine.records.model_states import model_state
from engine.records.review import Decision, decide
from engine.records.saving import save_batch
from engine.workflow.assays import assay_named
from engine.workflow.evaluation.calibrate import calibrate
from engine.workflow.evaluation.confounding import confounders
from engine.workflow.evaluation.references import choose_references
from engine.workflow.evaluation.validate import validate
from engine.workflow.models.library import add_model
from tests.helpers import Urines, batch, calibrated, codes, opened, pool, score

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


def test_good_calls_elsewhere_do_not_lift_it_and_a_correction_does(model, write):
    earlier, records = saved(model, unknown(write, "Q", 40, effect=3)), saved(model, unknown(write, "P", 25))
    diagnose(records, Diagnosis.CANCER)
    assert diagnose(earlier, Diagnosis.CANCER) == [] and model_state(model) == "suspended"
    (note,) = diagnose(records, Diagnosis.BENIGN)
    assert "Verified again" in note and model_state(model) == "verified"


def test_samples_from_before_the_failure_cannot_verify_it_again(set_up, model, write):
    before = Urines(write, seed=3).files("Q", BOTH)
    saved(model, before)
    diagnose(saved(model, unknown(write, "P", 25)), Diagnosis.CANCER)
    renamed = [write(f"renamed-{path.name}", path.read_text().replace("\nS", "\nZ")) for path in set_up]
    for files in (set_up, before, renamed):
        with pytest.raises(InputError, match="before this test's model was suspended"):
            calibrated(*files, purpose="rule-out")
    assert confounders(pool(*set_up).group([])) == []
    assert calibrated(*Urines(write, seed=4).files("N", BOTH)).state == "verified"


def test_the_tests_earlier_models_go_with_it_and_one_from_new_samples_since_does_not(set_up, model, write):
    older = calibrated(*Urines(write, seed=5).files("O", BOTH)).model
    records = saved(model, unknown(write, "P", 25))
    twin, newer = calibrated(*set_up, purpose="rule-out"), calibrated(*Urines(write, seed=4).files("N", BOTH))
    diagnose(records, Diagnosis.CANCER)
    assert list(map(model_state, (older, twin.model, newer.model))) == ["suspended", "suspended", "verified"]
    diagnose(records, Diagnosis.BENIGN)
    assert model_state(older) == "verified"


def test_known_cancers_that_are_scored_anew_count_against_the_new_model(model, write):
    files = unknown(write, "P", 25)
    diagnose(saved("prostate-demo", files), Diagnosis.CANCER)
    saved(model, files)
    assert model_state(model) == "suspended"


def test_retracting_the_misses_does_not_open_the_way_to_lifting_it(model, write):
    (other,), records = saved(model, unknown(write, "Q", 1, effect=3)), saved(model, unknown(write, "P", 25))
    diagnose([other, *records], Diagnosis.CANCER)
    for record in records:
        retract(record, "Director", "Missed")
    assert diagnose([other], Diagnosis.BENIGN) == [] and model_state(model) == "suspended"


def test_a_dead_assay_is_seen_under_a_cutoff_for_ruling_out(set_up, write):
    model = calibrated(*set_up, purpose="rule-out").model
    assert diagnose(saved(model, unknown(write, "P", 15)), Diagnosis.CANCER)


def test_psa_does_not_hide_it_in_an_adopted_model(model, write):
    files = Urines(write, seed=6).files("V", BOTH, psa=5 + np.arange(40) / 20)
    model_notes.keep(proof := validate(pool(*files), model, Context()).proof())
    assert diagnose(saved(proof.model, unknown(write, "P", 25, psa=90)), Diagnosis.CANCER)


def test_a_set_up_that_finds_the_assay_dead_suspends_the_model_in_use(model, write):
    in_use = {"qpcr": add_model(model).card.name}
    calibrated(*Urines(write, seed=7).files("W", BOTH), in_use=in_use)
    assert model_state(model) == "verified"
    calibrated(*Urines(write, effect=0, seed=8).files("D", BOTH), in_use=in_use)
    assert model_state(model) == "suspended"


def test_an_old_failure_tried_again_does_not(set_up, write):
    data, sheet = Urines(write, effect=0, seed=8).files("D", BOTH)
    calibrated(data, sheet)
    model = add_model(calibrated(*set_up).model)
    pd.read_csv(sheet)[:-1].to_csv(sheet, index=False)
    calibrated(data, sheet, in_use={"qpcr": model.card.name})
    assert model_state(model) == "verified"


def test_the_order_of_entering_diagnoses_does_not_matter(model, write):
    is_missed = np.arange(80) % 8 == 0
    records = np.array(saved(model, unknown(write, "P", 80, effect=3, shift=-4 * is_missed)))
    assert diagnose(records[is_missed].tolist(), Diagnosis.CANCER)
    diagnose(records[~is_missed].tolist(), Diagnosis.CANCER)
    assert model_state(model) == "verified"


def test_what_was_measured_in_the_failure_gets_no_call_from_the_next_model_and_cannot_suspend_it(model, write):
    good, dead = unknown(write, "Q", 3, effect=3), unknown(write, "P", 40, shift=3 * (np.arange(40) < 2))
    diagnose(saved(model, good), Diagnosis.CANCER)
    saved(model, undiagnosed := unknown(write, "E", 3))
    diagnose(saved(model, dead)[:20], Diagnosis.CANCER)
    mended = calibrated(*Urines(write, seed=4).files("N", BOTH)).model
    assert all(
        "measured_in_failure" in codes(each) and each.needs_repeat for each in score(*dead, model=mended).values()
    )
    assert {each.call for each in score(*undiagnosed, model=mended).values()} == {"no_call"}
    assert {each.call for each in score(*good, model=mended).values()} == {"positive"}
    diagnose(saved(mended, dead), Diagnosis.CANCER)
    assert model_state(mended) == "verified"


@pytest.mark.parametrize("same_cancers", [False, True])
def test_drafts_from_before_a_set_up_that_found_no_signal_are_measured_again(same_cancers, write):
    drafts = unknown(write, "P", 3)
    saved(calibrated(*Urines(write).files("R", [False] * 20)).model, drafts)
    failed = Urines(write, effect=0, seed=8).files("D", BOTH)
    calibrated(*failed)
    more = Urines(write, effect=3, seed=4).files("N", BOTH * 3)
    done = calibrated(*more, *failed) if same_cancers else calibrated(*more)
    assert done.state == "verified"
    assert {"measured_in_failure" in codes(each) for each in score(*drafts, model=done.model).values()} == {
        not same_cancers
    }


def set_up_from_history(model):
    context, choices = opened(lot=None).context, Choices({})
    cohort = history_pool(assay_named("qpcr"), context, with_set_up=True)
    return calibrate(choose_references(cohort, model, choices, context), choices, context)


def test_history_sets_it_up_again_without_the_failed_run(model, write):
    diagnose(saved(model, unknown(write, "P", 25)), Diagnosis.CANCER)
    saved(model, Urines(write, seed=4).files("N", BOTH))
    done = set_up_from_history(model)
    assert done.state == "verified" and {sample.id[0] for sample in done.everyone.samples} == {"N"}


def test_a_urine_that_is_measured_again_counts_as_it_was_last(write):
    model = calibrated(*Urines(write).files("R", [False] * 20)).model
    saved(model, Urines(write, effect=0, seed=8).files("P", BOTH))
    assert set_up_from_history(model).obstacle
    saved(model, Urines(write, effect=3, seed=9).files("P", BOTH))
    assert set_up_from_history(model).state == "verified"
