"""Sample sheets as hospitals export them. Both samples of COUNTS are positive by the published index."""

from datetime import date, timedelta

import pytest
from hypothesis import given
from hypothesis import strategies as st

from engine.core.errors import InputError
from engine.domain.reading import SAMPLE_SHEET
from engine.files.account import Unconfirmed
from engine.workflow.column_choices import mapping_of
from tests.helpers import batch, codes, plate, read, score, table, workbook

COUNTS = "Genus,1,2\nPorphyromonas,1000,1000\nSphingomonas,100,100\nEscherichia,2900,2900\n"
TOMORROW = date.today() + timedelta(days=1)


@pytest.fixture
def scored(write):
    return lambda sheet, **settings: score(write("t.csv", COUNTS), write("s.csv", sheet), **settings)


@pytest.mark.parametrize(
    ("header", "cell", "column", "value"),
    [
        ("Legal Sex", "F", "sex", "female"),
        ("Sex assigned at birth", "Male", "sex", "male"),
        ("Patient Gender (M/F)", "m", "sex", "male"),
        ("Geschlecht", "w", "sex", "female"),
        ("Column 7", "female", "sex", "female"),
        ("Date of Birth (DD/MM/YYYY)", "02/03/1955", "born", date(1955, 3, 2)),
        ("DOB (mm/dd/yyyy)", "02/03/1955", "born", date(1955, 2, 3)),
        ("Pt D.O.B.", "13.03.1952", "born", date(1952, 3, 13)),
        ("Age (years)", "70 y", "age", 70),
        ("Hospital No", "H0012", "patient", "H0012"),
        ("Medical Record Number", "0012", "patient", "0012"),
        ("Specimen Source", "Urine (midstream)", "specimen", "urine"),
        ("Material", "EDTA plasma", "specimen", "plasma"),
        ("Collection Date/Time", "2026-03-04 08:15", "collected", date(2026, 3, 4)),
        ("Date of Collection", "4 Mar 2026", "collected", date(2026, 3, 4)),
        ("Ordering Physician", "Clinic 4", "requester", "Clinic 4"),
        ("Clinical Details", "#2 repeat", "comment", "#2 repeat"),
        ("Total PSA (ng/mL)", "4.5 µg/L", "psa", "4.5"),
        ("Legal Sex", "M - Male", "sex", "male"),
        ("Age", "67 y.o.", "age", 67),
        ("Collected", "20DEC2026:10:30:00", "collected", date(2026, 12, 20)),
        ("Collected", "202612201030", "collected", date(2026, 12, 20)),
        ("Medical Record #", "12", "patient", "12"),
        ("PAT_MRN_ID", "12", "patient", "12"),
        ("Serum PSA (ng/mL)", ">100 H", "psa", ">100"),
        ("Surname", "Null", "name", "Null"),
    ],
)
def test_headers(header, cell, column, value, write):
    (info,) = read(write("s.csv", table([("Accession Number", "Grade", header), ("A", "", cell)])))[0].infos
    assert (info.details, info.faults) == ({"sample": "A", column: value}, ())


@pytest.mark.parametrize(
    ("sheet", "patient", "name"),
    [
        ("Sample,Patient,MRN\n1,Same Name,111\n", "111", "Same Name"),
        ("Sample,Last name,First name,Hospital No\n1,Two,Patient,111\n", "111", "Patient Two"),
        ("Sample,Name,Surname\n1,Patient,Two\n", "", "Patient Two"),
        ("Sample No,Sample ID,MRN\n1,2,222\n2,1,111\n", "111", ""),
        ("ID,Lab No,MRN\n1,2,222\n2,1,111\n", "111", ""),
        ("Barcode,Sample ID,MRN\nB7,1,111\n", "111", ""),
        ("Specimen,MRN\n1,111\n", "111", ""),
        *[
            (f"sample,patient,sex\n1,{lost},M\n", "", "")
            for lost in ("N/A", "#N/A", "1.2E+11", "unknown", "?", "#REF!")
        ],
    ],
)
def test_whose_it_is(sheet, patient, name, scored):
    result = scored(sheet)["1"]
    assert (result.info.patient.id, result.info.patient.name, result.call) == (patient, name, "positive")


@pytest.mark.parametrize(
    ("sheet", "doubt", "changed", "first"),
    [
        ("Sample ID,Lab No,MRN\n2,1,A\n1,2,B\n", "could hold the sample IDs", {}, ("B", "")),
        (
            "Sample ID,Lab No,MRN\n7,2,B\n2,1,A\n",
            "could hold the sample IDs",
            {0: "Other detail", 1: "Sample"},
            ("A", ""),
        ),
        ("Sample,MRN,S\n1,A,F\n2,B,M\n", "“S” may hold each patient's sex", {}, ("A", "female")),
        ("Sample,MRN,Fridge\n1,A,F\n2,B,M\n", "may hold each patient's sex", {2: "Other detail"}, ("A", "")),
        ("Sample,MRN,Age when seen\n1,A,30\n2,B,60\n", "may hold each patient's age", {2: "Not used"}, ("A", "")),
    ],
)
def test_a_guess_is_asked_about_and_then_read_as_answered(sheet, doubt, changed, first, scored):
    sheet = sheet.replace("\n2,1,A\n1,2,B", "\n3,4,C\n2,1,A\n1,2,B")  # so that neither column merely counts the rows
    with pytest.raises(Unconfirmed, match=doubt) as asked:
        scored(sheet)
    mapping = mapping_of(SAMPLE_SHEET, asked.value.account, 0, changed, ())
    patient = scored(sheet, column_mappings=(mapping,))["1"].info.patient
    assert (patient.id, patient.sex) == first


@pytest.mark.parametrize(
    ("specimen", "called"),
    [
        *[
            (each, True)
            for each in ("URINE", "24h urine", "MSU", "Urinary sediment", "Urine (blood-stained)", "", "N/A")
        ],
        *[(each, False) for each in ("Tissue - urinary bladder", "CSF", "Urinary bladder", "Urine and plasma")],
        *[(each, False) for each in ("Bladder washing", "Murine", "non-urine", "Urinary stone", "Pleural fluid")],
    ],
)
def test_only_urine_is_urine(specimen, called, scored):
    result = scored(f"sample,sex,age,specimen\n1,M,70,{specimen}\n2,M,70,urine\n")["1"]
    assert (result.call, codes(result)) == (("positive", set()) if called else ("no_call", {"wrong_specimen"}))


@pytest.mark.parametrize(
    ("rows", "cause"),
    [
        ("1,A,M,70,1995-01-20,", "makes it"),
        (f"1,A,M,70,,{TOMORROW}", "in the future"),
        (f"1,A,M,,{TOMORROW},", "in the future"),
        ("1,A,M,,1956-01-20,1950-01-01", "before the birth date"),
        ("1,A,M,,1856-01-20,", "impossible age"),
        ("1,A,M,,1956-02-31,", "not a date in the calendar"),
        ("1,A,1,70,,", "male or female"),
        ("1,A,M,700,,", "not an age"),
        ("1,A,M,#DIV/0!,,", "spreadsheet error"),
        ("1,A,M,70,,\n1,A,F,70,,", "listed twice"),
        ("1,A,M,70,,\n1,C,M,70,,", "listed twice"),
        ("1,A,M,70,,\n9,a,F,70,,", "more than one sex"),
        ("1,Two, Patient,M,70,,2026-01-01", "more cells than the header"),
    ],
)
def test_a_bad_or_contradicted_detail_concerns_its_own_sample(rows, cause, scored):
    results = scored(f"sample,patient,sex,age,dob,collected\n{rows}\n2,B,M,70,1956-01-20,2026-06-01\n")
    assert (results["1"].call, results["2"].call, results["2"].flags) == ("no_call", "positive", ())
    assert [flag.code for flag in results["1"].flags if cause in flag.message] == ["details_in_doubt"]


def test_a_sample_listed_under_two_patients_shows_neither(scored):
    info = scored("sample,patient,name,dob\n1,A,Patient A,\n1,B,,1950-01-01\n")["1"].info
    assert info.details == {"sample": "1"}


def test_sex_and_gender_that_differ_give_no_call(scored):
    results = scored("sample,gender,sex,age\n1,M,F,70\n2,M,M,70\n")
    assert (results["1"].call, results["2"].call) == ("no_call", "positive")


def test_a_tests_own_column_concerns_that_test_only(write):
    sheet = write("s.csv", "sample,sex,age,psa\nP1,M,70,high\nP2,M,70,pending\n1,M,70,high\n2,M,70,\n")
    results = score(write("a.csv", plate()), write("b.csv", plate(sample="P2")), write("t.csv", COUNTS), sheet)
    assert all(result.score is not None for result in results.values())
    assert [name for name, result in results.items() if "detail_unread" in codes(result)] == ["P1"]


def test_dates_of_both_orders_are_not_settled_by_the_setting(scored):
    with pytest.raises(InputError, match="ambiguous"):
        scored("sample,dob\n1,03/04/1950\n2,25/04/1950\n3,04/25/1950\n", date_order="day")


def test_a_lost_id_gets_no_call(write):
    results = score(write("t.csv", COUNTS.replace(",1,2", ",1.2E+11,2E10")))
    assert (codes(results["1.2E+11"]), results["2E10"].call) == ({"not_an_id"}, "positive")


def test_an_unsaved_formula_is_no_blank(write):
    sheet = write("s.xlsx", workbook(Data=[["sample", "age"], ["1", "=30+1"]]))
    assert codes(score(write("t.csv", COUNTS), sheet)["1"]) == {"details_in_doubt"}


def test_windows_clutter_in_a_folder_is_passed_over(write):
    write("run/Thumbs.db", b"\xd0\xcf\x11\xe0junk")
    write("run/desktop.ini", "[.ShellClassInfo]\n", "utf-16")
    assert len(batch(write("run/t.csv", COUNTS).parent).results) == 2


COLUMNS = {"Sample ID": ("1", "2"), "MRN": ("A", "B"), "Sex": ("M", "F"), "Age": (70, 61), "Specimen": ("urine", "CSF")}
EXTRAS = {"No": (1, 2), "Sample No": (1, 2), "Ward": ("East", "West"), "Volume": (30, 25), "Total": (3, 4)}


@given(st.sets(st.sampled_from(sorted(EXTRAS))).flatmap(lambda extra: st.permutations([*COLUMNS, *sorted(extra)])))
def test_the_order_of_columns_and_further_ones_change_nothing(write, order):
    rows = zip(*((name, *(COLUMNS | EXTRAS)[name]) for name in order), strict=True)
    assert [tuple(info.details.values()) for info in read(write("s.csv", table(rows)))[0].infos] == [
        ("1", "A", "male", 70, "urine"),
        ("2", "B", "female", 61, "CSF"),
    ]


@pytest.mark.parametrize(
    ("sheet", "call"),
    [
        ("Specimen,,Patient,\nAccession,Type,Sex,Age\n1,Urine,F,70\n", "no_call"),
        ("Lab No:,1234,Requested by:,Clinic 4\nSample ID,MRN,Sex,Age\n1,A,F,70\n", "no_call"),
        ("Sample,Test name,Material\n1,Urine microbiome,Tissue\n", "no_call"),
        ("Sample,Container,Source\n1,Urine cup,CSF\n", "no_call"),
        ("Sample,Specimen Description\n1,Pleural fluid\n", "no_call"),
        ("Lab No,Sample,Sex\n1,Tissue,M\n", "no_call"),
        ("Sample,Age/Sex\n1,70/F\n", "no_call"),
        ("Sample,Age/Sex\n1,70/M\n", "positive"),
        ("Sample,Specimen Type,Specimen Source\n1,Urine,Catheter\n", "positive"),
        ("Sample,Specimen\n1,Urine (pre-biopsy)\n", "positive"),
        ("Sample,Sex,Indication,Clinic\n1,M,Blood in urine,Biopsy clinic\n", "positive"),
        ("Sample,Age at diagnosis,Age at collection\n1,45,60\n", "positive"),
        ("Tube ID,MRN,Sex\n1,77,M\n", "positive"),
    ],
)
def test_hospitals_layouts(sheet, call, scored):
    result = scored(sheet)["1"]
    assert result.call == call and "not_in_sheet" not in codes(result)


@pytest.mark.parametrize(
    ("sheet", "cause"),
    [
        ("Sample ID,MRN,Sex,Age\n1,A,M,60\nSample ID,Age,Sex,MRN\n2,70,M,88\n", "second header"),
        ("Sample ID,Name,MRN,Name\n1,Clinic 4,A,Patient A\n", "two columns are headed"),
        ("Sample ID,Sex,Last PSA value\n1,M,100\n", "may hold each patient's PSA"),
    ],
)
def test_what_could_give_the_wrong_details_is_not_read_unasked(sheet, cause, scored):
    with pytest.raises(InputError, match=cause):
        scored(sheet)


@pytest.mark.parametrize(("header", "cell"), [("Sample type", "CSF"), ("Sex", "Female (F)"), ("DOB", "03/04/1995")])
def test_details_beside_the_measurements_count_as_a_sheets_do(header, cell, write):
    path = write("t.csv", f"Sample,{header},Porphyromonas,Sphingomonas,Escherichia\nU1,{cell},1000,100,2900\n")
    assert score(path)["U1"].call == "no_call"


def test_rows_about_the_samples_are_no_taxa(write):
    results = score(
        write("t.csv", COUNTS.replace("\n", "\nMRN,123456,234567\nAge,70,30\n", 1) + "Raw reads,90000,80000\n")
    )
    assert (results["1"].features["Porphyromonas"], results["1"].info.patient.id) == (0.25, "123456")
    assert results["2"].call == "no_call"


def test_a_name_with_a_summarys_word_in_it_is_a_sample(write):
    rows = "".join(f"{name},25,17,28,31\n" for name in ("U1", "Patient Min-a", "Max Patient", "SD"))
    scored = batch(write("t.csv", f"Sample,ACTB,18S,PCA3,TMPRSS2:ERG\n{rows}"))
    assert [result.sample for result in scored.results] == [
        "U1",
        "Patient Min-a",
        "Max Patient",
    ] and "“SD”" in scored.notes[0]
