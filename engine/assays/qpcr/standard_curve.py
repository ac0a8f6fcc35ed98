"""Standard curves from a dilution series: efficiency, linear range and the detection limit."""

import math
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from engine.assays.qpcr.layout_matching import laid_out_if_it_can_be
from engine.assays.qpcr.markers import marker_name
from engine.assays.qpcr.wells import Plate, Role, Well
from engine.core.arrays import Bools, Floats
from engine.core.errors import InputError
from engine.domain.context import Context
from engine.domain.reading import Reading, of_kind
from engine.stats.dose_response import StraightLine, fit_line, probit_dose
from engine.stats.intervals import Interval

FEWEST_LEVELS = 3
WIDEST_BEND = 0.5  # cycles between an end level's mean and the line through the others


@dataclass(frozen=True, eq=False)
class Curve:
    target: str
    plate: str
    logs: Floats  # of each well's quantity, to base 10
    cts: Floats  # NaN where it was not detected
    linear: Bools  # the wells that the line goes through
    line: StraightLine
    detection: Interval | None  # the quantity found in 95% of wells
    hidden: int  # undetected standards whose quantity the export does not give

    @property
    def efficiency(self) -> Interval:
        slope = self.line.slope
        return Interval(*(10 ** (-1 / min(each, -0.1)) - 1 for each in (slope.value, slope.low, slope.high)))

    @property
    def linear_range(self) -> tuple[float, float]:
        return 10 ** float(self.logs[self.linear].min()), 10 ** float(self.logs[self.linear].max())


def standard_curves(readings: Sequence[Reading], context: Context) -> tuple[list[Curve], list[str]]:
    """A curve for each target on each plate, since thresholds differ between runs; and why others have none."""
    plates, curves, shortfalls = of_kind(readings, Plate), [], []
    for plate in plates:
        plate = laid_out_if_it_can_be(plate, readings, context.answers)
        series: dict[str, list[Well]] = defaultdict(list)
        for well in plate.wells:
            if well.quantity and well.counts and well.role is Role.OTHER:
                target = marker_name(well.target, context.settings.aliases) if well.target else well.dye
                series[target or "Unnamed target"].append(well)
        for target, wells in series.items():
            try:
                curves.append(_curve(target, plate.title, wells))
            except InputError as shortfall:
                shortfalls.append(f"{plate.title}, {target}: {shortfall}")
    if not curves:
        advice = "Found no standards. Give the dilution series the well type Standard, and export the Quantity column."
        raise InputError(" ".join(shortfalls[:3]) or advice)
    return curves, shortfalls


def _curve(target: str, plate: str, wells: Sequence[Well]) -> Curve:
    hidden = sum(math.isnan(well.quantity or 0) for well in wells)
    wells = [well for well in wells if not math.isnan(well.quantity or 0)]
    if any(not 0 < (well.quantity or 0) < math.inf for well in wells):
        raise InputError("a Quantity cannot be read. Write each as a positive number, with no thousands separator.")
    logs = np.log10([well.quantity or 0 for well in wells])
    cts = np.array([well.ct or math.nan for well in wells])
    hits = ~np.isnan(cts)
    levels = [level for level in np.unique(logs) if hits[logs == level].all()]
    if len(levels) < FEWEST_LEVELS:
        raise InputError(f"it needs {FEWEST_LEVELS} quantities at which every well is detected, and has {len(levels)}.")
    linear = np.isin(logs, _straight_part(levels, logs, cts))
    line = fit_line(logs[linear], cts[linear])
    if not line.slope.value < -1:
        raise InputError("the Ct does not fall as the quantity rises. Check which well holds which dilution.")
    dose = probit_dose(logs, hits, 0.95)
    is_placed = not hidden and dose and logs.min() <= dose.value <= logs.max() and dose.high - dose.low < 6
    detection = Interval(10**dose.value, 10**dose.low, 10**dose.high) if dose and is_placed else None
    return Curve(target, plate, logs, cts, linear, line, detection, hidden)


def _straight_part(levels: list[float], logs: Floats, cts: Floats) -> list[float]:
    """Drops the end that bends most, while it bends by over half a cycle and four levels would be left."""

    def bend(end: float) -> float:
        others = np.isin(logs, levels) & (logs != end)
        return abs(float(cts[logs == end].mean() - fit_line(logs[others], cts[others]).at(np.array([end]))[0]))

    while len(levels) > FEWEST_LEVELS + 1 and bend(worst := max(levels[0], levels[-1], key=bend)) > WIDEST_BEND:
        levels = [level for level in levels if level != worst]
    return levels
