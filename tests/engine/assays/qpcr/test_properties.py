"""Columns in any order, and one more of any name: the same samples with the same values, or a question."""

from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

from engine.files.account import Unconfirmed
from tests.helpers import read, table

CTS = {"U1": {"ACTB": 24.5, "18S": 16.5, "PCA3": 30.5}, "U2": {"ACTB": 25.5, "18S": 17.5, "PCA3": 28.25}}
GENES = list(CTS["U1"])
READINGS = [(sample, *pair) for sample, own in CTS.items() for pair in own.items()]
WELLS = [(f"A{n}", *reading) for n, reading in enumerate(READINGS, start=1)]
TABLES = {
    "long": [("Sample", "Target", "Ct"), *READINGS],
    "export": [("Well", "Sample Name", "Target Name", "Cq", "Task"), *((*well, "UNKNOWN") for well in WELLS)],
    "samples down": [("Specimen", *GENES), *((sample, *own.values()) for sample, own in CTS.items())],
    "samples across": [("Gene", *CTS), *((gene, *(own[gene] for own in CTS.values())) for gene in GENES)],
}
NAMES = st.sampled_from(
    ["Mean", "Ct Mean", "SD", "ΔCt", "Total", "Percent", "Notes", "Operator", "Name", "ID", "Batch", "Result", "Date"]
) | st.from_regex(r"(Zor|Qua|Über)[a-z]{2,6}( [a-z]{4})?", fullmatch=True)
FILLINGS = st.sampled_from(
    [lambda n: 20.25 + n, lambda n: n + 1, lambda n: 1000 * n, lambda n: "fine", lambda n: f"k{n % 2}", lambda n: ""]
)


def with_column(rows, name, filling):
    return [(*row, filling(n - 1) if n else name) for n, row in enumerate(rows)]


def reordered(rows, data):
    order = data.draw(st.permutations(range(len(rows[0]))))
    return [[row[column] for column in order] for row in rows]


def readings(path):
    (plate,) = read(path)
    assert sorted(plate.sample_ids) == list(CTS)
    return sorted((well.sample, well.target, well.ct) for well in plate.wells if well.target in GENES)


@pytest.mark.parametrize("shape", TABLES)
@given(data=st.data())
def test_the_order_of_columns_means_nothing(shape, data, write):
    assert readings(write("t.csv", table(reordered(TABLES[shape], data)))) == sorted(READINGS)


@pytest.mark.parametrize("shape", TABLES)
@given(name=NAMES, filling=FILLINGS, data=st.data())
def test_another_column_changes_nothing_unasked(shape, name, filling, data, write):
    path = write("t.csv", table(reordered(with_column(TABLES[shape], name, filling), data)))
    with suppress(Unconfirmed):
        assert readings(path) == sorted(READINGS)


@given(name=NAMES, filling=FILLINGS, data=st.data())
def test_a_layout(name, filling, data, write):
    rows = with_column([("Well", "Sample", "Target"), *(well[:3] for well in WELLS)], name, filling)
    with suppress(Unconfirmed):
        (layout,) = read(write("t.csv", table(reordered(rows, data))))
        assert [(each.position, each.sample, each.target) for each in layout.assignments] == [w[:3] for w in WELLS]


@given(name=NAMES, filling=FILLINGS, order=st.permutations(range(3, 8)))
def test_grids(name, filling, order, write):
    rows = []
    for title, cells in zip(("Sample", "Target", "Ct"), zip(*READINGS, strict=True), strict=True):
        grid = with_column([(title, *range(1, 7)), ("A", *cells)], name, filling)
        rows += [[row[column] for column in (0, 1, 2, *order)] for row in grid]
    assert readings(write("t.csv", table(rows))) == sorted(READINGS)
