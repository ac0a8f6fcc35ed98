import numpy as np
import pytest

from engine.assays.cfdna import genome
from engine.assays.cfdna.ensemble import Ensemble
from engine.workflow.models.library import find_model
from tests.helpers import batch, codes, read, score, table

MODEL = find_model("cfdna-demo")
ENSEMBLE = MODEL.typed(Ensemble)
BINS = [genome.region_name(key, genome.BIN) for key in ENSEMBLE.cnv.keys]
WINDOWS = [genome.region_name(key, genome.WINDOW) for key in ENSEMBLE.methylation.keys]


def bins(noise=0.05, change=0.0, keep=slice(None), sample="S", extra=()):
    values = np.random.default_rng(0).normal(0, noise, len(BINS)) + change * np.array(
        [name.startswith(("chr5:", "chr7:", "chr20:")) - name.startswith("chr9:") for name in BINS]
    )
    return table([("region", sample), *list(zip(BINS, values.round(4), strict=True))[keep], *extra])


def methylation(sample="S"):
    return table([("region", sample), *zip(WINDOWS, ENSEMBLE.methylation.healthy, strict=True)])


def test_the_score_is_the_mean_of_its_parts(write):
    result = score(write("m.csv", methylation()), write("c.csv", bins(change=0.15)))["S"]
    assert result.score == pytest.approx((result.features["Methylation score"] + result.features["CNV score"]) / 2)
    assert result.features["CNV score"] > 0.9 and result.features["Methylation score"] < 0.5 and not result.flags


@pytest.mark.parametrize("noise", [0, 0.005, 0.02, 0.06, 0.14])
def test_a_flat_genome_is_negative_however_quiet_by_the_cnv_parts_own_cutoff(noise, write):
    result = score(write("c.csv", bins(noise)))["S"]
    assert (result.call, codes(result)) == ("demo_negative", {"partial_model"})
    assert result.reference == MODEL.card.references["cnv"] != MODEL.card.reference


@pytest.mark.parametrize(
    ("content", "sheet", "code", "invalid"),
    [
        (bins(keep=slice(len(BINS) // 2 - 1)), "", "low_coverage", True),
        (bins(keep=slice(5, None)), "", "imputed", False),
        (bins(extra=[("chr17:82000000-83000000", 0)]), "", "wrong_genome", True),
        ("chr,start,end,S\n1,1,500000,0.1\n1,500001,1000000,0.1\n", "", "wrong_bin_size", True),
        (bins(), "sample,mad\nS,0.31\n", "noisy", True),
        (bins(), "sample,mad\nS,0.16\n", "noisy", False),
        (bins(), "sample,conversion\nS,96.9%\n", "low_conversion", True),
        ("S\nTumor Fraction:\t0.3\nPloidy:\t2\n", "", "input_missing", True),
    ],
)
def test_rule(content, sheet, code, invalid, write):
    result = score(write("c.txt", content), *([write("s.csv", sheet)] if sheet else []))["S"]
    assert code in codes(result) and (result.call == "invalid", result.score is None) == (invalid, invalid)


def test_the_combined_call_is_positive_if_either_is_and_still_a_demo(write):
    result = score(write("c.csv", bins()), write("s.csv", "sample,mutation\nS,detected\n"))["S"]
    assert (result.call, result.combined_call) == ("demo_negative", "demo_positive")


def test_files_are_paired_by_id_and_by_hand(write):
    paths = write("m.csv", methylation("S_rep")), write("c.csv", bins())
    assert "pair their files" in batch(*paths).notes[0]
    reading = read(paths[0])[0]
    results = score(*paths, answers={reading.pairing_key(reading.entries[0]): "S"})
    assert list(results) == ["S"] and not results["S"].flags and "was paired" in results["S"].adjustments[0]


def test_the_same_bins_twice_are_one_and_different_bins_a_question(write):
    first = write("a.csv", bins())
    assert list(score(first, write("b.csv", bins()))) == ["S"]
    assert "Which counts" in str(batch(first, write("b.csv", bins(change=0.2))).problems[0])
