"""How each plate's controls stand."""

from collections.abc import Iterator, Sequence

from engine.assays.qpcr.limits import CONTROL_GAP, REPLICATE_SD
from engine.assays.qpcr.samples import ALL_TARGETS, GroupedPlate, Replicates
from engine.assays.qpcr.wells import KEY, Role
from engine.core.options import Choices
from engine.domain.control_limits import ControlRun, Verdict
from engine.domain.finding import Control, Status

_STATUSES = {
    Verdict.ACCEPTED: Status.PASSED,
    Verdict.NO_LIMITS: Status.NO_LIMITS,
    Verdict.WARNING: Status.WARNING,
    Verdict.REJECTED: Status.FAILED,
}


def control_states(runs: Sequence[GroupedPlate], limits: Choices) -> Iterator[Control]:
    for run in (run for run in runs if not run.normalised):
        no_template = [_no_template(run, replicates, limits) for replicates in run.controls[Role.NO_TEMPLATE].values()]
        positive = [_positive(run, control, limits) for control in run.judged]
        for role, states in ((Role.NO_TEMPLATE, no_template), (Role.POSITIVE, positive)):
            yield from states or [_state(run, role, "", "None on the plate", Status.NOT_ASSESSED)]


def _state(
    run: GroupedPlate, role: Role, target: str, found: str, status: Status, judged: ControlRun | None = None
) -> Control:
    return Control(KEY, run.plate.file, run.plate.title, role.value, target or ALL_TARGETS, found, status, judged)


def _no_template(run: GroupedPlate, control: Replicates, limits: Choices) -> Control:
    if not control.cts:
        return _state(run, Role.NO_TEMPLATE, control.target, "Undetected", Status.PASSED)
    ct = min(control.cts)
    patients = (
        replicates for own in run.patients.values() for name, replicates in own.items() if control.target in (name, "")
    )
    too_close = any(replicates.is_too_near(ct, limits.number(CONTROL_GAP)) for replicates in patients)
    return _state(run, Role.NO_TEMPLATE, control.target, f"Ct {ct:.1f}", Status.FAILED if too_close else Status.WARNING)


def _positive(run: GroupedPlate, control: ControlRun, limits: Choices) -> Control:
    status = _STATUSES[control.verdict]
    found = [] if control.ct is None else [f"Ct {control.ct:.2f}"]
    if control.reason or control.limits:
        found.append(control.reason or f"within {control.limits}")
    wells = run.controls[Role.POSITIVE].get("" if control.target == ALL_TARGETS else control.target)
    if status is not Status.FAILED and wells and wells.disagrees(limits.number(REPLICATE_SD)):
        status, found = Status.WARNING, [*found, "its wells disagree"]
    words = ", ".join(found)
    if run.unjudged:
        return _state(run, Role.POSITIVE, control.target, words, Status.NOT_ASSESSED)
    return _state(run, Role.POSITIVE, control.target, words[0].upper() + words[1:], status, control)
