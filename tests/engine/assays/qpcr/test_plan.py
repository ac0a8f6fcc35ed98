from collections import Counter

import pytest
from hypothesis import given
from hypothesis import strategies as st

from engine.assays.qpcr import naming
from engine.assays.qpcr.editing import layout_of
from engine.assays.qpcr.marks import APART, marks
from engine.assays.qpcr.plan import make_plan, unpacked_plan
from engine.assays.qpcr.plan_files import cfx_setup, loading_map, quantstudio_setup
from engine.assays.qpcr.wells import Role
from engine.core.errors import InputError
from engine.domain.context import Context
from tests.helpers import PANEL_CTS, plate, read, score, table

PLAN = make_plan(["P1", "P2"], ["ACTB", "18S"], 2, 96)


@pytest.fixture
def export(write):
    def made(rows="AB", columns=4, more=(), name="run.txt"):
        wells = [(f"{row}{n + 1}", "Unknown", 0.1, 20 + n // 2) for row in rows for n in range(columns)]
        return read(write(name, table([("Well", "Well Type", "Threshold (dRn)", "Ct (dRn)"), *wells, *more], "\t")))[0]

    return made


@given(st.integers(1, 40), st.integers(1, 14), st.integers(1, 4), st.sampled_from([96, 384]))
def test_each_sample_gets_each_target_once_and_each_plate_both_controls(samples, targets, replicates, wells):
    plan = make_plan([f"S{n}" for n in range(samples)], [f"T{n}" for n in range(targets)], replicates, wells)
    patients = Counter((e.sample, e.target) for own in plan.plates for e in own if e.role is Role.SAMPLE)
    assert len(patients) == samples * targets and set(patients.values()) == {replicates}
    rows, columns = ("ABCDEFGH", 12) if wells == 96 else ("ABCDEFGHIJKLMNOP", 24)
    for own in plan.plates:
        assert len({each.position for each in own}) == len(own)
        assert all(each.position[0] in rows and 0 < int(each.position[1:]) <= columns for each in own)
        for role in (Role.NO_TEMPLATE, Role.POSITIVE):
            assert {each.target for each in own if each.role is role} == {each.target for each in own}
    assert unpacked_plan(plan.packed) == plan


@pytest.mark.parametrize("samples, cause", [([], "at least one"), (["a1", "A1"], "twice"), (["NTC"], "own controls")])
def test_a_list_that_cannot_be_planned_is_refused(samples, cause):
    with pytest.raises(InputError, match=cause):
        make_plan(samples, ["ACTB"], 3, 96)


def test_the_map_and_the_setup_files_place_the_same_wells():
    assert loading_map(PLAN).sections[0].tables[0].rows[1] == ("B", "P2", "B1–B2", "B3–B4")
    assert "B,3,18S,P2" in cfx_setup(PLAN, 1).splitlines()
    lines = quantstudio_setup(PLAN, 1).splitlines()
    assert "15\tP2\t18S\tUNKNOWN\tFAM\tNFQ-MGB" in lines and lines[-1] == "88\tNTC\t18S\tNTC\tFAM\tNFQ-MGB"


@pytest.mark.parametrize("name", ["=P1", "P,1", "Zoë"])
def test_a_name_that_an_instrument_could_misread_is_not_written(name):
    with pytest.raises(InputError, match="misread"):
        cfx_setup(make_plan([name], ["ACTB"], 1, 96), 1)


def test_a_planned_plate_names_one_export_and_only_one_that_fits(export):
    named = PLAN.applied_to(1, export())
    assert [(w.sample, w.target) for w in named.wells if w.position in ("A1", "B4")] == [("P1", "ACTB"), ("P2", "18S")]
    assert (PLAN.unused([export()]), PLAN.unused([named])) == ([1], [])
    assert "leaves empty: C1" in PLAN.misfit(1, export("ABC"))
    assert "lacks wells" in PLAN.misfit(1, export("A"))
    assert "calls G1 No-template" in PLAN.misfit(1, export(more=[("G1", "NTC", 0.1, "No Ct")]))


def test_ids_rename_whole_patients_and_must_be_as_many(export):
    named = PLAN.applied_to(1, export())
    renamed = naming.rename_patients(named, ["X", "Y"])
    assert [well.sample for well in renamed.wells] == ["X"] * 4 + ["Y"] * 4
    assert [well.sample for well in naming.same_patients(export(columns=2), renamed).wells] == ["X", "X", "Y", "Y"]
    for ids, cause in ((["X"], "1 ID for the plate's 2 patients"), (["X", "X"], "twice")):
        with pytest.raises(InputError, match=cause):
            naming.rename_patients(named, ids)


def test_a_saved_layout_fits_fewer_patients_but_not_other_wells(export):
    layout = layout_of(PLAN.applied_to(1, export()), "Two targets")
    assert [layout.fits(export(*shape)) for shape in (("AB", 4), ("A", 4), ("ABC", 4), ("AB", 2))] == [1, 1, 0, 0]


def test_the_stray_replicate_and_a_lit_blank_are_marked_and_each_ct_is_shown_with_its_well(write):
    extra = [("P1", "PCA3", 30.6), ("P1", "PCA3", 34.5), ("NTC", "PCA3", 39)]
    path = write("p.csv", plate(PANEL_CTS, extra=extra))
    marked = {well.position: why for well, why in marks(read(path)[0], Context()).items()}
    assert marked == {"B1": APART, "B2": "Signal in a no-template control"}
    assert score(path)["P1"].remarks["PCA3"] == "Ct 31.87 (A3 30.50, A12 30.60, B1 34.50)"
