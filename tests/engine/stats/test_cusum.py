import math

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from engine.stats.cusum import failing_stretch
from engine.stats.intervals import Interval

CLAIM = Interval(0.7, 0.5, 0.85)  # watched as 0.6, against 0.2 by chance


def test_misses_in_a_row_by_arithmetic():
    needed = math.ceil(math.log(1000) / math.log(0.8 / 0.4))
    assert failing_stretch([True] * 5 + [False] * (needed - 1), CLAIM, 0.2) is None
    assert failing_stretch([True] * 5 + [False] * 30, CLAIM, 0.2) == range(5, 5 + needed)


@given(st.lists(st.booleans(), max_size=80), st.integers(0, 500))
def test_no_good_past_hides_a_fall_and_no_later_call_undoes_it(calls, good):
    stretch = failing_stretch(calls, CLAIM, 0.2)
    later = failing_stretch([True] * good + calls + [True] * good, CLAIM, 0.2)
    assert later == (stretch and range(stretch.start + good, stretch.stop + good))


def test_a_true_claim_is_rarely_contradicted_and_a_dead_assay_soon_is():
    random = np.random.default_rng(0)
    working = [failing_stretch(random.random(200) < 0.7, CLAIM, 0.2) for _ in range(500)]
    dead = [failing_stretch(random.random(60) < 0.2, CLAIM, 0.2) for _ in range(500)]
    assert sum(map(bool, working)) <= 10 and sum(map(bool, dead)) >= 475


def test_four_misses_do_not_contradict_even_a_perfect_claim():
    assert failing_stretch([False] * 4, Interval(1, 0.84, 1), 0.2) is None
    assert failing_stretch([False] * 5, Interval(1, 0.84, 1), 0.2) == range(5)
