import math

import pytest
from hypothesis import given
from hypothesis import strategies as st

from engine.assays.qpcr.standard_curve import standard_curves
from engine.core.errors import InputError
from engine.domain.context import Context
from engine.workflow.examples import example_study
from tests.helpers import read, table


@pytest.fixture
def series(write):
    def curves(levels, separator=","):
        rows = [(f"A{n}", "PCA3", "Standard", *level) for n, level in enumerate(levels, start=1)]
        text = table([("Well", "Target", "Task", "Quantity", "Ct"), *rows], separator)
        return standard_curves(read(write("s.csv", text)), Context())[0]

    return curves


def test_the_example_matches_r():
    """R's lm with confint, and its probit glm with the delta method, on the same file."""
    first, second = standard_curves(read(*example_study("curve")), Context())[0]
    slope, limit = first.line.slope, first.detection
    assert (slope.value, slope.low, slope.high) == pytest.approx((-3.353692503, -3.439723647, -3.267661359))
    assert (first.line.r2, second.line.r2) == pytest.approx((0.994781034, 0.999449336))
    assert (limit.value, limit.low, limit.high) == pytest.approx((2.56844535, 1.27778744, 5.16276129), rel=1e-5)
    assert second.detection.value == pytest.approx(7.56773647) and second.linear_range == pytest.approx((100, 1e6))


@given(efficiency=st.floats(0.6, 1.3), mark=st.sampled_from(".,"))
def test_a_perfect_series_gives_its_efficiency_with_either_decimal_mark(efficiency, mark, tmp_path_factory):
    cts = [f"{38 - math.log(10**n, 1 + efficiency):.4f}".replace(".", mark) for n in range(1, 6)]
    rows = [(f"A{n}", "PCA3", "Standard", f"1{mark}0E+0{n}", ct) for n, ct in enumerate(cts, start=1)]
    path = tmp_path_factory.mktemp("series") / "s.csv"
    path.write_text(table([("Well", "Target", "Task", "Quantity", "Ct"), *rows], ";"))
    (curve,), _ = standard_curves(read(path), Context())
    assert curve.efficiency.value == pytest.approx(efficiency, abs=1e-3) and curve.detection is None


def test_an_inhibited_top_level_is_outside_the_linear_range(series):
    (curve,) = series([(1e5, 22), (1e4, 23.4), (1e3, 26.7), (100, 30), (10, 33.3), ("No Ct", "No Ct")])
    assert (*curve.linear_range, curve.line.slope.value, curve.hidden) == pytest.approx((10, 1e4, -3.3, 1))


@pytest.mark.parametrize(
    "levels, cause",
    [
        ([(100, 30), (10, 33)], "needs 3 quantities"),
        ([(1e3, 33), (100, 30), (10, 27)], "does not fall"),
        ([("lots", 27), (100, 30), (10, 33)], "cannot be read"),
        ([("", 27), ("", 30)], "Found no standards"),
    ],
)
def test_a_series_that_gives_no_curve_says_why(levels, cause, series):
    with pytest.raises(InputError, match=cause):
        series(levels)
