"""What the technician says of one sample's patient, in place of the sample sheet."""

from dataclasses import dataclass

from engine.domain.sample_info import SampleInfo


@dataclass(frozen=True)
class Correction:
    sample: str
    files: frozenset[str]  # checksums of its data. Labs use an ID again, so it never follows the ID into other files
    entry: str = ""  # the sheet's ID for it, where that differs
    typed: SampleInfo | None = None
    typed_over: SampleInfo | None = None  # the sheet's entry at the time. If that changes, the two must agree
