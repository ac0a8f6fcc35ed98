"""Moving a panel onto a lab's own scale: each marker's benign level, and one slope for them all."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from engine.assays.qpcr.limits import DETECTION_LIMIT
from engine.assays.qpcr.panel import NEARLY_ALWAYS, WITH_PSA, MarkerRange, Panel
from engine.assays.qpcr.psa import psa_and_age
from engine.assays.qpcr.samples import QpcrSample
from engine.assays.qpcr.wells import KEY
from engine.core.arrays import Floats
from engine.core.errors import InputError, listed
from engine.domain.cohort import Group
from engine.domain.context import Context
from engine.domain.model import WHOLE, Model

_SLOPES = (0.5, 2)  # a few references can show a spread that is further off by chance alone
_LOW_PSA = 3
_FEWEST_TO_SHOW_A_LIMIT = 4


class PanelCalibrator:
    keeps_scale = False

    def fit(self, model: Model, references: Group[QpcrSample], context: Context) -> Panel:
        panel = model.typed(Panel)
        samples = [sample for sample in references.samples if all(name in sample.values for name in panel.names)]
        if not samples:
            raise InputError(
                f"No benign sample has all of {listed(panel.names, 9)}, with ACTB and 18S. Add those wells."
            )
        if panel.detection_limit is not None:
            panel = replace(
                panel, detection_limit=_own_limit(samples, panel, context.limits(KEY).number(DETECTION_LIMIT))
            )
        values = np.array([panel.inputs(sample) for sample in samples]).T
        detected = [float(np.mean([panel.sees(sample, name) for sample in samples])) for name in panel.names]
        _require_baseline(panel, detected)
        own = np.quantile(values, [0.1, 0.5, 0.9], axis=1).T
        spreads = [
            (high - low) / (marker.benign[2] - marker.benign[0])
            for marker, (low, _, high), share in zip(panel.markers, own, detected, strict=True)
            if marker.usually_detected and share >= NEARLY_ALWAYS and marker.benign[2] > marker.benign[0]
        ]
        slope = float(np.clip(np.median(spreads), *_SLOPES)) if spreads else 1
        markers = (_moved(*each, slope) for each in zip(panel.markers, own, detected, strict=True))
        return replace(panel, markers=tuple(markers), from_ct=not any(sample.normalised for sample in samples))

    def scores(self, model: Model, group: Group[QpcrSample]) -> dict[str, Floats]:
        panel = model.typed(Panel)
        values = np.array([panel.inputs(sample) for sample in group.samples])
        scores = {WHOLE: panel.scores(values)}
        if panel.clinical:
            scores[WITH_PSA] = np.array(
                [
                    panel.with_clinical(*known).scores(row[None])[0] if (known := psa_and_age(info)) else np.nan
                    for row, info in zip(values, group.infos, strict=True)
                ]
            )
        return scores

    def baseline_facts(self, model: Model, references: Group[QpcrSample]) -> list[tuple[str, str]]:
        panel = model.typed(Panel)
        facts = [
            (
                marker.name,
                "Median −ΔCt {1:.1f}; the middle 80% from {0:.1f} to {2:.1f}".format(*marker.benign).replace("-", "−")
                + f"; detected in {marker.detected:.0%}",
            )
            for marker in panel.markers
        ]
        if panel.detection_limit is not None and panel.from_ct:
            facts.append(("Non-detects", f"At Ct {panel.detection_limit:g}, the lab's detection limit"))
        levels = [known[0] for info in references.infos if (known := psa_and_age(info))]
        if panel.clinical and WITH_PSA not in model.card.references:
            facts.append(("PSA and age", f"Not used, as only {len(levels)} references have both"))
        elif panel.clinical:
            low = ". That is lower than in men sent for biopsy, among whom the specificity with PSA will be worse"
            facts.append(("PSA", f"Median {np.median(levels):g} ng/mL{low if np.median(levels) < _LOW_PSA else ''}"))
        return facts


def _own_limit(samples: Sequence[QpcrSample], panel: Panel, stated: float) -> float:
    """Where a marker fades out among the references well before the stated limit, that is the real one."""
    latest = []
    for name in panel.names:
        markers = [sample.markers[name] for sample in samples if sample.is_raw(name)]
        cts = [each.ct for each in markers if each.cts]
        if min(len(cts), len(markers) - len(cts)) >= _FEWEST_TO_SHOW_A_LIMIT:
            latest.append(math.ceil(2 * max(cts)) / 2)
    return min(stated, max(latest, default=stated))


def _require_baseline(panel: Panel, detected: list[float]) -> None:
    for marker, share in zip(panel.markers, detected, strict=True):
        if share < 0.5 and (marker.usually_detected or panel.detection_limit is None):
            raise InputError(
                f"{marker.name} is detected in only {share:.0%} of the benign samples, so it has no baseline. "
                "Check the assay, the amount of RNA, and the detection limit in Settings."
            )
        if panel.detection_limit is None and not marker.usually_detected:
            raise InputError(f"This model learned from non-detects of {marker.name}, so it cannot move between labs.")


def _moved(marker: MarkerRange, own: Floats, detected: float, slope: float) -> MarkerRange:
    low, middle, high = own.round(4).tolist()

    def moved(value: float) -> float:
        return round(float(middle + (value - marker.benign[1]) * slope), 4)

    cancer = moved(marker.cancer[0]), moved(marker.cancer[1]), moved(marker.cancer[2])
    return MarkerRange(marker.name, moved(marker.low), moved(marker.high), cancer, (low, middle, high), detected)
