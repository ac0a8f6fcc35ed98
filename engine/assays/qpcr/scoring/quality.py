"""The quality rules of a qPCR sample, for the markers that a model needs."""

from collections.abc import Collection, Sequence

from engine.assays.qpcr.markers import REFERENCES
from engine.assays.qpcr.samples import UNDETECTED_CT, QpcrSample, Replicates
from engine.assays.qpcr.wells import Role
from engine.core.errors import listed
from engine.core.options import Choices, Option
from engine.domain.control_limits import ControlRun, Verdict
from engine.domain.finding import Check, Effect, Flag, Status

REFERENCE_CT = Option(
    "reference_ct", "Latest reference Ct", 35.0, "A later ACTB or 18S makes the sample invalid.", low=10, high=50
)
REPLICATE_SD = Option(
    "replicate_sd", "Widest replicate SD", 0.5, "Replicates that differ more are in doubt.", low=0.05, high=10
)
CONTROL_GAP = Option(
    "control_gap",
    "No-template gap, cycles",
    5.0,
    "A signal in the no-template control must come this much later than the sample's.",
    high=30,
)
EARLIEST_CT = Option("earliest_ct", "Earliest plausible Ct", 5.0, "An earlier Ct is in doubt.", high=20)
DETECTION_LIMIT = Option(
    "detection_limit", "Detection limit, Ct", 38.0, "A non-detect may lie anywhere past this Ct.", low=25, high=50
)
LIMITS = (REFERENCE_CT, REPLICATE_SD, DETECTION_LIMIT, CONTROL_GAP, EARLIEST_CT)


class Quality:
    def __init__(
        self, sample: QpcrSample, markers: Sequence[str], limits: Choices, usual: Collection[str] = ()
    ) -> None:
        """`usual` are the markers that the model nearly always saw detected."""
        self.flags: list[Flag] = []
        self.checks: list[Check] = []
        self._sample, self._limits = sample, limits
        self._runs = {run.plate: run for run in sample.runs}
        measured = [sample.markers[name] for name in markers if name in sample.markers]
        raw = [level for level in measured if not self._runs[level.plate].normalised]

        self._presence(markers, measured, usual)
        if sample.normalised and not raw:
            self.checks.append(
                Check("References and controls", "The table is already normalised", "", Status.NOT_ASSESSED)
            )
            return
        bases = [sample.references[level.target] for level in raw] or [sample.references[""]]
        references = list({id(level): level for basis in bases for level in basis.values()}.values())
        self._references(references, [name for name in REFERENCES if any(name not in basis for basis in bases)])
        self._replicates(raw, references)
        self._no_template([*raw, *references])
        self._positive([*raw, *references])

    def _flag(self, code: str, names: Sequence[str], message: str, effect: Effect) -> None:
        if names:
            self.flags.append(Flag(code, message.format(listed(dict.fromkeys(names), 9)), effect))

    def _presence(self, markers: Sequence[str], measured: Sequence[Replicates], usual: Collection[str]) -> None:
        usable = {level.target for level in measured if level.cts or not self._runs[level.plate].normalised}
        missing = [name for name in markers if name not in usable]
        self._flag(
            "marker_missing",
            missing,
            "Not measured: {}. Add the patient's other plate, or run these markers.",
            Effect.INVALID,
        )
        undetected = [level.target for level in measured if level.target in usable and not level.cts]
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

    def _references(self, levels: Sequence[Replicates], absent: Sequence[str]) -> None:
        latest = self._limits.number(REFERENCE_CT)
        failed = [
            f"{name} was not measured, or only on two other plates"
            if len(self._runs) > 2
            else f"{name} was not measured"
            for name in absent
        ]
        failed += [f"{level.target} was not detected" for level in levels if not level.cts]
        failed += [
            f"{level.target} came at Ct {level.ct:.1f}, over {latest:g}"
            for level in levels
            if level.cts and level.ct > latest
        ]
        self._flag(
            "reference_failed",
            failed,
            "Reference {}. Repeat from RNA extraction, or with a new sample.",
            Effect.INVALID,
        )
        found = ", ".join(
            [
                *(f"{level.target} {f'{level.ct:.1f}' if level.cts else 'dark'}" for level in levels),
                *(f"no {name}" for name in absent),
            ]
        )
        self.checks.append(
            Check("Reference Ct", found, f"At most {latest:g}", Status.FAILED if failed else Status.PASSED)
        )

    def _replicates(self, markers: Sequence[Replicates], references: Sequence[Replicates]) -> None:
        widest, earliest = self._limits.number(REPLICATE_SD), self._limits.number(EARLIEST_CT)
        levels = [*markers, *references]
        spreads = {
            level.target: level.spread for level in sorted(levels, key=lambda lv: lv.spread) if len(level.cts) > 1
        }
        wide = [f"{target} (SD {spread:.2f})" for target, spread in spreads.items() if spread > widest + 1e-9]
        partly = [level.target for level in levels if 0 < len(level.cts) < len(level.wells)]
        self._flag("replicate_spread", wide, "Replicates differ widely: {}. All were kept.", Effect.NOTE)
        self._flag(
            "partly_detected", partly, "Some replicates are dark: {}. The mean is of the detected ones.", Effect.NOTE
        )
        self._flag(
            "not_detected",
            [lv.target for lv in markers if not lv.cts],
            f"Not detected, so taken as Ct {UNDETECTED_CT:g}: {{}}.",
            Effect.NOTE,
        )
        early = [level.target for level in levels if any(ct < earliest for ct in level.cts)]
        self._flag(
            "early_ct", early, f"A Ct under {earliest:g} is usually an artefact: {{}}. Check the curve.", Effect.NOTE
        )
        doubtful = [level.target for level in levels if any(well.no_amp and well.ct for well in level.wells)]
        self._flag(
            "no_amp", doubtful, "The instrument gave a Ct but saw no amplification: {}. Check the curve.", Effect.NOTE
        )
        status = Status.WARNING if wide or partly else Status.PASSED if spreads else Status.NOT_ASSESSED
        found = f"Widest SD {max(spreads.values()):.2f}" if spreads else "Some are dark" if partly else "No replicates"
        self.checks.append(Check("Replicates", found, f"SD at most {widest:g}", status))

    def _controls(self, level: Replicates, role: Role) -> list[Replicates]:
        controls = self._runs[level.plate].controls[role]
        return [controls[target] for target in (level.target, "") if target in controls]

    def _no_template(self, levels: Sequence[Replicates]) -> None:
        gap = self._limits.number(CONTROL_GAP)
        failed, late = [], []
        for level in levels:
            # The earliest replicate counts: a mean would let a clean well hide a contaminated one.
            signals = [ct for control in self._controls(level, Role.NO_TEMPLATE) for ct in control.cts]
            if signals and min(signals) < level.ct + gap - 1e-9:
                failed.append(
                    f"{level.target} (Ct {min(signals):.1f}, sample {f'{level.ct:.1f}' if level.cts else 'dark'})"
                )
            elif signals:
                late.append(f"{level.target} (Ct {min(signals):.1f})")
        self._flag("control_warning", late, "The no-template control has a late signal for {}.", Effect.WARN)
        self._flag(
            "control_failed",
            failed,
            "The no-template control has signal for {}. Repeat the plate with fresh reagents.",
            Effect.INVALID,
        )
        covered = sum(bool(self._controls(level, Role.NO_TEMPLATE)) for level in levels)
        found = f"Good for {covered} of {len(levels)}" if covered else "None on the plate"
        status = Status.PASSED if covered == len(levels) else Status.NOT_ASSESSED
        if failed or late:
            found, status = listed(failed or late, 2), Status.FAILED if failed else Status.WARNING
        self.checks.append(Check(Role.NO_TEMPLATE.value, found, f"Dark, or {gap:g} cycles later", status))

    def _positive(self, levels: Sequence[Replicates]) -> None:
        runs = [self._runs[level.plate] for level in levels]
        judged = [run.verdicts(level.target) for run, level in zip(runs, levels, strict=True)]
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
            f"{level.target} (its wells disagree)"
            for level in levels
            if any(
                control.disagrees(self._limits.number(REPLICATE_SD)) for control in self._controls(level, Role.POSITIVE)
            )
        ]
        self._flag("control_warning", warned, "The positive control needs a look: {}.", Effect.WARN)
        if controls and (trouble := runs[0].unjudged):
            self.flags.append(
                Flag("control_unjudged", f"The controls' limits cannot be read. {trouble}", Effect.INVALID)
            )
        covered = sum(map(bool, judged))
        unlimited = sum(any(control.verdict is Verdict.NO_LIMITS for control in each) for each in judged)
        found = f"Good for {covered} of {len(levels)}" if covered else "None on the plate"
        status = Status.PASSED if covered == len(levels) else Status.NOT_ASSESSED
        if rejected:
            found, status = listed(rejected, 1), Status.FAILED
        elif unlimited:
            found, status = f"Detected for {covered} of {len(levels)}", Status.NO_LIMITS
        elif warned:
            found, status = listed(warned, 1), Status.WARNING
        self.checks.append(Check(Role.POSITIVE.value, found, "The lot's Ct limits", status))


def described(control: ControlRun) -> str:
    found = "" if control.ct is None else f"Ct {control.ct:.2f}, "
    return f"{control.target} ({found}{control.reason})"
