"""Names that stand for no genus, or for no prokaryote."""

import pytest

from engine.assays.urobiome.lineage import parse_lineage
from tests.helpers import weighed


@pytest.mark.parametrize(
    ("lineage", "genus", "species"),
    [
        (
            "d__Bacteria;f__Lachnospiraceae;g__unclassified_f__Lachnospiraceae;s__unclassified_f__Lachnospiraceae",
            "",
            "",
        ),
        ("d__Bacteria;o__RF39;f__norank_o__RF39;g__norank_f__norank_o__RF39", "", ""),
        ("d__Bacteria;g__Aerococcus;s__uncultured_bacterium_g__Aerococcus", "aerococcus", ""),
        ("Bacteria;norank_d__Bacteria;Bacillota;Aerococcaceae;Aerococcus", "aerococcus", ""),
        ("s__unclassified_g__Aerococcus", "aerococcus", ""),
        ("unclassified_c__Bacilli", "", ""),
        ("c__Bacilli;g__c__Bacilli", "", ""),
        ("c__Clostridia;f__unclassified_Clostridia;g__unclassified_Clostridia", "", ""),
        ("Bacteria;Bacillota;Aerococcaceae;Aerococcus;Multi-affiliation", "aerococcus", ""),
        ("Bacteria;Bacillota;Aerococcaceae;unknown genus;unknown species", "", ""),
        ("cannot be assigned to a (non-viral) genus", "", ""),
        ("belong to a (non-viral) species with less than 0.5% of all reads", "", ""),
        ("k__Bacteria..f__Aerococcaceae..g__Aerococcus..s__urinae", "aerococcus", "aerococcus urinae"),
        ("D_0__Bacteria.D_4__Aerococcaceae.D_5__Aerococcus.__", "aerococcus", ""),
        ("d__Bacteria.g__Escherichia.Shigella", "escherichia-shigella", ""),
        ("Bacteria.Firmicutes.Bacilli.Lactobacillales.Aerococcaceae.Aerococcus", "aerococcus", ""),
        ("d:Bacteria(1.00),f:Aerococcaceae(0.90),g:Aerococcus(0.79)", "", ""),
    ],
)
def test_fillers_and_mangled_lineages(lineage, genus, species):
    taxon = parse_lineage(lineage)
    assert (taxon.genus, taxon.species) == (genus, species)


@pytest.mark.parametrize(
    ("name", "share"),
    [
        *((name, 0.25) for name in ("Candida albicans", "[Candida] glabrata", "Malassezia", "Trichomonas vaginalis")),
        *((name, 0.25) for name in ("Homo sapiens", "Human polyomavirus 1", "unclassified", "Unassigned", "No hit")),
        *((name, 0.1) for name in ("Actinomyces", "Candidatus Saccharimonas", "Others", "unclassified_Bacteria")),
    ],
)
def test_only_prokaryotes_count_where_there_is_no_lineage(name, share, write):
    path = write("t.csv", f"Taxon,S1\nPorphyromonas,1000\nEscherichia,3000\n{name},6000\n")
    assert weighed(path)["S1"].features["Porphyromonas"] == pytest.approx(share)
