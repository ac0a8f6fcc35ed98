"""Telling samples from the annotations and summaries beside them, which hold numbers just like theirs."""

import re
import warnings
from collections import Counter
from collections.abc import Callable, Sequence

import numpy as np

from engine.core.arrays import Floats
from engine.domain.control_names import control_named
from engine.files.sheet import vocabulary, word

_ANNOTATIONS = vocabulary(
    {
        "summary": "mean median average avg sd std stdev stddev var variance min max sum total iqr mad",
        "label": "region window bin name id gene symbol feature index level0 indexlevel0 unnamed0 row comment comments "
        "notes",
        "of the genome": "gc gccontent gcpercent gcfraction map mappability width length size strand arm band cytoband "
        "blacklist bases residual use cpg cpgs ncpg ncpgs cpgcount",
        "statistic": "coverage depth reads count weight score zscore pvalue qvalue padj fdr",
    }
)
_ROUNDING = 0.0051  # a summary may have been cut to two decimals
_MOST_COMPARED = 30


def is_annotation(name: str) -> bool:
    return word(name) in _ANNOTATIONS


def doubt_about(names: Sequence[str], left_out: Sequence[str], glance: Callable[[], Floats]) -> str:
    """Why these may not be the table's samples; "" if they are. `glance` gives some values, in a column for each."""
    for name in left_out:
        if name.isupper() and all(other.isalpha() and other.isupper() and len(other) == len(name) for other in names):
            return f"“{name}” is left out as an annotation, but is named like the samples"
    patterns = [re.sub(r"\d+", "0", name) for name in names]
    times = Counter(patterns)
    lone = [at for at, pattern in enumerate(patterns) if times[pattern] == 1]  # not one of a numbered series
    numbered, capitals = any("0" in pattern for pattern in times), any(name != name.lower() for name in names)
    for at, name in enumerate(names):
        parts = re.findall(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])", name)
        # In capitals, such letters are as likely a part of an ID, as in GC-012.
        is_id = name.isupper() and "0" in patterns[at]
        if not is_id and any(is_annotation(p) and (p.islower() or at in lone) for p in parts if p.lower() != "id"):
            return f"“{name}” is named like an annotation or a summary"
    for at in lone:
        name, has_digit = names[at], "0" in patterns[at]
        is_word = name.islower() and (capitals or (not has_digit and len(name) > 2))
        if not (control_named(name) or word(name) == "control") and (is_word or (numbered and not has_digit)):
            return f"“{name}” is not named like a sample"
    if not lone or len(names) < 3:
        return ""
    values = glance()
    for at in lone if len(lone) <= _MOST_COMPARED else (*lone[:3], *lone[-3:]):
        if summary := _summary(values[:, at], np.delete(values, at, axis=1)):
            return f"“{names[at]}” holds the {summary} of the others"
    return ""


def _summary(own: Floats, others: Floats) -> str:
    rows = np.isfinite(own) & (np.isfinite(others).sum(axis=1) > 1)
    own, others = own[rows], others[rows]
    if len(own) < 3 or np.ptp(own) < _ROUNDING:
        return ""
    with warnings.catch_warnings(action="ignore"):  # of infinite bins
        summaries = {
            "mean": np.nanmean(others, axis=1),
            "median": np.nanmedian(others, axis=1),
            "sum": np.nansum(others, axis=1),
            "lowest": np.nanmin(others, axis=1),
            "highest": np.nanmax(others, axis=1),
            "standard deviation": np.nanstd(others, axis=1, ddof=1),
            "spread": np.nanstd(others, axis=1),
        }
    return next((name for name, summary in summaries.items() if np.allclose(own, summary, 0, _ROUNDING)), "")
