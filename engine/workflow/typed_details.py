"""A patient's details as a form, and the form as a correction."""

from collections.abc import Mapping
from dataclasses import replace

from engine.core.errors import InputError
from engine.domain.assay import Assay
from engine.domain.consistency import impossibilities
from engine.domain.correction import Correction
from engine.domain.details import DetailColumns, is_id
from engine.domain.sample import Sample
from engine.domain.sample_info import Detail, info_from
from engine.files.dates import AmbiguousDate
from engine.workflow.directory import Identity

_ASKED = ("patient", "name", "sex", "born", "age", "collected", "specimen", "requester", "comment")


class DetailsForm:
    def __init__(self, identity: Identity, assay: Assay[Sample], date_order: str) -> None:
        self._identity = identity
        self._columns = DetailColumns(assay.sheet_fields, date_order)
        self._labels = {key: self._columns.labels[key] for key in (*_ASKED, *(f.key for f in assay.sheet_fields))}
        self._faults = {fault.column: fault for fault in identity.info.faults}

    @property
    def fields(self) -> dict[str, str]:
        """By label. A cell that could not be read stands as it was written."""
        details = self._identity.info.details
        unread = {column: fault.cell for column, fault in self._faults.items()}
        return {label: written(details.get(key, unread.get(key, ""))) for key, label in self._labels.items()}

    def correction(self, answers: Mapping[str, str]) -> Correction:
        old, before = self._identity.info, self.fields
        try:
            typed = self._columns.entry({"sample": old.sample} | {k: answers[v] for k, v in self._labels.items()}, {})
        except AmbiguousDate as reason:
            raise InputError(f"The {reason}") from None
        if faults := [*typed.faults, *impossibilities(typed)]:
            raise InputError(faults[0].message)
        if answers[self._labels["patient"]] and not is_id(answers[self._labels["patient"]]):
            raise InputError(
                f"“{answers[self._labels['patient']]}” is not an ID. Type the real one, or leave it empty."
            )
        if self._identity.unlisted and not (typed.patient.id or typed.patient.name):
            raise InputError("Give the patient's ID or name, since the sample sheet does not say whose this is.")
        for key in self._faults.keys() & self._labels.keys():
            if not before[self._labels[key]] and key not in typed.details:
                raise InputError(f"{self._labels[key]} is in doubt, so it cannot be left empty.")
        kept = {key: value for key, value in old.details.items() if key not in self._labels}
        is_another = any(old.details.get(key) not in (None, typed.details.get(key)) for key in ("patient", "name"))
        info = typed if is_another else info_from(kept | typed.details, old.extra)  # a diagnosis must not change hands
        return replace(self._identity.said, typed=info, typed_over=self._identity.on_file)


def written(value: Detail) -> str:
    if isinstance(value, bool):
        return "positive" if value else "negative"
    return f"{value:.15g}" if isinstance(value, float) else str(value)
