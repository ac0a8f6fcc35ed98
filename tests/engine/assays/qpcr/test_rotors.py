"""A rotor's tubes have numbers, and no rows or columns."""

import pytest

from engine.assays.qpcr import editing
from engine.assays.qpcr.layout import Assignment
from engine.core.errors import InputError
from tests.helpers import inspect, read, score, table

CTS = {1: 24, 13: 16, 25: 30.5}
TARGETS = ("ACTB", "18S", "PCA3")


def rotor_gene(cts):
    rows = [(tube, "", "Unknown", ct, "") for tube, ct in cts.items()]
    return table(
        [("Quantitative analysis of Cycling A.Green (Page 1)",), ("No.", "Name", "Type", "Ct", "Rep. Ct"), *rows]
    )


def layout(wells, header="Well"):
    return table([(header, "Sample", "Target"), *zip(wells, ["P1"] * 3, TARGETS, strict=True)])


@pytest.mark.parametrize("header", ["Well", "Tube", "No."])
@pytest.mark.parametrize("last", [72, 100])
def test_a_layout_meets_tubes_by_number(header, last, write):
    run = write("run.csv", rotor_gene(CTS | {last: 20}))
    assert [well["well"] for well in inspect(run)["wells"]] == ["1", "13", "25", str(last)]
    assert score(run, write("layout.csv", layout(CTS, header)))["P1"].features == {"PCA3": -10.5}


def test_a_layout_of_rows_and_columns_is_not_laid_on_tubes(write):
    with pytest.raises(InputError, match="by number"):
        score(write("run.csv", rotor_gene(CTS)), write("layout.csv", layout(["A1", "B1", "C1"])))


def test_a_numbered_layout_needs_the_plates_own_numbers(write):
    numbered = write("layout.csv", layout(CTS))
    rows = list(zip(CTS, ["A1", "A13", "B1"], CTS.values(), strict=True))
    both = write("both.csv", table([("Well", "Well Position", "Ct"), *rows]))
    assert score(both, numbered)["P1"].features == {"PCA3": -10.5}
    with pytest.raises(InputError, match="like A1"):
        score(write("run.csv", table([("Well", "Ct"), *(row[1:] for row in rows)])), numbered)


def test_a_saved_layout_holds_tubes_where_the_editor_draws_them(write):
    (run,) = read(write("run.csv", rotor_gene(CTS)))
    saved = editing.SavedLayout("a", tuple(map(Assignment, ["A1", "B1", "C1"], ["A1"] * 3, TARGETS)))
    assert saved.fits(run)
    applied = saved.applied_to(run)
    assert [(well.position, well.target) for well in applied.wells] == list(
        zip(["1", "13", "25"], TARGETS, strict=True)
    )
    assert [(each.position, each.sample) for each in editing.layout_of(applied, "b").assignments] == [
        (where, "A1") for where in ("A1", "B1", "C1")
    ]
    assert not editing.SavedLayout("wide", (Assignment("A1", "A1", "18S"), Assignment("A13", "A1", "ACTB"))).fits(run)


@pytest.mark.parametrize("prefix", ["", "A"])
def test_rdes_tubes(prefix, write):
    rows = [(f"{prefix}{tube}", "P1", "unkn", "PCA3", "toi", "FAM", 30) for tube in (13, 72)]
    path = write("r.tsv", table([("Well", "Sample", "Sample Type", "Target", "Target Type", "Dye", "Cq"), *rows], "\t"))
    assert [well["well"] for well in inspect(path)["wells"]] == ["13", "72"]


def test_rdes_tells_no_cq_from_a_failed_one(write):
    rows = [(f"A{n}", "P1", "unkn", "PCA3", "toi", "FAM", cq, 1.5) for n, cq in ((1, 30), (2, ""), (3, "-1.0"))]
    header = ("Well", "Sample", "Sample Type", "Target", "Target Type", "Dye", "Cq", 1)
    wells = inspect(write("r.tsv", table([header, *rows], "\t")))["wells"]
    assert [well["state"] for well in wells] == ["detected", "not_measured", "not_detected"]
