import numpy as np
import pandas as pd
import pytest

from engine.assays.cfdna.genome import make_keys
from engine.assays.cfdna.readers.window_totals import Sites, WindowTotals


@pytest.mark.parametrize("blocks", [[900], [20_000, 20_000, 20_000], [70_000, 500]], ids=["few", "both", "many"])
def test_windows_are_those_of_pandas_however_many_sites_come_and_in_whatever_order(blocks):
    random, totals, parts = np.random.default_rng(0), WindowTotals(), []
    for count in blocks:
        own = [random.integers(high, size=count) for high in (2, 20 * sum(blocks), 9, 9)]
        totals.add(Sites(["chr2", "chr7"], *own, None, None))
        parts.append(pd.DataFrame(dict(zip(("contig", "position", "m", "u"), own, strict=True))))
    sites = pd.concat(parts)
    sums = sites.groupby([sites.contig.map({0: 1, 1: 6}), sites.position // 300])[["m", "u"]].sum().query("m + u >= 30")
    track = totals.finish("S")
    chromosomes, windows = (sums.index.get_level_values(level).to_numpy() for level in (0, 1))
    assert track.keys.read().tolist() == make_keys(chromosomes, windows).tolist()
    assert track.values.read() == pytest.approx((sums.m / (sums.m + sums.u)).to_numpy())
