from dataclasses import astuple

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from engine.stats.agreement import bias, precision

VALUES = pd.Series([5.1, 5.3, 4.9, 5.8, 5.6, 4.7, 5.0, 4.8, 5.2, 5.5], [1, 1, 1, 2, 2, 3, 3, 3, 3, 4])


def test_unbalanced_precision_matches_r():
    """From R's anova(lm()), with Satterthwaite's degrees of freedom and qchisq."""
    found = precision(VALUES)
    assert astuple(found.repeatability) == pytest.approx((0.2031009601, 0.1308769198, 0.4472417418))
    assert astuple(found.within_lab) == pytest.approx((0.3939724428, 0.2371921750, 1.1096141730))


def test_bias_matches_rs_t_test():
    found = bias(VALUES - 5)
    assert astuple(found.mean) == pytest.approx((0.19, -0.0678153523, 0.4478153523))
    assert found.agreement == pytest.approx((-0.516373002, 0.896373002))


@given(st.lists(st.integers(-50, 50), min_size=10, max_size=10), st.integers(1, 9))
def test_sds_scale_with_the_values_and_the_labs_is_never_the_smaller(values, factor):
    own = pd.Series(values, VALUES.index, dtype=float)
    found, scaled = precision(own), precision(factor * own + 7)
    assert scaled.within_lab.value == pytest.approx(factor * found.within_lab.value, abs=1e-9)
    assert found.within_lab.value >= found.repeatability.value - 1e-9


def test_two_runs_or_no_repeats_give_no_precision():
    assert precision(VALUES.iloc[:5]) is None and precision(VALUES.reset_index(drop=True)) is None
