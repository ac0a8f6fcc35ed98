"""The wells that a technician should look at."""

import statistics

from engine.assays.qpcr.limits import REPLICATE_SD
from engine.assays.qpcr.samples import Replicates, grouped
from engine.assays.qpcr.wells import KEY, Plate, Role, Well
from engine.core.errors import InputError
from engine.domain.context import Context
from engine.domain.control_limits import Verdict

APART = "Apart from its replicates"


def marks(plate: Plate, context: Context) -> dict[Well, str]:
    try:
        run = grouped(plate, context)
    except InputError:  # scoring asks about it
        return {}
    widest = context.limits(KEY).number(REPLICATE_SD)
    sets = [each for own in (*run.patients.values(), run.controls[Role.POSITIVE]) for each in own.values()]
    found = {well: APART for each in sets if each.disagrees(widest) for well in _apart(each)}
    for each in run.controls[Role.NO_TEMPLATE].values():
        found |= {well: "Signal in a no-template control" for well in each.wells if well.ct}
    for target, each in run.controls[Role.POSITIVE].items():
        if not each.cts or any(control.verdict is Verdict.REJECTED for control in run.verdicts(target)):
            found |= dict.fromkeys(each.wells, "Failed positive control")
    return found


def _apart(replicates: Replicates) -> list[Well]:
    """Of two that disagree, either may be the wrong one."""
    cts = [well.ct or replicates.ct + 100 for well in replicates.wells]
    gaps = [abs(ct - statistics.median(cts)) for ct in cts]
    return [well for well, gap in zip(replicates.wells, gaps, strict=True) if gap > max(gaps) - 1e-6]
