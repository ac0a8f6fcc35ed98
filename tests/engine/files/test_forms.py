"""Every kind of input, in every form that people and spreadsheets give it, reads as the clean file does."""

import csv
import gzip
import io

import pytest
import xlwt
from hypothesis import given
from hypothesis import strategies as st

from engine.core.errors import InputError
from engine.domain.context import Context
from engine.domain.settings import Settings
from engine.workflow.intake import Dropped, load
from engine.workflow.scoring import score_batch
from tests.helpers import PORPHYROMONAS, inspect, read, score, weighed, workbook

LINEAGE = "k__Bacteria; p__Bacteroidetes; c__Bacteroidia; o__Bacteroidales; f__Porphyromonadaceae; g__Porphyromonas"


def pca3(path):
    return next(iter(score(path).values())).features["PCA3"]


def index(path):
    return next(iter(weighed(path).values())).score


def summary(field):
    return lambda path: inspect(path)["samples"][0][field]


def age(path):
    return read(path)[0].infos[0].patient.age


# Each kind: its rows, how to get one figure from it, and that figure by arithmetic.
KINDS = {
    "long Ct table": (
        [["Sample", "Target", "Ct"], ["Zoë", "ACTB", 24.5], ["Zoë", "18S", 15.5], ["Zoë", "PCA3", 30.25]],
        pca3,
        -10.25,
    ),
    "instrument export": (
        [
            ["Well", "Sample Name", "Target Name", "Task", "CT"],
            ["A1", "P", "ACTB", "UNKNOWN", 24.5],
            ["A2", "P", "18S", "UNKNOWN", 15.5],
            ["A3", "P", "PCA3", "UNKNOWN", 30.25],
        ],
        pca3,
        -10.25,
    ),
    "wide Ct table": (
        [["Patient", "ACTB", "18S", "PCA3"], ["P1", 24.5, 15.5, 30.25], ["P2", 25.5, 17.5, 31.5]],
        pca3,
        -10.25,
    ),
    "genus counts": (
        [["Genus", "S1", "S2"], ["Porphyromonas", 1500, 7], ["Escherichia", 4250, 12000], ["Gemella", 250, 30]],
        index,
        PORPHYROMONAS / 4,
    ),
    "OTU table": (
        [
            ["#OTU ID", "S1", "taxonomy"],
            ["o1", 1500, LINEAGE],
            ["o2", 4250, "k__Bacteria; p__Firmicutes"],
            ["o3", 250, "k__Bacteria"],
        ],
        index,
        PORPHYROMONAS / 4,
    ),
    "samples as rows": (
        [["sample", "Porphyromonas", "Escherichia"], ["S1", 0.25, 0.75], ["S2", 0.5, 0.5]],
        index,
        PORPHYROMONAS / 4,
    ),
    "ichorCNA bins": (
        [["chr", "start", "end", "S.logR"], ["chr1", 1, 1000000, 0.25], ["chr1", 1000001, 2000000, -0.05]],
        summary("mean_log2"),
        0.1,
    ),
    "window table": (
        [["region", "S1", "S2"], ["chr1:300-600", 0.25, 0.5], ["chr2:0-300", 0.5, 0.75]],
        summary("global_methylation"),
        0.375,
    ),
    "CpG counts": ([["chr1", 9, 9, 62.5, 25, 15], ["chr1", 20, 20, 12.5, 5, 35]], summary("global_methylation"), 0.375),
    "sample sheet": ([["sample", "sex", "age"], ["Zoë", "female", 61.5], ["S2", "male", 70]], age, 61.5),
}


def delimited(rows, separator=",", end="\n", **options):
    content = io.StringIO()
    csv.writer(content, delimiter=separator, lineterminator=end, **options).writerows(rows)
    return content.getvalue()


def each(rows, change, kinds=(int, float, str)):
    return [[change(cell) if isinstance(cell, kinds) else cell for cell in row] for row in rows]


def commas(rows):
    return each(rows, lambda number: str(number).replace(".", ","), float)


def old_excel(rows):
    book, content = xlwt.Workbook(), io.BytesIO()
    sheet = book.add_sheet("Data")
    for r, row in enumerate(rows):
        for c, cell in enumerate(row):
            sheet.write(r, c, cell)
    book.save(content)
    return content.getvalue()


FORMS = {
    "clean.csv": delimited,
    "tabs.txt": lambda rows: delimited(rows, "\t"),
    "semicolons and decimal commas.csv": lambda rows: delimited(commas(rows), ";"),
    "quoted decimal commas.csv": lambda rows: delimited(commas(rows)),
    "sep line.csv": lambda rows: "sep=;\n" + delimited(commas(rows), ";"),
    "utf-16.txt": lambda rows: delimited(rows, "\t", "\r\n").encode("utf-16"),
    "bom.csv": lambda rows: delimited(rows).encode("utf-8-sig"),
    "windows.csv": lambda rows: delimited(rows, end="\r\n").encode("cp1252"),
    "old mac.csv": lambda rows: delimited(rows, end="\r"),
    "no last line end.csv": lambda rows: delimited(rows).rstrip(),
    "title and footer.csv": lambda rows: delimited([["Urine run 14, Monday"], [], *rows, [], ["Exported by the lab"]]),
    "export details.csv": lambda rows: delimited([["Operator:", "AB"], ["Run:", "14"], *rows]),
    "empty rows and columns.csv": lambda rows: delimited(
        [part for row in rows for part in (["", row[0], "", *row[1:], ""], [""] * 4)]
    ),
    "stray spaces.csv": lambda rows: delimited(each(rows, lambda cell: f" {cell}\u00a0")),
    "upper case.CSV": lambda rows: delimited(rows).upper(),
    "lower case.csv": lambda rows: delimited(rows).lower(),
    "all quoted.csv": lambda rows: delimited(rows, quoting=csv.QUOTE_ALL),
    "thousands commas.csv": lambda rows: delimited(each(rows, lambda n: f"{n:,}", int)),
    "thousands points.csv": lambda rows: delimited(each(commas(rows), lambda n: f"{n:,}".replace(",", "."), int), ";"),
    "thousands spaces.csv": lambda rows: delimited(each(rows, lambda n: f"{n:,}".replace(",", "\u202f"), int)),
    "text saved as.xls": lambda rows: delimited(rows, "\t"),
    "gzipped.csv.gz": lambda rows: gzip.compress(delimited(rows).encode()),
    "검사 Пробы/données.csv": delimited,
    "workbook.xlsx": lambda rows: workbook(Notes=[["Nothing here"]], Data=[["Run 14"], [], *rows]),
    "numbers as text.xlsx": lambda rows: workbook(Data=each(rows, str)),
    "old workbook.xls": old_excel,
    "workbook named.csv": lambda rows: workbook(Data=rows),
}


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("kind", KINDS)
def test_a_form_gives_the_clean_result(kind, form, write):
    rows, figure, expected = KINDS[kind]
    assert figure(write(form, FORMS[form](rows))) == pytest.approx(expected)


@pytest.mark.parametrize("kind", [kind for kind in KINDS if kind not in ("CpG counts", "sample sheet")])
@pytest.mark.parametrize("cell", ["#DIV/0!", "=1+1"])
def test_an_error_cell_or_unsaved_formula_is_never_read_as_blank(kind, cell, write):
    rows, figure, _ = KINDS[kind]
    rows = [list(row) for row in rows]
    rows[1][max(at for at, value in enumerate(rows[1]) if not isinstance(value, str))] = cell
    with pytest.raises(InputError, match=r"row 2: .*spreadsheet error or formula"):
        figure(write("data.xlsx", workbook(Data=rows)))


@pytest.mark.parametrize("kind", KINDS)
@given(data=st.data())
def test_a_cut_or_corrupted_file_is_read_or_refused_but_never_crashes(kind, write, data):
    form = data.draw(st.sampled_from(["clean.csv", "tabs.txt", "utf-16.txt", "gzipped.csv.gz", "workbook.xlsx"]))
    content = FORMS[form](KINDS[kind][0])
    content = bytearray(content.encode() if isinstance(content, str) else content)
    for at, byte in data.draw(
        st.lists(st.tuples(st.integers(0, 9999), st.sampled_from(b'\0\n\t",;-9e\xff')), max_size=3)
    ):
        content[at % len(content)] = byte
    loaded = load(Dropped(write(form, bytes(content[: len(content) - data.draw(st.integers(0, 30))]))), Settings())
    assert bool(loaded.readings) != bool(loaded.problem)
    assert all(result.score is not None or result.flags for result in score_batch(loaded.readings, Context()).results)


@pytest.mark.parametrize(
    ("name", "encoding"),
    [("Foë Fégé", "utf-8"), ("Søren Müller", "cp1252"), ("환자-01", "utf-8"), ("환자-01", "utf-16")],
)
def test_an_id_survives_its_encoding(name, encoding, write):
    assert list(score(write("t.csv", f"Genus,{name}\nPorphyromonas,5000\n", encoding))) == [name]


def test_an_id_with_separate_accents_finds_its_sheet_entry(write):
    results = score(write("t.csv", "Genus,Zoe\u0308\nPorphyromonas,5000\n"), write("s.csv", "sample,sex\nZoë,F\n"))
    assert results["Zoë"].call == "no_call"


def test_an_unclosed_quote_does_not_swallow_patients(write):
    with pytest.raises(InputError, match="quote"):
        read(write("t.csv", 'sample,sex,age\n"S1,M,70\nS2,F,60\nS3,M,55\n'))


def test_a_comma_inside_an_unquoted_cell_does_not_shift_the_row(write):
    with pytest.raises(InputError, match="more cells than the header"):
        read(write("t.csv", "Sample,Target,Ct\nP1,ACTB,24.5\nP1,18S,16.5\nP1,PCA3,30,5\n"))


@pytest.mark.parametrize("odd", ["7", "7.5", " 7 ", "", "1.234", "1e3", "inf", "7,5", "x"])
@pytest.mark.parametrize("end", ["\n", "\r\n", "\r"])
def test_a_large_table_reads_as_a_small_one_does(odd, end, write, monkeypatch):
    rows = [
        ["Genus", *(f"S{n}" for n in range(30))],
        *([f"Genus{n}monas", *range(n, n + 30)] for n in range(1500)),
        [],
        ["Footer"],
    ]
    rows[1400][20] = odd
    path = write("t.tsv", delimited(rows, "\t", end))
    outcomes = []
    for size in (0, 10**9):
        monkeypatch.setattr("engine.files.text.LARGE_CHARACTERS", size)
        loaded = load(Dropped(path), Settings())
        outcomes.append(str(loaded.problem or loaded.readings[0].values.tolist()))
    assert outcomes[0] == outcomes[1]
