"""Which column names the sample, and which marks the controls: known, asked about, or refused."""

import pytest

from engine.core.errors import InputError
from engine.files.account import Unconfirmed
from engine.files.column_mapping import KEEP, ColumnMapping
from tests.helpers import codes, plate, read, score, table

CTS = {"U1": {"ACTB": 24, "18S": 16, "PCA3": 30.5}, "U2": {"ACTB": 25, "18S": 17, "PCA3": 28}}
PCA3 = {"U1": -10.5, "U2": -7}


def long(header, cells):
    """`cells` gives those before Target and Ct, from the sample's ID and number."""
    rows = [(*cells(sample, n), *pair) for n, sample in enumerate(CTS, start=1) for pair in CTS[sample].items()]
    return table([(*header, "Target", "Ct"), *rows])


def pca3(path, **settings):
    return {sample: result.features["PCA3"] for sample, result in score(path, **settings).items()}


def answered(path, *words):
    with pytest.raises(Unconfirmed) as asked:
        read(path)
    header = tuple(asked.value.account.header_cells)
    return {"column_mappings": (ColumnMapping("qpcr", header, (*words, *[KEEP] * (len(header) - len(words)))),)}


@pytest.mark.parametrize(
    "content",
    [
        long(["Specimen"], lambda sample, n: [sample]),
        long(["Muestra"], lambda sample, n: [sample]),
        long(["Specimen", "Sample"], lambda sample, n: ["urine", sample]),
        long(["Specimen", "Sample"], lambda sample, n: [sample, sample]),
        long(["Patient", "Specimen"], lambda sample, n: ["M1", sample]),
        long(["Name", "Patient ID"], lambda sample, n: ["Doe", sample]),
        long(["Barcode", "Sample"], lambda sample, n: ["PLATE7", sample]),
        long(["Sample"], lambda sample, n: [sample]) + "Mean,PCA3,29.25\n",
    ],
)
def test_no_question_is_needed(content, write):
    assert pca3(write("t.csv", content)) == PCA3


@pytest.mark.parametrize(
    ("header", "cells", "words"),
    [
        (["Sample No", "Lab ID"], lambda sample, n: [n, sample], ["", "Sample"]),
        (["Sample Name", "Accession"], lambda sample, n: [n, sample], [KEEP, "Sample"]),
        (["ID", "Patient"], lambda sample, n: [n, sample], [KEEP, "Sample"]),
        (["Sample", "Patient"], lambda sample, n: ["urine", sample], ["", "Sample"]),
        (["Zorblat"], lambda sample, n: [sample], [KEEP]),
        (["Sample", "Zorblat"], lambda sample, n: ["urine", sample], ["", "Sample"]),
        (["Sample", "Date"], lambda sample, n: [sample, f"2026-01-0{n}"], [KEEP, ""]),
        (["Sample", "Cq"], lambda sample, n: [sample, 20], [KEEP, ""]),
    ],
)
def test_a_guess_is_asked_about_and_then_read_as_answered(header, cells, words, write):
    path = write("t.csv", long(header, cells))
    assert pca3(path, **answered(path, *words)) == PCA3


def test_a_column_of_kinds_is_not_taken_for_ids(write):
    with pytest.raises(Unconfirmed, match="kinds of specimen"):
        read(write("t.csv", long(["Specimen"], lambda sample, n: ["Urine"])))


def test_numbered_replicates_need_no_question(write):
    assert pca3(write("t.csv", long(["Sample", "Rep"], lambda sample, n: ["U1", n]))) == {"U1": -8.75}


@pytest.mark.parametrize("header", ["Ct", "Cq value", "Rep 1"])
def test_wells_with_no_sample_are_never_pooled(header, write):
    with pytest.raises(InputError, match="Add a Sample column"):
        read(write("t.csv", long([], lambda sample, n: []).replace("Ct", header)))


def typed(header, patient, control):
    top, *rows = plate(extra=[("Mix", "PCA3", 29)]).splitlines()
    return f"{top},{header}\n" + "".join(f"{row},{control if 'Mix' in row else patient}\n" for row in rows)


@pytest.mark.parametrize(
    "content",
    [
        typed("Assay Role", "Unknown", "NTC"),
        typed("Zorblat", "Unknown", "NTC"),
        typed("Zorblat", "", "Negative control"),
        typed("Sample Type,Role", "urine,Unknown", "urine,NTC"),
    ],
)
def test_a_column_of_well_types_under_any_header(content, write):
    results = score(write("t.csv", content))
    assert list(results) == ["P1"] and "control_failed" in codes(results["P1"])


@pytest.mark.parametrize("content", [typed("Zorblat", "cloudy", "NTC"), typed("Type", "Unknown", "Control")])
def test_a_doubtful_control_is_asked_about(content, write):
    with pytest.raises(Unconfirmed):
        read(write("t.csv", content))


def test_a_column_of_results_marks_no_controls(write):
    assert set(score(write("t.csv", typed("Biopsy", "Positive", "Negative")))) == {"P1", "Mix"}


def test_serum_under_sample_type_gets_no_call(write):
    assert score(write("t.csv", typed("Sample Type", "serum", "serum")))["P1"].call == "no_call"


def test_a_long_table_accounts_for_its_columns_and_rows(write):
    content = long(["Sample", "Sex", "Shelf"], lambda sample, n: [sample, "M", n]) + "Checked by AB,,,,\n"
    (reading,) = read(write("t.csv", content))
    assert reading.account.uses == {0: "Sample", 1: "Patient's sex", 3: "Target", 4: "Ct"}
    assert reading.account.unused_rows == ((8, "Checked by AB"),)
    assert reading.sample_ids == ["U1", "U2"]


def test_a_layout_is_accounted_for_and_asked_about_too(write):
    (layout,) = read(write("l.csv", "Well,Sample,Target,Shelf\nA1,U1,PCA3,4\nA2,NTC,PCA3,4\n"))
    assert (layout.account.unused_columns, layout.sample_ids) == (["Shelf"], ["U1"])
    with pytest.raises(Unconfirmed):
        read(write("l.csv", "Well,Sample No,Lab ID,Target\nA1,1,U1,PCA3\nA2,2,U2,PCA3\n"))
