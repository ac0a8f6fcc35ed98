"""The limits of the quality checks, which a lab may change."""

from engine.core.options import Choices, Option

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


def own_limit_key(marker: str) -> str:
    return f"{DETECTION_LIMIT.key}:{marker}"


def detection_limit(marker: str, limits: Choices) -> float:
    """The marker's own, from its standard curve, or else the lab's for all."""
    own = limits.given.get(own_limit_key(marker))
    return limits.number(DETECTION_LIMIT) if own is None else float(DETECTION_LIMIT.checked(own))
