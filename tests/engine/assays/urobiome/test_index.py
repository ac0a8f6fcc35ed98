from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from engine.core.errors import InputError
from engine.stats.roc import auc
from engine.workflow.models.library import find_model
from tests.helpers import PORPHYROMONAS, SPHINGOMONAS, adopted, batch, codes, score, table

# Table 1 of the paper: each taxon's mean in the cancer and the healthy group, in parts per 10,000.
GENUS_MEANS = {
    "Enhydrobacter": (5, 177),
    "Porphyromonas": (605, 28),
    "Arthrobacter": (1, 278),
    "Aerococcus": (300, 26),
    "Enterobacter": (2, 10),
    "Sphingomonas": (0, 22),
    "Anaerococcus": (397, 87),
}
SPECIES_MEANS = {
    "Porphyromonas somerae": (234, 4),
    "Moraxella osloensis": (2, 78),
    "Anaerococcus sp gpac028": (20, 2),
    "Aerococcus urinae": (300, 26),
    "Porphyromonas sp 2007b": (95, 1),
    "Arthrobacter sp. mb182": (1, 278),
    "Endosymbiont of Sphenophorus levis": (2, 10),
    "Gamma-proteobacterium St.07B": (2, 70),
    "Actinobaculum massiliense": (3, 188),
    "Porphyromonas asaccharolytica": (126, 9),
}


@pytest.mark.parametrize(
    ("model", "means", "printed", "finer"),
    [
        ("wci-genus", GENUS_MEANS, (0.019, -0.006), (0.01888, -0.00598)),
        ("wci-species", SPECIES_MEANS, (0.009, -0.005), (0.00877, -0.00513)),
    ],
)
def test_the_papers_group_means(model, means, printed, finer, write):
    rest = [10_000 - sum(group) for group in zip(*means.values(), strict=True)]
    results = score(
        write(
            "t.csv",
            table(
                [
                    ("Taxon", "cancer", "healthy"),
                    *((name, *pair) for name, pair in means.items()),
                    ("Escherichia coli", *rest),
                ]
            ),
        ),
        model=model,
    )
    assert tuple(round(result.score, 3) for result in results.values()) == printed
    assert [result.score for result in results.values()] == pytest.approx(finer, abs=6e-6)
    assert [result.call for result in results.values()] == ["positive", "negative"]


@pytest.mark.parametrize(
    ("model", "area", "mean", "spread"), [("wci-genus", 0.901, 0.019, 0.025), ("wci-species", 0.923, 0.009, 0.017)]
)
def test_the_roc_context_matches_the_paper_and_says_that_it_is_reconstructed(model, area, mean, spread):
    reference = find_model(model).card.reference
    cancer = reference.scores[reference.labels]
    assert (auc(reference.labels, reference.scores), cancer.mean(), cancer.std(ddof=1)) == pytest.approx(
        (area, mean, spread), abs=0.0016
    )
    assert reference.reconstructed and "not measured for UroCall" in reference.origin


def one(write, rows, **options):
    return score(write("t.tsv", table([("Taxon", "S"), *rows], "\t")), **options)["S"]


@pytest.mark.parametrize(
    "removed",
    [
        "k__Bacteria;g__Ralstonia;s__pickettii",
        "k__Bacteria;g__Cutibacterium;s__acnes",
        "Propionibacterium acnes",
        "Sphingomonas sp. oral clone AV069",
        "k__Archaea;p__;c__",
        "unclassified Archaea",
        "Unassigned",
        "d__Bacteria;p__Cyanobacteria;c__Cyanobacteriia;o__Chloroplast",
        "d__Bacteria;o__Rickettsiales;f__Mitochondria",
        "d__Eukaryota;g__Homo;s__Homo sapiens",
        "Enterobacter phage E-2",
    ],
)
def test_what_leaves_the_denominator(removed, write):
    result = one(
        write,
        [("k__Bacteria;g__Porphyromonas", 1000), ("k__Bacteria;f__Porphyromonadaceae;g__", 1000), (removed, 5000)],
        model=adopted("wci-genus"),
    )
    assert result.score == pytest.approx(PORPHYROMONAS / 2)


def test_database_suffixes_name_the_same_genus_and_look_alikes_do_not(write):
    rows = [
        (name, 1000)
        for name in ("Porphyromonas_A", "Sphingomonas_L_486704", "Arthrospira", "Enterobacteriaceae_unclassified")
    ]
    result = one(write, rows)
    assert result.score == pytest.approx((PORPHYROMONAS - SPHINGOMONAS) / 4)
    assert (result.remarks["Porphyromonas"], result.remarks["Arthrobacter"]) == ("Porphyromonas_A", "Not found")
    assert sum(result.contributions.values()) == pytest.approx(result.score)


def test_species_synonyms_and_look_alikes(write):
    rows = [
        (name, 1000)
        for name in (
            "Faucicola osloensis",
            "Aerococcus urinaeequi",
            "Cetobacterium somerae",
            "g__Porphyromonas;s__somerae",
        )
    ]
    assert one(write, rows, model="wci-species").score == pytest.approx((11.45 - 9.85) / 81.02 / 4)


@pytest.mark.parametrize(
    ("rows", "call", "code"),
    [
        ([("Porphyromonas", 400), ("Escherichia", 599)], "invalid", "low_depth"),
        ([("Porphyromonas", 40), ("Escherichia", 60)], "invalid", "low_depth"),
        ([("Porphyromonas", 400), ("Ralstonia", 9000)], "invalid", "low_depth"),
        ([("Porphyromonas", 400), ("Sphingomonas", 1), ("Escherichia", 599)], "positive", "population_unknown"),
        ([("Porphyromonas", 0.6), ("Sphingomonas", 0.4)], "positive", "depth_unknown"),
        ([("Porphyromonas", "60%"), ("Sphingomonas", "40%")], "positive", "depth_unknown"),
        ([("Porphyromonas", 0), ("Escherichia", 9000)], "no_call", "no_signature"),
        ([("Porphyromonas", 80), ("Sphingomonas", 10), ("Escherichia", 9000)], "positive", "near_cutoff"),
        ([("Porphyromonas", ""), ("Sphingomonas", 9000)], "negative", "blank_cells"),
        ([("Porphyromonas", "n/a"), ("Sphingomonas", 9000), ("Gemella", 0)], "invalid", "value_missing"),
    ],
)
def test_quality_rules(rows, call, code, write):
    result = one(write, rows)
    assert (result.call, result.score is None) == (call, call in ("invalid", "no_call"))
    assert code in codes(result)


def test_the_index_is_for_men_over_50_and_joins_by_id(write):
    counts = write("t.csv", "Genus,A,B,C,D,E,F\nPorphyromonas" + ",2000" * 6 + "\nSphingomonas" + ",20" * 6)
    scored = batch(
        counts,
        write("s.csv", "sample,sex,age,specimen\nD,M,50,\nC,male,34,\nB,F,66,\na,M,51,\nE,M,70,plasma\nZ,M,70,\n"),
    )
    assert [result.call for result in scored.results] == [
        "positive",
        "no_call",
        "no_call",
        "no_call",
        "no_call",
        "no_call",
    ]
    assert [[flag.code for flag in result.flags] for result in scored.results] == [
        [],
        *[["outside_population"]] * 3,
        ["wrong_specimen"],
        ["not_in_sheet"],
    ]
    assert scored.notes == (
        "1 ID in the sample sheet matched no sample: Z.",
        "The sample sheet does not list 1 sample: F.",
    )


def test_signature_taxa_in_a_blank_flag_the_batch_with_the_counts(write):
    results = score(write("t.csv", "Genus,S1,Extraction blank\nPorphyromonas,2000,0\nSphingomonas,0,37\n"))
    assert list(results) == ["S1"]
    assert any(
        flag.code == "control_contaminated" and "Sphingomonas 37" in flag.message for flag in results["S1"].flags
    )


def test_the_species_index_says_that_a_genus_table_names_no_species(write):
    (flag, _) = one(write, [("Porphyromonas", 5000)], model="wci-species").flags
    assert flag.code == "no_signature" and "names no species" in flag.message


@pytest.mark.parametrize(("strangers", "flagged"), [(8000, False), (8001, True)])
def test_a_trained_index_warns_when_it_knows_under_a_fifth_of_the_reads(strangers, flagged, write):
    model = adopted("wci-genus")
    model = replace(model, parameters=model.parameters | {"denominator": ["porphyromonas"]})
    result = one(write, [("Porphyromonas", 2000), ("Gemella", strangers)], model=model)
    assert ("unfamiliar_taxa" in codes(result)) == flagged and result.score == pytest.approx(PORPHYROMONAS)


def test_an_absent_control_is_not_assessed(write):
    assert one(write, [("Porphyromonas", 5000)]).checks[-1].status == "Not assessed"


def test_a_sample_in_two_tables_is_a_question(write):
    paths = write("a.csv", "Genus,S\nPorphyromonas,5000\n"), write("b.csv", "Genus,S\nSphingomonas,5000\n")
    (question,) = batch(*paths).problems
    answer = next(key for key, title in question.choices.items() if title == "b.csv")
    assert score(*paths, answers={question.key: answer})["S"].call == "negative"
    with pytest.raises(InputError, match=r"a\.csv and in b\.csv"):
        score(*paths)


GENERA = ["Porphyromonas", "Sphingomonas", "Ralstonia", "Escherichia", "Gemella"]


@given(
    st.lists(st.lists(st.integers(400, 10**6), min_size=5, max_size=5), min_size=1, max_size=5),
    st.randoms(use_true_random=False),
    st.booleans(),
)
def test_order_orientation_and_other_samples_never_change_a_score(write, samples, random, transposed):
    columns = random.sample(range(len(samples)), len(samples))
    rows = [
        ["Genus", *(f"S{c}" for c in columns)],
        *([GENERA[g], *(samples[c][g] for c in columns)] for g in random.sample(range(5), 5)),
    ]
    results = score(write("t.csv", table(zip(*rows, strict=True) if transposed else rows)))
    for at, (porphyromonas, sphingomonas, _, *others) in enumerate(samples):
        expected = (PORPHYROMONAS * porphyromonas - SPHINGOMONAS * sphingomonas) / (
            porphyromonas + sphingomonas + sum(others)
        )
        found = results[f"S{at}"]
        assert PORPHYROMONAS * found.features["Porphyromonas"] - SPHINGOMONAS * found.features[
            "Sphingomonas"
        ] == pytest.approx(expected)
        assert found.score is None or found.score == pytest.approx(expected)
