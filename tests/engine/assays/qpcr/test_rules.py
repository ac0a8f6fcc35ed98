import pytest
from hypothesis import given
from hypothesis import strategies as st

from engine.assays.qpcr import editing
from engine.assays.qpcr.markers import known_marker
from engine.core.errors import InputError
from engine.workflow import explain
from tests.helpers import PANEL_CTS, batch, codes, plate, read, score, table

BARE = "Well\tWell Type\tCt (dRn)\nA1\tUnknown\t24\nA2\tUnknown\t16\nA3\tUnknown\t30.5\n"
LAYOUT = "well,sample,target\nA01,P1,ACTB\nA02,P1,18S\nA03,P1,PCA3\n"


def test_a_whole_panel_gets_a_demo_call_with_contributions_that_add_up(write):
    result = score(write("p.csv", plate()))["P1"]
    assert result.features == {name: 20 - ct for name, ct in list(PANEL_CTS.items())[2:]}
    assert result.call in ("demo_positive", "demo_negative") and "says nothing about this patient" in explain.meaning(
        result
    )
    typical = float(result.baseline.split("from ")[1].split(",")[0])
    assert typical + sum(result.contributions.values()) == pytest.approx(result.score, abs=0.005)
    assert [check.status for check in result.checks[-2:]] == ["Not assessed"] * 2


@pytest.mark.parametrize(
    ("cts", "extra", "code", "invalid", "pca3"),
    [
        ({}, [("P1", "PCA3", 31.5)], "replicate_spread", False, -11),
        ({}, [("P1", "PCA3", "Undetermined")], "partly_detected", False, -10.5),
        ({"PCA3": "No Ct"}, [], "not_detected", False, -30),
        ({"PCA3": 44.5}, [], "outside_range", False, -24.5),
        ({"PCA3": 4}, [], "early_ct", False, 16),
        ({"PCA3": ""}, [], "marker_missing", True, None),
        ({"miR-31-5p": None}, [("P1", "miR-31-3p", 30)], "marker_missing", True, -10.5),
        ({"ACTB": "Undetermined"}, [], "reference_failed", True, None),
        ({"18S": None}, [], "reference_failed", True, None),
        ({"ACTB": 35.1}, [], "reference_failed", True, -4.95),
        ({}, [("NTC", "PCA3", 35.4)], "control_failed", True, -10.5),
        ({}, [("NTC", "PCA3", 32), ("NTC", "PCA3", 45)], "control_failed", True, -10.5),
        ({}, [("H2O", "18S", 20)], "control_failed", True, -10.5),
        ({}, [("Pos ctrl", "PCA3", "Undetermined")], "control_failed", True, -10.5),
    ],
)
def test_rule(cts, extra, code, invalid, pca3, write):
    results = score(write("p.csv", plate(cts, extra=extra)))
    result = results["P1"]
    assert list(results) == ["P1"] and code in codes(result)
    assert (result.call == "invalid") == invalid
    assert result.features.get("PCA3") == pytest.approx(pca3)


@pytest.mark.parametrize(
    ("cts", "extra"), [({}, [("NTC", "PCA3", 35.5)]), ({}, [("NTC", "18S", 41.5)]), ({"ACTB": 35}, [])]
)
def test_at_the_limit_passes(cts, extra, write):
    assert score(write("p.csv", plate(cts, extra=extra)))["P1"].score is not None


def test_a_failed_control_says_what_to_do(write):
    assert "Repeat the plate" in explain.meaning(score(write("p.csv", plate(extra=[("NTC", "PCA3", 31)])))["P1"])


def test_limits_are_the_labs_to_edit(write):
    result = score(write("p.csv", plate()), options={"qpcr": {"reference_ct": 22}})["P1"]
    assert result.call == "invalid" and result.checks[1].limit == "At most 22"


def test_an_omitted_well_counts_nowhere_and_no_amp_is_flagged(write):
    rows = (
        "Well,Sample,Target,Ct,Omit,Amp "
        "Status\nA1,P1,ACTB,24,false,Amp\nA2,P1,18S,16,false,Amp\nA3,P1,PCA3,30,false,No "
        "Amp\nA4,P1,PCA3,12,true,Amp\n"
    )
    result = score(write("p.csv", rows))["P1"]
    assert result.features["PCA3"] == -10 and {"no_amp", "well_excluded"} <= codes(result)


def test_references_come_from_the_markers_own_plate_else_the_other(write):
    first = write("a.csv", "Sample,Target,Ct\nP1,ACTB,24\nP1,18S,16\nP1,PCA3,30\n")
    assert score(first, write("b.csv", "Sample,Target,Ct\nP1,miR-24-3p,28\n"))["P1"].features == {
        "PCA3": -10,
        "miR-24-3p": -8,
    }
    own = write("b.csv", "Sample,Target,Ct\nP1,miR-24-3p,28\nP1,ACTB,26\nP1,18S,18\n")
    assert score(first, own)["P1"].features == {"PCA3": -10, "miR-24-3p": -6}


def test_a_control_speaks_for_its_own_plate_only(write):
    other = write("b.csv", plate(sample="P2", extra=[("NTC", "PCA3", 31)]))
    results = score(write("a.csv", plate()), other)
    assert (results["P1"].score is None, results["P2"].score is None) == (False, True)


def test_a_retest_is_a_question_that_names_both_files_and_holds_back_only_its_patient(write):
    paths = write("a.csv", plate(extra=[("P2", "ACTB", 24)])), write("b.csv", plate({"PCA3": 31.5}))
    asked = batch(*paths)
    (question,) = asked.problems
    assert [result.sample for result in asked.results] == ["P2"] and list(question.choices.values()) == [
        "a.csv",
        "b.csv",
    ]
    assert score(*paths, answers={question.key: list(question.choices)[1]})["P1"].features["PCA3"] == -11.5


def test_a_woman_gets_no_call_and_psa_shows_its_grey_zone(write):
    results = score(
        write("a.csv", plate()), write("b.csv", plate(sample="P2")), write("s.csv", "sample,sex,psa\nP1,F,\nP2,M,10\n")
    )
    assert results["P1"].call == "no_call" and "in the grey zone" in results["P2"].facts[0][1]


def test_sex_beside_the_ct_values_counts_too(write):
    assert (
        score(write("t.csv", table([("Patient", "Sex", *PANEL_CTS), ("P1", "F", *PANEL_CTS.values())])))["P1"].call
        == "no_call"
    )


@pytest.mark.parametrize(
    ("typed", "name"),
    [
        ("β-actin", "ACTB"),
        ("T2-ERG", "TMPRSS2:ERG"),
        ("HSA-MIR-24-3P", "miR-24-3p"),
        ("mir30c5p", "miR-30c-5p"),
        ("miR1415p", "miR-141-5p"),
        ("miR-24-1-5p", "miR-24-1-5p"),
        ("miR-24", "miR-24"),
        ("GAPDH", None),
    ],
)
def test_marker_spellings(typed, name):
    assert known_marker(typed) == name


def test_an_alias_names_a_marker(write):
    assert (
        score(write("p.csv", plate({"PCA3": None}, extra=[("P1", "Assay 7", 30)])), aliases={"assay7": "PCA3"})[
            "P1"
        ].features["PCA3"]
        == -10
    )


def test_ids_stay_text_and_pc1_is_a_patient(write):
    ids = ["007", "7", "1E5", "NA", "PC1"]
    assert (
        list(score(write("p.csv", table([("Sample", "Target", "Ct"), *((name, "ACTB", 24) for name in ids)])))) == ids
    )


def test_a_layout_names_the_wells(write):
    assert score(write("run.txt", BARE), write("layout.csv", LAYOUT))["P1"].features == {"PCA3": -10.5}


def test_one_layouts_patients_are_never_given_to_two_plates(write):
    runs = write("monday.txt", BARE), write("tuesday.txt", BARE.replace("30.5", "31.5"))
    with pytest.raises(InputError, match="Which layout"):
        score(*runs, write("layout.csv", LAYOUT))
    results = score(*runs, write("monday layout.csv", LAYOUT), write("tuesday_layout.csv", LAYOUT.replace("P1", "P2")))
    assert [result.features["PCA3"] for result in results.values()] == [-10.5, -11.5]


def test_two_dyes_are_never_averaged_as_one_target(write):
    duplex = write("run.csv", "Well,Fluor,Content,Cq\nA1,FAM,Unkn,30.5\nA1,HEX,Unkn,24\nA2,FAM,Unkn,16\nA2,HEX,Unkn,\n")
    with pytest.raises(InputError, match="Dye column"):
        score(duplex, write("l.csv", "well,sample,target\nA1,P1,PCA3\nA2,P1,18S\n"))
    layout = write("l.csv", "well,dye,sample,target\nA1,FAM,P1,PCA3\nA1,HEX,P1,ACTB\nA2,FAM,P1,18S\n")
    assert score(duplex, layout)["P1"].features == {"PCA3": -10.5}


def test_a_saved_layout_keeps_no_patient(write, home):
    editing.save_layout(editing.layout_of(read(write("named.csv", plate(sample="Secret")))[0], "Panel"))
    applied = editing.saved_layouts()[0].applied_to(read(write("run9.txt", BARE))[0])
    assert [(well.sample, well.target) for well in applied.wells] == [
        ("run9 A1", "ACTB"),
        ("run9 A1", "18S"),
        ("run9 A1", "PCA3"),
    ]
    assert "Secret" not in (home / "layouts.json").read_text()


@given(
    st.lists(st.floats(15, 45).map(lambda ct: round(ct, 2)), min_size=1, max_size=4), st.randoms(use_true_random=False)
)
def test_row_order_and_other_patients_never_change_a_score(write, replicates, random):
    own = [("P1", name, ct) for name, ct in PANEL_CTS.items() if name != "PCA3"] + [
        ("P1", "PCA3", ct) for ct in replicates
    ]
    mixed = own + [("P2", name, ct + 3) for name, ct in PANEL_CTS.items()]
    random.shuffle(mixed)
    alone = score(write("a.csv", table([("Sample", "Target", "Ct"), *own])))["P1"]
    together = score(write("b.csv", table([("Ct", "Target", "Sample"), *(row[::-1] for row in mixed)])))["P1"]
    assert together.score == alone.score
    assert together.features["PCA3"] == pytest.approx(20 - sum(replicates) / len(replicates))


def test_a_value_just_outside_the_training_range_is_only_a_note(write):
    flags = score(write("p.csv", plate({"PCA3": 44.5})))["P1"].flags
    assert [flag.effect for flag in flags if flag.code == "outside_range"] == ["note"]
