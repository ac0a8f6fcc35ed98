"""What a qPCR sample's score would be if a doubtful well or a non-detect were other than it reads."""

import statistics
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from engine.assays.qpcr.limits import EARLIEST_CT, REPLICATE_SD, detection_limit
from engine.assays.qpcr.panel import MarkerRange, Panel
from engine.assays.qpcr.samples import UNDETECTED_CT, QpcrSample, Replicates
from engine.assays.qpcr.wells import Well
from engine.core.arrays import Floats
from engine.core.errors import listed
from engine.core.options import Choices
from engine.domain.finding import Doubt

_STEP = 0.5  # cycles between the Cts that are tried over a range


@dataclass(frozen=True)
class _Uncertain:
    """One target whose Ct may be any of `cts`."""

    replicates: Replicates
    cts: list[float]
    subject: str
    next_step: str


def doubts(sample: QpcrSample, panel: Panel, limits: Choices) -> list[Doubt]:
    uncertain = list(_uncertain_targets(sample, panel, limits))
    if not uncertain:
        return []
    own = np.array(panel.inputs(sample))
    changes = [
        np.outer(np.subtract(each.cts, panel.ct_of(each.replicates.ct)), _per_cycle(each.replicates, sample, panel))
        for each in uncertain
    ]
    scores = [panel.scores(own + change) for change in changes]
    found = [
        Doubt(each.subject, each.next_step, float(tried.min()), float(tried.max()))
        for each, tried in zip(uncertain, scores, strict=True)
    ]
    if len(uncertain) > 1:
        targets = listed(dict.fromkeys(each.replicates.target for each in uncertain), 11)
        lowest, highest = (_furthest(own, changes, panel, direction) for direction in (-1, 1))
        found.append(Doubt(f"the doubtful Cts of {targets} together", "repeat them", lowest, highest, joint=True))
    return found


def _furthest(own: Floats, changes: Sequence[Floats], panel: Panel, direction: int) -> float:
    """The score when each target in turn takes the Ct that moves it furthest this way."""
    row = own
    for change in changes:
        tried = np.vstack([row, row + change])
        row = tried[np.argmax(direction * panel.scores(tried))]
    return float(panel.scores(row[None])[0])


def _per_cycle(replicates: Replicates, sample: QpcrSample, panel: Panel) -> list[float]:
    """How far each marker's −ΔCt moves when this target comes one cycle later."""

    def effect(name: str) -> float:
        references = sample.references[name].values()
        if replicates in references and sample.is_raw(name):
            return 1 / len(references)
        return -1 if sample.markers[name] is replicates else 0

    return [effect(name) for name in panel.names]


def _uncertain_targets(sample: QpcrSample, panel: Panel, limits: Choices) -> Iterator[_Uncertain]:
    markers = [marker for marker in panel.markers if sample.is_raw(marker.name)]
    references = dict.fromkeys(
        replicates for marker in markers for replicates in sample.references[marker.name].values()
    )
    for replicates in (*(sample.markers[marker.name] for marker in markers), *references):
        if replicates.cts and (found := _doubtful_wells(replicates, limits)):
            yield replace(found, cts=list(map(panel.ct_of, found.cts)))
    for marker in markers:
        if not panel.sees(sample, marker.name):
            yield _non_detect(sample, marker, panel, limits)


def _cts_from(first: float) -> list[float]:
    return [*np.arange(first, UNDETECTED_CT, _STEP).tolist(), UNDETECTED_CT]


def _non_detect(sample: QpcrSample, marker: MarkerRange, panel: Panel, limits: Choices) -> _Uncertain:
    """It lies anywhere past the detection limit, which in dilute RNA is well within the usual range."""
    replicates = sample.markers[marker.name]
    cts = _cts_from(detection_limit(marker.name, limits))
    if panel.detection_limit is not None:  # the score has it at the limit; it may be as low as a typical benign man's
        cts = [panel.detection_limit, max(panel.detection_limit, sample.reference_ct(marker.name) - marker.benign[1])]
    if marker.usually_detected:  # then its wells may simply have failed
        cts += [sample.reference_ct(marker.name) - group[1] for group in (marker.benign, marker.cancer)]
    return _Uncertain(replicates, cts, f"{marker.name}, which was not detected", "repeat it with more RNA")


def _doubtful_wells(replicates: Replicates, limits: Choices) -> _Uncertain | None:
    earliest, limit = limits.number(EARLIEST_CT), detection_limit(replicates.target, limits)
    sound = [well for well in replicates.wells if well.ct is None or (well.ct >= earliest and not well.no_amp)]
    agreeing = _agreeing(
        replicates if len(sound) == len(replicates.wells) else replace(replicates, wells=sound),
        limits.number(REPLICATE_SD),
    )
    if len(agreeing.wells) == len(replicates.wells):
        return None

    def readings(wells: list[Well]) -> list[float]:
        kept = replace(replicates, wells=wells)
        return [kept.ct] if kept.cts else _cts_from(limit)

    target = replicates.target
    if not sound:
        return _Uncertain(
            replicates, _cts_from(earliest), _named(replicates.wells, target), f"check the curve, and repeat {target}"
        )
    if 2 * len(agreeing.wells) > len(sound):
        odd = [well for well in replicates.wells if not any(well is kept for kept in agreeing.wells)]
        step = f"exclude {'it' if len(odd) == 1 else 'them'}, or repeat {target}"
        return _Uncertain(replicates, readings(agreeing.wells), _named(odd, target), step)
    # With no majority, any one of them may be the right one.
    cts = [ct for well in sound for ct in readings([well])]
    return _Uncertain(
        replicates,
        cts,
        f"which of {_named(replicates.wells, target)} is right",
        f"exclude the faulty one, or repeat {target}",
    )


def _agreeing(replicates: Replicates, widest: float) -> Replicates:
    """The replicates that are left when the one furthest from the median is dropped until the rest agree."""
    while replicates.disagrees(widest):
        cts = [UNDETECTED_CT if well.ct is None else well.ct for well in replicates.wells]
        middle = statistics.median(cts)
        furthest = max(range(len(cts)), key=lambda at: abs(cts[at] - middle))
        replicates = replace(replicates, wells=replicates.wells[:furthest] + replicates.wells[furthest + 1 :])
    return replicates


def _named(wells: Sequence[Well], target: str) -> str:
    many = "s" if len(wells) > 1 else ""
    if all(well.position for well in wells):
        return f"well{many} {listed(str(well.position) for well in wells)}"
    cts = ("undetected" if well.ct is None else f"{well.ct:g}" for well in wells)
    return f"the {target} replicate{many} ({listed(cts)})"
