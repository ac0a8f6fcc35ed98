"""Expected values are from R 4.2 (pROC 1.18.0, randomForest 4.7-1.1, glm), from the paper, or by arithmetic."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import false_discovery_control
from sklearn.metrics import roc_auc_score

from engine.assays.urobiome.training.forest import forest_importance
from engine.core.jobs import UNWATCHED
from engine.stats import compare, roc, usefulness
from engine.stats.auc_intervals import auc_interval, delong_variance
from engine.stats.crossval import patient_folds, shuffle_labels
from engine.stats.intervals import mean_interval, wilson_brown

N = np.arange(1, 61)
CANCER = N % 5 < 2
STRONG = np.round(CANCER * 0.9 + np.sin(N * 1.7) + np.cos(N * N / 7) / 2, 1)
WEAK = np.round(CANCER * 0.4 + np.cos(N * 2.3), 2)


def ends(interval):
    return interval.low, interval.value, interval.high


def test_delongs_variance_agrees_with_proc():
    assert 1.959964 * delong_variance(CANCER, STRONG, N - 1) ** 0.5 == pytest.approx(0.919575247 - 0.806134259)


def test_bootstraps_agree_with_procs_20000():
    assert ends(roc.bootstrap_interval(CANCER, STRONG)) == pytest.approx((0.68171, 0.80613, 0.90799), abs=0.01)
    assert roc.compare_aucs(CANCER, STRONG, WEAK) == pytest.approx(0.1278, abs=0.015)
    assert roc.roc_band(CANCER, STRONG, None, np.array([0.5, 0.2])).T.ravel() == pytest.approx(
        [0.6667, 1, 0.4167, 0.8333], abs=0.045
    )


def test_youden_agrees_with_proc():
    assert roc.youden_cutoff(CANCER, STRONG) == pytest.approx(0.95)


def test_measuring_each_patient_twice_does_not_narrow_the_interval():
    twice = auc_interval(np.tile(CANCER, 2), np.tile(STRONG, 2), np.tile(N, 2))
    assert ends(twice) == pytest.approx(ends(auc_interval(CANCER, STRONG)))


@pytest.mark.parametrize(
    ("hits", "trials", "printed"),
    [(25, 27, (76.6, 98.7)), (18, 24, (55.1, 88.0)), (22, 27, (63.3, 91.8)), (22, 24, (74.2, 98.5))],
)
def test_the_papers_wilson_brown_intervals(hits, trials, printed):
    interval = wilson_brown(hits, trials)
    assert (round(100 * interval.low, 1), round(100 * interval.high, 1)) == printed


def test_logistic_regression_and_rank_sum_agree_with_r():
    beta, error, p = compare.logistic_regression(CANCER, np.column_stack([STRONG, WEAK]))
    assert [*beta, *error, *p] == pytest.approx(
        [1.574413676, 0.908066787, 0.445140838, 0.460016513, 0.00040487, 0.04838318], rel=1e-3
    )
    assert compare.logistic_regression(CANCER, (CANCER + N / 1000)[:, None]) is None
    assert compare.rank_sum_p(STRONG[CANCER], STRONG[~CANCER]) == pytest.approx(6.70525187e-05)


def test_mda_agrees_with_random_forest_within_its_seed_to_seed_spread():
    i, j = np.arange(1, 52)[:, None], np.arange(1, 31)
    features, labels = (i * i * j * 37 + i * 101 + j * j * 53) % 997 / 997, i[:, 0] <= 27
    features[:, :4] += labels[:, None] * [0.6, 0.4, 0.3, -0.35]
    # Over 40 seeds of 1,500 trees.
    mean = np.array([29.362, 19.319, 16.516, 15.786, -2.015, 3.877, -0.891, -1.910])
    spread = np.array([0.790, 0.541, 0.698, 0.764, 0.912, 0.908, 0.937, 1.078])
    runs = [forest_importance(features, labels, 1500, seed, UNWATCHED) for seed in range(8)]
    assert (abs(np.mean([run.mda[:8] for run in runs], axis=0) - mean) < spread).all()
    assert np.mean([run.out_of_bag_error for run in runs]) == pytest.approx(0.072, abs=0.018)


SAMPLES = st.lists(st.tuples(st.booleans(), st.integers(0, 12)), min_size=4, max_size=60).filter(
    lambda rows: len({label for label, _ in rows}) == 2
)


@given(SAMPLES)
def test_auc_agrees_with_scikit_learn_and_with_its_own_curve(rows):
    labels, scores = zip(*rows, strict=True)
    false_rate, true_rate, _ = roc.roc_curve(labels, scores)
    assert (
        roc.auc(labels, scores) == pytest.approx(roc_auc_score(labels, scores)) == np.trapezoid(true_rate, false_rate)
    )


@given(st.lists(st.integers(0, 20), min_size=1, max_size=50), st.floats(0.5, 0.99))
def test_a_specificity_cutoff_is_the_lowest_that_reaches_it(benign, wanted):
    scores, cutoff = np.array(benign), roc.specificity_cutoff(benign, wanted)
    assert np.mean(scores < cutoff) >= wanted - 1e-9 > np.mean(scores < scores[scores < cutoff].max())


@given(st.lists(st.floats(0, 1), min_size=1, max_size=40))
def test_benjamini_hochberg_agrees_with_scipy(p):
    assert compare.benjamini_hochberg(p) == pytest.approx(false_discovery_control(p))


@given(SAMPLES, st.integers(2, 7), st.integers(0, 99))
def test_folds_hold_out_everyone_once_and_never_split_a_patient(rows, folds, seed):
    labels, patients = map(np.array, zip(*rows, strict=True))
    splits = patient_folds(labels, patients, folds, seed)
    assert sorted(np.concatenate([held_out for _, held_out in splits])) == list(range(len(rows)))
    assert not any(set(patients[known]) & set(patients[held_out]) for known, held_out in splits)


def test_shuffling_keeps_a_patients_samples_alike():
    shuffled = shuffle_labels(np.repeat(CANCER, 2), np.repeat(N, 2), np.random.default_rng(0))
    assert (shuffled[::2] == shuffled[1::2]).all() and shuffled.sum() == 48 and (shuffled[::2] != CANCER).any()


def test_usefulness_by_arithmetic():
    assert usefulness.predictive_values(0.9, 0.8, 0.1) == pytest.approx((0.09 / 0.27, 0.72 / 0.73))
    assert usefulness.net_benefit([1, 1, 0, 0], [1, 1, 1, 0], np.array([0.2])) == pytest.approx([0.5 - 0.25 * 0.25])
    assert [(score, share.value) for score, share in usefulness.calibration([0, 1, 1, 1], [1, 2, 3, 4], 2)] == [
        (1.5, 0.5),
        (3.5, 1),
    ]
    assert mean_interval([0.4, 0.5, 0.6]).high == pytest.approx(0.5 + 4.302653 * 0.1 / 3**0.5)
