"""The published index is positive where 12.65 × Porphyromonas reaches 8.55 × Sphingomonas."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import brentq

from engine.assays.urobiome.lookalikes import may_be
from engine.domain.model import ModelState
from engine.stats.intervals import count_limits
from engine.workflow import explain
from engine.workflow.accuracy import accuracy_facts
from engine.workflow.models.library import find_model
from tests.helpers import codes, score, table


def result(write, blank=None, rest=50_000, model=None, **reads):
    names = [*reads, *(blank or {}), "Escherichia"]
    reads["Escherichia"] = rest
    rows = [(name, reads.get(name, 0), *([blank.get(name, 0)] if blank else [])) for name in dict.fromkeys(names)]
    path = write("t.tsv", table([("Taxon", "S", *(["Blank"] if blank else [])), *rows], "\t"))
    return score(path, model=model)["S"]


@pytest.mark.parametrize(
    ("cancer", "healthy", "call"),
    [
        (68, 100, "no_call"),
        (67, 100, "no_call"),
        (100, 100, "positive"),
        (40, 100, "negative"),
        (7100, 10_000, "positive"),
    ],
)
def test_a_call_must_survive_counting_noise(cancer, healthy, call, write):
    found = result(write, Porphyromonas=cancer, Sphingomonas=healthy)
    assert found.call == call
    assert (
        ("sequence the sample deeper" in explain.meaning(found))
        == ("inconclusive" in codes(found))
        == (call == "no_call")
    )


@pytest.mark.parametrize(
    ("taxon", "code"), [("Porphyromonas", "healthy_side_absent"), ("Sphingomonas", "inconclusive")]
)
def test_one_read_decides_nothing(taxon, code, write):
    found = result(write, rest=999, **{taxon: 1})
    assert found.call == "no_call" and code in codes(found)


@given(st.integers(1, 10**6))
def test_count_limits_are_where_the_score_test_just_rejects(count):
    def excess(mean):
        return abs(count - mean) / mean**0.5 - 1.959964

    expected = brentq(excess, 1e-9, count), brentq(excess, count, 10 * count + 10)
    assert np.ravel(count_limits(np.array([count]))) == pytest.approx(expected, rel=1e-5)


def test_a_sample_at_the_cutoff_seldom_gets_either_call_by_chance(write):
    reads = np.random.default_rng(0).poisson([[85.5], [126.5]], (2, 600))
    rows = [("Genus", *(f"S{n}" for n in range(600))), ("Porphyromonas", *reads[0]), ("Sphingomonas", *reads[1])]
    results = score(write("t.csv", table([*rows, ("Escherichia", *[9000] * 600)])))
    assert 0.01 < np.mean([each.score is not None for each in results.values()]) < 0.06


def test_proportions_are_taken_to_be_as_shallow_as_they_may_be(write):
    shares = {"Porphyromonas": 0.04, "Sphingomonas": 0.05}
    assert "export read counts" in explain.meaning(result(write, rest=0.91, **shares))
    assert result(write, rest=0.90999, Gemella=0.00001, **shares).call == "positive"


@pytest.mark.parametrize(
    ("cancer", "blank", "call"),
    [
        (1000, {"Porphyromonas": 20}, "positive"),
        (1000, {"Porphyromonas": 600}, "no_call"),
        (1000, {"Sphingomonas": 600}, "positive"),
        # A shallow blank whose mix fits 50,000 / 300 times, and a deep one whose mix does not fit at all.
        (1000, {"Porphyromonas": 6, "Escherichia": 300}, "no_call"),
        (1000, {"Porphyromonas": 5000, "Pseudomonas": 50_000}, "positive"),
        (1000, {"Porphyromonas": 60, "Escherichia": 300, "Bacillus": 15}, "no_call"),
        (400, {"Sphingomonas": 600}, "no_call"),
        (400, {"Sphingomonas": 600, "Porphyromonas": 400}, "no_call"),
        (400, {"Porphyromonas": 600}, "negative"),
    ],
)
def test_a_call_must_survive_the_loss_of_what_the_blank_could_explain(cancer, blank, call, write):
    found = result(write, blank, Porphyromonas=cancer, Sphingomonas=1000)
    assert found.call == call and "control_contaminated" in codes(found)
    assert ("the run's blank could explain" in explain.meaning(found)) == (call == "no_call")


@pytest.mark.parametrize(
    "name", ["Moraxella_A osloensis", "Faucicola", "Paenarthrobacter", "Sphingomonas.1", "E. cloacae"]
)
def test_a_name_that_may_be_a_signature_genus_matters_only_if_it_decides(name, write):
    many, few = (result(write, Porphyromonas=500, Sphingomonas=200, **{name: reads}) for reads in (2000, 20))
    assert many.call == "no_call" and "The call depends on whether" in explain.meaning(many)
    assert few.call == "positive" and "ambiguous_taxon" in codes(few) - {flag.code for flag in few.alerts}


@pytest.mark.parametrize(
    ("name", "taxon", "resembles"),
    [
        ("p somerae", "porphyromonas somerae", True),
        ("pseudarthrobacter sp mb182", "arthrobacter sp mb182", True),
        ("klebsiella/enterobacter", "enterobacter", True),
        ("enhydrobacter", "faucicola", True),
        ("cetobacterium somerae", "porphyromonas somerae", False),
        ("falsiporphyromonas", "porphyromonas", False),
        ("anaerococcus", "aerococcus", False),
    ],
)
def test_lookalikes(name, taxon, resembles):
    assert may_be(name, taxon) == resembles


@pytest.mark.parametrize(("healthy", "call"), [(0, "no_call"), (99, "no_call"), (100, "positive")])
def test_the_published_index_needs_a_thousandth_of_healthy_side_reads(healthy, call, write):
    found = result(write, rest=95_000 - healthy, Anaerococcus=5000, Enhydrobacter=healthy)
    assert (found.call, "healthy_side_absent" in codes(found)) == (call, call == "no_call")
    assert found.features["Anaerococcus"] == 0.05 and found.pictures


@pytest.mark.parametrize(("rest", "call"), [(8992, "positive"), (8993, "no_call")])
def test_just_under_a_thousandth_will_do_where_most_healthy_side_taxa_are_seen(rest, call, write):
    assert result(write, rest=rest, Anaerococcus=1000, Enhydrobacter=5, Arthrobacter=1, Enterobacter=2).call == call


def test_the_roc_context_gives_the_outside_figures_beside_the_papers():
    facts = dict(accuracy_facts(find_model("wci-genus").card.reference, ModelState.UNVERIFIED))
    assert "0.901" in facts["AUC reported by the paper"] and "95 of 100" in facts["In other labs"]


@pytest.mark.parametrize("name", ["run/{}.txt", "run/{}/report.txt", "run/{}/kraken/{}.txt"])
def test_a_blank_speaks_for_its_run_however_the_files_lie(write, tmp_path, name):
    write(name.replace("{}", "U1"), "Genus\tReads\nPorphyromonas\t400\nSphingomonas\t100\nStreptococcus\t9000\n")
    write(name.replace("{}", "NTC"), "Genus\tReads\nPorphyromonas\t500\nEscherichia\t5\n")
    result = score(tmp_path / "run")["U1"]
    assert result.call == "no_call" and {"inconclusive", "control_contaminated"} <= codes(result)
