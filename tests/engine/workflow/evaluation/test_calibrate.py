import numpy as np
import pandas as pd
import pytest
from scipy.ndimage import gaussian_filter1d

from engine.assays.cfdna import genome
from engine.assays.cfdna.ensemble import Ensemble
from engine.core.errors import InputError
from engine.domain.context import Context
from engine.domain.letterhead import Letterhead
from engine.domain.report import Report
from engine.reports.export import export_document, export_report
from engine.workflow.evaluation.calibration_report import calibration_document
from engine.workflow.evaluation.validate import validate
from engine.workflow.examples import example_cohort, example_references
from engine.workflow.models.file import load_model, save_model
from engine.workflow.models.library import find_model
from engine.workflow.scoring import ScoredBatch, unsaved_entries
from tests.helpers import PORPHYROMONAS, as_own, calibrated, codes, pdf_pages, pool, score, table

MEN = [f"R{number:02}" for number in range(1, 21)]


def counts(write, porphyromonas, sphingomonas=0, name="t.csv"):
    """Of 100,000 reads each."""
    rows = [(sample, own, sphingomonas, 100_000 - own - sphingomonas) for sample, own in porphyromonas.items()]
    return write(name, table(zip(("Genus", "Porphyromonas", "Sphingomonas", "Escherichia"), *rows, strict=True)))


def sheet(write, *more, samples=MEN):
    rows = [(name, name, "benign", "M", 70) for name in samples]
    return write("s.csv", table([("sample", "patient", "diagnosis", "sex", "age"), *rows, *more]))


@pytest.fixture
def references():
    return {name: 100 * number for number, name in enumerate(MEN, start=1)}


def test_a_lab_that_never_sees_the_healthy_side_gets_calls(references, write, tmp_path):
    done = calibrated(counts(write, references), sheet(write))
    save_model(done.model, tmp_path / "m.urocall")
    model = load_model(tmp_path / "m.urocall")
    assert (model.card.evidence, model.card.reference.specificity.value) == ("calibrated", 17 / 21)
    assert model.card.reference.cutoff == pytest.approx(0.017 * PORPHYROMONAS, abs=2e-6)
    results = score(counts(write, {"A1": 500, "A2": 5000}, name="new.csv"), model=model)
    assert [result.call for result in results.values()] == ["negative", "positive"]

    export_report(
        Report(Letterhead(), unsaved_entries(ScoredBatch(tuple(results.values()))), ()), "pdf", tmp_path / "r.pdf"
    )
    page = pdf_pages(tmp_path / "r.pdf")[1]
    assert all(
        words in page for words in ("Unverified", "ROC curve at the model's source", "AUC reported by the paper")
    )
    assert "Sensitivity in" not in page and model.card.reference.cancer == ()


def test_the_labs_own_range_replaces_the_fixed_rule(references, write):
    rich = calibrated(counts(write, references, sphingomonas=60), sheet(write)).model
    poor = calibrated(counts(write, references), sheet(write)).model
    assert score(counts(write, {"A1": 9000}, 40, "a.csv"), model=rich)["A1"].call == "positive"
    assert "healthy_side_absent" in codes(score(counts(write, {"A1": 9000}, 20, "a.csv"), model=rich)["A1"])
    assert "inconclusive" in codes(score(counts(write, {"A1": 9000}, 30_000, "a.csv"), model=poor)["A1"])


def test_only_cancer_free_intended_patients_count_once_each_and_cancers_are_only_scored(references, write):
    others = {"W1": 90_000, "Y1": 90_001, "N1": 90_002, "R99": 90_003, "C1": 90_004, "C2": 50, "X1": 90_005}
    more = [
        ("W1", "W", "benign", "F", 70),
        ("Y1", "Y", "benign", "M", 30),
        ("N1", "N", "benign", "", ""),
        ("R99", "R01", "benign", "M", 70),
        ("C1", "C1", "cancer", "M", 70),
        ("C2", "C2", "cancer", "M", 70),
        ("X1", "C1", "benign", "M", 70),
    ]
    done = calibrated(counts(write, references | others), sheet(write, *more))
    assert set(done.references.left_out) == {"W1", "Y1", "N1", "R99", "X1"}
    assert done.model.card.reference.cutoff == pytest.approx(0.017 * PORPHYROMONAS, abs=2e-6)
    assert done.with_cancers("whole").measured_rates[0].value == 0.5


def test_an_odd_reference_is_shown_and_leaving_it_out_is_stated(references, write):
    files = counts(write, references | {"R21": 60_000}), sheet(write, samples=[*MEN, "R21"])
    assert calibrated(*files).odd == ["R21"]
    assert "1 more sample left out by hand" in calibrated(*files, leave_out="R21").model.card.reference.cutoff_origin


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"leave_out": "R01"}, "at least 20 .* there are 19"),
        ({"specificity": 0.98}, "at least 49"),
        ({"leave_out": "Z"}, "no sample"),
    ],
)
def test_too_few_references_are_refused(options, cause, references, write):
    with pytest.raises(InputError, match=cause):
        calibrated(counts(write, references), sheet(write), **options)


def test_no_invented_weight_reaches_a_calibrated_model(tmp_path):
    files = as_own(example_references("qpcr"), tmp_path / "own")
    adopted = validate(pool(as_own(example_cohort("qpcr"), tmp_path / "c")), find_model("prostate-demo"), Context())
    save_model(adopted.adopted(), tmp_path / "adopted.urocall")
    for model in ("prostate-demo", str(tmp_path / "adopted.urocall")):
        with pytest.raises(InputError, match="simulated patients"):
            calibrated(files, model=model)
    assert calibrated(*example_references("cfdna")).model.typed(Ensemble).methylation is None


@pytest.mark.parametrize("assay", ["qpcr", "urobiome", "cfdna"])
def test_the_synthetic_references_give_a_report_and_only_a_demo(assay, tmp_path):
    done = calibrated(*example_references(assay))
    export_document(calibration_document(done), Letterhead(), "pdf", tmp_path / "r.pdf")
    assert (done.model.card.evidence, done.state) == ("simulated", "demo")
    assert "24 synthetic cancer-free" in " ".join(pdf_pages(tmp_path / "r.pdf"))


def cts(write, rows, name="ct.csv", later=0, reference=20):
    """Each row is a sample, then PCA3's and the fusion's Ct."""
    shifted = [(s, reference + 4, reference - 4, pca3 + later, fusion or "Undetermined") for s, pca3, fusion in rows]
    return write(name, table([("sample", "ACTB", "18S", "PCA3", "TMPRSS2:ERG"), *shifted]))


BENIGN_CTS = [(name, 28 + number / 5, 36.5 if number < 3 else None) for number, name in enumerate(MEN)]


def prostate(write, later=0, psa=6):
    details = table([("sample", "diagnosis", "age", "psa"), *((name, "benign", 66, psa) for name in MEN)])
    return calibrated(cts(write, BENIGN_CTS, later=later), write("s.csv", details)).model


def test_the_prostate_model_gives_no_call_until_it_is_calibrated(write):
    result = score(cts(write, [("A1", 25, 30)]), model="prostate-exometh")["A1"]
    assert (result.call, codes(result)) == ("no_call", {"not_calibrated"})


def test_a_labs_offset_changes_no_score_and_non_detects_sit_at_the_limit(write):
    patients = [("A1", 26, 31), ("A2", 31, None), ("A3", 31, 41)]
    first, second = (score(cts(write, patients, "p.csv", n), model=prostate(write, n)) for n in (0, 3))
    assert [each.score for each in first.values()] == pytest.approx([each.score for each in second.values()])
    assert [each.call for each in first.values()] == ["positive", "negative", "negative"]
    assert first["A2"].features["TMPRSS2:ERG"] == first["A3"].features["TMPRSS2:ERG"] == 20 - 38


def test_a_non_detect_in_dilute_rna_never_makes_a_positive(write):
    result = score(cts(write, [("A1", 37, None)], "p.csv", reference=27), model=prostate(write))["A1"]
    assert (result.call, "inconclusive" in codes(result)) == ("no_call", True)


def test_psa_and_age_count_only_where_references_and_patient_have_them(write):
    files = (
        cts(write, [("A1", 30, None), ("A2", 30, None)], "p.csv"),
        write("p.tsv", "sample\tage\tpsa\nA1\t75\t40\nA2\t75\t\n"),
    )
    results = score(*files, model=prostate(write))
    assert [(each.part, each.call) for each in results.values()] == [
        ("with PSA and age", "positive"),
        ("whole", "negative"),
    ]
    assert "It is part of the score" in dict(results["A1"].facts)["PSA"] and results["A1"].contributions["PSA"] > 0
    assert score(*files, model=prostate(write, psa=""))["A1"].call == "negative"


def test_a_labs_coverage_pattern_is_taken_out(write, tmp_path):
    booster, random = find_model("cfdna-cnv").typed(Ensemble).cnv, np.random.default_rng(0)
    chromosomes, starts = genome.split_keys(booster.wanted, genome.BIN)
    regions = [f"chr{c + 1}:{start}-{start + genome.BIN}" for c, start in zip(chromosomes, starts, strict=True)]
    pattern = gaussian_filter1d(random.normal(size=len(regions)), 30)

    def profiles(name, samples, change=0):
        amounts = random.normal(0.05, 0.015, (len(samples), 1)) / pattern.std()
        values = amounts * pattern + change + random.normal(0, 0.04, (len(samples), len(regions)))
        pd.DataFrame(values.T, regions, samples).round(3).rename_axis("region").to_csv(tmp_path / name)
        return tmp_path / name

    model = calibrated(profiles("r.csv", MEN), sheet(write)).model
    healthy = profiles("h.csv", [f"H{n}" for n in range(10)])
    tumours = profiles(
        "c.csv", ["C1", "C2"], np.log2(1 + 0.1 * (np.isin(chromosomes, (0, 19)) - 1.0 * (chromosomes == 8)))
    )
    assert {result.call for result in score(healthy, model="cfdna-demo").values()} == {"demo_positive"}
    assert {result.call for result in score(healthy, model=model).values()} == {"negative"}
    assert {result.call for result in score(tumours, model=model).values()} == {"positive"}


def test_methylation_stands_beside_the_call_and_not_in_it():
    model = calibrated(*example_references("cfdna")).model
    files = [path for path in example_cohort("cfdna") if path.suffix == ".parquet"]
    both, alone = score(*files, model=model), score(files[0], model=model)
    assert [each.score for each in both.values()] == [each.score for each in alone.values()]
    assert "above this lab's healthy range" in dict(both["DEMO-B001-T"].facts)["Marker methylation"]


@pytest.mark.parametrize(
    ("header", "cells", "call"),
    [
        ("PSA", ">100", "positive"),
        ("PSA", "1,250", "no_call"),
        ("PSA\tPSA", "2\t100", "no_call"),
        ("PSA %\tPSA", "2\t100", "positive"),
    ],
)
def test_a_high_psa_is_never_lost(header, cells, call, write):
    files = cts(write, [("A1", 30, None)], "p.csv"), write("p.tsv", f"sample\tage\t{header}\nA1\t75\t{cells}\n")
    assert score(*files, model=prostate(write))["A1"].call == call


def test_values_on_another_scale_than_the_references_get_no_call(write):
    normalised = write("e.csv", "sample,PCA3,TMPRSS2:ERG\nA1,-8,-16\n")
    result = score(normalised, model=prostate(write), answers={"values": "expression"})["A1"]
    assert result.call == "no_call"
    assert result.flags[0].code == "other_scale"
