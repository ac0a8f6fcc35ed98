"""Ten runs at Ct 24.9 and 25.1 have an SD under the floor of 0.2, so their limits are 25 ± 0.9."""

import sqlite3
from dataclasses import replace
from functools import partial
from itertools import count

import numpy as np
import pandas as pd
import pytest

from engine.assays.qpcr import editing
from engine.assays.qpcr.wells import Role
from engine.core.errors import InputError
from engine.domain.context import Context
from engine.domain.control_limits import ControlHistory, ControlRun, Verdict
from engine.domain.letterhead import Letterhead
from engine.records import store, trends
from engine.records.controls import control_history, type_limits
from engine.records.saving import save_batch
from engine.workflow.examples import example_files
from engine.workflow.scoring import score_batch
from tests.helpers import Urines, adopted, batch, calibrated, codes, plate, read

MODEL = adopted("prostate-demo")
BASELINE = [24.9, 25.1] * 5


@pytest.fixture
def run(write):
    numbers = count()

    def write_run(*cts, target="PCA3"):
        name = f"P{next(numbers)}"
        return write(f"{name}.csv", plate(sample=name, extra=[("Positive control", target, ct) for ct in cts]))

    return write_run


def save(path, lot="L1"):
    return save_batch(batch(path, lot=lot, model=MODEL), Letterhead()).entries[0].result


def control(result):
    return next(check.status for check in result.checks if check.name == "Positive control")


@pytest.fixture
def baseline(run):
    paths = [run(ct) for ct in BASELINE]
    assert {control(save(path)) for path in paths} == {"No limits yet"}
    return paths


@pytest.mark.parametrize(
    ("cts", "flag"),
    [
        ([25.59], None),
        ([25.9], "control_warning"),
        ([25.91], "control_failed"),
        ([24.09], "control_failed"),
        ([34], "control_failed"),
        ([25, 25.1, 31], "control_warning"),
        ([25, "Undetermined"], "control_warning"),
    ],
)
def test_a_run_is_judged_against_the_limits_of_the_first_ten(cts, flag, baseline, run):
    result = save(run(*cts))
    assert {code for code in codes(result) if code in ("control_warning", "control_failed")} == (
        {flag} if flag else set()
    )
    assert (result.call == "invalid") == (flag == "control_failed")


def test_the_third_run_in_a_row_near_one_limit_is_rejected(baseline, run):
    statuses = [control(save(run(ct))) for ct in (25.7, 24.3, 25.7, 25.7, 25.7)]
    assert statuses == ["Warning"] * 4 + ["Failed"]


def test_limits_stay_fixed_and_verdicts_never_change(baseline, run):
    shifted = [run(26.3) for _ in range(12)]
    assert {save(path).call for path in shifted} == {"invalid"}
    type_limits("PCA3", "L1", 26, 27, "Director", "A new control tube")
    assert all(save(shifted[0], lot).call == "invalid" for lot in ("L1", "", "L2"))
    assert control(save(baseline[0])) == "No limits yet"
    assert (save(run(26.5)).call != "invalid", save(run(25)).call) == (True, "invalid")
    assert len(trends.control_section("L1").tables[0].rows) == 13
    with pytest.raises(sqlite3.IntegrityError), store.transaction(writing=True) as record:
        record.execute("UPDATE control_runs SET verdict = 'accepted'")


def test_only_samples_that_depend_on_the_target_are_invalid(run):
    type_limits("MALAT1", "L1", 24, 26, "Director", "From the kit's insert")
    path = run(30, target="MALAT1")
    scored = batch(path, lot="L1", model=MODEL)
    assert scored.results[0].score is not None and "Failed" in [each.status for each in scored.controls]


def test_each_lot_has_its_own_limits_however_it_is_spelt(baseline, run):
    assert (save(run(28), " l1").call, control(save(run(28), "L2"))) == ("invalid", "No limits yet")
    assert sorted(lot.strip().upper() for lot in trends.control_lots()) == ["L1", "L2"]


def test_a_new_lot_far_from_the_last_warns(baseline, run):
    assert "far from the 24.10–25.90 of an earlier lot" in save(run(34), "L11").alerts[0].message


def test_with_no_lot_named_the_latest_limits_apply_until_it_is(baseline, run):
    path = run(28)
    assert "No reagent lot was named" in save(path, "").flags[0].message
    assert save(path, "L2").score is not None


def test_a_gross_failure_never_enters_the_baseline(run):
    statuses = [control(save(run(ct))) for ct in (34, *BASELINE[:5], 34, *BASELINE[5:], 26)]
    assert [at for at, status in enumerate(statuses) if status == "Failed"] == [6, 12]


def test_runs_dropped_together_are_judged_in_order(run):
    results = batch(*(run(ct) for ct in (*BASELINE, 27)), model=MODEL).results
    assert [result.call == "invalid" for result in results] == [False] * 10 + [True]


def rescored(path, edits):
    (edited,) = read(path)
    for well, edit in edits.items():
        edited = editing.change(edited, [well], edit)
    return score_batch(
        [edited], Context(control_history=lambda assay, files: control_history("L1", files)), {"qpcr": MODEL}
    ).results[0]


def test_excluding_the_control_does_not_lift_a_rejection_but_mending_the_layout_does(baseline, write):
    path = write("late.csv", plate(extra=[("Positive control", "PCA3", 30), ("Standard", "PCA3", 25)]))
    save(path)
    assert rescored(path, {11: partial(replace, exclusion="Looks wrong")}).call == "invalid"
    mended = {11: partial(replace, role=Role.OTHER), 12: partial(replace, role=Role.POSITIVE)}
    assert rescored(path, mended).score is not None


def test_a_late_no_template_signal_reaches_the_patient(write):
    result = batch(write("p.csv", plate(extra=[("NTC", "PCA3", 39)]))).results[0]
    assert result.score is not None and "late signal for PCA3 (Ct 39.0)" in result.alerts[0].message


def test_examples_do_not_meet_the_labs_limits():
    type_limits("PCA3", "", 30, 31, "Director", "From the kit's insert")
    assert batch(*example_files("qpcr")).results[0].call == "demo_positive"


def test_when_the_limits_cannot_be_read_there_is_no_call(run, write):
    write("home/records.sqlite", "not a database, but long enough to be taken for a damaged one" * 9)
    result = batch(run(25)).results[0]
    assert result.call == "invalid" and "control_unjudged" in codes(result)


@pytest.mark.parametrize(("low", "high", "reason"), [(26, 24, "x"), (None, 24, "x"), (24, 260, "x"), (24, 26, " ")])
def test_typed_limits_are_checked(low, high, reason):
    with pytest.raises(InputError, match="Enter"):
        type_limits("PCA3", "L1", low, high, "Director", reason)


@pytest.mark.parametrize("spread", [0.1, 0.2, 0.3, 0.5])
def test_under_three_in_a_hundred_good_runs_of_eleven_targets_are_rejected(spread):
    random, rejected = np.random.default_rng(1), []
    for _ in range(120):
        history = ControlHistory("L1")
        for number, cts in enumerate(random.normal(25, spread, (30, 11)).tolist()):
            controls = [ControlRun(str(number), "", f"T{target}", ct) for target, ct in enumerate(cts)]
            verdicts = [each.verdict for each in history.judge((str(number), ""), controls)]
            rejected += [Verdict.REJECTED in verdicts] * (number >= 10)
    assert np.mean(rejected) < 0.03


@pytest.mark.parametrize(
    ("ct", "limits", "state"),
    [
        (34.9, {}, "No limits yet"),
        (35, {}, "Failed"),
        (35, {"detection_limit": 40}, "No limits yet"),
        (33, {"detection_limit:PCA3": 36}, "Failed"),
    ],
)
def test_a_control_within_three_cycles_of_the_detection_limit_fails_without_limits(ct, limits, state, run):
    (result,) = batch(run(ct), model=MODEL, options={"qpcr": limits}).results
    assert control(result) == state
    assert (result.call == "invalid") == (state == "Failed")


def test_typed_limits_do_not_save_a_dying_control(run):
    type_limits("PCA3", "L1", 34, 38, "Director", "Weak material")
    assert save(run(36)).call == "invalid"


def set_up_on(write, control_cts):
    """Forty men, on a plate for each of these Cts of the positive control."""
    data, sheet = Urines(write).files("S", [False, True] * 20)
    wells = pd.read_csv(data).melt("sample", var_name="Target", value_name="Ct")
    wells["Plate"] = wells["sample"].str[1:].astype(int) // 2 % len(control_cts)
    controls = pd.DataFrame({"sample": "Positive control", "Target": "PCA3", "Ct": control_cts})
    wells = pd.concat([wells, controls.assign(Plate=controls.index)])
    calibrated(*(write(f"set-up-{n}.csv", own.to_csv(index=False)) for n, own in wells.groupby("Plate")), sheet)


def verdict(path, lot="L1"):
    return next(each.status for each in batch(path, lot=lot, model=MODEL).controls if each.run)


@pytest.mark.parametrize(("ct", "status"), [(25.8, "Passed"), (26.3, "Warning"), (26.4, "Failed")])
def test_the_set_up_plates_give_a_new_lot_its_first_limits(ct, status, run, write):
    set_up_on(write, [24.9, 25, 25.1])  # 25 ± 1.35, since 4.5 of so small an SD would be too tight
    assert verdict(run(ct)) == status
    assert "from the set-up plates" in trends.control_section("L1").charts[0].caption


def test_two_set_up_plates_give_no_limits(run, write):
    set_up_on(write, [24.9, 25.1])
    assert verdict(run(27)) == "No limits yet"


def test_a_lots_own_ten_runs_replace_the_set_up_limits(run, write):
    set_up_on(write, [24, 25, 26])
    for ct in BASELINE:
        save(run(ct))
    assert (verdict(run(26.2)), verdict(run(26.2), lot="L2")) == ("Failed", "Passed")
