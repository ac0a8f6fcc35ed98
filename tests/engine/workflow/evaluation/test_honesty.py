"""What a trained model says of itself matches what it then does."""

import numpy as np
import pandas as pd
import pytest
from scipy.stats import mannwhitneyu

from tests.engine.workflow.evaluation.test_train import EXPRESSION, QUICK, write_cohort
from tests.helpers import codes, score, trained

LOGISTIC = {"answers": EXPRESSION, "classifier": "logistic", "select": False, "repeats": 1}


def edit(path, **columns):
    pd.read_csv(path).assign(**columns).to_csv(path, index=False)


def section(training, title):
    return next(each for each in training.document.sections if each.title == title)


@pytest.mark.parametrize(("assay", "options"), [("urobiome", {}), ("cfdna", {"parts": "best"})])
def test_a_patients_context_has_the_honest_rates_at_the_saved_cutoff(assay, options, tmp_path):
    paths = write_cohort(tmp_path, assay, np.arange(50) < 25, np.arange(50), shift=1.5)
    training = trained(*paths, **QUICK | {"repeats": 1}, **options)
    reference, honest = training.model.card.reference, training.honest
    assert reference.rates(reference.cutoff) == pytest.approx((honest.sensitivity.value, honest.specificity.value))


def test_when_no_taxon_passes_there_is_a_report_and_no_model(tmp_path):
    paths = write_cohort(tmp_path, "urobiome", np.arange(24) < 12, np.arange(24), shift=2)
    training = trained(*paths, repeats=1, trees=50, min_mda=99)
    assert training.model is None and training.honest.auc.value == 0.5


def test_samples_that_the_finished_model_refuses_are_not_in_its_estimate(tmp_path):
    sheet, data = write_cohort(tmp_path, "urobiome", np.arange(40) < 20, np.arange(40), shift=3)
    counts = pd.read_csv(data, index_col=0)
    counts.iloc[-3:], counts["Genusymonas"] = 0, 5000
    counts.to_csv(data)
    training = trained(sheet, data, **QUICK | {"repeats": 1, "min_mda": 3})
    refused = {name for name, result in score(data, model=training.model).items() if result.score is None}
    assert refused == set(training.left_out) >= {"S37", "S38", "S39"}
    assert len(training.honest.scores) == 40 - len(refused)


def test_a_model_that_fails_its_test_set_is_not_kept(tmp_path):
    sheet, data = write_cohort(tmp_path, "qpcr", np.arange(64) < 20, np.arange(64), shift=3)
    edit(sheet, diagnosis=["cancer"] * 20 + ["benign"] * 20 + ["cancer", "benign"] * 12, set=[""] * 40 + ["test"] * 24)
    training = trained(sheet, data, **LOGISTIC)
    assert training.honest.auc.value > 0.9 and training.model is None
    assert "On the test set" in section(training, "Summary").text


def test_a_model_is_for_the_sex_and_age_of_its_cohort(tmp_path, write):
    sheet, data = write_cohort(tmp_path, "urobiome", np.arange(30) < 15, np.arange(30), shift=3)
    edit(sheet, sex="F", age=[""] + [70] * 29)
    model = trained(sheet, data, **QUICK | {"repeats": 1}).model
    results = score(data, write("new.csv", "sample,sex,age\nS0,M,70\nS1,F,40\nS2,F,70\nS3,,70\n"), model=model)
    assert str(model.card.population) == "Women over 50"
    assert [results[name].call for name in ("S0", "S1", "S2")] == ["no_call", "no_call", "positive"]
    assert "population_unknown" in codes(results["S3"])


def test_measuring_each_patient_three_times_does_not_shrink_a_p_value(tmp_path):
    patients = np.repeat(np.arange(20), 3)
    sheet, data = write_cohort(tmp_path, "qpcr", patients < 10, patients)
    values = pd.read_csv(data, index_col=0).iloc[::3]
    for name, *_, p, _ in section(trained(sheet, data, **LOGISTIC), "Single markers").tables[0].rows:
        assert p == pytest.approx(mannwhitneyu(values[name][:10], values[name][10:]).pvalue)
