import numpy as np
import pytest
import xgboost
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from engine.core.errors import InputError
from engine.core.jobs import UNWATCHED
from engine.stats.boosting import Boosting, bin_edges, binned
from engine.stats.trees import logistic, require_split

RANDOM = np.random.default_rng(0)
X = RANDOM.normal(size=(120, 4))
Y = X[:, 0] - X[:, 1] + RANDOM.normal(size=120) > 0


def test_bins_hold_equal_shares_and_part_halfway():
    values = np.array([[1.0], [2], [4], [8], [16], [32]])
    assert bin_edges(values, 3).ravel().tolist() == [3, 12]
    assert binned(np.array([[-5.0], [3], [3.1], [99]]), bin_edges(values, 3)).ravel().tolist() == [0, 0, 1, 2]


@given(arrays(float, st.tuples(st.integers(2, 40), st.just(2)), elements=st.integers(-9, 9)), st.integers(2, 50))
def test_bins_keep_the_order_of_values(values, count):
    bins = binned(values, bin_edges(values, count))
    assert bins.max() < count
    assert (np.diff(np.take_along_axis(bins, np.argsort(values, axis=0), axis=0), axis=0) >= 0).all()


def test_stored_trees_score_as_xgboost_does():
    levels = np.random.default_rng(1).integers(8, size=(500, 4)).astype(float)  # so few that both bin them alike
    known, settings = np.clip((2 * X + 4).round(), 0, 7), {"max_depth": 3}
    peer = xgboost.train(settings | {"objective": "binary:logistic", "base_score": 0.5}, xgboost.DMatrix(known, Y), 30)
    own = Boosting(settings, 30, bins=120).fit(known, Y, 1, UNWATCHED)
    assert logistic(own.total(levels)) == pytest.approx(peer.predict(xgboost.DMatrix(levels)), abs=1e-5)


def test_models_grown_together_are_those_grown_alone_and_see_no_label_that_weighs_nothing():
    boosting, weights = Boosting({"max_depth": 2}, 15, 16, rows=0.7), np.ones((120, 2))
    weights[:30, 0] = weights[30:60, 1] = 0
    together = boosting.predictions(X, Y, 1, UNWATCHED, weights)
    for model in (0, 1):
        flipped = Y ^ (weights[:, model] == 0)
        alone = boosting.fit(X, flipped, 1, UNWATCHED, weights[:, model])
        assert together[:, model] == pytest.approx(logistic(alone.total(X)), abs=1e-5)


def test_no_draw_is_left_to_xgboosts_own_generator():
    def fit(seed, xgboosts):
        return Boosting({"seed": xgboosts}, 10, 16, rows=0.7, columns=0.6).fit(X, Y, seed, UNWATCHED)

    assert fit(1, 1) == fit(1, 2) != fit(2, 1)


def test_a_fit_with_no_split_is_an_error():
    with pytest.raises(InputError, match="no split"):
        require_split(Boosting({"min_child_weight": 50}, 5, 16).fit(X, Y, 1, UNWATCHED), "CNV")
