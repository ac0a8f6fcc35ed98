"""Intervals against simulated truth, and Shapley values against their definition."""

from itertools import permutations

import numpy as np
import pytest
from scipy.stats import norm

from engine.assays.qpcr.training.classifiers import grid
from engine.core.jobs import UNWATCHED
from engine.stats import shapley
from engine.stats.auc_intervals import auc_interval
from engine.stats.intervals import patients_for_precision, share_of, wilson_brown
from engine.stats.repeats import repeated_pairs
from engine.stats.usefulness import predictive_intervals, predictive_values


def covers(interval, truth):
    return interval.low <= truth <= interval.high


@pytest.mark.parametrize(("count", "truth"), [(2, 0.8), (10, 0.6), (10, 0.95), (40, 0.8)])
def test_the_aucs_interval_covers(count, truth):
    cancer, random = np.arange(2 * count) < count, np.random.default_rng(1)
    trials = random.normal(size=(400, 2 * count)) + cancer * np.sqrt(2) * norm.ppf(truth)
    assert np.mean([covers(auc_interval(cancer, scores), truth) for scores in trials]) >= 0.93


def test_two_and_two_patients_prove_nothing():
    assert auc_interval([1, 1, 0, 0], [4, 3, 2, 1]).low < 0.5


def test_strata_compare_only_their_own_samples():
    cancer, strata = np.array([1, 1, 1, 0, 1, 0, 0, 0], bool), np.repeat([0, 1], 4)
    scores = np.array([11, 12, 14, 13, 2, 1, 3, 4])
    assert (auc_interval(cancer, scores).value, auc_interval(cancer, scores, strata=strata).value) == pytest.approx(
        (11 / 16, 1 / 3)
    )


def test_a_patients_replicates_do_not_narrow_a_rate():
    hits = np.arange(10) < 8
    assert share_of(np.repeat(hits, 5), np.repeat(np.arange(10), 5)) == wilson_brown(8, 10)


@pytest.mark.parametrize(("count", "sensitivity", "specificity"), [(10, 0.9, 0.9), (40, 0.7, 0.85), (200, 0.8, 0.8)])
def test_the_predictive_values_intervals_cover(count, sensitivity, specificity):
    truths, random = predictive_values(sensitivity, specificity, 0.2), np.random.default_rng(2)
    trials = random.binomial(count, (sensitivity, specificity), (2000, 2)).tolist()
    found = [predictive_intervals(wilson_brown(a, count), wilson_brown(b, count), 0.2) for a, b in trials]
    assert np.mean([list(map(covers, each, truths)) for each in found], axis=0).min() >= 0.93


def test_a_share_near_a_half_takes_97_patients_for_ten_points():
    assert patients_for_precision(wilson_brown(50, 100), 0.1) == 97


@pytest.mark.parametrize("kind", ["boosting", "forest", "svc"])
def test_contributions_are_the_mean_over_every_order(kind):
    random = np.random.default_rng(3)
    values = random.random((60, 5))
    classifier = grid(kind)[0].fit(values, values[:, 0] * values[:, 1] + values[:, 2] > 0.7, 1, UNWATCHED)
    row, baseline = random.random((2, 5))
    ranks = np.array(list(permutations(range(5))))
    steps = np.where(ranks[:, None, :] < np.arange(6)[:, None], row, baseline)
    changes = np.diff(classifier.scores(steps.reshape(-1, 5)).reshape(-1, 6), axis=1)
    expected = np.take_along_axis(changes, ranks, axis=1).mean(axis=0)
    assert classifier.shares(row, baseline) == pytest.approx(expected, abs=1e-9)
    assert shapley.sampled(classifier.scores, row, baseline) == pytest.approx(expected, abs=0.04)


def test_only_repeated_rows_are_paired():
    random = np.random.default_rng(4)
    values = random.normal(size=(300, 9))
    values[200], values[250] = values[3], values[7] + random.normal(0, 0.05, 9)
    assert repeated_pairs(values) == [(3, 200), (7, 250)]
