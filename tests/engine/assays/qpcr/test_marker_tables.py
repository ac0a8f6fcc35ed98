"""Sample × marker tables: what is a sample, what is a marker, and what is neither."""

import pytest

from engine.core.errors import InputError
from engine.files.account import ONE_SAMPLE, Unconfirmed
from engine.files.column_mapping import KEEP, ColumnMapping
from tests.helpers import PANEL_CTS, read, score, table

PCA3 = {"U1": -10.5, "U2": -7}


def pca3(path, **settings):
    return {sample: result.features["PCA3"] for sample, result in score(path, **settings).items()}


@pytest.mark.parametrize(
    "content",
    [
        "No,Specimen,ACTB,18S,PCA3\n1,U1,24,16,30.5\n2,U2,25,17,28\n",
        ",ACTB,18S,PCA3\nU1,24,16,30.5\nU2,25,17,28\nStd Dev,0.7,0.7,1.8\n",
        "Case,ACTB,18S,PCA3,PCA3 SD\nU1,24,16,30.5,0\nU2,25,17,28,0.1\n",
        "ACTB,18S,PCA3,Weight,Sample\n24,16,30.5,81,U1\n25,17,28,95,U2\n",
        "Gene,U1,U2,Mean Ct,Notes\nACTB,24,25,24.5,\n18S,16,17,16.5,new lot\nPCA3,30.5,28,29.25,\nAge,66,71,,\n",
        "No,U1,Gene,U2\n1,24,ACTB,25\n2,16,18S,17\n3,30.5,PCA3,28\n",
    ],
)
def test_no_question_is_needed(content, write):
    assert pca3(write("t.csv", content)) == PCA3


@pytest.mark.parametrize(
    ("content", "words"),
    [
        ("Rack,Case,ACTB,18S,PCA3\nR1,U1,24,16,30.5\nR2,U2,25,17,28\n", {0: KEEP, 1: "Sample"}),
        ("Sample No,Lab ID,ACTB,18S,PCA3\n1,U1,24,16,30.5\n2,U2,25,17,28\n", {1: "Sample"}),
        ("Sample,Case,ACTB,18S,PCA3\nurine,U1,24,16,30.5\nurine,U2,25,17,28\n", {0: "", 1: "Sample"}),
        ("Gene,U1,U2,Zorblat\nACTB,24,25,30\n18S,16,17,30\nPCA3,30.5,28,35\n", {3: ""}),
        ("Gene,U1,U1 SD,U2\nACTB,24,9,25\n18S,16,9,17\nPCA3,30.5,9,28\n", {2: ""}),
        ("Gene,U1,U2,Lot 7\nACTB,24,25,110\n18S,16,17,187\nPCA3,30.5,28,95\n", {3: ""}),
        (
            "Gene,Case,Wert\nACTB,U1,24\n18S,U1,16\nPCA3,U1,30.5\nACTB,U2,25\n18S,U2,17\nPCA3,U2,28\n",
            {1: "Sample", 2: "Ct"},
        ),
    ],
)
def test_a_guess_is_asked_about_and_then_read_as_answered(content, words, write):
    path, header = write("t.csv", content), tuple(content.split("\n")[0].split(","))
    with pytest.raises(Unconfirmed):
        read(path)
    answer = ColumnMapping("qpcr", header, tuple(words.get(column, KEEP) for column in range(len(header))))
    assert pca3(path, column_mappings=(answer,)) == PCA3


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("ACTB,18S,PCA3\n24,16,30.5\n25,17,28\n", "Add a Sample column"),
        ("Group,ACTB,18S,PCA3\ncancer,24,16,30.5\ncancer,25,17,28\n", "no column is headed Sample"),
        ("Target,Value\nACTB,24\nACTB,25\nPCA3,30\nPCA3,28\n", "may not be a sample"),
        ("Target,Sample,Wert 1,Wert 2\nACTB,U1,24,24\nACTB,U2,25,25\n", "Point at the Ct column"),
        ("Plate,Sample,ACTB,18S,PCA3\n1,U1,24,16,30.5\n2,U1,25,17,28\n", "Which counts"),
        ("ACTB,24\n18S,16\nPCA3,30\n", "no header names the samples"),
        ("Sample,ACTB,18S,Sample\nU1,24,16,U2\n", "two columns are headed"),
        ("Gene,U1,U1.1\nACTB,24,24\n18S,16,16\n", "U1.1” may not be a sample"),
    ],
)
def test_nothing_is_pooled(content, cause, write):
    with pytest.raises(InputError, match=cause):
        score(write("t.csv", content))


def test_a_row_of_sexes_is_read_and_accounted_for(write):
    path = write("t.csv", table([("Gene", "U1"), ("Sex", "F"), *PANEL_CTS.items(), ("Mean", 28)]))
    assert score(path)["U1"].call == "no_call"
    account = read(path)[0].account
    assert (account.uses, account.unused_rows) == ({0: "Target", 1: ONE_SAMPLE}, ((14, "Mean"),))


def test_controls_in_columns_are_known_by_name_or_by_a_row_of_types(write):
    content = ",U1,Mix,Pos\nType,Unknown,NTC,\nACTB,24,38,22\n"
    assert [well.role.name for well in read(write("t.csv", content))[0].wells] == ["SAMPLE", "NO_TEMPLATE", "POSITIVE"]


def test_a_table_is_read_as_the_user_pointed(write):
    answer = ColumnMapping("qpcr", ("Gen", "Max", "Tom"), ("Target", KEEP, KEEP))
    (plate,) = read(write("t.csv", "Gen,Max,Tom\nAMACR,24,25\nAGR2,30,31\n"), column_mappings=(answer,))
    assert plate.sample_ids == ["Max", "Tom"]
