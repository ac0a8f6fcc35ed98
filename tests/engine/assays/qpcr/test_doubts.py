"""A call stands only if it survives its doubts. The model here is a line, so each answer is arithmetic."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from engine.assays.qpcr.panel import Classifier, MarkerRange, Panel
from engine.domain.model import Evidence
from engine.workflow import explain
from engine.workflow.assays import assay_named
from engine.workflow.models.file import seal
from engine.workflow.models.library import find_model
from tests.helpers import PANEL_CTS, codes, plate, score, table

EXPRESSION = {"values": "expression"}


def linear_model():
    """Positive when PCA3 + fusion reach −26 in −ΔCt. The references of `plate` average Ct 20."""
    markers = (
        MarkerRange("PCA3", -20, 0, (-12, -10, -8), (-14, -12, -10), detected=1),
        MarkerRange("TMPRSS2:ERG", -30, -10, (-30, -14, -12), (-30, -30, -14), detected=0.5),
    )
    line = Classifier("logistic", matrices={"weights": [[2], [2]], "bias": [[-2.4]]})
    card = replace(find_model("prostate-demo").card, evidence=Evidence.LOCAL)
    return seal(assay_named("qpcr"), card, Panel(markers, line, True), np.zeros((1, 2)))


MODEL = linear_model()


def result(write, pca3, fusion=(36,), actb=(24,), **settings):
    wells = [
        ("P1", target, ct) for target, cts in (("PCA3", pca3), ("TMPRSS2:ERG", fusion), ("ACTB", actb)) for ct in cts
    ]
    rows = [(f"A{n}", *well) for n, well in enumerate([*wells, ("P1", "18S", 16)], start=1)]
    return score(write("p.csv", table([("Well", "Sample", "Target", "Ct"), *rows])), model=MODEL, **settings)["P1"]


@pytest.mark.parametrize(
    ("pca3", "call", "says"),
    [
        ((29, 29.2, 29.1), "positive", ""),
        ((29, 29.2, 33), "no_call", "depends on well A3: exclude it, or repeat PCA3"),
        ((31, 27, 31.2), "no_call", "depends on well A2"),
        ((25, 25.2, 28), "positive", ""),
        ((28, 31), "no_call", "which of wells A1, A2 is right"),
        ((31, 34), "negative", ""),
        ((29, "Undetermined"), "no_call", "which of wells A1, A2 is right"),
        ((29, "Undetermined", "Undetermined"), "no_call", "depends on well A1"),
        ((29, 29.2, "Undetermined"), "positive", ""),
        ((4, 31), "no_call", "depends on well A1"),
    ],
)
def test_a_replicate_that_disagrees_matters_only_if_it_decides(pca3, call, says, write):
    found = result(write, pca3)
    assert found.call == call and says in explain.meaning(found)
    assert [flag.code for flag in found.alerts if flag.code not in ("near_cutoff", "control_missing")] == (
        ["inconclusive"] if says else []
    )
    assert (found.score is None) == (call == "no_call")


def test_a_reference_replicate_moves_every_marker(write):
    assert result(write, (30.5,), actb=(24, 24.1)).call == "negative"
    assert "depends on well A5: exclude it, or repeat ACTB" in explain.meaning(
        result(write, (30.5,), actb=(24, 24.1, 27))
    )


def test_doubts_that_decide_only_together_are_named_together(write):
    found = result(write, (30, 31.2), fusion=(35.6, 36.8))
    assert found.call == "no_call" and "PCA3, TMPRSS2:ERG together" in explain.meaning(found)


@pytest.mark.parametrize(("pca3", "actb", "call"), [(29, 24, "negative"), (27, 24, "no_call"), (32, 34, "no_call")])
def test_a_non_detect_lies_anywhere_past_the_limit_and_says_little_in_dilute_rna(pca3, actb, call, write):
    found = result(write, (pca3,), fusion=("Undetermined",), actb=(actb,))
    assert found.call == call and "not_detected" in codes(found)
    assert ("TMPRSS2:ERG, which was not detected" in explain.meaning(found)) == (call == "no_call")


def test_the_detection_limit_is_the_labs_to_set(write):
    assert result(write, (27,), fusion=("Undetermined",), options={"qpcr": {"detection_limit": 40}}).call == "negative"


def test_a_marker_that_is_always_there_may_have_failed_when_it_is_not(write):
    assert result(write, ("Undetermined",), fusion=(35,)).call == "no_call"
    assert result(write, ("Undetermined",), fusion=(37,)).call == "negative"


def test_a_ct_without_amplification_is_in_doubt(write):
    rows = "Well,Sample,Target,Ct,Amp Status\nA1,P1,ACTB,24,Amp\nA2,P1,18S,16,Amp\nA3,P1,PCA3,29,Amp\n"
    found = score(write("p.csv", rows + "A4,P1,TMPRSS2:ERG,34,No Amp\n"), model=MODEL)["P1"]
    assert found.call == "no_call" and "well A4: check the curve" in explain.meaning(found)


@given(st.lists(st.integers(250, 350), min_size=2, max_size=2))
def test_a_call_on_two_wells_that_disagree_is_the_call_of_each(write, tenths):
    cts = [0.05 + n / 10 for n in tenths]
    alone = {"positive" if ct < 30 else "negative" for ct in cts}
    if abs(cts[0] - cts[1]) > 0.75:
        assert result(write, cts).call == (alone.pop() if len(alone) == 1 else "no_call")


def test_a_score_at_the_cutoff_is_positive_and_so_is_a_doubt_that_reaches_it(write):
    assert result(write, (30,)).score == 0.5 and result(write, (30,)).call == "positive"
    assert (result(write, (28, 30)).call, result(write, (30, 32)).call) == ("positive", "no_call")


@pytest.mark.parametrize("undetected", [list(PANEL_CTS)[4:], list(PANEL_CTS)[2:], ["PCA3", "miR-24-3p"]])
def test_usual_markers_undetected_together_give_no_call(undetected, write):
    found = score(write("p.csv", plate(dict.fromkeys(undetected, "Undetermined"))))["P1"]
    assert found.call == "no_call" and "markers_undetected" in codes(found)
    assert [check.status for check in found.checks if check.name == "Markers measured"] == ["Failed"]


@pytest.mark.parametrize(
    ("rewrite", "called"),
    [
        (lambda value: value, True),
        (lambda value: -value, False),
        (lambda value: 2**value, False),
        (lambda value: value + 9, False),
    ],
    ids=["as expected", "other sign", "fold change", "other platform"],
)
def test_values_far_outside_the_training_range_give_no_call(rewrite, called, write):
    values = {name: rewrite(20 - ct) for name, ct in list(PANEL_CTS.items())[2:]}
    found = score(write("e.csv", table([("sample", *values), ("P1", *values.values())])), answers=EXPRESSION)["P1"]
    assert (found.score is not None, "far_outside_range" not in codes(found)) == (called, called)
    assert "other_scale" in codes(found)
