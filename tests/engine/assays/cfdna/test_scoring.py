import re
from dataclasses import replace

import msgspec
import numpy as np
import pytest

from engine.assays.cfdna import genome
from engine.assays.cfdna.ensemble import Ensemble, MarkerWatch
from engine.domain.model import Model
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


@pytest.mark.parametrize("noise", [0.005, 0.02, 0.06, 0.08])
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
        (bins(0), "", "no_variation", True),
        (bins(0.45), "", "noisy", True),
        (bins(0.45), "sample,mad\nS,0.05\n", "noisy", True),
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


def test_noise_is_measured_from_the_bins_and_a_gain_does_not_add_to_it(write):
    result = score(write("c.csv", bins(0.1, change=0.4)))["S"]
    found = next(check.found for check in result.checks if check.name == "GC-Map MAD")
    assert float(found) == pytest.approx(0.1, rel=0.06)


def test_a_noisy_library_gets_no_negative_but_keeps_a_positive(write):
    flat = score(write("c.csv", bins(0.25)))["S"]
    assert flat.call == "no_call" and flat.needs_repeat
    assert score(write("c.csv", bins(0.25, change=0.8)))["S"].call == "demo_positive"


def test_the_smallest_tumour_share_grows_with_the_noise(write):
    def smallest(noise):
        words = dict(score(write("c.csv", bins(noise)))["S"].facts)["Smallest tumour share"]
        return int(re.search(r"(\d+)%", words)[1])

    assert 1.3 <= smallest(0.1) / smallest(0.05) <= 3  # twice the noise hides about twice the share


@pytest.mark.parametrize(("fraction", "call"), [(0.03, "demo_negative"), (0.35, "no_call")])
def test_a_negative_that_the_tumour_fraction_contradicts_is_inconclusive(fraction, call, write):
    sheet = write("s.csv", f"sample,tumour fraction\nS,{fraction}\n")
    assert score(write("c.csv", bins()), sheet)["S"].call == call


@pytest.mark.parametrize(("shift", "positive_side"), [(0.015, False), (0.1, True)])
def test_a_negative_that_the_marker_methylation_contradicts_is_inconclusive(shift, positive_side, write):
    keys = ENSEMBLE.methylation.keys
    watch = MarkerWatch(keys, [1] * len(keys), [0.2] * len(keys), (-0.01, 0.01))
    parameters = msgspec.to_builtins(replace(ENSEMBLE, parts=("cnv",), methylation=None, watch=watch))
    model = Model(replace(MODEL.card, references={"whole": MODEL.card.references["cnv"]}), parameters, MODEL.known)
    windows = write("m.csv", table([("region", "S"), *((name, 0.2 + shift) for name in WINDOWS)]))
    result = score(write("c.csv", bins()), windows, model=model)["S"]
    assert result.call == ("no_call" if positive_side else "demo_negative")


@pytest.mark.parametrize("change", [0.02, 0.04, 0.06, 0.08, 0.1])
def test_a_tumour_under_heavy_noise_is_never_negative_however_nearly_it_shows(change, write):
    assert score(write("c.csv", bins(0.25, change)))["S"].call != "demo_negative"
