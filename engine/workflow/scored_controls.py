"""Controls whose call is known. One that gets the other call puts that call in doubt for its whole batch."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from engine.core.errors import listed
from engine.core.jobs import UNWATCHED
from engine.domain.assay import Assay
from engine.domain.context import Context
from engine.domain.finding import CONTROL_UNSCORED, Check, Control, Doubt, Finding, Flag, Status
from engine.domain.model import Model
from engine.domain.sample import Measured, Sample
from engine.domain.sample_info import SampleInfo
from engine.domain.specimen import Specimen
from engine.workflow.inconclusive import inconclusive_flags

SCORED_CONTROLS = "Scored controls"


@dataclass(frozen=True)
class _Scored:
    sample: Sample
    expected: str  # "negative" or "positive"
    call: str  # likewise; empty if it got none
    run: str

    @property
    def status(self) -> Status:
        if self.call:
            return Status.PASSED if self.call == self.expected else Status.FAILED
        # A blank should have too little in it to be scored.
        return Status.WARNING if self.expected == "positive" else Status.NOT_ASSESSED

    @property
    def found(self) -> str:
        return f"Scored {self.call.capitalize()}" if self.call else "Could not be scored"

    @property
    def name(self) -> str:
        return f"the {self.expected} control “{self.sample.id}”"

    def doubt(self, score: float) -> Doubt:
        lowest, highest = (-math.inf, score) if self.call == "positive" else (score, math.inf)
        subject = f"whatever made {self.name} score {self.call.capitalize()}"
        return Doubt(subject, "find the cause, and run the batch again", lowest, highest)

    def batch(self, samples: Sequence[Sample], infos: Mapping[str, SampleInfo]) -> list[Sample]:
        """By the sample sheet's batch column, else by folder. One that is with no sample speaks for all."""
        if self.run and any(infos[each.id].run == self.run for each in samples):
            return [each for each in samples if infos[each.id].run in ("", self.run)]
        folders = self.sample.run_folders
        return [each for each in samples if folders & each.run_folders] or list(samples)


def with_scored_controls(
    assay: Assay[Sample],
    measured: Measured[Sample],
    infos: Mapping[str, SampleInfo],
    model: Model,
    context: Context,
    findings: Sequence[Finding],
    controls: Sequence[Control],
) -> tuple[list[Finding], list[Control]]:
    nobody = {sample.id: SampleInfo(Specimen(sample.id)) for sample in measured.known}
    found, _ = assay.assess(Measured(list(measured.known)), nobody, model, context, UNWATCHED)
    scored = [
        _Scored(sample, known.expected, _call(finding, model, known.expected), known.run)
        for (sample, known), finding in zip(measured.known.items(), found, strict=True)
    ]
    beside: dict[str, list[_Scored]] = {sample.id: [] for sample in measured.samples}
    for control in scored:
        for sample in control.batch(measured.samples, infos) if control.status is not Status.NOT_ASSESSED else ():
            beside[sample.id].append(control)
    shown = {control.target for control in controls}
    states = [
        Control(
            assay.key, c.sample.sources[0], "", f"{c.expected.capitalize()} control", c.sample.id, c.found, c.status
        )
        for c in scored
        if c.call or c.sample.id not in shown
    ]
    return [_beside(finding, beside[finding.sample]) for finding in findings], [*controls, *states]


def _call(finding: Finding, model: Model, expected: str) -> str:
    reference = model.card.references.get(finding.part)
    if reference is None or finding.score is None or any(flag.effect.blocks for flag in finding.flags):
        return ""
    call = "positive" if reference.is_positive(finding.score) else "negative"
    if (expected, call) == ("positive", "negative"):  # noise would explain the miss, and excuses no other
        return call
    return "" if inconclusive_flags(finding.score, finding.doubts, reference) else call


def _beside(finding: Finding, controls: Sequence[_Scored]) -> Finding:
    if not controls:
        return finding
    failed = [control for control in controls if control.status is Status.FAILED]
    unscored = [control for control in controls if control.status is Status.WARNING]
    shown = failed or unscored or controls
    found = listed((f"{control.sample.id}: {control.found.lower()}" for control in shown), 3)
    check = Check(SCORED_CONTROLS, found, "Each gets its known call", shown[0].status)
    one_of_each = {control.expected: control for control in failed}.values()
    doubts = [control.doubt(finding.score) for control in one_of_each] if finding.score is not None else []
    flags = []
    if unscored:
        message = f"There is no call for {unscored[0].name}, so it does not show that this batch could find cancer."
        flags.append(Flag(CONTROL_UNSCORED, message))
    return replace(
        finding, checks=(*finding.checks, check), doubts=(*finding.doubts, *doubts), flags=(*finding.flags, *flags)
    )
