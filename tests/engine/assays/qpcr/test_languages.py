"""Exports saved on a computer with another language."""

import pytest

from engine.core.errors import InputError
from tests.helpers import inspect, table

BOOLEANS = [
    ("TRUE", "FALSE"), ("WAHR", "FALSCH"), ("VRAI", "FAUX"), ("ИСТИНА", "ЛОЖЬ"), ("PRAWDA", "FAŁSZ"),
    ("SANT", "FALSKT"), ("DOĞRU", "YANLIŞ"), ("TOSI", "EPÄTOSI"), ("PRAVDA", "NEPRAVDA"), ("IGAZ", "HAMIS"),
]  # fmt: skip


def states(write, header, *marks):
    rows = [(f"A{n}", "P1", "PCA3", 30, mark) for n, mark in enumerate(marks, start=1)]
    path = write("t.csv", table([("Well", "Sample", "Target", "Ct", header), *rows]))
    return [well["state"] for well in inspect(path)["wells"]]


@pytest.mark.parametrize(("true", "false"), BOOLEANS)
def test_true_and_false(true, false, write):
    assert states(write, "Omit", true, false) == ["omitted", "detected"]
    assert states(write, "Include", true, false) == ["detected", "omitted"]


@pytest.mark.parametrize("header", ["Omit", "Include"])
def test_a_verdict_means_the_same_under_either_header(header, write):
    assert states(write, header, "outlier", "keep") == ["omitted", "detected"]


@pytest.mark.parametrize("header", ["Omit", "Include"])
def test_an_unknown_word_neither_omits_nor_keeps_a_well(header, write):
    with pytest.raises(InputError, match=r"line 3: .*TRUE or FALSE"):
        states(write, header, "TRUE", "KLAIDINGA")


@pytest.mark.parametrize(
    "nan", ["NaN", "n. def.", "NeuN", "Non Numérique", "не число", "非数字", "NaN (非数値)", "¤¤¤"]
)
def test_nan(nan, write):
    export = f"Well;Fluor;Target;Content;Sample;Cq\nA01;FAM;PCA3;Unkn;P1;{nan}\nA02;FAM;18S;Unkn;P1;16,5\n"
    assert inspect(write("e.csv", export))["wells"][0]["state"] == "not_detected"
    assert (
        inspect(write("t.csv", f"Sample;Target;Ct\nP1;PCA3;{nan}\nP1;18S;16\n"))["wells"][0]["state"] == "not_measured"
    )


def test_an_empty_cell_among_ticks_under_include_is_refused(write):
    assert states(write, "Include", "no", "") == ["omitted", "detected"]
    with pytest.raises(InputError, match="line 3: Include is empty"):
        states(write, "Include", "x", "")
