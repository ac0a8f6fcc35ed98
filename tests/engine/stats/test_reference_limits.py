import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from engine.stats.reference_limits import far_out, reference_cutoff, references_needed


def test_the_17th_of_20_gives_80_percent():
    cutoff, specificity = reference_cutoff(np.arange(1.0, 21), 0.8)
    assert (cutoff, specificity.value) == (pytest.approx(17, abs=1e-4), 17 / 21)
    assert (specificity.low, specificity.high) == pytest.approx(stats.beta(17, 4).ppf([0.025, 0.975]))
    assert [references_needed(each) for each in (0.8, 0.95, 0.99)] == [4, 19, 99]


@pytest.mark.parametrize(("count", "wanted"), [(20, 0.8), (30, 0.9), (100, 0.8)])
@pytest.mark.parametrize("truth", [stats.norm(), stats.lognorm(2)])
def test_the_interval_covers_the_true_specificity_95_times_in_100(count, wanted, truth):
    found = [reference_cutoff(scores, wanted) for scores in truth.rvs((2000, count), random_state=1)]
    real = truth.cdf([cutoff for cutoff, _ in found])
    assert np.mean([own.low <= each <= own.high for (_, own), each in zip(found, real, strict=True)]) == pytest.approx(
        0.95, abs=0.015
    )
    assert real.mean() >= wanted - 0.003


@given(st.lists(st.integers(-5, 5), min_size=20, max_size=60), st.floats(0.5, 0.95))
def test_ties_never_bring_the_specificity_under_what_was_asked(scores, wanted):
    cutoff, specificity = reference_cutoff(np.array(scores, float), wanted)
    assert specificity.value == np.sum(np.array(scores) < cutoff) / (len(scores) + 1) >= wanted - 1e-9


def test_a_floor_holds_the_cutoff():
    assert reference_cutoff(np.arange(20.0), 0.8, floor=50)[0] == 50


def test_far_out_is_three_quartile_ranges():
    assert far_out(np.array([*range(8), 30, -12.0]), 0).tolist() == [False] * 8 + [True, False]
