import pytest
from scipy.stats import kruskal
from sklearn.metrics import roc_auc_score

from tests.engine.assays.cfdna.cohort import edited, example, held_out, sheet

ROC = "NMIBC and MIBC in the test set"


def test_nmibc_pools_ta_and_t1_against_the_test_sets_benign_samples():
    frame, section = held_out(), example()[ROC]
    groups = (["Ta", "T1", "T2"], ["Ta", "T1"], ["T2"])
    for row, line, stages in zip(section.tables[0].rows, section.charts[0].lines[1:], groups, strict=True):
        own = frame[frame["stage"].isin(stages) | ~frame["cancer"]]
        area = roc_auc_score(own["cancer"], own["score"])
        assert row[1:3] == (own["cancer"].sum(), 20) and row[3].startswith(f"{area:.3f}")
        assert row[4] == f"{own['positive'][own['cancer']].mean():.1%}" and line.label.endswith(f"{area:.2f}")


def test_without_stages_the_curve_of_all_cancers_remains(tmp_path):
    section = edited(sheet().drop(columns="stage"), tmp_path)[ROC]
    assert [row[0] for row in section.tables[0].rows] == ["All cancers"]
    assert "column stage" in dict(section.facts)["NMIBC"]


def test_scores_by_group_are_of_the_test_set():
    p = {row[0]: row[4] for row in example()["Scores by group"].tables[0].rows}
    assert p["Cancer, by stage"] == pytest.approx(kruskal(*(s for _, s in held_out().groupby("stage")["score"])).pvalue)


def test_with_no_test_set_it_says_so(tmp_path):
    sections = edited(sheet().replace({"set": {"test": "train"}}), tmp_path)
    assert sections[ROC].text == "Not run. Needs urine samples with set = test."
    assert sections["Scores by group"].charts and "none has set = test" in sections["Scores by group"].text
