import gzip

import numpy as np
import pytest

from engine.core.errors import InputError
from tests.helpers import inspect, opened, read, table


def only(*paths):
    (sample,) = inspect(*paths)["samples"]
    return sample


def cytosines(gc, cpg_level):
    """Position, whether it is in a CpG, and both counts, for each cytosine of either strand of a random sequence."""
    bases = "".join(np.random.default_rng(1).choice(list("CGAT"), 6000, p=[gc / 2] * 2 + [(1 - gc) / 2] * 2))
    if gc < 0.5:  # outside islands, most CpGs have been lost
        bases = bases[:4500].replace("CG", "CA") + bases[4500:]
    sites = [(at, "CG" in bases[at - 1 : at + 2]) for at in range(1, 5999) if bases[at] in "CG"]
    return [(at + 1, is_cpg, cpg_level * is_cpg, 20 - cpg_level * is_cpg) for at, is_cpg in sites]


def coverage(sites):
    return table([("chr1", at, at, 5 * m, m, u) for at, _, m, u in sites], "\t")


@pytest.mark.parametrize("step", [1, -1, 2])
def test_a_coverage_file_of_every_cytosine_is_refused(step, write):
    with pytest.raises(InputError, match="--CX"):
        read(write("run/S1.bismark.cov", coverage(cytosines(0.42, 15)[::step])).parent)


@pytest.mark.parametrize(("gc", "level"), [(0.42, 15), (0.42, 1), (0.65, 0), (0.65, 15)])
def test_cpgs_alone_are_read_even_in_an_unmethylated_island(gc, level, write):
    sites = [site for site in cytosines(gc, level) if site[1]]
    assert only(write("S1.bismark.cov", coverage(sites)))["methylated"] == level * len(sites)


def test_the_report_beside_a_coverage_file_of_every_cytosine_is_read_in_its_place(write):
    sites = cytosines(0.42, 15)
    cov = write("run/S1_pe.bismark.cov", coverage(sites))
    rows = [("chr1", at, "+", m, u, "CG" if is_cpg else "CHH", "CNN") for at, is_cpg, m, u in sites]
    write("run/S1_pe.CX_report.txt", table(rows, "\t"))
    assert opened(cov.parent).skipped == [cov]
    assert (only(cov.parent)["global_methylation"], only(cov.parent)["conversion"]) == (0.75, 1)
    assert f"{sum(not site[1] for site in sites):,} rows" in read(cov.parent)[0].left_out[0]


@pytest.mark.parametrize("prefix", ["/data/CpG/S1", "CHG methylation/S1", "/données/CHH/S1"])
@pytest.mark.parametrize("merged", ["", " merged"])
def test_the_context_is_the_word_after_the_output_path(prefix, merged, write):
    def sample(context):
        track = f'track type="bedGraph" description="{prefix} {context}{merged} methylation levels"\n'
        return only(write("S1.bedGraph", track + "chr1\t5\t6\t10\t10\t90\n"))

    assert (sample("CHH")["conversion"], sample("CHH")["windows"]) == (0.9, None)
    assert (sample("CpG")["conversion"], sample("CpG")["windows"]) == (None, 1)


@pytest.mark.parametrize(
    ("name", "sample"),
    [
        ("S1.cytosine_report.txt", "S1"),
        ("S1.markdup.sorted_CpG.bedGraph.gz", "S1"),
        ("S1_R1_val_1_bismark_bt2_pe.deduplicated.bismark.cov.gz.CpG_report.txt", "S1"),
        ("CHH-12.bismark.cov", "CHH-12"),
        ("CHG_3_CpG.bedGraph", "CHG_3"),
        ("S1/CpG.bedGraph", "S1"),
        ("S1/methyldackel/out_CpG.bedGraph", "S1"),
    ],
)
def test_a_tools_suffixes_are_no_part_of_the_id(name, sample, write):
    found = only(write(name, "chr1\t5\t5\t25\t10\t30\n"))
    assert (found["id"], found["windows"]) == (sample, 1)


def test_a_report_of_chh_sites_alone_gives_conversion(write):
    sample = only(write("S1.cytosine_report.txt", "chr1\t7\t+\t1\t99\tCHH\tCAT\n"))
    assert (sample["conversion"], sample["windows"]) == (0.99, None)


@pytest.mark.parametrize("chromosome", ["chr1", "1"])
@pytest.mark.parametrize(
    ("name", "above"), [("S1.txt.bgz", ""), ("S1_filtered.txt.bgz", "#Class:methylRawDB\n#SI:S1\n#CT:CpG\n#RS:base\n")]
)
def test_methylkit_tabix_holds_coverage_cs_and_ts(chromosome, name, above, write):
    rows = [(chromosome, 1, 1, "+", 20, 15, 5), (chromosome, 300, 300, "-", 20, 3, 17)]
    sample = only(write(name, gzip.compress((above + table(rows, "\t")).encode())))
    assert (sample["id"], sample["methylated"], sample["unmethylated"], sample["windows"]) == ("S1", 18, 22, 1)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("chr1\t1\t1000\t*\t20\t15\t5\n", "tiles or united"),
        ("chr1\t1\t1\t+\t20\t15\t5\t30\t10\t20\n", "tiles or united"),
        ("chr,start,end,strand,coverage,numTs,numCs\nchr1,1,1,+,20,15,5\n", "order"),
        ("chrBase\tchr\tbase\tstrand\tcoverage\tfreqT\tfreqC\nchr1.1\tchr1\t1\tF\t20\t75\t25\n", "order"),
    ],
)
def test_other_methylkit_tables_are_refused(content, cause, write):
    with pytest.raises(InputError, match=cause):
        read(write("S1.txt", content))


@pytest.mark.parametrize("gap", ["\t", " "])
@pytest.mark.parametrize("motif", ["", ",CG,0"])
def test_modkit_counts_each_site_once_with_5hmc_as_methylated(gap, motif, write):
    def row(at, code, modified, canonical, other):
        valid = modified + canonical + other
        counts = (valid, f"{100 * modified / valid:.2f}", modified, canonical, other, 1, 2, 3, 4)
        return "chr1", at, at + 1, code + motif, valid, "+", at, at + 1, "255,0,0", gap.join(map(str, counts))

    rows = [row(0, "h", 2, 8, 10), row(0, "m", 10, 8, 2), row(9, "a", 5, 5, 0), row(299, "m", 4, 16, 0)]
    sample = only(write("S1.pileup.bed", table(rows, "\t")))
    assert (sample["id"], sample["methylated"], sample["unmethylated"], sample["windows"]) == ("S1", 16, 24, 1)


@pytest.mark.parametrize("separator", ["\t", ";"])
def test_the_account_names_the_columns_of_counts(separator, write):
    (reading,) = read(write("S1.cov", table([("chr1", 5, 5, 25, 10, 30), ("chr1", 9, 9, 25, 10, 30)], separator)))
    assert reading.account.uses == {0: "Chr", 1: "Position", 4: "Methylated", 5: "Unmethylated"}
    assert reading.sample_ids == ["S1"]


def test_a_damaged_first_site_does_not_pass_for_a_title(write):
    with pytest.raises(InputError, match="line 1: this site"):
        read(write("S1.cov", "chr1\t5\t5\t#DIV/0!\t10\t30\nchr1\t9\t9\t25\t10\t30\n"))
