import pytest

from engine.core.errors import InputError
from tests.helpers import opened, read


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("CpG_OT_S1.txt", "Bismark methylation extractor version v0.24.2\nread1\t+\tchr1\t5\tZ\n"),
        ("S1_PE_report.txt", "Bismark report for: S1.fq.gz (version: v0.24.2)\n"),
        ("bismark_summary_report.txt", "File\tTotal Reads\tAligned Reads\nS1.bam\t90\t80\nS2.bam\t70\t60\n"),
        ("S1_splitting_report.txt", "S1.bam\n\nParameters used to extract methylation information:\n"),
        ("S1.deduplication_report.txt", "\nTotal number of alignments analysed in S1.bam:\t90\n"),
        ("S1.cytosine_context_summary.txt", "upstream\tC-context\tfull context\tcount methylated\nA\tCAA\tACAA\t3\n"),
        ("S1.M-bias.txt", "CpG context (R1)\n================\nposition\tcount methylated\n1\t30\n"),
        ("S1.mbias.txt", "Strand\tRead\tPosition\tnMethylated\tnUnmethylated\nOT\t1\t1\t30\t10\n"),
        ("S1.fq_trimming_report.txt", "\nSUMMARISING RUN PARAMETERS\n==========\n"),
        ("S1.bed", 'track name="S1" description="copynumber"\n1\t0\t1000000\t1:1-1000000\t0.1\t+\n'),
        ("S1_statistics.txt", "chr\tratio.mean\tratio.median\tzscore\n1\t0.1\t0.1\t2\n"),
        ("S1_ratio.txt", "Chromosome\tStart\tRatio\tMedianRatio\tCopyNumber\n1\t1\t1.1\t1\t2\n"),
        ("S1.counts.txt", "fixedStep chrom=1 start=1 step=1000000 span=1000000\n500\n"),
    ],
)
def test_a_side_file_is_skipped_in_a_folder_and_named_alone(name, content, write):
    path = write(f"run/{name}", content)
    assert opened(path.parent).skipped == [path]
    with pytest.raises(InputError, match="which the test does not use"):
        read(path)
