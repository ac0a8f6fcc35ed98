from dataclasses import replace

import pytest

from engine.core.errors import InputError
from engine.core.options import Choices
from engine.workflow.quality import examples
from engine.workflow.quality.comparison import comparison_study
from engine.workflow.quality.periodic_review import periodic_review
from engine.workflow.quality.precision import precision_study

LOTS = Choices({"old": "l1", "new": "L2"})


def drifting(year):
    return periodic_review({"qPCR": year}, "2026", True).figures["tests"]["qPCR"]["runs_with_drift"][examples.MODEL]


def test_a_years_lot_shift_and_slow_drift_are_found_and_a_steady_year_is_quiet():
    runs = drifting(examples.year())
    assert 60 < runs[0] <= 70 and runs[-1] > 200 and not [run for run in runs if 110 < run <= 150]
    assert drifting(examples.year(lot_shift=0, slow_drift=0)) == []


def test_a_biased_lot_is_not_accepted():
    shifted = [
        replace(each, features={"Marker": each.features["Marker"] + (each.lot == "L2")}) for each in examples.two_lots()
    ]
    found = comparison_study(shifted, LOTS, True).figures
    assert not found["accepted"] and found["bias"]["Marker"].mean.value == pytest.approx(1.1, abs=0.15)


def test_the_same_sample_id_of_another_patient_is_no_pair():
    others = [replace(each, patient=each.lot) for each in examples.two_lots()]
    with pytest.raises(InputError, match="Run 10 more"):
        comparison_study(others, LOTS, True)


def test_too_few_runs_say_what_to_add_and_withheld_scores_set_no_band():
    cutoffs, repeats = {examples.MODEL: 0.5}, [each for each in examples.repeats() if each.patient == "POOL-NEAR"]
    with pytest.raises(InputError, match="at least 3 runs"):
        precision_study(repeats[:10], cutoffs, False)
    assert precision_study([replace(repeats[0], score=None), *repeats[1:]], cutoffs, False).proposal is None


def test_a_material_far_from_the_cutoff_sets_no_band():
    far = [each for each in examples.repeats() if each.patient != "POOL-NEAR"]
    assert precision_study(far, {examples.MODEL: 0.5}, False).figures["band"] is None
