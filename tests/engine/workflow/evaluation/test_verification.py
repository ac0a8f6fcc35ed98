"""A dead assay must not be verified by any route."""

import numpy as np
import pandas as pd
import pytest
from scipy.stats import mannwhitneyu

from engine.core.errors import InputError
from engine.core.options import Choices
from engine.domain.context import Context
from engine.domain.letterhead import Letterhead
from engine.domain.past import Look, Past
from engine.domain.sample_info import Diagnosis
from engine.records import model_notes, set_up_samples
from engine.records.cohorts import history_pool
from engine.records.diagnoses import Outcome, enter
from engine.records.erasure import erase_patient
from engine.records.model_states import model_state
from engine.records.saving import save_batch
from engine.records.store import transaction
from engine.workflow.assays import assay_named
from engine.workflow.evaluation.calibrate import calibrate
from engine.workflow.evaluation.calibration_report import calibration_proof, purposes_table
from engine.workflow.evaluation.references import choose_references
from engine.workflow.evaluation.validate import validate
from engine.workflow.evaluation.verification import confidence_at
from engine.workflow.models.file import save_model
from tests.helpers import Urines, batch, calibrated, pool, score, trained

BOTH = [False, True] * 20
HIGH_PSA = np.where(BOTH, 30, 4) + np.arange(40) / 20


def unmet(done):
    return [each.name for each in done.verification.criteria if not each.met]


def test_a_working_assay_is_verified_with_its_own_rates(write):
    files = Urines(write).files("S", BOTH)
    done = calibrated(*files)
    reference = done.model.card.reference
    assert model_state(done.model) == "verified" and score(files[0], model=done.model)["S1"].is_verified
    assert reference.auc.value == pytest.approx(mannwhitneyu(reference.cancer, reference.benign).statistic / 400)
    assert reference.measured_rates[0].value == np.mean(np.array(reference.cancer) > reference.benign[16])


@pytest.mark.parametrize("more", [{}, {"psa": HIGH_PSA}], ids=["alone", "with a PSA that tells them apart"])
def test_a_dead_assay_is_not_saved(more, write):
    done = calibrated(*Urines(write, effect=0).files("S", BOTH, **more))
    assert done.verification.is_refuted and model_state(done.model) is None
    with pytest.raises(InputError, match="no model is saved"):
        calibration_proof(done)


def test_psa_does_not_get_a_dead_assay_adopted_either(write):
    urines = Urines(write, effect=0)
    model = calibrated(*urines.files("R", [False] * 20, psa=4 + np.arange(20) / 10)).model
    validation = validate(pool(*urines.files("S", BOTH, psa=HIGH_PSA)), model, Context())
    assert not validation.acceptance.obstacle
    with pytest.raises(InputError, match="On the markers alone"):
        validation.proof()


@pytest.mark.parametrize(
    ("cancer", "more", "criterion"),
    [
        ([False] * 20 + [True] * 9, {}, "Patients with cancer"),
        (BOTH, {"batches": 2}, "Plates or batches"),
        (BOTH, {"Kit": np.where(BOTH, "A", "B")}, "Strata with both diagnoses"),
        (BOTH, {"patient": ""}, "One sample a patient"),
    ],
)
def test_a_flaw_in_the_design_leaves_it_unverified(cancer, more, criterion, write):
    done = calibrated(*Urines(write).files("S", cancer, **more))
    assert (unmet(done), model_state(done.model), done.model.card.reference.cancer) == ([criterion], "unverified", ())


def test_three_batches_and_a_word_on_the_patients_will_do(write):
    assert calibrated(*Urines(write).files("S", BOTH, batches=3, patient=""), one_each=True).state == "verified"


def test_a_patients_second_cancer_sample_does_not_count(write):
    patients = [*range(20), *range(20, 26), *range(20, 26)]
    done = calibrated(*Urines(write).files("S", [False] * 20 + [True] * 12, patient=patients))
    assert len(done.references.cancers.samples) == 6 and done.state == "unverified"


def test_an_adoption_from_one_batch_is_unverified(write):
    urines = Urines(write)
    model = calibrated(*urines.files("R", [False] * 20)).model
    states = [
        validate(pool(*urines.files("S", BOTH, batches=count)), model, Context()).proof().state for count in (1, 3)
    ]
    assert states == ["unverified", "verified"]


def test_a_signal_that_is_only_the_batchs_is_not_verified(write):
    late = np.arange(60) < 30
    cancer = np.isin(np.arange(60), [*range(24), *range(54, 60)])
    files = Urines(write, effect=0).files("S", cancer, shift=3 * late, batch=np.arange(60) // 15)
    assert unmet(calibrated(*files))[0].startswith("AUC within strata of batch")


def test_cancers_that_mostly_fail_do_not_verify(write):
    data, sheet = Urines(write).files("S", BOTH)
    cts = pd.read_csv(data)
    cts.loc[1:12:2, "ACTB"] = 39
    cts.to_csv(data, index=False)
    assert unmet(calibrated(data, sheet)) == ["Cancers with no score"]


def test_a_cutoff_that_finds_no_cancer_does_not_verify(write):
    shift = np.where(np.arange(40) == 0, 5, 0)  # one reference above every cancer
    done = calibrated(*Urines(write, effect=1.8).files("S", BOTH, shift=shift), purpose="rule-in")
    assert unmet(done) == ["Cancers found"] and done.for_purpose("balanced").state == "verified"


def test_leaving_out_the_highest_references_does_not_help(write):
    files = Urines(write, effect=0).files("S", [False] * 40 + [True] * 20)
    highest = pd.read_csv(files[0])[:40].assign(gap=lambda cts: cts["PCA3"] - cts["ACTB"]).nsmallest(20, "gap")
    assert calibrated(*files, leave_out=",".join(highest["sample"])).verification.is_refuted


def test_each_new_look_at_the_same_cancers_is_stricter_and_the_same_look_is_not(write):
    data, sheet = Urines(write, effect=0).files("S", BOTH)

    def level():
        return next(each.name for each in calibrated(data, sheet).verification.criteria if "AUC" in each.name)

    assert [level(), level()] == ["AUC of the markers (95% CI)"] * 2
    pd.read_csv(sheet)[:-1].to_csv(sheet, index=False)
    assert level() == "AUC of the markers (98.75% CI)"
    assert Past([Look("a", frozenset("x"))]).number_of(Look("b", frozenset("y"))) == 1
    assert sum((1 - confidence_at(look)) / 2 for look in range(1, 1000)) < 0.025 * np.pi**2 / 6


def test_the_purposes_put_the_cutoff_above_the_8th_17th_and_20th_reference(write):
    done = calibrated(*Urines(write).files("S", BOTH))
    cutoffs = [done.for_purpose(name).model.card.reference.cutoff for name in ("rule-out", "balanced", "rule-in")]
    assert cutoffs == pytest.approx(np.array(done.model.card.reference.benign)[[7, 16, 19]], abs=2e-6)
    assert [row[3] for row in purposes_table(done, "whole").rows] == ["38", "81", "95"]


def test_another_labs_calibration_is_set_up_again_from_its_weights(write, tmp_path, monkeypatch):
    save_model(calibrated(*Urines(write).files("S", BOTH)).model, tmp_path / "m.urocall")
    monkeypatch.setenv("UROCALL_HOME", str(tmp_path / "another lab"))
    files = Urines(write, seed=2).files("T", BOTH, shift=3)
    assert calibrated(*files, model=str(tmp_path / "m.urocall")).model.key == calibrated(*files).model.key


def test_a_verified_model_drops_the_psa_part_if_few_cancers_have_psa(write):
    done = calibrated(*Urines(write).files("S", BOTH, psa=np.where(BOTH, "", "5")))
    assert list(done.model.card.references) == ["whole"]


def test_erasing_a_patient_takes_his_set_up_sample_and_no_name_is_kept(write):
    urines = Urines(write)
    done = calibrated(*urines.files("S", BOTH, name="Surname"))
    save_batch(batch(*urines.files("P", [False], with_diagnoses=False, patient="H-S0")), Letterhead())
    erase_patient(1, "Director")
    with transaction() as store:
        kept = list(set_up_samples.restored(store, done.references.pool.assay, ()))
    assert {info.patient.id for _, info in kept} == {f"H-S{n}" for n in range(1, 40)}
    assert "Surname" not in repr(kept) and "'H-S0'" not in repr(model_notes.report_of(done.model))


@pytest.mark.parametrize(
    ("more", "state"), [({}, "verified"), ({"batches": 2}, "unverified"), ({"patient": ""}, "unverified")]
)
def test_training_meets_the_same_rules_on_batches_and_patients(more, state, write):
    training = trained(*Urines(write).files("S", BOTH, **more), classifier="logistic", repeats=1, markers="PCA3")
    assert training.proof().state == state


def test_diagnoses_of_the_positives_alone_do_not_verify_noise(write):
    urines = Urines(write, effect=0)
    model = calibrated(*urines.files("R", [False] * 40)).model
    entries = save_batch(
        batch(*urines.files("P", [False] * 150, with_diagnoses=False), model=model), Letterhead()
    ).entries
    positives = [entry.signoff.record for entry in entries if entry.result.call == "positive"]
    enter({record: Outcome(Diagnosis("benign" if record % 3 == 0 else "cancer")) for record in positives}, "Director")
    cohort, choices = history_pool(assay_named("qpcr"), Context(), with_set_up=True), Choices({})
    done = calibrate(choose_references(cohort, model, choices, Context()), choices, Context())
    assert not done.verification.is_refuted and unmet(done)[0] == "Who has a diagnosis"


@pytest.mark.parametrize(("control", "not_met"), [("Negative control", []), ("Positive control", ["Controls"])])
def test_a_batch_whose_control_gets_the_wrong_call_does_not_verify(control, not_met, write):
    cancer_reads = [*(100 * n + 3000 * is_cancer * (1 + n % 3) for n, is_cancer in enumerate(BOTH)), 0]
    counts = pd.DataFrame(
        {"Porphyromonas": cancer_reads, "Sphingomonas": 500}, [*(f"S{n}" for n in range(40)), control]
    )
    counts["Escherichia"] = 50_000 - counts.sum(axis=1)
    _, sheet = Urines(write).files("S", BOTH)
    assert unmet(calibrated(write("otu.csv", counts.T.rename_axis("Genus").to_csv()), sheet)) == not_met
