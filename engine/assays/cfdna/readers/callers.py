"""Copy-number callers' tables, known by their headers: which column holds log2 ratios, and which tables hold none."""

import re
from collections.abc import Sequence

import numpy as np

from engine.core.arrays import Floats
from engine.files.text import Unreadable

QDNASEQ = "QDNAseq bins"
_SEGMENTS = {"nummark", "bins", "segmean", "segmedianlogr", "probes", "numprobes", "datapoints", "log2ratiomean"}
_CALLERS = (  # the header's own words, and the column to read
    ("ichorCNA bins", {"log2tnratiocorrected"}, "log2tnratiocorrected"),
    ("CNVkit bins", {"gene", "log2", "weight"}, "log2"),
    ("WisecondorX bins", {"ratio", "zscore"}, "ratio"),
    ("HMMcopy bins", {"corgc", "cormap", "copy"}, "copy"),
)


def refuse_side_table(words: Sequence[str], file: str, title: str) -> None:
    found = set(words)
    if _SEGMENTS & found or re.search(r"(?i)\.cns(\.gz)?$|_(segments|aberrations|regions)\.bed", file):
        raise Unreadable(
            f"{title} holds segments, not 1 Mb bins. Drop the bins, such as ichorCNA's .cna.seg or .correctedDepth.txt."
        )
    if {"gene", "log2", "depth"} <= found and "weight" not in found:
        raise Unreadable(f"{title} holds CNVkit's coverage or its reference, not log2 ratios. Drop the .cnr file.")
    if {"reads", "gc", "map"} <= found and not {"copy", "logr", "log2"} & found:
        raise Unreadable(f"{title} holds uncorrected read counts. Drop the corrected log2 ratios.")


def ratio_column(words: Sequence[str]) -> tuple[str, int] | None:
    """The form and the column, for the callers that write one sample a file."""
    return next(((form, words.index(column)) for form, own, column in _CALLERS if own <= set(words)), None)


def require_qdnaseq_ratios(values: Floats, title: str) -> None:
    """QDNAseq writes counts, segments and calls under the same header as its log2 ratios."""
    present = values[np.isfinite(values)]
    if len(present) > 20 and ((present % 1 == 0).all() or np.mean(np.diff(present) == 0) > 0.5):
        raise Unreadable(f"{title} holds QDNAseq's counts, segments or calls. Export its bins with type “copynumber”.")
