import numpy as np
import pandas as pd
import pytest

from engine.assays.qpcr.training.classifiers import NAMES
from engine.assays.urobiome.training.signature import passing_features
from engine.core.errors import Cancelled, InputError
from engine.core.jobs import Job
from engine.core.options import Choices
from engine.domain.context import Context
from engine.workflow.evaluation.enrolment import enrol
from engine.workflow.evaluation.train import train
from engine.workflow.examples import example_cohort
from engine.workflow.models import library
from engine.workflow.models.file import encode_model, save_model
from tests.helpers import codes, pool, score, table, trained, write_noise_genomes

EXPRESSION = {"values": "expression"}
QUICK = {"repeats": 3, "trees": 150, "min_mda": 1.5}


def write_cohort(folder, assay, cancer, patients, shift=0.0, markers=5):
    """Noise that is the same for all of a patient's samples, plus `shift` in the first features of the cancers."""
    samples = [f"S{n}" for n in range(len(cancer))]
    pd.DataFrame({"sample": samples, "patient": patients, "diagnosis": np.where(cancer, "cancer", "benign")}).to_csv(
        folder / "sheet.csv", index=False
    )
    if assay == "cfdna":
        return folder / "sheet.csv", write_noise_genomes(folder, samples, patients, shift * cancer)
    values = np.random.default_rng(5).normal(size=(max(patients) + 1, markers if assay == "qpcr" else 25))[patients]
    values[:, :2] += shift * cancer[:, None]
    names = [f"miR-{n + 1}-5p" if assay == "qpcr" else f"Genus{chr(97 + n)}monas" for n in range(values.shape[1])]
    reads = (20_000 * np.exp(values) / np.exp(values).sum(axis=1, keepdims=True)).round().astype(int)
    frame = pd.DataFrame(values.round(2) if assay == "qpcr" else reads, samples, names)
    frame.rename_axis("sample").to_csv(folder / "data.csv")
    return folder / "sheet.csv", folder / "data.csv"


@pytest.mark.parametrize("assay", ["qpcr", "urobiome", "cfdna"])
@pytest.mark.parametrize("times", [1, 2], ids=["shuffled labels", "noise measured twice"])
def test_with_nothing_to_learn_the_honest_auc_is_near_half_and_no_model_is_kept(assay, times, tmp_path):
    patients = np.repeat(np.arange(60), times)
    cancer = np.random.default_rng(3).permutation(60)[patients] < 30
    paths = write_cohort(tmp_path, assay, cancer, patients)
    if times == 1:  # a real signal, under labels that belong to other patients
        sheet = paths[0].read_text()
        write_cohort(tmp_path, assay, np.arange(60) % 2 == 0, patients, shift=2)
        paths[0].write_text(sheet)
    training = trained(*paths, answers=EXPRESSION, **QUICK)
    assert training.honest.auc.value == pytest.approx(0.5, abs=0.14)
    assert training.model is None and "no better than chance" in training.document.sections[0].text


@pytest.mark.parametrize(
    ("assay", "options"),
    [("qpcr", {}), ("urobiome", {}), ("cfdna", {}), ("cfdna", {"cnv_features": "arms", "parts": "best"})],
)
def test_a_signal_is_found_the_same_seed_gives_the_same_local_model_and_it_makes_real_calls(assay, options, tmp_path):
    paths = write_cohort(tmp_path, assay, np.arange(36) < 18, np.arange(36), shift=2.5)
    first, second = (trained(*paths, answers=EXPRESSION, **QUICK | {"repeats": 1}, **options) for _ in range(2))
    assert first.honest.auc.value > 0.8 and encode_model(first.model) == encode_model(second.model)
    results = score(paths[1], model=first.model, answers=EXPRESSION)
    assert first.model.card.evidence == "local"
    assert np.mean([(result.call == "positive") == (int(name[1:]) < 18) for name, result in results.items()]) > 0.8
    assert {result.call for result in results.values() if "inconclusive" not in codes(result)} == {
        "positive",
        "negative",
    }


@pytest.mark.parametrize("kind", NAMES)
def test_each_classifier_survives_save_export_import_and_load(kind, tmp_path, monkeypatch):
    paths = write_cohort(tmp_path, "qpcr", np.arange(24) < 12, np.arange(24), shift=3, markers=2)
    monkeypatch.setattr("engine.assays.qpcr.training.selection.INNER_FOLDS", 2)
    model = trained(*paths, answers=EXPRESSION, classifier=kind, select=False, repeats=1).model
    save_model(library.add_model(model), tmp_path / "exported.urocall")
    monkeypatch.setenv("UROCALL_HOME", str(tmp_path / "another lab"))
    name = library.add_model(library.find_model(str(tmp_path / "exported.urocall"))).card.name
    before, after = (score(paths[1], model=each, answers=EXPRESSION) for each in (model, name))
    assert [result.score for result in after.values()] == [result.score for result in before.values()]


def test_a_model_trained_on_the_examples_is_simulated_and_reports_its_test_set(write):
    training = trained(*example_cohort("cfdna"), repeats=1)
    sections = {section.title: section for section in training.document.sections}
    assert training.model.card.evidence == "simulated" and training.document.simulated
    assert "37 cancer and 20 benign" in sections["Test set"].text
    assert len(sections["Combinations of the parts"].tables[0].rows) == 15
    bins_only = score(example_cohort("cfdna")[0], model=training.model)
    assert all(result.call.startswith("demo") and "partial_model" in codes(result) for result in bins_only.values())


def test_the_full_comparison_has_all_six_classifiers(tmp_path, monkeypatch):
    monkeypatch.setattr("engine.assays.qpcr.training.selection.INNER_FOLDS", 2)
    monkeypatch.setattr("engine.assays.qpcr.training.comparison.INNER_FOLDS", 2)
    paths = write_cohort(tmp_path, "qpcr", np.arange(20) < 10, np.arange(20), shift=3, markers=2)
    document = trained(*paths, answers=EXPRESSION, compare=True, repeats=1).document
    tables = {table.title: table for section in document.sections for table in section.tables}
    assert {row[1] for row in tables["Panels and classifiers"].rows} == set(NAMES.values())
    assert (len(tables["Agreement"].rows), len(tables["Classifiers on single markers"].rows)) == (15, 12)


def test_permuting_the_whole_pipeline_gives_the_smallest_possible_p_to_a_clear_signal(tmp_path):
    paths = write_cohort(tmp_path, "urobiome", np.arange(24) < 12, np.arange(24), shift=3)
    sections = trained(*paths, repeats=1, trees=50, min_mda=2, permute=True, shuffles=19).document.sections
    assert [fact for section in sections for name, fact in section.facts if "whole pipeline, 19" in name] == [
        "p = 0.050"
    ]


def test_the_papers_filters_by_hand():
    counts = np.zeros((51, 12))
    counts[:5, 0], counts[:6, 1], counts[:, 2:] = 20, 20, 20 + np.arange(51)[:, None]
    # The first is in 5 of 51, under 10%. Of the other eleven, the lowest IQR goes.
    assert passing_features(counts, Choices({})).tolist() == list(range(2, 12))


@pytest.mark.parametrize(
    ("sheet", "cause"),
    [
        (table([("sample", "diagnosis"), *((f"S{n}", "cancer") for n in range(30))]), "there are 30 and 0"),
        (
            table([("sample", "diagnosis"), *((f"S{n}", ("cancer", "benign")[n % 2]) for n in range(12))]),
            "at least 10.*18 samples: Not in the sample sheet",
        ),
        ("sample,diagnosis\nX1,cancer\n", "No ID in the sample sheet"),
        ("sample,sex\nS1,M\n", "No sample has a diagnosis"),
    ],
)
def test_obstacles_are_explained_before_it_starts(sheet, cause, tmp_path, write):
    data = write_cohort(tmp_path, "urobiome", np.arange(30) < 15, np.arange(30))[1]
    with pytest.raises(InputError, match=cause):
        trained(data, write("other.csv", sheet))


def test_a_patient_is_in_one_set_only():
    cohort = enrol(pool(*example_cohort("cfdna")), Choices({}), Context())
    assert [len(group.samples) for group in cohort.groups.values()] == [72, 57, 28]
    assert cohort.left_out["DEMO-B001-U"] == "The same patient is in the markers set"


@pytest.mark.parametrize("assay", ["qpcr", "urobiome", "cfdna"])
def test_cancel_stops_training(assay):
    cohort, seen = enrol(pool(*example_cohort(assay)), Choices({}), Context()), []
    with pytest.raises(Cancelled):
        train(
            cohort,
            Choices({}),
            Context(),
            Job(lambda share, stage: seen.append(share), lambda: len(seen) > 2),
        )
    assert seen[-1] < 0.5
