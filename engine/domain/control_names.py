"""Telling controls from patients by name."""

import re
from collections.abc import Iterable, Mapping

from engine.domain.sample import KnownControl, SampleT
from engine.domain.sample_info import SampleInfo
from engine.domain.specimen import SpecimenKind

# "PC1" and "NC1" are left to be patients: labs use them for prostate cancer and normal control.
_NEGATIVE = re.compile(
    r"(?<![a-z])(ntcs?|d{0,2}h2o|nfw|water|blank|negk|no ?template|neg(ative)? ?(control|ctrl|ctl|con))(?![a-z])"
    r"|^(demo )?(nc|neg(ative)? ?\d*|\( ?\))$"
)
_POSITIVE = re.compile(
    r"(?<![a-z])(ptc|posk|mock|pos(itive)? ?(control|ctrl|ctl|con))(?![a-z])|^(demo )?(pc|pos|positive|\(\+\))$"
)


def control_named(name: str) -> str:
    """Either "negative" or "positive"; empty for a name that is not a control's."""
    spaced = re.sub(r"[\s_.-]+", " ", name.lower()).strip()
    return "negative" if _NEGATIVE.search(spaced) else "positive" if _POSITIVE.search(spaced) else ""


def control_kind(sample: str, info: SampleInfo | None) -> str:
    """As `control_named`, but the sample sheet comes first: Mr Blank is a patient."""
    if info and info.specimen.kind is SpecimenKind.BLANK:
        return "negative"
    if info and (by_specimen := control_named(info.specimen.other_kind)):
        return by_specimen
    return "" if info and (info.patient.sex or info.years) else control_named(sample)


def known_controls(samples: Iterable[SampleT], infos: Mapping[str, SampleInfo]) -> dict[SampleT, KnownControl]:
    """The controls whose call is known. That of a mock community is not, as it is no cancer's."""
    known = {}
    for sample in samples:
        info = infos.get(sample.id)
        words = f"{sample.id} {info.specimen.other_kind if info else ''}"
        if (kind := control_kind(sample.id, info)) and "mock" not in words.lower():
            known[sample] = KnownControl(kind, info.run if info else "")
    return known
