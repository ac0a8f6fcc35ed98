"""Tables as people type them: each gives the clean table's value, or no call."""

import pytest

from engine.core.errors import InputError
from tests.helpers import PANEL_CTS, codes, plate, score, table

WELLS = [f"A{n}" for n in range(1, 12)]
PCA3 = (24 + 16) / 2 - 30.5


def long(header, cells, *extra):
    return table([header, *(cells(well, *pair) for well, pair in zip(WELLS, PANEL_CTS.items(), strict=True)), *extra])


def wide(sample, cts):
    return [("Sample", *cts), (sample, *cts.values())]


@pytest.mark.parametrize(
    "content",
    [
        *(
            long(("Sample", "Target", other, "Ct"), lambda _, target, ct: ("P1", target, 1.5, ct))
            for other in ("∆Ct", "ΔCt", "?Ct", "-Ct", "Ct SD")
        ),
        long(("Sample", "Target", "Ct", "Ct.1"), lambda _, target, ct: ("P1", target, ct - 0.1, ct + 0.1)),
        long(("Patient", "Specimen ID", "Target", "Ct"), lambda _, target, ct: ("MRN-1", "P1", target, ct)),
        *(
            long(
                ("Well", "Sample", "Target", "Ct", "Omit"),
                lambda *well: (well[0], "P1", *well[1:], ""),
                ("H1", "P1", "PCA3", 20, mark),
            )
            for mark in ("outlier", "oui", "✓")
        ),
        table([*wide("P0", PANEL_CTS), (), *wide("P1", dict(reversed(PANEL_CTS.items())))]),
    ],
)
def test_the_right_column_and_wells_are_used(content, write):
    assert score(write("t.csv", content))["P1"].features["PCA3"] == pytest.approx(PCA3)


@pytest.mark.parametrize("name", ["dH2O", "NFW", "Neg1", "Neg. Ctrl", "NTC_PCA3", "No-template"])
def test_a_negative_control_is_known_by_its_usual_names(name, write):
    assert "control_failed" in codes(score(write("t.csv", plate(extra=[(name, "PCA3", 29)])))["P1"])


def test_a_blank_ct_typed_by_hand_is_missing_and_not_a_non_detect(write):
    content = long(
        ("Pos", "Sample", "Target", "Ct"), lambda well, gene, ct: (well, "P1", gene, "" if gene == "PCA3" else ct)
    )
    assert score(write("t.csv", content))["P1"].call == "invalid"


def test_a_retest_under_a_second_header_is_never_averaged_in(write):
    with pytest.raises(InputError, match="Which counts"):
        score(write("t.csv", plate() + "\n" + plate({"PCA3": 36})))


@pytest.mark.parametrize(
    "sheet",
    ["sample,Sex (M/F)\nP1,F\n", "sample,specimen\nP1,serum\n", "sample,sex,name\nP1,F,Antonia Test\n"],
)
def test_a_sheet_that_rules_a_sample_out_is_never_missed(sheet, write):
    assert score(write("t.csv", plate()), write("s.csv", sheet))["P1"].call == "no_call"
