import gzip

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from engine.assays.cfdna import genome, tracks
from engine.assays.cfdna.feature_export import save_features
from engine.assays.cfdna.readers import cytosines, large_table
from engine.core.errors import Cancelled, InputError
from engine.core.jobs import Job
from engine.domain.settings import Settings
from engine.workflow.examples import example_files
from engine.workflow.intake import Dropped, load
from tests.helpers import inspect, read, score, table, workbook

TRACK = 'track type="bedGraph" description="S1 {} methylation levels"\n'


def only(path):
    (sample,) = inspect(path)["samples"]
    return sample


SITES = st.tuples(
    st.sampled_from(["chr1", "chr2", "chrX", "lambda"]), st.integers(0, 2000), st.integers(0, 30), st.integers(1, 30)
)


@given(st.lists(SITES, min_size=1, max_size=150), st.integers(1, 3000))
def test_window_totals_equal_a_pandas_group_by_at_any_block_size_and_order(write, monkeypatch, sites, block):
    monkeypatch.setattr(cytosines, "BLOCK_BYTES", block)
    monkeypatch.setattr(tracks, "_IN_MEMORY_BYTES", 16)
    lines = table([(name, at, at + 1, 100 * m // (m + u), m, u) for name, at, m, u in sites], "\t")
    (entry,) = read(write("S1_CpG.bedGraph", TRACK.format("CpG") + lines))[0].entries
    frame = pd.DataFrame(sites, columns=["chr", "at", "m", "u"])
    totals = frame.groupby(["chr", frame["at"] // 300 * 300])[["m", "u"]].sum().query("m + u >= 30")
    expected = {f"{name}:{at}-{at + 300}": m / (m + u) for (name, at), (m, u) in totals.iterrows() if name != "lambda"}
    found = {
        genome.region_name(key, 300): value
        for key, value in zip(entry.windows.keys.read().tolist(), entry.windows.values.read(), strict=True)
    }
    assert found == pytest.approx(expected)
    assert (entry.methylated, entry.unmethylated, entry.windows.count) == (frame.m.sum(), frame.u.sum(), len(totals))


@pytest.mark.parametrize(
    ("name", "content"),
    [
        (
            "S1_CpG.bedGraph",
            TRACK.format("CpG") + "chr1\t0\t1\t66\t10\t5\nchr1\t299\t300\t33\t5\t10\nchr1\t300\t301\t100\t29\t0\n",
        ),
        ("S1.bismark.cov", "1\t301\t301\t100\t29\t0\n1\t1\t1\t100\t15\t0\n1\t300\t300\t0\t0\t15\n"),
        (
            "S1_bismark_bt2_pe.deduplicated.bismark.cov.gz",
            gzip.compress(b"chr1\t1\t1\t100\t15\t0\r\nchr1\t300\t300\t0\t0\t15\r\n", mtime=0),
        ),
        (
            "S1.CX_report.txt",
            "chr1\t1\t+\t15\t0\tCG\tCGG\nchr1\t7\t+\t1\t99\tCHH\tCAT\nchr1\t9\t-\t50\t0\tCHG\tCAG\nchr1\t300\t-\t0\t15\tCG\tCGA\n",
        ),
        (
            "S1.methylKit",
            "chrBase\tchr\tbase\tstrand\tcoverage\tfreqC\tfreqT\nchr1.1\tchr1\t1\tF\t15\t "
            "66.67\t33.33\nchr1.300\tchr1\t300\tR\t15\t33.33\t 66.67\n",
        ),
    ],
)
def test_each_tools_coordinates_put_30_reads_in_the_first_window(name, content, write):
    sample = only(write(name, content))
    assert (sample["id"], sample["windows"], sample["global_methylation"]) == ("S1", 1, 0.5)


def test_chh_counts_give_conversion_and_no_windows(write):
    sample = only(write("S1_CHH.bedGraph", TRACK.format("CHH") + "chr1\t5\t6\t2\t2\t98\n"))
    assert (sample["conversion"], sample["windows"]) == (0.98, None)
    assert only(write("S1_CHH.bedGraph", TRACK.format("CHH")))["conversion"] is None


@pytest.mark.parametrize(
    ("name", "content"),
    [
        (
            "S1.correctedDepth.txt",
            "chr\tstart\tend\tlog2_TNratio_corrected\n1\t1000001\t2e+06\t0.10\n1\t2000001\t3e+06\tNA\n1\t4000001\t5e+06\t0.30\n",
        ),
        (
            "x.cna.seg",
            "chr\tstart\tend\tS1.copy.number\tS1.logR\tS1.logR_Copy_Number\n1\t1\t1000000\t2\t0.1\tInf\n2\t1\t1000000\t3\t0.3\t7\n",
        ),
        ("t.csv", "sample,chr1:0-1000000,chr2:0-1000000\nS1,0.1,0.3\n"),
        ("t.xlsx", workbook(CNV=[["chr", "start", "end", "gc", "S1"], [1, 0, 1e6, 0.4, 0.1], ["X", 0, 1e6, 0.5, 0.3]])),
        ("t.parquet", pd.DataFrame({"chr": ["1", "2"], "start": 0, "end": 10**6, "S1": [0.1, 0.3]}).to_parquet()),
        ("t.parquet", pd.DataFrame({"S1": [0.1, 0.3]}, index=["chr1:0-1000000", "chr2:0-1000000"]).to_parquet()),
        ("t.parquet", pd.DataFrame({"id": ["S1"], "chr1:0-1000000": 0.1, "chr2:0-1000000": 0.3}).to_parquet()),
    ],
)
def test_bins(name, content, write):
    sample = only(write(name, content))
    assert (sample["id"], sample["bins"], sample["mean_log2"]) == ("S1", 2, pytest.approx(0.2))


def test_tumour_fraction_comes_from_its_labelled_line(write):
    params = (
        "Sample\tTumor Fraction\tPloidy\nS-1.5\t0.9\t2\n\n\nS-1.5\nGender:\tunknown\nTumor "
        "Fraction:\t0.05282\nPloidy:\t2.9\nGC-Map correction MAD:\t0.027\n\ninit\tn_est\nn0.5\t0.7\n"
    )
    sample = only(write("x.params.txt", params))
    assert (sample["id"], sample["tumour_fraction"], sample["mad"]) == ("S-1.5", 0.05282, 0.027)


@pytest.mark.parametrize("place", [["chr", "start", "end"], ["region"]])
def test_a_large_table_reads_as_a_small_one_does(place, write, monkeypatch):
    starts = np.random.default_rng(0).permutation(500) * 300
    frame = pd.DataFrame(
        {
            "chr": "chr3",
            "start": starts,
            "end": starts + 300,
            "region": [f"chr3:{s}-{s + 300}" for s in starts],
            "007": np.where(starts % 900, 0.25, np.nan),
        }
    )
    path = write("t.tsv", frame[[*place, "007"]].to_csv(sep="\t", index=False, na_rep="NA"))
    small = only(path)
    monkeypatch.setattr(large_table, "LARGE_TABLE_BYTES", 0)
    assert only(path) == small and (small["id"], small["windows"], small["global_methylation"]) == ("007", 333, 0.25)


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("S.bedGraph.gz", gzip.compress(b"chr1\t9\t10\t66\t6\t3\n" * 50, mtime=0)[:-12], "cut off"),
        ("S.bedGraph", TRACK.format("CpG") + "chr1\t9\t10\t66\t6\t3\nchr1\t19\t20\t66", "cut off"),
        ("S.bedGraph", TRACK.format("CpG") + "chr1\t0\t1\t0.5\n", "no methylated and unmethylated read counts"),
        ("S.bedGraph", TRACK.format("CpG"), "no counts"),
        ("S.bedGraph", "chr1\t9\t10\t50\t6\t12\n", "not methylated and unmethylated counts"),
        ("S.seg", "sample\tchr\tstart\tend\tbins\tmedian\nS\t1\t1\t9000000\t9\t0.1\n", "segments"),
        ("t.csv", "region,S\nchr1:0-300,55\n", "outside 0 to 1"),
        ("t.csv", "region,S\nchr1:0-300,0.5\nchr1:0-300,0.6\n", "twice"),
        (
            "t.csv",
            table([("region", "S"), *((f"chr1:{n}000000-{n + 1}000000", 2.1) for n in range(1, 80))]),
            "log2 ratios",
        ),
        ("t.parquet", b"PAR1 cut short", "damaged"),
    ],
)
def test_refusal(name, content, cause, write):
    with pytest.raises(InputError, match=cause):
        score(write(name, content))


def test_streaming_reports_progress_and_can_be_cancelled(write, monkeypatch):
    monkeypatch.setattr(cytosines, "BLOCK_BYTES", 1000)
    seen = []
    with pytest.raises(Cancelled):
        load(
            Dropped(write("S.bedGraph", "chr1\t9\t10\t66\t6\t3\n" * 5000)),
            Settings(),
            Job(lambda share, stage: seen.append(share), lambda: len(seen) > 20),
        )
    assert 0 < seen[-1] < 1


@pytest.mark.parametrize("suffix", [".parquet", ".csv", ".tsv"])
def test_saved_features_read_back_to_the_same_results(suffix, tmp_path):
    (tmp_path / "out").mkdir()
    save_features(read(*example_files("cfdna")), {}, tmp_path / "out" / f"features{suffix}")
    before, after = score(*example_files("cfdna")), score(tmp_path / "out")
    assert {name: (r.call, pytest.approx(r.score)) for name, r in before.items()} == {
        name: (r.call, r.score) for name, r in after.items()
    }
