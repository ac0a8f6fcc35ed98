"""Whether a qPCR sample is like those that the model learned from."""

from engine.assays.qpcr.limits import detection_limit
from engine.assays.qpcr.panel import MarkerRange, Panel
from engine.assays.qpcr.samples import QpcrSample
from engine.core.errors import listed
from engine.core.options import Choices
from engine.domain.finding import Effect, Flag
from engine.domain.model import ModelCard

# In cycles beyond the training range: 16-fold in any one marker, or twofold in half of them.
_FAR_FOR_ONE, _FAR_FOR_HALF = 4, 1


def applicability_flags(sample: QpcrSample, panel: Panel, card: ModelCard, limits: Choices) -> list[Flag]:
    detected = [m for m in panel.markers if m.name in sample.values and panel.sees(sample, m.name)]
    flags = _range_flags(sample, detected, limits)
    if sample.normalised == panel.from_ct:
        flags.append(_other_scale(panel, card))
    return flags


def _other_scale(panel: Panel, card: ModelCard) -> Flag:
    if not card.is_calibrated:
        message = (
            "Of the model's training data and this sample, one came as Ct and one already normalised. "
            "Check that both are −ΔCt to ACTB and 18S."
        )
        return Flag("other_scale", message)
    # Another choice of reference genes shifts every value by cycles, and nothing in the table would show it.
    if panel.from_ct:
        message = "The model was calibrated on Ct values, and these are already normalised. Drop the Ct values."
    else:
        message = "The model was calibrated on normalised values, and these are Cts. Normalise them in the same way."
    return Flag("other_scale", message, Effect.NO_CALL)


def _range_flags(sample: QpcrSample, markers: list[MarkerRange], limits: Choices) -> list[Flag]:
    def cycles_beyond(marker: MarkerRange) -> float:
        value = at_most = sample.values[marker.name]
        if sample.is_raw(marker.name):  # a Ct past the detection limit says only that there is little
            at_most = max(value, sample.reference_ct(marker.name) - detection_limit(marker.name, limits))
        return max(marker.low - at_most, value - marker.high)

    far = [marker.name for marker in markers if cycles_beyond(marker) > _FAR_FOR_ONE]
    beyond = [marker.name for marker in markers if cycles_beyond(marker) > _FAR_FOR_HALF]
    if far or len(beyond) >= max(2, len(markers) / 2):
        check = "−ΔCt (references minus marker), not ΔCt or 2^−ΔCt" if sample.normalised else "under the right targets"
        message = (
            f"Far outside all that the model learned from: {listed(beyond, 9)}. Check that the values are {check}. "
            "If they are, this assay or platform needs a model of its own."
        )
        return [Flag("far_outside_range", message, Effect.NO_CALL)]
    if outside := [m.name for m in markers if not m.low - 1e-9 <= sample.values[m.name] <= m.high + 1e-9]:
        # Only a note: good samples often lie just past the range of a few references.
        message = f"Outside the range that the model was trained on: {listed(outside, 9)}."
        return [Flag("outside_range", message, Effect.NOTE)]
    return []
