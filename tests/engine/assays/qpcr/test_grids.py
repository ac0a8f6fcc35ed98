"""Plate-shaped grids that hold something else than they seem to."""

import pytest

from engine.core.errors import InputError
from tests.helpers import read, score, workbook

SAMPLES, TARGETS, CTS = "Sample,1,2,3\nA,U1,U1,U1\n", "Target,1,2,3\nA,ACTB,18S,PCA3\n", "Ct,1,2,3\nA,24,16,30.5\n"


@pytest.mark.parametrize("title", ["ΔCt", "Ct SD", "Dilution", "Sample volume"])
def test_a_grid_of_something_else_is_listed_and_not_read(title, write):
    path = write("t.csv", f"{SAMPLES}{TARGETS}{CTS}{title},1,2,3\nA,10.5,10.5,10.5\n")
    assert score(path)["U1"].features == {"PCA3": -10.5}
    (plate,) = read(path)
    assert title in plate.left_out[0] and plate.account.unused_rows == ((8, "A"),)


@pytest.mark.parametrize(("title", "cell"), [("Sample type", "Urine"), ("", "Unknown"), ("Operator", "AB")])
def test_a_grid_of_something_else_names_no_patient(title, cell, write):
    with pytest.raises(InputError, match="which samples"):
        score(write("t.csv", f"{TARGETS}{CTS}{title},1,2,3\nA,{cell},{cell},{cell}\n"))


def test_grids_on_sheets_of_their_own(write):
    grids = {"Samples": ["U1"] * 3, "Targets": ["ACTB", "18S", "PCA3"], "Ct": [24, 16, 30.5], "Dilution": [5, 5, 5]}
    path = write("t.xlsx", workbook(**{name: [["", 1, 2, 3], ["A", *cells]] for name, cells in grids.items()}))
    assert score(path)["U1"].features == {"PCA3": -10.5}
