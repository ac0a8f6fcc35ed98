import numpy as np

from engine.assays.qpcr.training.classifiers import grid
from engine.assays.qpcr.training.selection import Data, eliminate, fit_panel, out_of_fold
from engine.core.jobs import UNWATCHED
from engine.stats.crossval import leave_one_out


def cohort(values, labels):
    return Data([f"M{n}" for n in range(values.shape[1])], values, labels, np.arange(len(labels)).astype(str))


def test_elimination_keeps_the_markers_that_matter_and_drops_most_others():
    values = np.random.default_rng(0).normal(size=(300, 12))
    data = cohort(values, values[:, 3] + values[:, 7] - values[:, 9] > 0)
    found = eliminate(data, data.folds(5, 1), UNWATCHED)
    assert found.sizes == list(range(12, 0, -1))
    assert {"M3", "M7", "M9"} <= set(found.selected) and len(found.selected) <= 6


def test_a_left_out_samples_score_does_not_depend_on_its_own_label():
    values = np.random.default_rng(0).normal(size=(60, 3))
    labels = values[:, 0] > 0
    splits, flipped = leave_one_out(labels, np.arange(60)), labels ^ (np.arange(60) == 41)
    scores = [out_of_fold(grid("boosting")[0], cohort(values, own), splits, 1, UNWATCHED) for own in (labels, flipped)]
    assert scores[0][41] == scores[1][41] and (scores[0] != scores[1]).sum() > 50


def test_a_marker_that_parts_the_diagnoses_calls_new_samples_rightly_though_cancer_is_rare():
    random, labels = np.random.default_rng(0), np.arange(150) < 12
    found = []
    for seed in range(5):
        values, new = random.normal(size=(150, 3)), random.normal(size=(400, 3))
        values[:12, 0] += 8
        new[:200, 0] += 8
        panel = fit_panel(grid("boosting")[0], cohort(values, labels), True, seed, UNWATCHED)
        found.append(np.mean((panel.scores(new) >= 0.5) == (np.arange(400) < 200)))
    assert np.mean(found) > 0.98
