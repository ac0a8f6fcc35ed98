"""What the tools write beside their results. Some are huge, and some would pass for another test's table."""

import re
from typing import NoReturn

from engine.domain.details import DetailColumns
from engine.domain.reading import FileReader
from engine.files.source import Source
from engine.files.text import Unreadable

_COUNTS, _BINS = "the per-CpG counts", "a table of log2 ratios with chr, start and end"
_SIGNATURES = (  # how the file starts, what it is, and what to drop instead
    (rb"Bismark methylation extractor version", "Bismark's list of calls in each read", _COUNTS),
    (rb"Bismark report for|File\tTotal Reads\tAligned Reads", "Bismark's alignment report", _COUNTS),
    (rb".*\s+Parameters used to extract methylation", "Bismark's splitting report", _COUNTS),
    (rb"Total number of alignments analysed in", "Bismark's deduplication report", _COUNTS),
    (rb"upstream\tC-context|\(di-\)nucleotide\t", "Bismark's summary of sequence contexts", _COUNTS),
    (rb"CpG context( \(R1\))?\s+===|Strand\tRead\tPosition\tnMethylated", "an M-bias report", _COUNTS),
    (rb"SUMMARISING RUN PARAMETERS", "Trim Galore's report", _COUNTS),
    (rb'track name=".*" description="(copynumber|segments|calls|read counts)"', "QDNAseq's browser track", _BINS),
    (rb"chr\tratio\.mean\t", "WisecondorX's statistics for each chromosome", _BINS),
    (rb"Chromosome\tStart\tRatio\tMedianRatio", "Control-FREEC's table of plain ratios", _BINS),
    (rb"(fixed|variable)Step chrom=", "a wig file of uncorrected counts", _BINS),
)


def _signature(source: Source) -> tuple[str, str] | None:
    start = source.head[:2000].lstrip()
    return next(((kind, wanted) for pattern, kind, wanted in _SIGNATURES if re.match(pattern, start)), None)


def _refuse(source: Source, columns: DetailColumns) -> NoReturn:
    found = _signature(source)
    assert found is not None
    raise Unreadable(f"{source.name} is {found[0]}, which the test does not use. Drop {found[1]}.")


READER = FileReader(lambda source: _signature(source) is not None, _refuse)
