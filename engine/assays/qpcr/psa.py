"""Serum PSA, from the sample sheet. It is reported beside the call, and some models use it."""

import re

from engine.domain.details import SheetField
from engine.domain.sample_info import SampleInfo
from engine.files.numbers import is_missing, small_number
from engine.files.sheet import Cell, text

GREY_ZONE = (3, 10)


def psa_level(info: SampleInfo) -> float | None:
    """None too for a result such as "<0.1"."""
    return small_number(str(info.fields.get("psa", "")))


def in_grey_zone(info: SampleInfo) -> bool:
    level = psa_level(info)
    return level is not None and GREY_ZONE[0] <= level <= GREY_ZONE[1]


def psa_and_age(info: SampleInfo) -> tuple[float, float] | None:
    level, age = psa_level(info), info.years
    return None if level is None or not age else (level, age)


def psa_facts(info: SampleInfo, in_score: bool) -> tuple[tuple[str, str], ...]:
    if "psa" not in info.fields:
        return ()
    zone = ""
    if psa_level(info) is not None:
        zone = f", {'in' if in_grey_zone(info) else 'outside'} the grey zone of {GREY_ZONE[0]}–{GREY_ZONE[1]}"
    return (("PSA", f"{info.fields['psa']} ng/mL{zone}. It is {'' if in_score else 'not '}part of the score."),)


def _read(cell: Cell, in_percent: bool) -> str | None:
    """As reported, since "<0.1" is a usual result."""
    if is_missing(cell):
        return None
    level = re.sub(r"(?i)\s*(ng/ml|[uµμ]g/l|mcg/l)$", "", text(cell))
    if (number := small_number(level.lstrip("<>≤≥= "))) is None or number < 0:
        raise ValueError("is not a level in ng/mL. Correct it")
    return f"{level[0] if level[0] in '<>≤≥' else ''}{number:g}"


def _subgroup(info: SampleInfo) -> str:
    if (level := psa_level(info)) is None:
        return ""
    return "3–10" if in_grey_zone(info) else "under 3" if level < GREY_ZONE[0] else "over 10"


PSA = SheetField(
    "psa",
    "PSA",
    "psa psangml psaugl psaμgl serumpsa totalpsa totalpsangml psatotal tpsa psalevel psavalue psaresult",
    _read,
    _subgroup,
    quantity=("PSA in ng/mL", psa_level),
)
