"""A table of shares can give away how few reads it came from."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from engine.assays.urobiome.hidden_depth import hidden_depth, rounding_of
from tests.helpers import codes, score, table

GENERA = ("Porphyromonas", "Anaerococcus", "Sphingomonas", "Enhydrobacter", "Escherichia")
DEEP = np.array([6011, 1, 403, 212, 9373])


@pytest.mark.parametrize("reads", [(30, 1, 3, 2, 39), (20, 1, 3, 2, 24), (300, 7, 31, 20, 539)])
@pytest.mark.parametrize(("whole", "form"), [(100, ".4f"), (1, ".6f"), (100, "g"), (1, "")])
def test_shares_of_a_few_reads_are_invalid(reads, whole, form, write):
    columns = [[format(whole * int(n) / int(sum(own)), form) for n in own] for own in (reads, DEEP)]
    results = score(write("t.csv", table([("Genus", "U1", "U2"), *zip(GENERA, *columns, strict=True)])))
    assert results["U1"].call == "invalid"
    assert f"had {sum(reads)} reads" in results["U1"].flags[0].message
    assert results["U2"].call == "positive"


@pytest.mark.parametrize("shares", [(25, 2.5, 10, 5, 57.5), (0.4, 0.02, 0.04, 0.08, 0.46)])
def test_round_shares_say_nothing_of_the_depth(shares, write):
    result = score(write("t.csv", table([("Genus", "U1"), *zip(GENERA, shares, strict=True)])))["U1"]
    assert "low_depth" not in codes(result)


@given(st.integers(0, 10_000), st.integers(3, 30), st.integers(1, 8))
def test_deep_samples_are_not_taken_for_shallow_ones_however_they_are_rounded(seed, taxa, decimals):
    random = np.random.default_rng(seed)
    counts = random.multinomial(20_011, random.dirichlet(np.ones(taxa)))
    shares = (100 * counts / counts.sum()).round(decimals)
    assert hidden_depth(shares, rounding_of(shares[None]), 1000) is None
