import numpy as np
import pandas as pd
import pytest
from scipy.stats import mannwhitneyu

from engine.assays.cfdna import genome
from engine.assays.cfdna.study.methylation import most_variable
from engine.assays.cfdna.tracks import SpillFile, make_track
from engine.core.jobs import UNWATCHED
from tests.engine.assays.cfdna.cohort import amf, edited, example, sheet

LEVELS = "The markers in tissue and urine"


def test_marker_amf_leaves_out_the_urine_of_those_who_chose_the_markers():
    frame, values = sheet(), amf()
    tissue, healthy = (
        frame.query(f"set == 'markers' and diagnosis == '{each}'").index for each in ("cancer", "benign")
    )
    difference = values[tissue].mean(axis=1) - values[healthy].mean(axis=1)
    others = frame[frame["set"].isin(["train", "test"])]
    cancer, benign = (others.index[others["diagnosis"] == each] for each in ("cancer", "benign"))
    expected = []
    for side in (difference > 0.25, difference < -0.25):
        means = values[side].mean()
        p = mannwhitneyu(means[cancer], means[benign]).pvalue
        expected += [
            (len(own), pytest.approx(means[own].median()), pytest.approx(p, rel=0.05, abs=0) if own is cancer else None)
            for own in (tissue, cancer, benign)
        ]
    section = example()[LEVELS]
    assert [row[2:] for row in section.tables[0].rows] == expected
    assert [name for name, text in section.facts if "Optimistic" in text] == ["Tumour tissue"]
    assert "Optimistic" in example()["Tissue-urine concordance"].text


def test_urine_that_chose_the_markers_is_called_optimistic(tmp_path):
    section = edited(sheet().drop(columns="set"), tmp_path)[LEVELS]
    assert [name for name, text in section.facts if "Optimistic" in text] == ["Tumour tissue", "Urine, benign"]


def test_the_most_variable_windows_are_autosomal_well_covered_and_not_blacklisted():
    random = np.random.default_rng(2)
    values = random.normal(0.5, random.uniform(0.01, 0.1, 1200), (10, 1200)).astype(np.float32)
    values[random.random(values.shape) < 0.15] = np.nan
    chromosomes = np.arange(1200) // 50
    keys = genome.make_keys(chromosomes, np.arange(1200) % 50 * 3000)
    tracks = [make_track(SpillFile(), keys, row, [0] * 24, np.empty(0)) for row in values]
    frame = pd.DataFrame(values.astype(float), columns=keys)
    variances = frame.var()[(frame.count() >= 8) & (chromosomes < 22) & (np.arange(1200) >= 40)]
    found = most_variable(tracks, [(keys[0], keys[39])], 100, UNWATCHED)
    assert found.tolist() == sorted(variances.nlargest(100).index)


def test_the_heat_map_has_a_row_for_each_test_sample_and_keeps_its_mean(tmp_path):
    frame = sheet().query("set == 'test'")
    values = amf()[frame.index]
    means = values.sub(values.mean(axis=1), axis=0).mean()
    rows = np.array(example()["Methylation across the test set"].charts[0].heat.rows)
    for drawn, diagnosis in ((rows[:20], "benign"), (rows[20:], "cancer")):
        assert sorted(drawn.mean(axis=1)) == pytest.approx(sorted(means[frame["diagnosis"] == diagnosis]), abs=2e-4)
    assert rows[20, 0] > 0.1 and rows[20, -1] < -0.1  # the strongest cancer, at the two kinds of marker
    assert "set = test" in edited(sheet().drop(columns="set"), tmp_path)["Methylation across the test set"].text
