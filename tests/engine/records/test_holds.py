"""What holds a draft back, and what it takes to release it all the same."""

import pytest

from engine.core.errors import InputError
from engine.domain.letterhead import Letterhead
from engine.records import queries
from engine.records.review import Decision, decide, reasons_to_hold
from engine.records.saving import save_batch
from engine.reports.export import export_report
from tests.helpers import CONTROLS, PANEL_CTS, adopted, batch, pdf_pages, plate, table, verify

POSITIVES, BLANKS = CONTROLS[:11], CONTROLS[11:]


def saved(write, data, **options):
    sheet = write("s.csv", "sample,patient\nP1,H1\n")
    return save_batch(
        batch(write("p.csv", data), sheet, model=adopted("prostate-demo"), **options), Letterhead()
    ).entries[0]


@pytest.mark.parametrize(
    ("controls", "says"),
    [
        ([], "no positive control and no no-template control."),
        (POSITIVES, "no no-template control."),
        ([("Positive control", "", 25), *BLANKS], "no positive control."),
        (POSITIVES[1:] + BLANKS, "no positive control for ACTB."),
        (POSITIVES + BLANKS[:-1], "no no-template control for miR-31-5p."),
    ],
)
def test_a_target_without_both_controls_holds_the_result_back(controls, says, write):
    entry = saved(write, plate(extra=controls))
    assert entry.result.score is not None
    assert reasons_to_hold(entry) == ["A control is missing"]
    assert any(says in flag.message for flag in entry.result.alerts)


def test_a_plate_with_all_its_controls_is_ready(write):
    assert reasons_to_hold(saved(write, plate(extra=CONTROLS))) == []


def test_a_normalised_table_is_held_back(write):
    values = {name: 20 - ct for name, ct in list(PANEL_CTS.items())[2:]}
    entry = saved(write, table([("sample", *values), ("P1", *values.values())]), answers={"values": "expression"})
    assert reasons_to_hold(entry) == ["A control is missing"]


def test_releasing_it_takes_a_reason_which_the_report_prints(write, tmp_path):
    record = saved(write, plate()).signoff.record
    verify(adopted("prostate-demo").key)
    with pytest.raises(InputError, match="a control is missing"):
        decide([Decision(record, release=True, comment=" ")], "Director", Letterhead())
    decide([Decision(record, release=True, comment="Controls ran on plate 2")], "Director", Letterhead())
    export_report(queries.stored_report([record]), "pdf", tmp_path / "r.pdf")
    (page,) = pdf_pages(tmp_path / "r.pdf")
    assert "Controls ran on plate 2" in page
    assert "no positive control" in page
