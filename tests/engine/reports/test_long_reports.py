import re
import time
from dataclasses import replace

import pypdf
import pytest

from engine.core.errors import Cancelled
from engine.core.jobs import UNWATCHED, Job
from engine.domain.letterhead import Letterhead
from engine.domain.report import Report
from engine.reports.export import export_each, export_report, export_worksheet
from engine.workflow.scoring import unsaved_entries
from tests.helpers import PORPHYROMONAS, SPHINGOMONAS, batch, pdf_pages, table

COUNT = 45


@pytest.fixture
def entries(write):
    rows = [
        ("Genus", *(f"S{n}" for n in range(COUNT))),
        ("Porphyromonas", *(1000 + 40 * n for n in range(COUNT))),
        ("Sphingomonas", *[100] * COUNT),
        ("Escherichia", *(2900 - 40 * n for n in range(COUNT))),
    ]
    return unsaved_entries(batch(write("t.csv", table(rows))))


@pytest.mark.parametrize("export", [lambda report, path: export_report(report, "pdf", path), export_worksheet])
def test_a_report_set_in_parts_is_one_sound_file_with_each_patients_own_score(entries, tmp_path, export):
    export(Report(Letterhead(), entries), path := tmp_path / "r.pdf")
    reader = pypdf.PdfReader(path, strict=True)
    assert reader.xmp_metadata.pdfaid_part == "2" and "/OutputIntents" in reader.root_object
    pages = pdf_pages(path)
    found = [re.search(r"Sample (S\d+).*Score ([\d.]+),", page).groups() for page in pages[-COUNT:]]
    scores = [(PORPHYROMONAS * (1000 + 40 * n) - SPHINGOMONAS * 100) / 4000 for n in range(COUNT)]
    assert found == [(f"S{n}", f"{score:.4f}") for n, score in enumerate(scores)]
    assert "S44" in " ".join(pages[:-COUNT]) and all(re.search(r"Part \d+ of \d+ Page", page) for page in pages)


def test_a_long_comment_in_a_later_part_still_fits_its_page(entries, tmp_path):
    entries[30] = replace(entries[30], signoff=replace(entries[30].signoff, comment="word " * 900 + "END"))
    export_report(Report(Letterhead(), entries), "pdf", tmp_path / "r.pdf")
    pages = [page for page in pdf_pages(tmp_path / "r.pdf") if "Summary of" not in page]
    assert len(pages) == COUNT and "END" in pages[30] and "Sample S30" in pages[30]


def test_cancel_stops_a_long_report_and_leaves_no_file(entries, tmp_path):
    told = []
    with pytest.raises(Cancelled):
        job = Job(lambda fraction, stage: told.append(fraction), lambda: bool(told))
        export_report(Report(Letterhead(), entries * 20), "pdf", tmp_path / "r.pdf", job)
    assert max(told) < 0.5 and {path.name for path in tmp_path.iterdir()} == {"t.csv", "home"}


def test_results_of_one_name_get_a_file_each(entries, tmp_path):
    export_each(Report(Letterhead(), entries[:1] * 6), tmp_path / "out")
    assert len(list((tmp_path / "out").iterdir())) == 6


def test_no_work_goes_on_after_a_failure_is_raised():
    started, finished = [], []

    def work(item):
        started.append(item)
        time.sleep(0.02 if item == 0 else 0.2)
        finished.append(item)
        if item == 0:
            raise Cancelled

    with pytest.raises(Cancelled):
        UNWATCHED.map(work, range(100), threads=2)
    assert sorted(started) == sorted(finished) and len(started) < 5
