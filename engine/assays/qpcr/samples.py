"""From plates to each patient's -ΔCt: replicates, references, and patients who span plates."""

import math
import statistics
from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, partial

from engine.assays.qpcr.layout import Layout
from engine.assays.qpcr.layout_matching import LayoutMatching
from engine.assays.qpcr.limits import detection_limit
from engine.assays.qpcr.markers import REFERENCES, marker_name
from engine.assays.qpcr.wells import HIGHEST_CT, KEY, Plate, Role, Well, WellState
from engine.core.errors import InputError, Question, counted, listed
from engine.domain.context import Context
from engine.domain.control_limits import ControlHistory, ControlRun
from engine.domain.finding import Replicate
from engine.domain.reading import Reading, of_kind
from engine.domain.result import is_example
from engine.domain.sample import Measured, Sample

UNDETECTED_CT = 50.0  # the paper's cycle count
ALL_TARGETS = "All targets"  # what a control with no target of its own is for
_STRAY_SD = 0.5


@dataclass(frozen=True, eq=False)
class Replicates:
    """The replicates of one target on one plate. Their figures are kept, so ask for none until all wells are in."""

    target: str
    plate: Plate
    wells: list[Well] = field(default_factory=list)

    @cached_property
    def cts(self) -> list[float]:
        return [well.ct for well in self.wells if well.ct is not None]

    @cached_property
    def ct(self) -> float:
        cts = self.cts
        return math.fsum(cts) / len(cts) if cts else UNDETECTED_CT

    @cached_property
    def spread(self) -> float:
        cts, mean = self.cts, self.ct
        return math.sqrt(math.fsum((ct - mean) ** 2 for ct in cts) / (len(cts) - 1)) if len(cts) > 1 else 0

    def is_too_near(self, blank_ct: float, gap: float) -> bool:
        return blank_ct < self.ct + gap - 1e-9

    def disagrees(self, widest_sd: float) -> bool:
        return 0 < len(self.cts) < len(self.wells) or self.spread > widest_sd + 1e-9


@dataclass(frozen=True, eq=False)
class GroupedPlate:
    """A plate's wells, sorted by whose they are and what they measure."""

    plate: Plate
    normalised: bool
    patients: dict[str, dict[str, Replicates]]
    controls: dict[Role, dict[str, Replicates]]  # a control with no target is under ""
    left_out: dict[str, list[str]]  # by sample; a control's under ""
    judged: Sequence[ControlRun] = ()  # its positive controls
    unjudged: str = ""  # why they could not be judged
    readings: dict[str, list[Replicate]] = field(default_factory=dict)  # by sample, whether they count or not

    def verdicts(self, target: str) -> list[ControlRun]:
        return [control for control in self.judged if control.target in (target, ALL_TARGETS)]


@dataclass(frozen=True, kw_only=True, eq=False)
class QpcrSample(Sample):
    runs: Sequence[GroupedPlate]
    markers: dict[str, Replicates]
    references: dict[str, dict[str, Replicates]]  # for each marker, and under "" for the sample as a whole
    values: dict[str, float]
    adjustments: tuple[str, ...]
    stored_plate: str = ""  # from the record, which keeps none of the plate's other wells

    @property
    def normalised(self) -> bool:
        return any(run.normalised for run in self.runs)

    def is_raw(self, marker: str) -> bool:
        """It came as Ct values, and not already normalised."""
        return not any(run.normalised and run.plate is self.markers[marker].plate for run in self.runs)

    def reference_ct(self, marker: str) -> float:
        return self.values[marker] + self.markers[marker].ct

    @property
    def plate(self) -> str:
        plates = [run.plate for run in self.runs]
        is_plate = any(plate.sheet or plate.is_export or (plate.wells and plate.wells[0].position) for plate in plates)
        return " ".join(sorted(plate.key for plate in plates)) if is_plate else self.stored_plate

    @property
    def covariates(self) -> dict[str, float]:
        cts = [self.reference_ct(name) for name in self.values if self.is_raw(name)]
        return {"reference Ct": float(cts[0])} if cts else {}

    def fingerprint_values(self) -> list[float]:
        return sorted(self.values.values())


def _readings(plate: Plate) -> frozenset[object]:
    """Of the wells with a place, since only those can be known again."""
    return frozenset(
        (w.position, w.sample, w.target, w.ct and round(w.ct, 2), w.state, w.role)
        for w in plate.wells
        if w.position and (w.ct or (w.sample and w.target))
    )


def _once_each(plates: Sequence[Plate]) -> list[Plate]:
    """A run may be exported as several files or sheets. The same Cts in the same wells, named alike, are no retest."""
    exports = [plate for plate in plates if plate.is_export and not plate.edited]
    readings = {plate: _readings(plate) for plate in exports} if len(exports) > 1 else {}
    holding: dict[object, list[Plate]] = defaultdict(list)  # the kept plates that have each reading
    repeats = set()
    for plate in sorted(readings, key=lambda plate: -len(readings[plate])):
        cts = [well for well in plate.wells if well.ct]
        known_again = cts and all(well.position for well in cts)
        rivals = min((holding[reading] for reading in readings[plate]), key=len) if known_again else []
        if any((len(cts) > 8 or other.file == plate.file) and readings[plate] <= readings[other] for other in rivals):
            repeats.add(plate)
        else:
            for reading in readings[plate]:
                holding[reading].append(plate)
    return [plate for plate in plates if plate not in repeats]


def named_plates(readings: Sequence[Reading], answers: Mapping[str, str]) -> tuple[list[Plate], list[InputError]]:
    plates, layouts = _once_each(of_kind(readings, Plate)), of_kind(readings, Layout)
    matching, named, problems = LayoutMatching(plates, layouts, answers), [], []
    for plate in plates:
        try:
            named.append(matching.laid_out(plate))
        except InputError as problem:
            problems.append(problem)
    if layouts and not plates:
        problems.append(
            InputError(f"{layouts[0].title} lists wells but no Ct (Cq) values. Add the run's results export.")
        )
    return named, problems


def measure(
    readings: Sequence[Reading], blanks: Collection[str], context: Context
) -> tuple[Measured[QpcrSample], list[GroupedPlate]]:
    """`blanks` are the samples that the sample sheet calls negative controls."""
    plates, problems = named_plates(readings, context.answers)
    runs, notes = [], []
    for plate in plates:
        try:
            runs.append(_run(plate, blanks, context))
        except InputError as problem:
            problems.append(problem)
        unnamed = [
            w.position or "?"
            for w in plate.wells
            if w.ct and w.counts and w.role is Role.SAMPLE and not (w.sample and w.target)
        ]
        if unnamed:
            notes.append(
                f"{plate.title}: {counted(len(unnamed), 'well')} with a Ct but no sample or target: {listed(unnamed)}."
            )
        if runs and runs[-1].plate is plate and not runs[-1].patients:
            notes.append(f"{plate.title} holds only controls and standards.")
    runs = _with_verdicts(runs, context)
    used = {file for plate in plates for file in plate.layout_files}
    notes += [
        f"{each.title} was not applied to any plate."
        for each in of_kind(readings, Layout)
        if each.file not in used and not problems
    ]

    runs_of: dict[str, list[GroupedPlate]] = defaultdict(list)
    for run in runs:
        for sample in run.patients:
            runs_of[sample].append(run)
    samples = []
    retests: dict[tuple[Plate, ...], list[str]] = defaultdict(list)
    for sample, own in runs_of.items():
        try:
            samples.append(_join(sample, own, context.answers))
        except _Retest as retest:
            retests[retest.plates].append(sample)
    for rivals, ids in retests.items():
        message = (
            f"{listed(ids)}: the same marker was measured in "
            f"{' and in '.join(plate.title for plate in rivals)}. Which counts? Use only one."
        )
        problems.append(Question(message, _retest_key(rivals), {plate.key: plate.title for plate in rivals}))
    return Measured(samples, problems, notes), runs


def grouped(plate: Plate, context: Context) -> GroupedPlate:
    """One plate by itself, with its controls judged."""
    return _with_verdicts([_run(plate, (), context)], context)[0]


def _with_verdicts(runs: Sequence[GroupedPlate], context: Context) -> list[GroupedPlate]:
    history = context.control_history(KEY, {run.plate.file.sha256 for run in runs})
    limit_of = partial(detection_limit, limits=context.limits(KEY))

    def judged(run: GroupedPlate) -> GroupedPlate:
        plate = (run.plate.file.sha256, run.plate.sheet)
        controls = [
            ControlRun(
                *plate,
                target or ALL_TARGETS,
                _control_ct(replicates),
                tuple(well.position for well in replicates.wells if well.position),
            )
            for target, replicates in run.controls[Role.POSITIVE].items()
        ]
        own = ControlHistory() if any(map(is_example, run.patients)) else history  # a lab's limits are not for examples
        return replace(run, judged=own.judge(plate, controls, limit_of), unjudged=own.trouble)

    return [run if run.normalised else judged(run) for run in runs]


def _control_ct(replicates: Replicates) -> float | None:
    """One stray well among three must not reject a run for good."""
    if not replicates.cts:
        return None
    return statistics.median(replicates.cts) if replicates.spread > _STRAY_SD else replicates.ct


def _is_normalised(plate: Plate, answers: Mapping[str, str]) -> bool:
    question = f"values:{plate.key}"
    answer = answers.get(question) or answers.get("values")
    if (
        plate.maybe_normalised
        and answer == "expression"
        and any(w.target in REFERENCES and (w.ct or 0) > 8 for w in plate.wells)
    ):
        raise InputError(
            f"{plate.title} has Cts for its reference genes, so it is not normalised. Read it as Ct values."
        )
    if not plate.maybe_normalised or answer == "expression":
        return plate.maybe_normalised
    odd = next((well for well in plate.wells if well.ct is not None and not 0 < well.ct <= HIGHEST_CT), None)
    if odd is None:
        return False
    problem = f"{plate.title}: sample {odd.sample} has {odd.ct:g} for {odd.target}, which cannot be a Ct."
    if any(well.target in REFERENCES for well in plate.wells):
        raise InputError(f"{problem} Correct it; for no signal, write Undetermined.")
    raise Question(
        f"{problem} If the table is already normalised (-ΔCt), say so (--values expression).",
        question,
        {"expression": "Read as normalised expression"},
    )


def _run(plate: Plate, blanks: Collection[str], context: Context) -> GroupedPlate:
    run = GroupedPlate(
        plate, _is_normalised(plate, context.answers), {}, {Role.NO_TEMPLATE: {}, Role.POSITIVE: {}}, defaultdict(list)
    )
    names = {
        name: marker_name(name, context.settings.aliases) for name in {well.target for well in plate.wells} if name
    }
    title = plate.title
    for well in plate.wells:
        well = replace(well, role=Role.NO_TEMPLATE) if well.sample in blanks else well
        target = names.get(well.target or "", "")
        if well.role is Role.SAMPLE and well.sample and target:
            owner, levels = well.sample, run.patients.setdefault(well.sample, {})
        elif well.role in run.controls:
            owner, levels = "", run.controls[well.role]
        else:
            continue
        why = f"excluded: {well.exclusion}" if well.exclusion else "omitted in the file"
        is_left_out = bool(well.exclusion) or well.state is WellState.OMITTED
        if owner and not run.normalised and (well.counts or is_left_out):
            reading = Replicate(title, well.position or "", target, well.ct, why * is_left_out)
            run.readings.setdefault(owner, []).append(reading)
        if well.counts:
            if target not in levels:
                levels[target] = Replicates(target, plate)
            levels[target].wells.append(well)
        elif is_left_out:
            run.left_out[owner].append(
                f"{'Well' if owner else well.role} {well.position or ''} ({target or 'no target'}) {why}".replace(
                    "  ", " "
                )
            )
    return run


class _Retest(Exception):
    def __init__(self, plates: tuple[Plate, ...]) -> None:
        self.plates = plates


def _retest_key(plates: Sequence[Plate]) -> str:
    return "retest:" + "+".join(sorted(plate.key for plate in plates))


def _join(sample: str, runs: Sequence[GroupedPlate], answers: Mapping[str, str]) -> QpcrSample:
    found: dict[str, list[Replicates]] = defaultdict(list)
    for run in runs:
        for target, replicates in run.patients[sample].items():
            found[target].append(replicates)
    markers: dict[str, Replicates] = {}
    adjustments = []
    for target, levels in found.items():
        if target in REFERENCES:
            continue
        if len(levels) > 1:
            rivals = tuple(replicates.plate for replicates in levels)
            levels = [replicates for replicates in levels if replicates.plate.key == answers.get(_retest_key(rivals))]
            if not levels:
                raise _Retest(rivals)
            adjustments.append(f"Retested: the measurements in {levels[0].plate.title} count.")
        markers[target] = levels[0]

    counting = {replicates.plate for replicates in markers.values()}

    def references(plate: Plate | None) -> dict[str, Replicates]:
        """The marker's own plate's, else those of the patient's one other plate."""
        chosen = {}
        for name in REFERENCES:
            levels = found.get(name, [])
            levels = (
                [lv for lv in levels if lv.plate is plate] or [lv for lv in levels if lv.plate in counting] or levels
            )
            if len(levels) == 1 or (levels and plate is None):
                chosen[name] = levels[0]
        return chosen

    on_plate = {plate: references(plate) for plate in (None, *counting)}
    normalised = {run.plate for run in runs if run.normalised}
    values = {}
    for target, replicates in markers.items():
        basis = on_plate[replicates.plate].values()
        if replicates.plate in normalised:
            values.update({target: replicates.ct} if replicates.cts else {})
        elif len(basis) == len(REFERENCES) and all(reference.cts for reference in basis):
            values[target] = math.fsum(reference.ct for reference in basis) / len(basis) - replicates.ct
    for run in runs:
        adjustments += run.plate.adjustments
        if run.plate.edited:
            adjustments.append("The plate was laid out in the editor.")
        adjustments += [*run.left_out.get(sample, ()), *run.left_out.get("", ())]
    sources = tuple(dict.fromkeys(run.plate.file for run in runs))
    return QpcrSample(
        id=sample,
        sources=sources,
        companions=tuple(dict.fromkeys(f for run in runs for f in run.plate.layout_files if f not in sources)),
        runs=runs,
        markers=markers,
        references={"": on_plate[None]}
        | {target: on_plate[replicates.plate] for target, replicates in markers.items()},
        values=values,
        adjustments=tuple(dict.fromkeys(adjustments)),
    )
