import pytest

from engine.core.errors import InputError
from tests.helpers import inspect, plate


@pytest.mark.parametrize("bound", [">38", "≥ 40", ">45.0"])
def test_a_bound_past_the_detection_limit_is_a_non_detect(write, bound):
    assert inspect(write("p.csv", plate({"PCA3": bound})))["wells"][2]["state"] == "not_detected"


@pytest.mark.parametrize("bound", [">30", "> 35", "≥37.5"])
def test_an_earlier_bound_is_refused(write, bound):
    with pytest.raises(InputError, match=r"line 4: .* may hide a Ct"):
        inspect(write("p.csv", plate({"PCA3": bound})))
