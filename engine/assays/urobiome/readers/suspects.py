"""Columns of numbers that may be a summary or an annotation, whatever they are called."""

import re
from collections import Counter
from collections.abc import Sequence

import numpy as np

from engine.core.arrays import Floats
from engine.domain.control_names import control_named
from engine.files.numbers import is_missing

_FIGURE = re.compile(
    r"%|(?<![a-z])(totals?|sums?|mean|average|avg|median|max|min|sd|std|stdev|variance|percent(age)?|perc|pct|frac"
    r"|fraction|ratio|prevalence|length|len|bp|identity|similarity|coverage|e-?value|[pq][ _-]?val(ue)?|padj|fdr|score"
    r"|confidence|bootstrap|log\d*(fc)?|fold|copies|copy|size|taxid|rank|rel|norm|cpm|rpm|q[23]0)(?![a-z])"
)
_SURELY_A_FIGURE = re.compile(r"total|sum|mean|av[eg]|median|perc|log|len|count|read|size|score|value|ident|cover|^q30")
_SERIAL = re.compile(r"\d+|(?<![A-Z])[A-Z]$")
_WORDS = re.compile(r"[\w #.,:/()\[\]'°+-]{1,80}")
_MOST_CHECKED = 40
_PROBE = 500


def has_serial(name: str) -> bool:
    """S12 and Patient B have one; Length has none."""
    return bool(_SERIAL.search(name))


def _is_worded(name: str) -> bool:
    return bool(_WORDS.fullmatch(name)) and not has_serial(name) and not is_missing(name.lstrip("#"))


def _figure(name: str) -> str:
    if re.fullmatch(r"[A-Za-z]{1,4}[ _-]?\d+|[A-Z][a-z]+ [A-Z][a-z]+", name) and not _SURELY_A_FIGURE.search(
        name.lower()
    ):
        return ""  # BP1, SD01, or a name with Max in it
    found = _FIGURE.search(re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).lower())
    return found[0] if found else ""


def odd_names(names: Sequence[str]) -> list[int]:
    """The places of the headers that do not read like the samples' IDs beside them."""
    ids = {at: name for at, name in enumerate(names) if not control_named(name)}
    figures = {at: _figure(name) for at, name in ids.items()}
    plain = [name for at, name in ids.items() if not figures[at]]
    numbered = 3 * sum(map(has_serial, plain)) >= len(plain) > 0  # else this lab's IDs are words
    bare = [_FIGURE.sub("", name.lower()).upper().strip(" ()_") for name in ids.values()]
    is_unit = len(set(figures.values())) == 1 and all(
        map(has_serial, bare) if len(bare) < 2 else bare
    )  # "S1 (%)", "S2 (%)"
    known = set(names)

    def is_odd(at: int, name: str) -> bool:
        repeat = re.fullmatch(r"(.*[A-Za-z].*?)(\.|\.\.\.)\d+", name)  # R renames a second U1 to U1.1
        unnumbered = numbered and _is_worded(name)
        return bool((figures[at] and not is_unit) or unnumbered or (repeat and repeat[1] in known))

    return [at for at, name in ids.items() if is_odd(at, name)]


def odd_values(names: Sequence[str], values: Floats, leads: bool) -> list[int]:
    """The places of the columns that do not behave like the rest. `leads`: the first is the table's first too."""
    patterns = [_SERIAL.sub("9", name) for name in names]
    series = Counter(patterns)  # S1 and S2 are of one series, and vouch for each other
    places = [at for at, name in enumerate(names) if not control_named(name)] if len(series) > 1 else []
    if len(places) > _MOST_CHECKED:
        places = places[:5] + places[-5:]
    probe = np.nan_to_num(values[:_PROBE])
    trusted = probe[:, [series[pattern] > 1 for pattern in patterns]]

    def is_odd(at: int) -> bool:
        column, rest = probe[:, at], probe[:, [pattern != patterns[at] for pattern in patterns]]
        if ((column % 1).any() and rest.any() and not (rest % 1).any()) or _is_made_of(column, rest):
            return True
        if series[patterns[at]] > 1:
            return False
        if not (trusted.size or _is_worded(names[at])):
            return False
        numbers_features = leads and not at and len(set(column)) == len(column)
        return numbers_features or _is_annotation(column) or summarises(column, trusted) or summarises(column, rest)

    return list(filter(is_odd, places))


def _is_made_of(column: Floats, others: Floats) -> bool:
    """Whether it is a weighted sum of them, as a group's mean is. With few taxa, any column would be."""
    if np.count_nonzero(column) < others.shape[1] + 3:
        return False
    weights = np.linalg.lstsq(others, column)[0]
    return bool(np.allclose(others @ weights, column, rtol=0, atol=min(0.5, 1e-3 * column.max())))


def _is_annotation(column: Floats) -> bool:
    """Row numbers, or a figure that hardly varies, as a length does and counts do not."""
    return len(column) > 2 and bool((np.diff(column) == 1).all() or column.max() <= 1.25 * column.min())


def summarises(column: Floats, others: Floats) -> bool:
    """Whether it is, on any scale, the others' sum, mean share, extreme, median, spread or prevalence."""
    column, others = np.nan_to_num(column), np.nan_to_num(others)
    if np.count_nonzero(column) < 2 or not others.size:
        return False
    shares = others / np.maximum(others.sum(axis=0), 1e-12)
    summaries = [others.sum(axis=1), shares.sum(axis=1), (others > 0).sum(axis=1)]
    summaries += [figure(others, axis=1) for figure in (np.max, np.min, np.median, np.std, np.var)]
    step = next((10.0**-digits for digits in range(7) if np.allclose(column, column.round(digits), 0, 1e-9)), 0)
    slack = min(step, 0.02 * column.max())  # for rounding
    return any(
        np.allclose(column, summary * (column.sum() / summary.sum()), rtol=1e-3, atol=slack)
        for summary in summaries
        if summary.sum() > 0
    )
