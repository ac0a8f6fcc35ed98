import numpy as np
import pytest

from engine.records.review import reasons_to_hold
from engine.workflow.scoring import unsaved_entries
from tests.engine.assays.cfdna.test_scoring import BINS, bins
from tests.helpers import adopted, batch, codes, score, table

GAINED = np.array([name.startswith(("chr5:", "chr7:", "chr20:")) - name.startswith("chr9:") for name in BINS])


def genomes(**changes):
    random = np.random.default_rng(0)
    columns = [(random.normal(0, 0.05, len(BINS)) + change * GAINED).round(4) for change in changes.values()]
    return table([("region", *changes), *zip(BINS, *columns, strict=True)])


def calls(results):
    return {name: result.call.removeprefix("demo_") for name, result in results.items()}


@pytest.mark.parametrize(
    ("controls", "expected"),
    [
        ({"Negative_control": 0, "Positive_control": 0.3}, {"A": "positive", "B": "negative"}),
        ({"Negative_control": 0.3}, {"A": "no_call", "B": "negative"}),
        ({"Positive_control": 0}, {"A": "positive", "B": "no_call"}),
        ({"Mock": 0}, {"A": "positive", "B": "negative"}),
    ],
)
def test_a_control_with_the_wrong_call_withholds_that_call(controls, expected, write):
    assert calls(score(write("c.csv", genomes(A=0.3, B=0, **controls)))) == expected


def test_the_run_lists_each_controls_state(write):
    scored = batch(write("c.csv", genomes(A=0, Negative_control=0.3, Positive_control=0.3)))
    assert {(c.target, c.status) for c in scored.controls} == {
        ("Negative_control", "Failed"),
        ("Positive_control", "Passed"),
    }


def test_the_sheet_can_name_a_control_and_its_batch(write):
    sheet = "sample,specimen,batch\nA,urine,1\nB,urine,2\nK,positive control,2\n"
    results = score(write("c.csv", genomes(A=0, B=0, K=0)), write("s.csv", sheet))
    assert calls(results) == {"A": "negative", "B": "no_call"}


def test_a_control_speaks_for_its_own_folder(tmp_path):
    for folder, content in (("one", genomes(A=0, Positive_control=0)), ("two", genomes(B=0))):
        (tmp_path / folder).mkdir()
        (tmp_path / folder / "c.csv").write_text(content)
    assert calls(score(tmp_path / "one", tmp_path / "two")) == {"A": "no_call", "B": "negative"}


def test_a_microbiome_positive_control_is_scored_or_flagged(write):
    def scored(porphyromonas, sphingomonas):
        rows = [
            ("Genus", "U1", "Positive control"),
            ("Porphyromonas", 0, porphyromonas),
            ("Sphingomonas", 3000, sphingomonas),
            ("Lactobacillus", 3000, 3000),
        ]
        return score(write("otu.csv", table(rows)), model=adopted("wci-genus"))["U1"]

    assert scored(3000, 10).call == "negative" and "control_unscored" not in codes(scored(3000, 10))
    assert scored(0, 3000).call == "no_call"
    assert "control_unscored" in codes(scored(0, 0))


@pytest.mark.parametrize(("noise", "call", "is_held"), [(0.2, "no_call", False), (0.45, "demo_negative", True)])
def test_a_noisy_positive_control_lets_no_negative_through(noise, call, is_held, write):
    scored = batch(write("a.csv", genomes(A=0)), write("k.csv", bins(noise, sample="Positive control")))
    (entry,) = unsaved_entries(scored)
    assert (entry.result.call, "The positive control got no call" in reasons_to_hold(entry)) == (call, is_held)
