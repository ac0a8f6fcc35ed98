import numpy as np
import pandas as pd
import pytest
from scipy.stats import mannwhitneyu
from sklearn.metrics import recall_score, roc_auc_score

from engine.assays.urobiome.training.repeats import fold_means
from engine.stats.crossval import OutOfFold
from tests.helpers import trained

CANCER = np.arange(40) < 20


@pytest.fixture(scope="module")
def cohort(tmp_path_factory):
    """Twelve genera, of which nine are higher in cancer."""
    folder, random = tmp_path_factory.mktemp("cohort"), np.random.default_rng(4)
    values = random.normal(0, 0.5, (40, 12)) + 0.6 * np.outer(CANCER, [1] * 9 + [0] * 3) + np.r_[[5] * 9, [8] * 3]
    names = [f"Genus{chr(97 + n)}monas" for n in range(12)]
    counts = pd.DataFrame(np.exp(values).astype(int), [f"S{n:02}" for n in range(40)], names).rename_axis("sample")
    counts.to_csv(folder / "counts.csv")
    pd.DataFrame({"diagnosis": np.where(CANCER, "cancer", "benign")}, counts.index).to_csv(folder / "sheet.csv")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("UROCALL_HOME", str(folder / "home"))
        document = trained(*folder.glob("*.csv"), repeats=3, trees=150, min_mda=0, low_spread=0).document
    return counts, {section.title: section for section in document.sections}


def test_each_taxon_has_its_p_and_its_curve(cohort):
    counts, sections = cohort
    section, shares = sections["The genus index on the whole cohort"], counts.div(counts.sum(axis=1), axis=0)
    rows = section.tables[0].rows
    curves = [line.label for chart in section.charts for line in chart.lines]
    assert sum(row[1] == "Cancer" for row in rows) > 6 and "optimistic" in section.text
    for name, higher_in, *_, p in rows:
        assert p == pytest.approx(mannwhitneyu(shares[name][CANCER], shares[name][~CANCER]).pvalue)
        area = roc_auc_score(CANCER if higher_in == "Cancer" else ~CANCER, shares[name])
        (label,) = (each for each in curves if each.startswith(name))
        assert float(label.split()[-1]) == pytest.approx(area, abs=0.0051)


def test_read_depth_by_diagnosis(cohort):
    counts, sections = cohort
    cancer, benign = counts.sum(axis=1)[CANCER], counts.sum(axis=1)[~CANCER]
    section = sections["Read depth"]
    assert [row[1:] for row in section.tables[0].rows] == [
        (20, round(own.median()), own.min(), own.max()) for own in (cancer, benign)
    ]
    p = float(section.facts[0][1].removeprefix("p = ").replace("−", "-"))
    assert p == pytest.approx(mannwhitneyu(cancer, benign).pvalue, abs=5e-4)


def test_a_repeat_is_the_mean_of_its_folds_and_a_fold_counts_only_for_what_it_can_measure():
    random = np.random.default_rng(0)
    scores = random.normal(size=40) + CANCER
    benign_only = np.arange(36, 40)
    repeats = [[*np.array_split(random.permutation(36), 3), benign_only] for _ in range(2)]
    splits = [[(np.setdiff1d(np.arange(40), rows), rows) for rows in folds] for folds in repeats]
    found = fold_means(OutOfFold(CANCER, np.tile(scores, (2, 1)), np.full((2, 40), 0.5)), splits)
    for at, folds in enumerate(repeats):
        assert [found[name][at] for name in ("AUC", "Sensitivity", "Specificity")] == pytest.approx(
            [
                np.mean([roc_auc_score(CANCER[rows], scores[rows]) for rows in folds[:3]]),
                np.mean([recall_score(CANCER[rows], scores[rows] >= 0.5) for rows in folds[:3]]),
                np.mean([recall_score(~CANCER[rows], scores[rows] < 0.5) for rows in folds]),
            ]
        )


def test_the_papers_repeats_differ_and_are_drawn(cohort):
    charts = {chart.title: chart for chart in cohort[1]["Repeated cross-validation"].charts}
    area, *_ = charts["The paper's, genus (optimistic)"].lines
    assert area.x == (1, 2, 3) and len(set(area.y)) > 1 and "Honest, genus" in charts
