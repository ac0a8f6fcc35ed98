"""A bladder cancer's stage, as sample sheets write it."""

import re

from engine.domain.sample_info import SampleInfo

NMIBC, MIBC = "NMIBC", "MIBC"
# For a stage in lower case, without spaces. The first that fits counts.
_GROUPS = (
    (re.compile(r"<|[a1][ab]?(/|-|–|or|to)[ycprt]*[2-4]"), ""),  # a range that spans both, such as T1-2
    (re.compile(r"t[2-4]|^(mibc|muscle|[2-4]|ii|iv)"), MIBC),
    (re.compile(r"^(nmibc|non-?muscle|[ycpr]*t(a|is|1)|cis|0a|0is|1|i$)"), NMIBC),
)


def invasion(info: SampleInfo) -> str:
    """Ta, Tis and T1 spare the muscle; T2 and on invade it. "" for a stage that does not say which."""
    stage = re.sub(r"\s|stage", "", info.stage.lower())
    return next((group for pattern, group in _GROUPS if pattern.search(stage)), "")


def stage_order(stage: str) -> tuple[int, str]:
    """Ta and Tis come before T1, and low grade before high."""
    early = ("benign", "low", "ta", "pta", "tis", "ptis", "cis")
    return (early.index(stage.lower()) if stage.lower() in early else len(early)), stage
