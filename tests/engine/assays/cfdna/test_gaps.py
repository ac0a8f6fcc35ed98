from itertools import product

import numpy as np
import pandas as pd
import pytest

from engine.core.jobs import UNWATCHED
from engine.stats.boosting import Boosting
from engine.workflow import explain
from engine.workflow.examples import example_cohort
from tests.helpers import codes, score


@pytest.fixture(scope="module")
def cohort():
    bins, sheet, windows = example_cohort("cfdna")
    tested = pd.read_csv(sheet, comment="#").query("set == 'test'")["sample"]
    tables = (pd.read_parquet(path)[["chr", "start", "end", *tested]] for path in (bins, windows))
    return pd.concat(tables, ignore_index=True)


def calls(cohort, missing, path):
    table = cohort.copy()
    table.iloc[missing, 3:] = np.nan
    table.to_parquet(path)
    return score(path)


@pytest.mark.parametrize("lost", ["at random", "whole chromosomes"])
def test_missing_values_never_turn_a_positive_negative(lost, cohort, tmp_path):
    whole = calls(cohort, [], tmp_path / "a.parquet")
    missing = np.random.default_rng(0).random(len(cohort)) < 0.42
    if lost == "whole chromosomes":
        missing = cohort["chr"].isin(["chr1", "chr3", "chr5", "chr7", "chr8", "chr9", "chr20"]).to_numpy()
    holed = calls(cohort, missing, tmp_path / "b.parquet")
    assert all(holed[name].call in (result.call, "no_call") for name, result in whole.items())
    inconclusive = [result for result in holed.values() if result.call == "no_call"]
    assert inconclusive and all("depends on what is missing" in explain.meaning(result) for result in inconclusive)


def test_a_few_missing_values_are_only_a_note(cohort, tmp_path):
    results = calls(cohort, np.random.default_rng(0).random(len(cohort)) < 0.05, tmp_path / "a.parquet").values()
    assert sum(result.score is None for result in results) <= 2
    assert all("imputed" in codes(result) - {flag.code for flag in result.alerts} for result in results)


def test_the_range_of_trees_holds_every_way_of_filling_the_gaps():
    random = np.random.default_rng(0)
    features = random.random((200, 4)).round(1)
    fitted = Boosting({"max_depth": 3}, 20, 64).fit(features, features[:, 0] > features[:, 2], 1, UNWATCHED)
    filled = np.array([(a, 0.5, c, 0.5) for a, c in product(np.arange(11) / 10, repeat=2)])
    lowest, highest = fitted.total_range(np.array([[np.nan, 0.5, np.nan, 0.5]]))
    assert lowest <= fitted.total(filled).min() + 1e-9 and fitted.total(filled).max() <= highest + 1e-9
    assert fitted.total_range(filled[40:41]) == pytest.approx([fitted.total(filled[40:41])[0]] * 2)
    assert fitted.directions(4)[[0, 2]].tolist() == [1, -1]
