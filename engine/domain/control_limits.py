"""Judging a positive control against fixed limits for its target and reagent lot."""

import math
import statistics
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from enum import StrEnum

BASELINE_RUNS = 10
# An SD from ten runs is rough, and a run has eleven targets: at 3 SD, one good run in five would be rejected.
REJECTING_SDS = 4.5
LEAST_SD = 0.2
_OUTER_THIRD = 2 / 3
_GROSS_CYCLES, _RUNS_TO_TELL_GROSS = 3, 3
# A control this near the detection limit is dying, and a patient's weaker signal would be lost altogether.
_CLEAR_OF_DETECTION_LIMIT = 3
# A few plates say little of the SD, so the first limits reach no less and no further than this, in cycles.
_SET_UP_PLATES, _SET_UP_REACH = 3, (1.35, 2)


class Verdict(StrEnum):
    ACCEPTED = "accepted"
    NO_LIMITS = "no_limits"
    WARNING = "warning"
    REJECTED = "rejected"


@dataclass(frozen=True)
class ControlLimits:
    target: str
    lot: str
    low: float
    high: float
    typed_by: str = ""  # "" if they were frozen from the lot's first runs
    from_set_up: bool = field(default=False, compare=False)  # they stand in until the lot has its own

    def __str__(self) -> str:
        return f"{self.low:.2f}–{self.high:.2f}"

    def place(self, ct: float) -> float:
        """0 in the middle, and ±1 at the limits."""
        return round((2 * ct - self.low - self.high) / (self.high - self.low), 9)


@dataclass(frozen=True)
class ControlRun:
    """One target's positive control on one plate, and what was made of it."""

    sha256: str
    sheet: str
    target: str
    ct: float | None  # None if it was not detected
    wells: tuple[str, ...] = ()
    lot: str = ""
    verdict: Verdict = Verdict.NO_LIMITS
    reason: str = ""
    limits: ControlLimits | None = None

    @property
    def plate(self) -> tuple[str, str]:
        return self.sha256, self.sheet

    @property
    def is_provisional(self) -> bool:
        """No lot was named, so it met another lot's limits. Naming the lot has it judged again."""
        return self.limits is not None and lot_key(self.limits.lot) != lot_key(self.lot)


def lot_key(lot: str) -> str:
    return "".join(lot.split()).casefold()


def set_up_limits(runs: Iterable[ControlRun]) -> list[ControlLimits]:
    """The first limits, from the positive controls of the plates that a test was set up on."""
    by_target: dict[str, list[ControlRun]] = defaultdict(list)
    for run in runs:
        if run.verdict is not Verdict.REJECTED:
            by_target[run.target].append(run)
    limits = []
    for target, own in by_target.items():
        if len(cts := _accepted_cts(own, set())) >= _SET_UP_PLATES:
            least, most = _SET_UP_REACH
            mean, reach = statistics.fmean(cts), min(max(REJECTING_SDS * statistics.stdev(cts), least), most)
            limits.append(ControlLimits(target, "", round(mean - reach, 2), round(mean + reach, 2), from_set_up=True))
    return limits


def _accepted_cts(runs: Sequence[ControlRun], rejected_plates: set[tuple[str, str]]) -> list[float]:
    """Without gross failures, which the first runs of a lot have nothing to be caught by."""
    cts = [run.ct for run in runs if run.ct is not None and run.plate not in rejected_plates]
    middle = statistics.median(cts or [0])
    return [ct for ct in cts if abs(ct - middle) <= _GROSS_CYCLES]


def _judged(
    run: ControlRun, limits: ControlLimits | None, before: Sequence[ControlRun], accepted: list[float]
) -> ControlRun:
    def found(verdict: Verdict, reason: str = "") -> ControlRun:
        return replace(run, verdict=verdict, reason=reason, limits=limits)

    if run.ct is None:
        return found(Verdict.REJECTED, "not detected")
    if limits is None:
        usual = statistics.median(accepted) if len(accepted) >= _RUNS_TO_TELL_GROSS else run.ct
        if abs(run.ct - usual) > _GROSS_CYCLES:
            return found(Verdict.REJECTED, f"over {_GROSS_CYCLES} cycles from the {usual:.1f} of the lot's other runs")
        return found(Verdict.NO_LIMITS)
    place = limits.place(run.ct)
    if abs(place) > 1:
        whose = ", the set-up plates' limits (a lot that differs needs its own, under qPCR controls in History)"
        return found(Verdict.REJECTED, f"outside {limits}{whose if limits.from_set_up else ''}")
    if abs(place) <= _OUTER_THIRD:
        return found(Verdict.ACCEPTED)
    side = 1 if place > 0 else -1
    if sum(each.ct is not None and side * limits.place(each.ct) > _OUTER_THIRD for each in before[-2:]) == 2:
        return found(Verdict.REJECTED, f"near the same end of {limits} for the third run in a row")
    return found(Verdict.WARNING, f"near an end of {limits}")


def _unless_dying(run: ControlRun, detection_limit: float) -> ControlRun:
    if run.ct is None or run.ct < detection_limit - _CLEAR_OF_DETECTION_LIMIT:
        return run
    if run.verdict is Verdict.REJECTED and not run.is_provisional:
        return run
    reason = f"within {_CLEAR_OF_DETECTION_LIMIT} cycles of the detection limit, Ct {detection_limit:g}"
    return replace(run, verdict=Verdict.REJECTED, reason=reason, limits=None)


@dataclass
class ControlHistory:
    """What is known of a lot's controls before a batch is scored. It grows as the batch's plates are judged."""

    lot: str | None = ""  # None to judge nothing anew, as in a cohort of many lots
    runs: Iterable[ControlRun] = ()  # the lot's, the oldest first
    limits: Iterable[ControlLimits] = ()  # of every lot; of a target and lot, the last is in force
    stored: Mapping[tuple[str, str], Sequence[ControlRun]] = field(default_factory=dict)  # by plate, the latest first
    trouble: str = ""  # why the record could not be read
    set_up: Mapping[str, ControlLimits] = field(default_factory=dict)  # by target, for a lot with none of its own

    def __post_init__(self) -> None:
        self.frozen: list[ControlLimits] = []  # new, by the runs judged here
        self._in_force = {(each.target, lot_key(each.lot)): each for each in self.limits}
        self._latest = {each.target: each for each in self.limits}
        self._runs: dict[str, list[ControlRun]] = defaultdict(list)
        self._rejected_plates: set[tuple[str, str]] = set()
        self._remember(list(self.runs))

    def judge(
        self,
        plate: tuple[str, str],
        controls: Sequence[ControlRun],
        detection_limit: Callable[[str], float] = lambda target: math.inf,
    ) -> list[ControlRun]:
        """A plate's controls with their verdicts. A rejection stands even if its wells have since been excluded."""
        stored = self.stored.get(plate, ())
        present = {control.target for control in controls}
        gone = {run.target: run for run in stored if run.verdict is Verdict.REJECTED and run.target not in present}
        judged = [self._verdict(run, [each for each in stored if each.target == run.target]) for run in controls]
        judged = [_unless_dying(run, detection_limit(run.target)) for run in judged]
        self._remember([run for run in judged if run not in stored])
        return [*judged, *gone.values()]

    def _verdict(self, run: ControlRun, earlier: Sequence[ControlRun]) -> ControlRun:
        for old in earlier:
            # Other wells altogether mean that the plate's layout was wrong, and the control was never read.
            same_wells = not (old.wells and run.wells) or not set(old.wells).isdisjoint(run.wells)
            if old.verdict is Verdict.REJECTED and same_wells and not old.is_provisional:
                return old
        lot = self.lot or (earlier[0].lot if earlier else "")
        in_lot = [old for old in earlier if lot_key(old.lot) == lot_key(lot)]
        if same := next((old for old in in_lot if _same_ct(old.ct, run.ct)), None):
            return same
        run = replace(run, lot=lot)
        if in_lot:  # its wells have changed. The limits of today may hold it, so it meets those that it met before.
            return _judged(run, in_lot[0].limits, (), [])
        if self.lot is None:
            return _judged(run, None, (), [])
        limits = self._in_force.get((run.target, lot_key(lot))) or (None if lot else self._latest.get(run.target))
        if limits is None and run.target in self.set_up:
            limits = replace(self.set_up[run.target], lot=lot)
        before = self._runs[run.target]
        accepted = [] if limits else _accepted_cts(before, self._rejected_plates)
        run = _judged(run, limits, before, accepted)
        other = self._latest.get(run.target)
        first_of_lot = run.verdict is Verdict.NO_LIMITS and len(accepted) < _RUNS_TO_TELL_GROSS
        if first_of_lot and other and run.ct and not other.low - _GROSS_CYCLES <= run.ct <= other.high + _GROSS_CYCLES:
            return replace(run, reason=f"far from the {other} of an earlier lot")  # as when the lot is mistyped
        return run

    def _remember(self, runs: Sequence[ControlRun]) -> None:
        self._rejected_plates.update(run.plate for run in runs if run.verdict is Verdict.REJECTED)
        for run in runs:
            if self.lot is not None and lot_key(run.lot) == lot_key(self.lot) and not run.is_provisional:
                own = self._runs[run.target]
                if run.plate in self.stored:
                    own[:] = [each for each in own if each.plate != run.plate]
                own.append(run)
        for target in dict.fromkeys(run.target for run in runs):
            self._freeze(target)

    def _freeze(self, target: str) -> None:
        key = (target, lot_key(self.lot or ""))
        cts = [] if key in self._in_force else _accepted_cts(self._runs[target], self._rejected_plates)[:BASELINE_RUNS]
        if len(cts) == BASELINE_RUNS:
            mean, reach = statistics.fmean(cts), REJECTING_SDS * max(statistics.stdev(cts), LEAST_SD)
            self._in_force[key] = ControlLimits(target, self.lot or "", round(mean - reach, 2), round(mean + reach, 2))
            self.frozen.append(self._in_force[key])


def _same_ct(first: float | None, second: float | None) -> bool:
    return first == second or (first is not None and second is not None and abs(first - second) < 1e-6)
