import numpy as np
import pytest

from engine.assays.cfdna.readers import large_table
from engine.core.errors import InputError
from tests.helpers import inspect, opened, read, table

RATIOS = [0.3, -0.1, 0.1, -0.2, 0.15] * 12  # their mean is 0.05


def bins(header, cells, ratios=RATIOS):
    """`cells` has {s}, {e} and {r} for each bin's 1-based start, end and log2 ratio."""
    rows = [cells.format(s=n * 10**6 + 1, e=(n + 1) * 10**6, r=r).split() for n, r in enumerate(ratios)]
    return table([header.split(), *rows], "\t")


def ichor(ratios):
    return bins("chr start end log2_TNratio_corrected", "1 {s} {e} {r}", ratios)


def qdnaseq(ratios):
    return bins("feature chromosome start end S1", "1:{s}-{e} 1 {s} {e} {r}", ratios)


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("bins.tsv", qdnaseq(RATIOS)),
        (
            "all.igv",
            "#type=COPY_NUMBER\n#track coords=1\n" + bins("chromosome start end feature S1", "1 {s} {e} x {r}"),
        ),
        ("S1.cnr", bins("chromosome start end gene depth log2 weight", "chr1 {s} {e} - 0.5 {r} 0.4")),
        ("S1_bins.bed", bins("chr start end id ratio zscore", "1 {s} {e} 1:{s}-{e} {r} 0.2")),
        ("S1.txt", bins("chr start end reads gc map valid cor.gc cor.map copy", "1 {s} {e} 9 0.4 1 TRUE 1 1 {r}")),
    ],
)
def test_other_callers_bins_are_one_samples_log2_ratios(name, content, write):
    (sample,) = inspect(write(name, content))["samples"]
    assert (sample["id"], sample["bins"], sample["mean_log2"]) == ("S1", 60, pytest.approx(0.05))


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("S1.cns", bins("chromosome start end gene log2 depth probes weight", "1 {s} {e} - {r} 1 9 1"), "segments"),
        ("S1.targetcoverage.cnn", bins("chromosome start end gene depth log2", "1 {s} {e} - 1 {r}"), "coverage"),
        ("S1_segments.bed", bins("chr start end ratio zscore", "1 {s} {e} {r} 1"), "segments"),
        ("calls.tsv", qdnaseq([0, 1, -1] * 20), "counts, segments or calls"),
        ("segments.tsv", qdnaseq([0.1] * 30 + [-0.1] * 30), "counts, segments or calls"),
        ("S1.reads.txt", bins("chr start end reads gc map", "1 {s} {e} 9 0.4 1"), "uncorrected"),
        ("blacklist.tsv", bins("chr start end reason", "1 {s} {e} repeat"), "no sample's values"),
    ],
)
def test_tables_without_ratios_are_refused_alone_and_skipped_in_a_folder(name, content, cause, write):
    path = write(f"run/{name}", content)
    assert opened(path.parent).skipped == [path]
    with pytest.raises(InputError, match=cause):
        read(path)


@pytest.mark.parametrize("large", [0, 10**9])
@pytest.mark.parametrize("absurd", ["-Inf", "Inf", "inf", -1022, -20, 99, "1e300"])
def test_an_infinite_or_absurd_bin_is_missing(absurd, large, write, monkeypatch):
    monkeypatch.setattr(large_table, "LARGE_TABLE_BYTES", large)
    (reading,) = read(write("S1.correctedDepth.txt", ichor([absurd, *RATIOS, absurd])))
    assert reading.entries[0].bins.values.read() == pytest.approx(RATIOS)
    assert "2 of S1" in reading.left_out[0]


@pytest.mark.parametrize("values", [np.arange(60) + 500, 2 ** np.array(RATIOS), np.linspace(0.35, 0.5, 60)])
def test_counts_plain_ratios_and_gc_content_are_not_log2_ratios(values, write):
    with pytest.raises(InputError, match="centre on 0"):
        read(write("S1.correctedDepth.txt", ichor(values)))


def test_each_sample_of_a_joint_ichorcna_run_has_its_own_column(write):
    header = " ".join(f"{name}.{part}" for name in ("S1", "relapse") for part in ("copy.number", "event", "logR"))
    found = inspect(write("P.cna.seg", bins(f"chr start end {header}", "1 {s} {e} 2 NEUT {r} 2 NEUT -0.1")))["samples"]
    assert {each["id"]: each["mean_log2"] for each in found} == pytest.approx({"S1": 0.05, "relapse": -0.1})
