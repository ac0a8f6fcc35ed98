"""Each tool's own output is read without a question, and its side files are skipped."""

import io
import json

import h5py
import pytest

from engine.core.errors import InputError, Question
from tests.helpers import batch, inspect, opened, read, table, weighed

PORPH = "Bacteria;Bacteroidota;Bacteroidia;Bacteroidales;Porphyromonadaceae;Porphyromonas"
AEROC = "Bacteria;Bacillota;Bacilli;Lactobacillales;Aerococcaceae;Aerococcus"
BOTH = {"Porphyromonas": 1000, "Aerococcus": 3000}
NAMES = ["root", "Bacteria", "Porphyromonadaceae", "Porphyromonas", "Aerococcaceae", "Aerococcus"]
BRACKEN = "name\ttaxonomy_id\ttaxonomy_lvl\tkraken_assigned_reads\tadded_reads\tnew_est_reads\tfraction_total_reads\n"


def genera(*paths):
    return {row["id"]: row["genera"] for row in inspect(*paths)["samples"]}


def counts(first=1000, second=3000):
    """Of each of NAMES: the reads in its clade, and its own."""
    return [(first + second, 0), (first + second, 0), (first, 0), (first, first), (second, 0), (second, second)]


def report(first=1000, second=3000, codes="R D F G F G", names=NAMES, own=1):
    clades = zip(counts(first, second), codes.split(), names, strict=True)
    return table([(1.5, n, direct * own, code, 9, name) for (n, direct), code, name in clades], "\t")


def combined(labels, legend, last=""):
    header = ["#perc", "tot_all", "tot_lvl", *(f"{label}_{end}" for label in labels for end in ("all", "lvl"))]
    clades = zip(counts(1005, 3007), counts(), counts(5, 7), "RDFGFG", NAMES, strict=True)
    rows = [(1.5, *total, *one, *two, code, 9, name) for total, one, two, code, name in clades]
    return "#Number of Samples: 2\n" + legend + table([[*header, "lvl_type", "taxid", "name"], *rows], "\t") + last


def krakenuniq():
    ranks = ["no rank", "superkingdom", "family", "genus", "family", "genus"]
    rows = [(1.5, *n, 70, 1.2, "NA", 9, rank, name) for n, rank, name in zip(counts(), ranks, NAMES, strict=True)]
    return "# KrakenUniq v1.0.4\n%\treads\ttaxReads\tkmers\tdup\tcov\ttaxID\trank\ttaxName\n" + table(rows, "\t")


def biom(*metadata):
    rows = [{"id": f"ASV{n}", "metadata": each} for n, each in enumerate(metadata)]
    return json.dumps({"rows": rows, "columns": [{"id": "U1"}], "matrix_type": "dense", "data": [[1000], [3000]]})


def hdf5_biom():
    content = io.BytesIO()
    with h5py.File(content, "w") as file:
        file["sample/ids"], file["observation/ids"] = ["U1"], ["a", "b"]
        file["observation/metadata/Confidence"], file["observation/metadata/Taxon"] = [0.9, 0.8], [PORPH, AEROC]
        for part, values in (("data", [1000.0, 3000.0]), ("indices", [0, 0]), ("indptr", [0, 1, 2])):
            file[f"observation/matrix/{part}"] = values
    return content.getvalue()


GTDB = [f"{rank}__{name}" if rank != "-" else name for rank, name in zip("-dfgfg", NAMES, strict=True)]
FROGS = "observation_name\tblast_taxonomy\tblast_subject\tblast_perc_identity"
FROGS += "\tblast_perc_query_coverage\tblast_evalue\tblast_aln_length"
OTUS = "#OTU ID\tU1\nZotu1\t1000\nZotu2\t3000\nZotu3\t50\nZotu4\t9\n"
OUTPUTS = {
    "Bracken at genus level": {"U1_bracken_genuses.kreport": report(own=0)},
    "GTDB": {"U1.kreport": report(codes="R R1 R2 R3 R2 R3", names=GTDB)},
    "GTDB under the wrong codes": {"U1.kreport": report(codes="R D P C P C", names=GTDB)},
    "GTDB with bare names": {"U1.kreport": report(codes="R R1 R2 R3 R2 R3")},
    "KrakenUniq": {"U1.krakenuniq.report.txt": krakenuniq()},
    "FROGS": {
        "t.tsv": f"#comment\t{FROGS}\tobservation_sum\tU1\n"
        f"no data\tCluster_1\t{PORPH};Multi-affiliation\tmulti-subject\tmulti-identity\t100.0\t0\t420\t1000\t1000\n"
        f"no data\tCluster_2\t{AEROC};unknown species\tAB1\t99.5\t100.0\t1e-90\t402\t3000\t3000\n"
    },
    "SINTAX": {
        "otutab.txt": OTUS,
        "t.sintax": "Zotu1;size=1000;\td:Bacteria(1.00),g:Porphyromonas(0.70)\t+\td:Bacteria,g:Porphyromonas\n"
        "Zotu2\td:Bacteria(1.00),g:Aerococcus(0.99)\t-\td:Bacteria,g:Aerococcus\n"
        "Zotu3\td:Bacteria(1.00),g:Aerococcus(0.10)\t+\td:Bacteria\nZotu4\t\t\t\n",
    },
    "SINTAX with no cut-off": {
        "otutab.txt": OTUS,
        "t.sintax": "Zotu4\t\t\nZotu1\td:Bacteria(1.00),g:Porphyromonas(0.80)\t+\n"
        "Zotu2\td:Bacteria(1.00),g:Aerococcus(0.99)\t+\nZotu3\td:Bacteria(1.00),g:Aerococcus(0.79)\t+\n",
    },
    "BIOM, any key": {"t.biom": biom({"note": "a; b", "Stammbaum": PORPH}, {"note": "c; d", "Stammbaum": AEROC})},
    "BIOM, a key a rank": {"t.biom": biom(*({"Genus": name, "Kingdom": "Bacteria"} for name in BOTH))},
    "BIOM, HDF5": {"t.biom": hdf5_biom()},
    "R's dots": {"t.csv": "X,d__Bacteria.g__Porphyromonas,d__Bacteria.g__Aerococcus.__,cycles\nU1,1000,3000,30\n"},
    "R's dots, no prefixes": {"t.csv": f"index,{PORPH},{AEROC}\nU1,1000,3000\n".replace(";", ".")},
    "R's corner": {"t.csv": f"X,X.OTU.ID,U1,taxonomy\n1,17,1000,{PORPH}\n2,40,3000,{AEROC}\n"},
}


@pytest.mark.parametrize("tool", OUTPUTS)
def test_output(tool, write):
    paths = [write(name, content) for name, content in OUTPUTS[tool].items()]
    assert genera(*paths) == {"U1": BOTH}
    assert tool.startswith("BIOM") or all(reading.account for reading in read(*paths))


@pytest.mark.parametrize(
    ("labels", "legend", "ids"),
    [
        (["S1", "S2"], "#S1\tout/S2.kreport\n#S2\tout/U9.kreport\n", ["S2", "U9"]),
        (["1", "2"], "#S1\tU8/report.txt\n#S2\tU9/report.txt\n", ["U8", "U9"]),
        (["P7", "P8"], "#P7\ta.kreport\n#P8\tb.kreport\n", ["P7", "P8"]),
    ],
)
def test_a_combined_report_names_samples_by_their_files_and_never_by_their_places(labels, legend, ids, write):
    found = genera(write("all.txt", combined(labels, legend)))
    assert found == {ids[0]: BOTH, ids[1]: {"Porphyromonas": 5, "Aerococcus": 7}}


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (combined(["S1", "S2"], ""), "whose each is"),
        (combined(["S1", "S2"], "").split("name\n")[1], "whose each is"),
        ("#Number of Samples: 2\n" + report(), "whose each is"),
        ("".join(report(own=0).splitlines(keepends=True)[:-1]), "do not add up"),
        (biom({"a": PORPH, "b": AEROC}, {"a": AEROC, "b": AEROC}), "more than one taxonomy"),
    ],
)
def test_refusal(content, cause, write):
    with pytest.raises(InputError, match=cause):
        read(write("all.txt", content))


def test_kaiju_keeps_its_files_apart_and_counts_only_classified_reads(write):
    taxa = ["Porphyromonas", "cannot be assigned to a (non-viral) genus", "Viruses", "unclassified"]
    files = {"out/U1.kaiju.out": [1000, 3000, 70, 9000], "U2/kaiju.out": [2000, 2000, 0, 5]}
    rows = [(file, 1.5, n, "NA", name) for file in files for name, n in zip(taxa, files[file], strict=True)]
    results = weighed(write("t.tsv", table([("file", "percent", "reads", "taxon_id", "taxon_name"), *rows], "\t")))
    assert {name: each.features["Porphyromonas"] for name, each in results.items()} == {"U1": 0.25, "U2": 0.5}


@pytest.mark.parametrize(
    "content",
    [
        "C\tread1\t836\t151\t836:117\nU\tread2\t0\t151\t0:117\n",
        "C\tread1\tPorphyromonas (taxid 836)\t151\t836:117\nC\tread2\tAerococcus (taxid 1375)\t150\t0:117\n",
        "70\tUnclassified\n0\tk__Bacteria\n1000\tk__Bacteria\tg__Porphyromonas\n",
        "ASV1\tNR_1.1\t99.6\t253\t1\t0\nASV2\tNR_2.1\t98.0\t251\t5\t0\n",
        "sample-id\tinput\tfiltered\tdenoised\tnon-chimeric\nU1\t5000\t4500\t4200\t4000\n",
        f"#{FROGS}\nCluster_1\t{PORPH}\tA\t99\t100\t0\t400\nCluster_1\t{AEROC}\tB\t99\t100\t0\t400\n",
        "Representative_Sequence\ttotal\tU1\nseq1\t40\t40\nseq2\t7\t7\n",
    ],
)
def test_a_side_file_is_skipped(content, write):
    side = write("run/side.txt", content)
    write("run/U1.kreport", report())
    assert opened(side.parent).skipped == [side]
    assert genera(side.parent) == {"U1": BOTH}


def test_bracken_replaces_the_report_that_it_was_made_from(write, tmp_path):
    write("run/kraken/U1.kreport", report(900, 2000))
    write(
        "run/bracken/U1.bracken",
        BRACKEN + "Porphyromonas\t1\tG\t900\t100\t1000\t0.25\nAerococcus\t2\tG\t2000\t1000\t3000\t0.75\n",
    )
    write("run/bracken/U1_bracken_families.kreport", "100\t9\t0\tR\t1\troot\n100\t9\t0\tF\t2\tAerococcaceae\n")
    assert genera(tmp_path / "run") == {"U1": BOTH}
    assert any("U1.kreport" in note for note in batch(tmp_path / "run").notes)


@pytest.mark.parametrize("name", ["report.txt", "kraken2/output.kreport", "whatever.txt"])
@pytest.mark.parametrize("second", [1000, 5])
def test_files_of_one_name_take_their_folders(name, second, write, tmp_path):
    write(f"run/U1/{name}", report())
    write(f"run/U2/{name}", report(second))
    assert genera(tmp_path / "run") == {"U1": BOTH, "U2": BOTH | {"Porphyromonas": second}}


def test_a_numbered_name_in_two_folders_may_be_one_patient(write):
    paths = write("A1/U7.kreport", report()), write("A2/U7.kreport", report(5))
    [question] = batch(*paths).problems
    assert isinstance(question, Question) and "A1/U7.kreport" in str(question)
    ids = [[r.sample for r in batch(*paths, answers={question.key: each}).results] for each in question.choices]
    assert ids == [["U7"], ["U7"], ["A1", "A2"]]


def test_a_copy_counts_once(write):
    assert genera(write("a/U7.kreport", report()), write("b/U7.kreport", report())) == {"U7": BOTH}


def test_kaiju_tables_that_name_no_sample_take_their_folders(write):
    content = "file\tpercent\treads\ttaxon_id\ttaxon_name\nkaiju.out\t100\t70\t1375\tAerococcus\n"
    assert list(genera(write("U1/summary.tsv", content), write("U2/summary.tsv", content))) == ["U1", "U2"]
