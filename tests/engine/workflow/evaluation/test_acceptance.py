"""Models that a statistician would throw out."""

import numpy as np
import pandas as pd
import pytest

from engine.core.errors import InputError
from engine.core.jobs import UNWATCHED
from engine.core.options import Choices
from engine.domain.context import Context
from engine.domain.letterhead import Letterhead
from engine.domain.performance import Performance
from engine.records import model_notes
from engine.records.erasure import erase_patient
from engine.records.saving import save_batch
from engine.workflow import explain
from engine.workflow.evaluation.acceptance import Acceptance
from engine.workflow.evaluation.confounding import confounders
from engine.workflow.evaluation.validate import validate
from engine.workflow.examples import example_cohort
from engine.workflow.models.file import encode_model
from engine.workflow.models.library import find_model, retitled
from tests.engine.workflow.evaluation.test_honesty import LOGISTIC, edit
from tests.engine.workflow.evaluation.test_train import EXPRESSION, QUICK, write_cohort
from tests.helpers import as_own, batch, pool, trained, unzipped

CANCER = np.arange(60) < 30


@pytest.fixture
def cohort(tmp_path):
    return write_cohort(tmp_path, "qpcr", CANCER, np.arange(60), shift=2)


def validated(paths, model, known=frozenset(), **options):
    answers = {} if model.card.name == "prostate-demo" else EXPRESSION
    return validate(pool(*paths, answers=answers), model, Context(), UNWATCHED, Choices(options), known)


@pytest.mark.parametrize(
    "column",
    [
        {"batch": np.where(CANCER, 1, 2)},
        {"Extraction kit": np.where(CANCER, "A", "B")},
        {"Collected at surgery": np.where(CANCER, "yes", "no")},
        {"Treatment room": np.where(CANCER, "A", "B")},
        {"Fridge": np.where(CANCER, "North", "South")},
        {"collected": np.where(CANCER, "2026-03-01", "2026-09-01")},
    ],
)
def test_a_cohort_whose_diagnoses_share_no_stratum_is_refused_before_training(column, cohort):
    edit(cohort[0], **column)
    with pytest.raises(InputError, match="never share their"):
        trained(*cohort, **LOGISTIC)


def test_cancers_on_their_own_plates_are_refused(write):
    random = np.random.default_rng(0)
    rows = [
        (f"plate{n // 10}", f"S{n}", target, round(ct + random.normal(), 2))
        for n in range(40)
        for target, ct in (("ACTB", 24), ("18S", 16), ("PCA3", 30), ("MALAT1", 25))
    ]
    data = write("t.csv", pd.DataFrame(rows, columns=["Plate", "Sample", "Target", "Ct"]).to_csv(index=False))
    sheet = write(
        "s.csv", "sample,diagnosis\n" + "".join(f"S{n},{'cancer' if n < 20 else 'benign'}\n" for n in range(40))
    )
    with pytest.raises(InputError, match=r"share their plate.*in random order"):
        trained(data, sheet)


def test_what_follows_from_the_disease_or_only_counts_rows_is_no_reason_to_refuse(cohort):
    follows = {"Gleason": np.where(CANCER, 7, 0), "Group": np.where(CANCER, "cancer", "benign"), "No": range(60)}
    edit(
        cohort[0],
        psa=np.where(CANCER, 20, 2),
        stage=np.where(CANCER, "T2", ""),
        Node=np.where(CANCER, "x", "y"),
        **follows,
    )
    assert trained(*cohort, **LOGISTIC, consequences="node").model


def test_a_signal_that_is_only_the_lots_is_judged_within_lots(tmp_path):
    lot, cancer = np.arange(80) < 40, np.isin(np.arange(80), [*range(34), *range(74, 80)])
    sheet, data = write_cohort(tmp_path, "qpcr", lot, np.arange(80), shift=3)
    edit(sheet, diagnosis=np.where(cancer, "cancer", "benign"), lot=np.where(lot, "A", "B"))
    training = trained(sheet, data, **LOGISTIC)
    within, headline = training.acceptance.headline
    assert training.honest.auc.value > 0.75 and within == " within strata of lot" and headline.low < 0.5
    assert training.model is None and training.document.sections[0].facts[0][0].startswith("Honest AUC within strata")


@pytest.mark.parametrize("assay", ["qpcr", "urobiome", "cfdna"])
def test_a_sample_listed_again_under_another_id_counts_once(assay, tmp_path):
    patients = np.tile(np.arange(24), 2)
    paths = write_cohort(tmp_path, assay, patients < 12, patients)
    edit(paths[0], patient=range(48))
    assert len(pool(*paths, answers=EXPRESSION).unlabelled()) == 24


def test_a_models_own_samples_are_known_with_a_column_more_or_less(cohort):
    model = trained(*cohort, **LOGISTIC, markers="miR-1-5p,miR-2-5p,miR-3-5p").model
    values = pd.read_csv(cohort[1]).drop(columns="miR-5-5p").assign(sample=lambda t: "X" + t["sample"])
    values.to_csv(cohort[1], index=False)
    edit(cohort[0], sample=values["sample"])
    with pytest.raises(InputError, match="60 samples: The model was fitted to this sample"):
        validated(cohort, model)


def test_a_models_own_samples_are_known_as_percentages(tmp_path):
    sheet, data = write_cohort(tmp_path, "urobiome", CANCER, np.arange(60), shift=2.5)
    model = trained(sheet, data, **QUICK | {"repeats": 1}).model
    counts = pd.read_csv(data, index_col=0).iloc[:, :-1]
    (100 * counts.div(counts.sum(axis=1), axis=0)).round(3).to_csv(data)
    with pytest.raises(InputError, match="60 samples: The model was fitted to this sample"):
        validated((sheet, data), model)


def test_the_lab_knows_a_models_patients_and_keeps_its_report_and_the_file_has_neither(cohort, write):
    edit(cohort[0], patient=[f"MRN-{n}" for n in range(60)])
    training = trained(*cohort, **LOGISTIC)
    model_notes.keep(training.proof())
    model = retitled(training.model, "Renamed")
    assert b"mrn-" not in unzipped(encode_model(model))["model.json"].lower()
    assert [each.title for each in model_notes.report_of(model).sections] == [
        s.title for s in training.document.sections
    ]

    (pd.read_csv(cohort[1], index_col=0) + 0.13).to_csv(cohort[1])
    with pytest.raises(InputError, match="fitted to this patient"):
        validated(cohort, model, model_notes.patients_of(model))

    counts = write("t.csv", "Genus,U1\nPorphyromonas,1000\nSphingomonas,3000\n")
    save_batch(batch(counts, write("u.csv", "sample,patient\nU1,MRN-7\n")), Letterhead())
    erase_patient(1, "Director")
    assert "'MRN-7'" not in repr(model_notes.report_of(model)) and "'MRN-8'" in repr(model_notes.report_of(model))
    assert len(model_notes.patients_of(model)) == 59


def test_the_rule_can_be_tightened_and_not_loosened(cohort):
    assert trained(*cohort, **LOGISTIC).model and not trained(*cohort, **LOGISTIC, min_sensitivity=1).model
    with pytest.raises(InputError, match=r"from 0\.6 to 1"):
        trained(*cohort, **LOGISTIC, min_sensitivity=0.5)


def test_a_test_set_of_four_that_is_ranked_backwards_keeps_no_model(tmp_path):
    sheet, data = write_cohort(tmp_path, "qpcr", np.arange(44) < 22, np.arange(44), shift=3)
    edit(
        sheet,
        diagnosis=["benign"] * 2 + ["cancer"] * 20 + ["benign"] * 20 + ["cancer"] * 2,
        set=["test"] * 2 + [""] * 40 + ["test"] * 2,
    )
    assert "On the test set" in trained(sheet, data, **LOGISTIC).acceptance.obstacle


def test_simulated_weights_take_30_of_each_few_failures_and_keep_their_name(tmp_path):
    folder, demo = as_own(example_cohort("qpcr"), tmp_path / "own"), find_model("prostate-demo")
    card = validated([folder], demo).adopted().card
    assert "weights come from simulated patients" in dict(explain.model_facts(card, card.reference))["Evidence"]

    cts = pd.read_csv(folder / "ct-values.csv", comment="#")
    cts[:70].to_csv(folder / "ct-values.csv", index=False)
    assert "needs 30 scored patients" in validated([folder], demo).obstacle
    cts.assign(ACTB=np.where(cts.index % 3 == 0, 37, cts["ACTB"])).to_csv(folder / "ct-values.csv", index=False)
    assert "get no call, which is over 25%" in validated([folder], demo).obstacle


def test_a_signal_that_is_only_the_amount_of_rna_keeps_no_model(write):
    random = np.random.default_rng(0)
    reference = 23 + 1.5 * CANCER + random.normal(0, 0.6, 60)
    dimer = random.normal(33, 0.3, 60)  # whatever the sample
    cts = {"ACTB": reference, "18S": reference - 8, "PCA3": dimer, "MALAT1": reference + random.normal(4, 1, 60)}
    samples = pd.Index([f"S{n}" for n in range(60)], name="sample")
    sheet = pd.DataFrame({"diagnosis": np.where(CANCER, "cancer", "benign")}, samples)
    files = write("ct.csv", pd.DataFrame(cts, samples).round(2).to_csv()), write("s.csv", sheet.to_csv())
    training = trained(*files, classifier="logistic", repeats=1, markers="PCA3,MALAT1")
    assert training.honest.auc.low > 0.7
    assert training.model is None and "like reference Ct" in training.acceptance.obstacle


def test_read_depth_and_noise_are_checked_against_the_diagnosis(write):
    samples = [f"S{n}" for n in range(60)]
    sheet = write(
        "s.csv", pd.DataFrame({"sample": samples, "diagnosis": np.where(CANCER, "cancer", "benign")}).to_csv()
    )
    random = np.random.default_rng(0)
    counts = pd.DataFrame(random.poisson(2000 + 500 * CANCER, (2, 60)), ["Porphyromonas", "Escherichia"], samples)
    regions = [f"chr1:{n}000000-{n + 1}000000" for n in range(1, 200)]
    bins = pd.DataFrame(random.normal(0, 0.05 + 0.02 * CANCER, (199, 60)).round(3), regions, samples)
    for name, data in (("read depth", counts.rename_axis("Genus")), ("noise", bins.rename_axis("region"))):
        found = pool(write("d.csv", data.to_csv()), sheet)
        assert [each.name for each in confounders(found.group(found.samples)) if each.is_measured] == [name]


def test_a_rate_fails_its_floor_only_when_its_interval_lies_below_it(cohort):
    found = pool(*cohort, answers=EXPRESSION)
    group = found.group(found.samples)

    def sensitivity_is_met(called):
        scores = group.labels.astype(float)
        positive = group.labels & (np.cumsum(group.labels) <= called)
        criteria = Acceptance(Choices({}), Performance(group, scores, positive), [], []).criteria
        return next(each.met for each in criteria if each.name == "Sensitivity")

    # Wilson's upper limits for 13 and 12 of 30 are 60.8% and 57.7%.
    assert sensitivity_is_met(13) and not sensitivity_is_met(12)
