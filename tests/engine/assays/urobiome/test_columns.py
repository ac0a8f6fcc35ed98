"""No column changes who the samples are, or what they hold, without a question."""

from contextlib import suppress
from statistics import mean, stdev

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from engine.assays.urobiome.profiles import join_profiles
from engine.core.errors import InputError
from engine.files.account import ONE_SAMPLE, Unconfirmed
from engine.files.column_mapping import KEEP, ColumnMapping
from tests.helpers import read, table

GENERA = ["Porphyromonas", "Aerococcus", "Kocuria", "Sphingomonas"]
LINEAGES = [f"d__Bacteria;g__{name}" for name in GENERA]
COUNTS = {"U1": [3000, 1000, 0, 650], "U2": [0, 10, 4000, 5990], "U3": [70, 2200, 31, 0]}
BY_TAXON = list(zip(*COUNTS.values(), strict=True))
LONG = [(sample, name, n) for sample, each in COUNTS.items() for name, n in zip(GENERA, each, strict=True)]
OWNERS, TAXA, READS = zip(*LONG, strict=True)
ONE = {"U1": COUNTS["U1"]}
SHAPES = {
    "names": ({"Genus": GENERA, **COUNTS}, COUNTS),
    "one named sample": ({"Taxon": GENERA, **ONE}, ONE),
    "lineages": ({"#OTU ID": [11, 12, 17, 40], **COUNTS, "taxonomy": LINEAGES}, COUNTS),
    "ranks": ({"Kingdom": ["Bacteria"] * 4, "Genus": GENERA, **COUNTS}, COUNTS),
    "one sample": ({"name": GENERA, "taxonomy_id": [836, 1375, 57493, 13687], "new_est_reads": COUNTS["U1"]}, ONE),
    "long": ({"Sample": OWNERS, "Genus": TAXA, "Reads": READS}, COUNTS),
    "Kaiju": ({"file": [f"{each}.out" for each in OWNERS], "reads": READS, "taxon_name": TAXA}, COUNTS),
    "samples in rows": ({"Sample": list(COUNTS), **dict(zip(GENERA, BY_TAXON, strict=True))}, COUNTS),
    "bar plot": ({"index": list(COUNTS), **dict(zip(LINEAGES, BY_TAXON, strict=True))}, COUNTS),
    "KrakenUniq": (
        {
            "reads": [4650, 3000, 1000, 650],
            "taxReads": [0, 3000, 1000, 650],
            "rank": ["no rank", "genus", "genus", "genus"],
            "taxName": ["root", "Porphyromonas", "Aerococcus", "Sphingomonas"],
        },
        ONE,
    ),
}
FIGURES = {
    "sum": lambda numbers, row: sum(numbers),
    "mean": lambda numbers, row: round(mean(numbers), 1),
    "most": lambda numbers, row: max(numbers),
    "share": lambda numbers, row: f"{sum(numbers) / 170:.2f}%",
    "prevalence": lambda numbers, row: sum(n > 0 for n in numbers),
    "length": lambda numbers, row: 420 + row % 3,
    "code": lambda numbers, row: (row + 3) ** 5 % 977,
    "remark": lambda numbers, row: ["seen; checked", "ok"][row % 2],
    "accession": lambda numbers, row: f"NR_{row}.1",
}
KNOWN = ["Total", "Percent", "%", "Abundance", "Mean", "Prevalence", "blast_aln_length", "Notes", "Accession", "Q30"]
HEADERS = st.sampled_from([*KNOWN, "Summe", "Gesamtzahl", "log2FC"]) | st.from_regex(
    "[A-Z][aeiou][qwz]{2,5}", fullmatch=True
)


def found(path, **settings):
    joined = join_profiles(read(path, **settings), {})
    assert not joined.problems
    return {sample.id: sample.by_name("genus") for sample in joined.samples}


def expected(counts):
    return {who: {g.lower(): n for g, n in zip(GENERA, each, strict=True) if n} for who, each in counts.items()}


def written(columns):
    return table(zip(*((name, *cells) for name, cells in columns), strict=True), "\t")


@pytest.mark.parametrize("shape", SHAPES)
@given(data=st.data())
def test_the_order_of_columns_changes_nothing(shape, write, data):
    columns, counts = SHAPES[shape]
    assert found(write("U1.tsv", written(data.draw(st.permutations(list(columns.items())))))) == expected(counts)


@pytest.mark.parametrize("shape", SHAPES)
@settings(max_examples=80)
@given(data=st.data(), header=HEADERS, figure=st.sampled_from(list(FIGURES)))
def test_another_column_changes_nothing_without_a_question(shape, write, data, header, figure):
    columns, counts = SHAPES[shape]
    rows = zip(*(cells for name, cells in columns.items() if name not in ("#OTU ID", "taxonomy_id")), strict=True)
    cells = [FIGURES[figure]([n for n in row if isinstance(n, int)], at) for at, row in enumerate(rows)]
    path = write("U1.tsv", written(data.draw(st.permutations([*columns.items(), (header, cells)]))))
    with suppress(Unconfirmed):
        assert found(path) == expected(counts)


@pytest.mark.parametrize("figure", [sum, mean, max, stdev, lambda row: sum(n > 0 for n in row), lambda row: 425])
@pytest.mark.parametrize(("ids", "header"), [(["Ames", "Boyd", "Cole"], "Zork"), (["U1", "U2", "U3"], "Run4")])
def test_a_summary_is_known_by_its_numbers_where_its_name_says_nothing(figure, ids, header, write):
    columns = [("Genus", GENERA), *zip(ids, COUNTS.values(), strict=True)]
    assert list(found(write("plain.tsv", written(columns)))) == ids
    with pytest.raises(Unconfirmed, match=header):
        read(write("t.tsv", written([*columns, (header, [round(figure(row), 2) for row in BY_TAXON])])))


def test_known_summaries_are_shown_as_not_used(write):
    sums = [sum(row) for row in BY_TAXON]
    columns = [("Genus", GENERA), *COUNTS.items(), ("Total", sums), ("Percent", [round(n / 200, 2) for n in sums])]
    [reading] = read(write("t.tsv", "My run\n" + written(columns) + "All (total)\t4650\t10000\t2301\t16951\t84.76\n"))
    assert reading.sample_ids == ("U1", "U2", "U3")
    assert reading.account.uses == {0: "Taxonomy", 1: ONE_SAMPLE, 2: ONE_SAMPLE, 3: ONE_SAMPLE}
    assert (reading.account.header, reading.account.unused_columns) == (1, ["Total", "Percent"])
    assert reading.account.unused_rows == ((7, "All (total)"),)


@pytest.mark.parametrize(
    ("columns", "words", "ids"),
    [
        ({"Genus": GENERA, **ONE, "Zork": [5, 900, 0, 31]}, (KEEP, KEEP, ""), ["U1"]),
        ({"Genus": GENERA, **ONE, "Zork": [5, 900, 0, 31]}, (KEEP, KEEP, KEEP), ["U1", "Zork"]),
        ({"Genus": GENERA, **ONE, "Zork": [5, 900, 0, 31]}, (KEEP, KEEP, "Reads"), ["t7"]),
        ({"Probe": OWNERS, "Genus": TAXA, "Reads": READS}, ("Sample", KEEP, KEEP), list(COUNTS)),
        ({"Probe": [101] * 4 + [102] * 4 + [7] * 4, "Genus": TAXA, "Zahl": READS}, (KEEP,) * 3, ["101", "102", "7"]),
        ({"Probe": ["U1", "U1", "U2", "U2"], "Genus": GENERA, "Zahl": READS[:4]}, (KEEP,) * 3, ["U1", "U2"]),
        ({"Sample": OWNERS, "Genus": TAXA, "Teil": READS, "Zahl": READS}, (KEEP, KEEP, "", "Reads"), list(COUNTS)),
        (
            {"Patient": ["P1"] * 12, "Visit": OWNERS, "Genus": TAXA, "Reads": READS},
            ("", "Sample", KEEP, KEEP),
            list(COUNTS),
        ),
        ({"Ort": "abc", "Probe": COUNTS, "Aerococcus": [1, 2, 3]}, (KEEP, "Sample", KEEP), list(COUNTS)),
        ({"Genus": GENERA, **ONE, "U1.1": COUNTS["U2"]}, (KEEP, KEEP, ""), ["U1"]),
    ],
)
def test_a_guess_is_asked_about_and_then_read_as_answered(columns, words, ids, write):
    path = write("t7.tsv", written(columns.items()))
    with pytest.raises(Unconfirmed):
        read(path)
    assert list(found(path, column_mappings=(ColumnMapping("urobiome", tuple(columns), words),))) == ids


def test_a_header_that_is_one_cell_short_is_refused_rather_than_asked_about(write):
    with pytest.raises(InputError, match="Zork") as refusal:
        read(write("t.tsv", "U1\tZork\tU2\nPorphyromonas\t1\t2\t3\nAerococcus\t5\t9\t1\n"))
    assert not isinstance(refusal.value, Unconfirmed)


def test_a_row_of_sums_in_any_language_is_no_sample(write):
    [reading] = read(write("t.csv", "Sample,Porphyromonas,Aerococcus\nU1,10,30\nU2,5,1\nGesamt,15,31\n"))
    assert (reading.sample_ids, reading.account.unused_rows) == (("U1", "U2"), ((4, "Gesamt"),))


def test_controls_and_prefixed_ids_need_no_question(write):
    path = write("t.csv", "Genus,X101,X102,Blank,Mock\nPorphyromonas,9,1,0,5\nAerococcus,3,8,0,5\nKocuria,1,0,0,5\n")
    assert list(found(path)) == ["X101", "X102", "Blank", "Mock"]


@pytest.mark.parametrize(
    "content",
    [
        "Genus,U1 n,U1 p,U2 n,U2 p\nPorphyromonas,100,0.25,5,0.1\nAerococcus,300,0.75,45,0.9\n",
        "GG13,U1,U2,Genus\n5123,1,2,Porphyromonas\n9431,3,4,Aerococcus\n",
        "Genus,U1,U2,U3,Set1,Set2\n"
        + table((f"Aerococcus {n}", n, n**2, n**3 % 17, n + n**2, n**2 + n**3 % 17) for n in range(1, 9)),
        "Probe,ASV,Genus,Reads\nAmes,ASV1,Aerococcus,10\nAmes,ASV2,Porphyromonas,1\nBoyd,ASV3,Aerococcus,20\n",
    ],
)
def test_shares_ids_and_groups_do_not_pass_for_samples(content, write):
    with pytest.raises(Unconfirmed):
        read(write("t.csv", content))


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (",U1,U2\nGenus,Reads,Reads\nPorphyromonas,100,25\nAerococcus,300,75\n", "more than one column"),
        ("Genus,U1,Genus,U2\nPorphyromonas,100,Aerococcus,5\nAerococcus,300,Porphyromonas,9\n", "more than one column"),
        ("Genus,Reads\nPorphyromonas,100\nAerococcus,300\n" * 2, "pasted in"),
        ("Genus,Reads\nPorphyromonas,100\nAerococcus,300\nU2,\nPorphyromonas,1\n", "pasted in"),
        ("100\t10\t0\tR\t1\troot\n100\t10\t10\tG\t2\tAerococcus\n" * 2, "several reports"),
    ],
)
def test_lists_pasted_together_are_refused(content, cause, write):
    with pytest.raises(InputError, match=cause):
        read(write("t.csv", content))


def test_an_id_that_ends_like_a_genus_or_a_barcode_beside_numbered_samples_changes_nobody(write):
    long = write("a.csv", "Sample,Genus,Reads\nAntonia,Aerococcus,10\nBoyd,Porphyromonas,20\n")
    plot = write("b.csv", f"index,{LINEAGES[0]},{LINEAGES[1]},barcode\n1,1,2,ACGT\n2,3,4,TTGA\n")
    assert (list(found(long)), list(found(plot))) == (["Antonia", "Boyd"], ["1", "2"])
