"""The tests. A fourth is a new folder and one more entry here."""

from engine.assay import Assay
from engine.cfdna.assay import Cfdna
from engine.errors import InputError
from engine.qpcr.assay import Qpcr
from engine.urobiome.assay import Urobiome

ASSAYS: tuple[Assay, ...] = (Qpcr(), Urobiome(), Cfdna())


def assay_named(key: str) -> Assay:
    for assay in ASSAYS:
        if assay.key == key:
            return assay
    raise InputError(f"This UroCall has no test called “{key}”. It has {', '.join(a.key for a in ASSAYS)}.")
