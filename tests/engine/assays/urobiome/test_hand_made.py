"""Tables as people edit them: each gives the clean table's score, or no call."""

import pytest

from engine.core.errors import InputError
from tests.helpers import PORPHYROMONAS, SPHINGOMONAS, codes, score, weighed

ROWS = "Porphyromonas,1000\nSphingomonas,3000\n"


@pytest.mark.parametrize(
    "content",
    [
        f"Genus,S1\n{ROWS}Total (all genera),4000\n",
        f"Genus,S1\n{ROWS}Escherichia,0\nGesamt,4000\n",
        f"Genus,S1\nAge,70\n{ROWS}",
        f"Taxon,S1\n{ROWS}Porphyromonas somerae,600\nPorphyromonas uenonis,400\n",
        "Family,Genus,S1\nPorphyromonadaceae,Porphyromonas,1000\nSphingomonadaceae,Sphingomonas,3000\n,Total,4000\n",
        "Sample,Porphyromonas,Sphingomonas,Library size\nS1,1000,3000,4000\n",
        "Patient,Genus,Reads\nS1,Porphyromonas,1000\nS1,Sphingomonas,3000\nS2,Porphyromonas,5\nS2,Sphingomonas,5\n",
        "Taxon,S1\nd__Bacteria;g__Porphyromonas;s__human_gut,1000\nd__Bacteria;g__Sphingomonas;s__,3000\n",
    ],
)
def test_each_read_counts_once(content, write):
    assert score(write("t.csv", content))["S1"].score == pytest.approx(PORPHYROMONAS / 4 - 3 * SPHINGOMONAS / 4)


def test_a_family_that_happens_to_equal_its_genus_keeps_its_own_reads(write):
    family = "d__Bacteria;f__Porphyromonadaceae"
    content = f"Taxon,S1\n{family},1000\n{family};g__Porphyromonas,1000\n"
    assert weighed(write("t.csv", content))["S1"].score == pytest.approx(PORPHYROMONAS / 2)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (f"Genus,101\n{ROWS}\nGenus,102\n{ROWS}", "a second table starts"),
        (f"Taxon,S1\nBacteria,4000\nBacteroidota,1000\nProteobacteria,3000\n{ROWS}", "several ranks"),
        ("Genus,Species,S1\nPorphyromonas,somerae,500\n,uenonis,500\n", "has no genus"),
    ],
)
def test_an_unclear_table_is_refused_with_its_cause(content, cause, write):
    with pytest.raises(InputError, match=cause):
        score(write("t.csv", content))


def test_a_blank_in_a_long_table_is_flagged(write):
    content = "Sample,Genus,Reads\nS1,Porphyromonas,\nS1,Sphingomonas,3000\n"
    assert "blank_cells" in codes(score(write("t.csv", content))["S1"])


def test_a_kraken_report_without_its_root_is_not_taken_for_a_table_of_samples(write):
    content = "25.00\t1000\t1000\tG\t836\tPorphyromonas\n75.00\t3000\t3000\tG\t13687\tSphingomonas\n"
    assert score(write("S1.txt", content))["S1"].score == pytest.approx(PORPHYROMONAS / 4 - 3 * SPHINGOMONAS / 4)
