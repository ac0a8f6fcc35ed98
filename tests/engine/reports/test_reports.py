import tempfile
from dataclasses import replace
from datetime import datetime

import openpyxl
import pypdf
import pytest
import typst

from engine.core.errors import Cancelled, InputError
from engine.core.folders import RESOURCES
from engine.core.jobs import Job
from engine.domain.context import Context
from engine.domain.letterhead import Letterhead
from engine.domain.patient import Patient
from engine.domain.report import Report
from engine.reports.export import export_document, export_each, export_report, export_worksheet
from engine.workflow.assays import ASSAYS
from engine.workflow.evaluation.validate import validate
from engine.workflow.examples import example_cohort, example_files
from engine.workflow.models.library import find_model
from engine.workflow.scoring import unsaved_entries
from tests.helpers import POSITIVE_INDEX, batch, pdf_pages, plate, pool, sheet_rows, table

NOTICE = "For Research Use Only. Not for use in diagnostic procedures."
IDS = ["007", "=1+1", "<b>x", "환자-01", '#panic("x")', "$a$ *b* \\n", "#1"]


def report(scored, **head):
    return Report(Letterhead(**head), unsaved_entries(scored), scored.controls)


@pytest.fixture
def odd(write):
    return batch(
        write(
            "t.tsv",
            table(
                [
                    ("Genus", *IDS),
                    ("Porphyromonas", *[1000] * 7),
                    ("Sphingomonas", *[100] * 7),
                    ("Escherichia", *[2900] * 7),
                ],
                "\t",
            ),
        ),
        prevalence={"urobiome": 0.1},
    )


def test_the_pdf_has_a_summary_then_a_page_a_patient_with_ids_unchanged(odd, tmp_path):
    logo = (RESOURCES / "icons" / "app.png").read_bytes()
    export_report(report(odd, name="Lab <One> & #Two", address="1 Road", logo=logo), "pdf", tmp_path / "r.pdf")
    summary, *pages = pdf_pages(tmp_path / "r.pdf")
    assert all(name in summary for name in IDS)
    for number, (name, page) in enumerate(zip(IDS, pages, strict=True), start=2):
        wanted = [
            name,
            "Positive",
            "Score 0.0421",
            "Lab <One> & #Two",
            NOTICE,
            f"Page {number} of 8",
            "Draft",
            "Unverified",
            "AUC reported by the paper",
        ]
        assert [words for words in wanted if words not in page] == []
        assert [words for words in ("SIMULATED", "Sensitivity in", "NPV", "0.1% rule") if words in page] == []


@pytest.mark.parametrize(("paper", "width"), [("a4", 595), ("us-letter", 612)])
def test_every_example_fits_one_page_and_simulated_ones_are_watermarked(paper, width, tmp_path):
    scored = batch(*(path for assay in ASSAYS for path in example_files(assay.key)))
    export_report(report(scored, paper=paper), "pdf", tmp_path / "r.pdf")
    pages = [page.replace(" ", "") for page in pdf_pages(tmp_path / "r.pdf")[1:]]
    assert ["SIMULATEDMODEL" in page for page in pages] == [
        result.card.evidence == "simulated" for result in scored.results
    ]
    assert round(pypdf.PdfReader(tmp_path / "r.pdf").pages[0].mediabox.width) == width


def test_the_workbook_keeps_text_as_text_and_numbers_as_numbers(odd, tmp_path):
    export_report(report(odd), "xlsx", tmp_path / "r.xlsx")
    book = openpyxl.load_workbook(tmp_path / "r.xlsx")
    assert book.sheetnames == ["Results", "Measured values", "Quality checks", "Provenance"]
    assert all(sheet.freeze_panes == "A2" and sheet.auto_filter.ref for sheet in book)
    assert not any(cell.data_type in "fe" for sheet in book for row in sheet for cell in row)
    assert [(row["Sample"], row["Score"]) for row in sheet_rows(tmp_path / "r.xlsx", "Results")] == [
        (name, pytest.approx(POSITIVE_INDEX)) for name in IDS
    ]


@pytest.mark.parametrize("form", ["pdf", "xlsx"])
def test_control_characters_and_long_ids_do_not_stop_a_report(form, write, tmp_path):
    export_report(
        report(batch(write("t.csv", f"Genus,a\x1b[0m\x08b,{'x' * 300}\nPorphyromonas,5000,5000\n"))),
        form,
        tmp_path / "r",
    )
    assert (tmp_path / "r").stat().st_size > 1000


@pytest.mark.parametrize(
    ("name", "printed"),
    [("สม", "[U+0E2A][U+0E21]"), ("a\x1b\x08b", "a[U+001B][U+0008]b"), ("x\U0010ff00", "x[U+10FF00]")],
)
def test_a_letter_that_no_font_has_prints_as_its_code_point(name, printed, write, tmp_path, monkeypatch):
    only_built_in = typst.Fonts(include_system_fonts=False)
    monkeypatch.setattr("engine.reports.fonts.system_fonts", lambda: only_built_in)
    counts = write("t.csv", "Genus,S1,S2\nPorphyromonas,5000,5000\nSphingomonas,50,50\n")
    scored = batch(counts, write("s.csv", f"sample,name\nS1,Zoë \\b\nS2,{name}\n"))
    (note,) = export_report(report(scored), "pdf", tmp_path / "r.pdf")
    _, first, second = pdf_pages(tmp_path / "r.pdf")
    assert "Zoë \\b" in first and printed in second
    assert "report of S2 has" in note


@pytest.mark.parametrize("form", ["pdf", "xlsx"])
def test_a_locked_destination_keeps_the_older_file(form, odd, write, monkeypatch):
    def locked(self, target):
        raise PermissionError(13, "The file is open in another program")

    path = write("out/r", "older")
    monkeypatch.setattr("pathlib.Path.replace", locked)
    with pytest.raises(InputError, match="another program"):
        export_report(report(odd), form, path)
    assert [each.read_text() for each in path.parent.iterdir()] == ["older"]


def test_a_cancelled_workbook_leaves_no_patient_data_behind(write, tmp_path, monkeypatch):
    (tmp_path / "temp").mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path / "temp"))
    scored, seen = (
        batch(write("t.csv", table([("Genus", *(f"S{n}" for n in range(300))), ("Porphyromonas", *[5000] * 300)]))),
        [],
    )
    with pytest.raises(Cancelled):
        export_report(
            report(scored),
            "xlsx",
            tmp_path / "temp" / "r.xlsx",
            Job(lambda *step: seen.append(step), lambda: len(seen) > 1),
        )
    assert list((tmp_path / "temp").iterdir()) == []


def test_a_report_never_replaces_its_own_source(odd, tmp_path):
    with pytest.raises(InputError, match="one of the input files"):
        export_report(report(odd), "xlsx", tmp_path / "t.tsv")


def test_a_validation_report_can_be_signed(tmp_path):
    document = validate(pool(*example_cohort("urobiome")), find_model("wci-genus"), Context()).document()
    for form in ("pdf", "xlsx"):
        export_document(document, Letterhead(), form, tmp_path / f"r.{form}")
    pages = pdf_pages(tmp_path / "r.pdf")
    assert (
        all(NOTICE in page for page in pages)
        and "Laboratory director" in pages[-1]
        and "27 cancer and 24 benign" in pages[0]
    )
    assert len(sheet_rows(tmp_path / "r.xlsx", "Scores")) == 51


def test_each_result_gets_a_file_of_its_own_and_none_is_replaced(odd, tmp_path):
    for _ in range(2):
        export_each(report(odd), tmp_path / "each")
    files = sorted((tmp_path / "each").iterdir())
    assert len(files) == 2 * len(IDS) and all(len(pdf_pages(path)) == 1 for path in files)
    assert not any(set(path.name) & set('<>:"/\\|?*') for path in files)


def test_files_are_named_by_patient_sample_and_date_under_their_requester(write, tmp_path):
    sheet = write("s.csv", "sample,patient,collected,requester\nP1,../H/1,2026-05-06,Con\n")
    export_each(report(batch(write("p.csv", plate()), sheet)), tmp_path / "out", grouped=True)
    (file,) = tmp_path.rglob("*.pdf")
    assert file == tmp_path / "out" / "_Con" / "_H_1 P1 2026-05-06 qPCR Draft.pdf"


@pytest.mark.parametrize("paper", ["a4", "us-letter"])
@pytest.mark.parametrize("words", [1, 900])
def test_no_patient_report_is_longer_than_a_page(words, paper, tmp_path):
    scored = batch(*(path for assay in ASSAYS for path in example_files(assay.key)))
    name, comment = (
        "Wolfeschlegelsteinhausenbergerdorff-Featherstonehaugh, Hubert Blaine",
        "haematuria " * words + "END",
    )
    entries = [
        replace(
            entry,
            result=replace(entry.result, info=replace(entry.result.info, patient=Patient("MRN-" + "0" * 30, name))),
            signoff=replace(entry.signoff, comment=comment, amends=3, reason="Wrong label"),
        )
        for entry in unsaved_entries(scored)
    ]
    export_report(Report(Letterhead(paper=paper), entries), "pdf", tmp_path / "r.pdf")
    pages = [page for page in pdf_pages(tmp_path / "r.pdf") if "Summary of" not in page]
    assert len(pages) == len(entries) and all("DRAFT AMENDMENT" in page and "END" in page for page in pages)


def test_the_worksheet_and_workbook_hold_every_ct_and_real_dates(write, tmp_path):
    sheet = write("s.csv", "sample,born,collected,requester\nP1,1950-03-14,2026-05-06,Clinic 2\n")
    scored = batch(write("p.csv", plate(extra=[("P1", "ACTB", 24.2)])), sheet, lot="L7")
    export_worksheet(report(scored), tmp_path / "w.pdf")
    export_report(report(scored), "xlsx", tmp_path / "r.xlsx")
    text = " ".join(pdf_pages(tmp_path / "w.pdf"))
    assert all(words in text for words in ("ACTB A1 24.00, A12 24.20", scored.results[0].sources[0].sha256, "L7"))
    (row,) = sheet_rows(tmp_path / "r.xlsx", "Results")
    assert (row["Born"], row["Collected"]) == (datetime(1950, 3, 14), datetime(2026, 5, 6))
    assert (row["Requester"], row["Lot"], type(row["Reported"])) == ("Clinic 2", "L7", datetime)
    cts = [(each["Well"], each["Ct"]) for each in sheet_rows(tmp_path / "r.xlsx", "Replicate Cts")]
    assert len(cts) == 12 and cts[-1] == ("A12", 24.2)
