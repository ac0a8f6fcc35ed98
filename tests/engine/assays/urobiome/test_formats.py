"""In each export, sample S1 has 1,000 reads of Porphyromonas among 4,000, or the same as shares."""

import io
import json

import h5py
import pytest

from engine.assays.urobiome.lineage import parse_lineage
from engine.core.errors import InputError
from tests.helpers import PORPHYROMONAS, score, weighed, workbook, zipped

ABOVE = ["Bacteria", "Bacteroidetes", "Bacteroidia", "Bacteroidales", "Porphyromonadaceae"]
PREFIXED = [f"{rank}__{name}" for rank, name in zip("kpcofg", [*ABOVE, "Porphyromonas"], strict=True)]
PORPH, OTHER = ";".join(PREFIXED), "k__Bacteria;__;__;__;__;__"
SEQUENCES = ["ACGT" * 20, "TTGA" * 20]
TAXONOMY = f"Feature ID\tTaxon\tConfidence\n{'a' * 32}\t{PORPH}\t0.99\n{'b' * 32}\t{OTHER}\t0.8\n"


def hdf5_biom(ids, taxonomy=None):
    content = io.BytesIO()
    with h5py.File(content, "w") as table:
        table["sample/ids"], table["observation/ids"] = ["S1"], ids
        for part, values in (("data", [1000.0, 3000.0]), ("indices", [0, 0]), ("indptr", [0, 1, 2])):
            table[f"observation/matrix/{part}"] = values
        if taxonomy:
            table["observation/metadata/taxonomy"] = taxonomy
    return content.getvalue()


def json_biom(kind, data):
    rows = [{"id": "o1", "metadata": {"taxonomy": PREFIXED}}, {"id": "o2", "metadata": {"taxonomy": ['"k__Bacteria"']}}]
    return json.dumps(
        {"id": None, "rows": rows, "columns": [{"id": "S1", "metadata": None}], "matrix_type": kind, "data": data}
    )


def artifact(name, data):
    return zipped({"0a1b/metadata.yaml": "type: x", f"0a1b/data/{name}": data})


def kraken(minimizers=""):
    clades = [
        (500, 500, "U", "unclassified"),
        (4000, 0, "R", "root"),
        (4000, 1500, "D", "Bacteria"),
        (2500, 0, "F", "Porphyromonadaceae"),
        (1000, 400, "G", "Porphyromonas"),
        (600, 600, "S", "Porphyromonas somerae"),
        (1500, 1500, "S", "Porphyromonadaceae bacterium H1"),
    ]
    return "".join(
        f" 1.00\t{clade}\t{own}\t{minimizers}{rank}\t9\t{'  ' * at}{name}\n"
        for at, (clade, own, rank, name) in enumerate(clades)
    )


def rdp(depth):
    ranks = ["rootrank", "domain", "phylum", "class", "order", "family", "genus"]
    return "".join(
        f"{name};{rank};" for name, rank in zip(["Root", *ABOVE, "Porphyromonas"][: depth + 1], ranks, strict=False)
    )


FORMATS = {
    "QIIME 2 export": {
        "t.tsv": f"# Constructed from biom file\n#OTU ID\tS1\n{'a' * 32}\t1000.0\n{'b' * 32}\t3000.0\n",
        "taxonomy.tsv": TAXONOMY,
    },
    "QIIME 2 collapsed": {"t.tsv": f"# Constructed from biom file\n#OTU ID\tS1\n{PORPH}\t1000.0\n{OTHER}\t3000.0\n"},
    "QIIME 2 bar plot": {"level-6.csv": f"index,{PORPH},{OTHER},age,site,cycles\nS1,1000,3000,71,bladder,30\n"},
    "QIIME 2 artifacts": {
        "t.qza": artifact("feature-table.biom", hdf5_biom(["a" * 32, "b" * 32])),
        "x.qza": artifact("taxonomy.tsv", TAXONOMY),
    },
    "BIOM HDF5": {"t.biom": hdf5_biom(["o1", "o2"], [PREFIXED, ["k__Bacteria"] + [""] * 5])},
    "BIOM JSON, sparse": {"t.biom": json_biom("sparse", [[0, 0, 1000], [1, 0, 3000]])},
    "BIOM JSON, dense": {"t.biom": json_biom("dense", [[1000], [3000]])},
    "classic, numeric IDs": {"t.txt": f"#OTU ID\tS1\t102\ttaxonomy\n1\t1000\t5\t{PORPH}\n2\t3000\t6\tk__Bacteria\n"},
    "mothur": {
        "final.shared": "label\tGroup\tnumOtus\tOtu001\tOtu002\n0.03\tS1\t2\t1000\t3000\n",
        "final.cons.taxonomy": "OTU\tSize\tTaxonomy\nOtu001\t1000\t"
        + "".join(f'"{n}"(100);' for n in [*ABOVE, "Porphyromonas"])
        + "\nOtu002\t3000\t"
        + "".join(f"{n}(99);" for n in [*ABOVE, "Porphyromonadaceae_unclassified"])
        + "\n",
    },
    "mothur summary": {
        "t.tax.summary": "taxlevel\trankID\ttaxon\tdaughterlevels\ttotal\tS1\n0\t0\tRoot\t1\t4000\t4000\n"
        + "".join(f"{n}\t0.1\t{name}\t1\t4000\t4000\n" for n, name in enumerate(ABOVE, 1))
        + "6\t0.1\tPorphyromonas\t0\t1000\t1000\n6\t0.2\tBarnesiella\t0\t3000\t3000\n"
    },
    "DADA2": {
        "seqtab.csv": f'"",{",".join(SEQUENCES)}\nS1,1000,3000\n',
        "taxa.csv": f'"",Kingdom,Family,Genus\n{SEQUENCES[0]},Bacteria,Porphyromonadaceae,Porphyromonas\n{SEQUENCES[1]},Bacteria,NA,NA\n',
    },
    "R, no header over row names": {"t.txt": '"S1"\t"S2"\n"Porphyromonas"\t1000\t1\n"Escherichia"\t3000\t2\n'},
    "ampliseq": {
        "t.tsv": f"ID\tKingdom\tGenus\tSpecies\tconfidence\tsequence\tS1\n{'a' * 32}\tBacteria\tPorphyromonas\t\t0.9\t{SEQUENCES[0]}\t1000\n{'b' * 32}\tBacteria\t\t\t1\t{SEQUENCES[1]}\t3000\n"
    },
    "MicrobiomeAnalyst": {
        "t.csv": "#NAME,S1,S2\n#CLASS,a,b\nASV1,1000,1\nASV2,3000,2\n",
        "x.csv": "#TAXONOMY,Domain,Family,Genus\nASV1,d__Bacteria,f__Porphyromonadaceae,g__Porphyromonas\nASV2,d__Bacteria,f__Porphyromonadaceae,g__\n",
    },
    "Kraken": {"S1.kreport.txt": kraken()},
    "Kraken with minimizers": {"S1.report": kraken("7\t3\t")},
    "Bracken": {
        "S1.bracken": "name\ttaxonomy_id\ttaxonomy_lvl\tkraken_assigned_reads\tadded_reads\tnew_est_reads\tfraction_total_reads\nPorphyromonas somerae\t1\tS\t10\t990\t1000\t0.25\nEscherichia coli\t2\tS\t2900\t100\t3000\t0.75\n"
    },
    "Bracken, combined": {
        "t.tsv": "name\ttaxonomy_id\ttaxonomy_lvl\tS1_num\tS1_frac\nPorphyromonas\t1\tG\t1000\t0.25\nEscherichia\t2\tG\t3000\t0.75\n"
    },
    "MetaPhlAn": {
        "S1_profile.txt": "#mpa_vJan21\n#clade_name\tNCBI_tax_id\trelative_abundance\tadditional_species\n"
        + "".join(f"{'|'.join(PREFIXED[:n])}\t2|9\t{100.0 if n < 6 else 25.0}\t\n" for n in range(1, 7))
        + f"{'|'.join(PREFIXED[:5])}|g__Barnesiella\t2|8\t75.0\t\n"
    },
    "RDP hierarchy": {
        "t.txt": "taxid\tlineage\tname\trank\tS1\n0\tnull\tRoot\trootrank\t4000\n"
        + "".join(f"{n}\t{rdp(n)}\tx\ty\t{4000 if n < 6 else 1000}\n" for n in range(1, 7))
    },
    "Emu": {
        "S1_rel-abundance.tsv": "tax_id\tabundance\tspecies\tgenus\tsuperkingdom\testimated "
        "counts\n1\t0.25\tPorphyromonas "
        "somerae\tPorphyromonas\tBacteria\t1000.0\n2\t0.75\tEscherichia "
        "coli\tEscherichia\tBacteria\t3000.0\nunmapped\t0.0\t\t\t\t70.0\n"
    },
    "Illumina aggregate": {"Genus_Level_Aggregate_Counts.csv": ",S1,S2\nUnclassified,3000,1\nPorphyromonas,1000,2\n"},
    "percentages with a total": {
        "t.csv": "Genus,S1,S2,Total\nPorphyromonas,25.0,12.5,37.5\nEscherichia,75.0,87.5,162.5\nTotal,100,100,200\n"
    },
    "long table": {"t.csv": "Sample,Genus,Reads\nS1,Porphyromonas,1000\nS2,Porphyromonas,9\nS1,Escherichia,3000\n"},
    "names last": {"t.csv": "S1,S2,Genus\n1000,7,Porphyromonas\n3000,8,Escherichia\n"},
    "all in one workbook": {
        "t.xlsx": workbook(
            Counts=[["OTU", "S1"], ["OTU1", 1000], ["OTU2", 3000]],
            Taxa=[["OTU", "Taxonomy"], ["OTU1", PORPH], ["OTU2", OTHER]],
            People=[["sample", "sex"], ["S1", "M"]],
        )
    },
}


@pytest.mark.parametrize("name", FORMATS)
def test_format(name, write):
    results = weighed(*(write(file, content) for file, content in FORMATS[name].items()))
    assert results["S1"].score == pytest.approx(PORPHYROMONAS / 4)
    assert set(results) <= {"S1", "S2", "102"}


@pytest.mark.parametrize(
    ("lineage", "genus", "species"),
    [
        ("D_0__Bacteria;D_4__Aerococcaceae;D_5__Aerococcus;D_6__Aerococcus urinae", "aerococcus", "aerococcus urinae"),
        ("d:Bacteria(1.00),f:Aerococcaceae(0.9),g:Aerococcus(0.85)", "aerococcus", ""),
        ("g__Porphyromonas_A_859423; s__Porphyromonas_A_859423 somerae", "porphyromonas", "porphyromonas somerae"),
        ("g__Enhydrobacter;s__Moraxella_osloensis", "enhydrobacter", "moraxella osloensis"),
        ("g__Anaerococcus;s__uncultured_bacterium", "anaerococcus", ""),
        (
            "Bacteria;Actinobacteria;Actinobacteria;Actinobacteridae;Actinomycetales;Micrococcineae;Micrococcaceae;Arthrobacter;Arthrobacter sp. MB182",
            "arthrobacter",
            "arthrobacter sp mb182",
        ),
        (
            "Bacteria;Firmicutes;Clostridia;Clostridiales;Clostridiales_Incertae Sedis XI;Anaerococcus",
            "anaerococcus",
            "",
        ),
        (
            "Bacteria;Firmicutes;Clostridia;Peptostreptococcales-Tissierellales;Family XI;Anaerococcus",
            "anaerococcus",
            "",
        ),
        (
            "Bacteria;Proteobacteria;Gammaproteobacteria;unclassified_Gammaproteobacteria;gamma proteobacterium St.07B",
            "",
            "gamma proteobacterium st 07b",
        ),
        ("endosymbiont of Sphenophorus levis", "", "endosymbiont of sphenophorus levis"),
        ("Bacteria;Firmicutes;Clostridia", "", ""),
        ("Porphyromonas asaccharolytica DSM 20707", "porphyromonas", "porphyromonas asaccharolytica"),
        ("uncultured Porphyromonas sp.", "porphyromonas", ""),
        ("Porphyromonadaceae", "", ""),
    ],
)
def test_lineage(lineage, genus, species):
    taxon = parse_lineage(lineage)
    assert (taxon.genus, taxon.species) == (genus, species)


@pytest.mark.parametrize(
    ("files", "cause"),
    [
        ({"t.tsv": f"#OTU ID\tS1\n{'a' * 32}\t1500\n"}, "taxonomy file"),
        ({"t.tsv": f"#OTU ID\tS1\n{'c' * 32}\t1500\n", "x.tsv": TAXONOMY}, "does not name 1 feature"),
        ({"x.tsv": TAXONOMY}, "no counts"),
        ({"t.csv": "Genus,A,A\nPorphyromonas,1,2\n"}, "more than one sample called A"),
        ({"t.csv": "Genus,A\nPorphyromonas,-1.5\n"}, "not transformed"),
        ({"t.csv": "Genus,A,B\nPorphyromonas,1,2\nEscherichia,3"}, "cut off"),
        ({"t.csv": "Name,Rank,A\nPorphyromonas,genus,9\nPorphyromonas somerae,species,9\n"}, "several ranks"),
        ({"k.txt": kraken().rsplit(" 1.00", 1)[0]}, "do not add up"),
        ({"t.biom": json_biom("sparse", [[5, 0, 1]])}, "damaged"),
        ({"t.biom": hdf5_biom(["a", "b"])[:900]}, "damaged"),
    ],
)
def test_refusal(files, cause, write):
    with pytest.raises(InputError, match=cause):
        score(*(write(file, content) for file, content in files.items()))


def test_ids_stay_text(write):
    assert list(score(write("t.tsv", f"#OTU ID\t007\t7\t2.1\t2.10\tNA\ttaxonomy\n1\t1\t1\t1\t1\t1\t{PORPH}\n"))) == [
        "007",
        "7",
        "2.1",
        "2.10",
        "NA",
    ]
