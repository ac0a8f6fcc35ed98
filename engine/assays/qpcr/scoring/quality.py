"""The quality rules of a qPCR sample, for the markers that a model needs."""

from collections.abc import Collection, Sequence

from engine.assays.qpcr.limits import CONTROL_GAP, EARLIEST_CT, REFERENCE_CT, REPLICATE_SD
from engine.assays.qpcr.markers import REFERENCES
from engine.assays.qpcr.samples import UNDETECTED_CT, QpcrSample, Replicates
from engine.assays.qpcr.wells import Role
from engine.core.errors import listed
from engine.core.options import Choices
from engine.domain.control_limits import ControlRun, Verdict
from engine.domain.finding import CONTROL_MISSING, Check, Effect, Flag, Status

_UNPROVEN = "Nothing shows that the run worked."


class Quality:
    def __init__(
        self,
        sample: QpcrSample,
        markers: Sequence[str],
        limits: Choices,
        usual: Collection[str] = (),
        undetected_ct: float = UNDETECTED_CT,
    ) -> None:
        """`usual` are the markers that the model nearly always saw detected."""
        self.flags: list[Flag] = []
        self.checks: list[Check] = []
        self._sample, self._limits, self._undetected_ct = sample, limits, undetected_ct
        self._runs = {run.plate: run for run in sample.runs}
        measured = [sample.markers[name] for name in markers if name in sample.markers]
        raw = [replicates for replicates in measured if not self._runs[replicates.plate].normalised]

        self._presence(markers, measured, usual)
        if sample.normalised and not raw:
            self.checks.append(
                Check("References and controls", "The table is already normalised", "", Status.NOT_ASSESSED)
            )
            self.flags.append(Flag(CONTROL_MISSING, f"A normalised table holds no controls. {_UNPROVEN}"))
            return
        bases = [sample.references[replicates.target] for replicates in raw] or [sample.references[""]]
        references = list({id(replicates): replicates for basis in bases for replicates in basis.values()}.values())
        self._references(references, [name for name in REFERENCES if any(name not in basis for basis in bases)])
        self._replicates(raw, references)
        self._no_template([*raw, *references])
        self._positive([*raw, *references])
        self._missing_controls([*measured, *references])

    def _flag(self, code: str, names: Sequence[str], message: str, effect: Effect) -> None:
        if names:
            self.flags.append(Flag(code, message.format(listed(dict.fromkeys(names), 9)), effect))

    def _presence(self, markers: Sequence[str], measured: Sequence[Replicates], usual: Collection[str]) -> None:
        usable = {
            replicates.target
            for replicates in measured
            if replicates.cts or not self._runs[replicates.plate].normalised
        }
        missing = [name for name in markers if name not in usable]
        self._flag(
            "marker_missing",
            missing,
            "Not measured: {}. Add the patient's other plate, or run these markers.",
            Effect.INVALID,
        )
        undetected = [
            replicates.target for replicates in measured if replicates.target in usable and not replicates.cts
        ]
        surprising = [name for name in undetected if name in usual]
        self._flag(
            "markers_undetected",
            surprising if len(surprising) > 1 else [],
            "The model nearly always saw {} detected, and here none of them is. "
            "Reverse transcription may have failed, or the RNA is too dilute: repeat from RNA extraction.",
            Effect.NO_CALL,
        )
        status = Status.FAILED if missing or len(surprising) > 1 else Status.WARNING if surprising else Status.PASSED
        found = f"{len(usable)} of {len(markers)}" + (f", {len(undetected)} not detected" if undetected else "")
        self.checks.append(Check("Markers measured", found, "All", status))
        left_out = [
            note for run in self._sample.runs for owner in (self._sample.id, "") for note in run.left_out.get(owner, ())
        ]
        self._flag("well_excluded", left_out, "{}.", Effect.NOTE)

    def _references(self, targets: Sequence[Replicates], absent: Sequence[str]) -> None:
        latest = self._limits.number(REFERENCE_CT)
        failed = [
            f"{name} was not measured, or only on two other plates"
            if len(self._runs) > 2
            else f"{name} was not measured"
            for name in absent
        ]
        failed += [f"{replicates.target} was not detected" for replicates in targets if not replicates.cts]
        failed += [
            f"{replicates.target} came at Ct {replicates.ct:.1f}, over {latest:g}"
            for replicates in targets
            if replicates.cts and replicates.ct > latest
        ]
        self._flag(
            "reference_failed",
            failed,
            "Reference {}. Repeat from RNA extraction, or with a new sample.",
            Effect.INVALID,
        )
        found = ", ".join(
            [
                *(f"{replicates.target} {_shown_ct(replicates)}" for replicates in targets),
                *(f"no {name}" for name in absent),
            ]
        )
        self.checks.append(
            Check("Reference Ct", found, f"At most {latest:g}", Status.FAILED if failed else Status.PASSED)
        )

    def _replicates(self, markers: Sequence[Replicates], references: Sequence[Replicates]) -> None:
        widest, earliest = self._limits.number(REPLICATE_SD), self._limits.number(EARLIEST_CT)
        targets = [*markers, *references]
        spreads = {
            replicates.target: replicates.spread
            for replicates in sorted(targets, key=lambda each: each.spread)
            if len(replicates.cts) > 1
        }
        wide = [f"{target} (SD {spread:.2f})" for target, spread in spreads.items() if spread > widest + 1e-9]
        partly = [replicates.target for replicates in targets if 0 < len(replicates.cts) < len(replicates.wells)]
        self._flag("replicate_spread", wide, "Replicates differ widely: {}. All were kept.", Effect.NOTE)
        self._flag(
            "partly_detected",
            partly,
            "Some replicates are undetected: {}. The mean is of the detected ones.",
            Effect.NOTE,
        )
        self._flag(
            "not_detected",
            [each.target for each in markers if not each.cts],
            f"Not detected, so taken as Ct {self._undetected_ct:g}: {{}}.",
            Effect.NOTE,
        )
        early = [replicates.target for replicates in targets if any(ct < earliest for ct in replicates.cts)]
        self._flag(
            "early_ct", early, f"A Ct under {earliest:g} is usually an artefact: {{}}. Check the curve.", Effect.NOTE
        )
        doubtful = [
            replicates.target for replicates in targets if any(well.no_amp and well.ct for well in replicates.wells)
        ]
        self._flag(
            "no_amp", doubtful, "The instrument gave a Ct but saw no amplification: {}. Check the curve.", Effect.NOTE
        )
        status = Status.WARNING if wide or partly else Status.PASSED if spreads else Status.NOT_ASSESSED
        found = (
            f"Widest SD {max(spreads.values()):.2f}"
            if spreads
            else "Some are undetected"
            if partly
            else "No replicates"
        )
        self.checks.append(Check("Replicates", found, f"SD at most {widest:g}", status))

    def _controls(self, replicates: Replicates, role: Role) -> list[Replicates]:
        controls = self._runs[replicates.plate].controls[role]
        return [controls[target] for target in (replicates.target, "") if target in controls]

    def _missing_controls(self, targets: Sequence[Replicates]) -> None:
        lacking = []
        for role, name in ((Role.POSITIVE, "positive"), (Role.NO_TEMPLATE, "no-template")):
            # A well that names no target was one reaction, and cannot vouch for all of them.
            bare = [each.target for each in targets if each.target not in self._runs[each.plate].controls[role]]
            if bare:
                whose = "" if len(bare) == len(targets) else f" for {listed(dict.fromkeys(bare), 9)}"
                lacking.append(f"no {name} control{whose}")
        if lacking:
            self.flags.append(Flag(CONTROL_MISSING, f"The plate has {' and '.join(lacking)}. {_UNPROVEN}"))

    def _no_template(self, targets: Sequence[Replicates]) -> None:
        gap = self._limits.number(CONTROL_GAP)
        failed, late = [], []
        for replicates in targets:
            # The earliest replicate counts: a mean would let a clean well hide a contaminated one.
            signals = [ct for control in self._controls(replicates, Role.NO_TEMPLATE) for ct in control.cts]
            if signals and replicates.is_too_near(min(signals), gap):
                failed.append(f"{replicates.target} (Ct {min(signals):.1f}, sample {_shown_ct(replicates)})")
            elif signals:
                late.append(f"{replicates.target} (Ct {min(signals):.1f})")
        self._flag("control_warning", late, "The no-template control has a late signal for {}.", Effect.WARN)
        self._flag(
            "control_failed",
            failed,
            "The no-template control has signal for {}. Repeat the plate with fresh reagents.",
            Effect.INVALID,
        )
        covered = sum(bool(self._controls(replicates, Role.NO_TEMPLATE)) for replicates in targets)
        found = f"Good for {covered} of {len(targets)}" if covered else "None on the plate"
        status = Status.PASSED if covered == len(targets) else Status.NOT_ASSESSED
        if failed or late:
            found, status = listed(failed or late, 2), Status.FAILED if failed else Status.WARNING
        self.checks.append(Check(Role.NO_TEMPLATE.value, found, f"No signal, or {gap:g} cycles later", status))

    def _positive(self, targets: Sequence[Replicates]) -> None:
        runs = [self._runs[replicates.plate] for replicates in targets]
        judged = [run.verdicts(replicates.target) for run, replicates in zip(runs, targets, strict=True)]
        controls = list(dict.fromkeys(control for each in judged for control in each))
        rejected = [described(control) for control in controls if control.verdict is Verdict.REJECTED]
        advice = "Check the reagents and repeat the plate."
        if borrowed := next((c.limits for c in controls if c.limits and c.is_provisional), None):
            advice = (
                f"No reagent lot was named, so these are the limits of lot {borrowed.lot}. "
                "Name the lot; if it is that one, repeat the plate."
            )
        if rejected:
            self.flags.append(
                Flag(
                    "control_failed",
                    f"The positive control rejects this run: {listed(rejected, 3)}. {advice}",
                    Effect.INVALID,
                )
            )
        warned = [
            described(control) for control in controls if control.reason and control.verdict is not Verdict.REJECTED
        ]
        warned += [
            f"{replicates.target} (its wells disagree)"
            for replicates in targets
            if any(
                control.disagrees(self._limits.number(REPLICATE_SD))
                for control in self._controls(replicates, Role.POSITIVE)
            )
        ]
        self._flag("control_warning", warned, "The positive control needs a look: {}.", Effect.WARN)
        if controls and (trouble := runs[0].unjudged):
            self.flags.append(
                Flag("control_unjudged", f"The controls' limits cannot be read. {trouble}", Effect.INVALID)
            )
        covered = sum(map(bool, judged))
        unlimited = sum(any(control.verdict is Verdict.NO_LIMITS for control in each) for each in judged)
        found = f"Good for {covered} of {len(targets)}" if covered else "None on the plate"
        status = Status.PASSED if covered == len(targets) else Status.NOT_ASSESSED
        if rejected:
            found, status = listed(rejected, 1), Status.FAILED
        elif unlimited:
            found, status = f"Detected for {covered} of {len(targets)}", Status.NO_LIMITS
        elif warned:
            found, status = listed(warned, 1), Status.WARNING
        self.checks.append(Check(Role.POSITIVE.value, found, "The lot's Ct limits", status))


def described(control: ControlRun) -> str:
    found = "" if control.ct is None else f"Ct {control.ct:.2f}, "
    return f"{control.target} ({found}{control.reason})"


def _shown_ct(replicates: Replicates) -> str:
    return f"{replicates.ct:.1f}" if replicates.cts else "undetected"
