"""Synthetic results for each study, so that a lab can see its report before it has the data."""

from dataclasses import replace
from datetime import date, timedelta

import numpy as np

from engine.domain.control_limits import ControlLimits, ControlRun, Verdict
from engine.domain.observation import DatedControl, Observation, Period
from engine.domain.result import Call
from engine.stats.trees import logistic

MODEL, CUTOFF = "synthetic model", 0.5
LOTS = ("L1", "L2")


def _result(run: int, sample: str, patient: str, level: float, lot: str = LOTS[0]) -> Observation:
    score = float(logistic(np.array(level)))
    call = Call.DEMO_POSITIVE if score >= CUTOFF else Call.DEMO_NEGATIVE
    day, checks = str(date(2026, 1, 1) + timedelta(run * 364 // 250)), [("Reference Ct", "Passed")]
    return Observation(run, day, sample, patient, MODEL, call, score, {"Marker": level - 10}, checks, lot)


def repeats() -> list[Observation]:
    """Three materials, five times in each of five runs."""
    random = np.random.default_rng(1)
    return [
        _result(run, f"DEMO-{name}-{copy}", f"POOL-{name}", level + shift + random.normal(0, 0.2))
        for run, shift in enumerate(random.normal(0, 0.15, 5), start=1)
        for name, level in (("LOW", -1.5), ("NEAR", 0.25), ("HIGH", 2))
        for copy in range(5)
    ]


def two_lots() -> list[Observation]:
    random = np.random.default_rng(2)
    levels = random.normal(0, 1.5, 20)
    return [
        _result(run, f"DEMO-{number}", "", level + 0.1 * run + random.normal(0, 0.15), lot)
        for run, lot in enumerate(LOTS, start=1)
        for number, level in enumerate(levels)
    ]


def year(seed: int = 3, lot_shift: float = 0.75, slow_drift: float = 1) -> Period:
    """250 runs of 12. Runs 61 to 100 use a shifted lot, and a drift builds from run 151. Both are in patients' SDs."""
    random, results, positives = np.random.default_rng(seed), [], []
    for run in range(1, 251):
        lot = LOTS[1] if 60 < run <= 100 else LOTS[0]
        shift = lot_shift * (lot == LOTS[1]) - slow_drift * max(0, run - 150) / 100
        own = [_result(run, f"DEMO-{run}-{n}", "", 1.5 * random.normal(shift - 0.3), lot) for n in range(12)]
        limits = ControlLimits("Marker", lot, 24.1, 25.9)
        ct = random.normal(25 - 0.7 * shift, 0.2)
        verdict = Verdict.ACCEPTED if limits.low <= ct <= limits.high else Verdict.REJECTED
        reason = "" if verdict is Verdict.ACCEPTED else f"outside {limits}"
        control = ControlRun(str(run), "", "Marker", ct, (), lot, verdict, reason, limits)
        positives.append(DatedControl(own[0].day, control, run, [each.sample for each in own]))
        results += [replace(each, call=Call.INVALID, score=None) for each in own] if reason else own
    return Period(results, positives=positives)
