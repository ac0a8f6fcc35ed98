"""The tests. A fourth is a new folder and one more entry here."""

from engine.assays.cfdna.assay import Cfdna
from engine.assays.qpcr.assay import Qpcr
from engine.assays.urobiome.assay import Urobiome
from engine.core.errors import InputError
from engine.domain.assay import Assay

ASSAYS: tuple[Assay, ...] = (Qpcr(), Urobiome(), Cfdna())


def assay_named(key: str) -> Assay:
    for assay in ASSAYS:
        if assay.key == key:
            return assay
    raise InputError(f"This UroCall has no test called “{key}”. It has {', '.join(a.key for a in ASSAYS)}.")
