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
    """A result such as ">100" counts as its bound."""
    level, age = small_number(str(info.fields.get("psa", "")).lstrip("<>≤≥")), info.years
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
    if is_missing(cell) or in_percent:  # the share of free PSA
        return None
    level = re.sub(r"(?i)\s*(ng/ml|[uµμ]g/l|mcg/l)?\s*(\(?[hl]{1,2}\)?|\*)?$", "", text(cell))
    if re.fullmatch(r"\W*[1-9]\d{0,2},\d{3}", level):
        raise ValueError("is ambiguous: its comma could mark decimals or thousands. Write it without one")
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
    r"(serum|total|t)*psa(total|level|value|result)?(in)?(ngml|[uμ]gl|mcgl)?",
    _read,
    _subgroup,
    quantity=("PSA in ng/mL", psa_level),
    hint=r"^(?!.*(free|ratio|%|density|date|velocity|doubling)).*\b(t?psa|prostate.specific)\b",
)
