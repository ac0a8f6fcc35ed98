"""What scoring asks of the record. Its code loads only if there is a record to ask."""

from collections.abc import Collection, Mapping

from engine.core.folders import home
from engine.domain.control_limits import ControlHistory
from engine.domain.patient import Patient


class LabRecord:
    def control_history(self, lot: str | None, checksums: Collection[str]) -> ControlHistory:
        from engine.records.controls import control_history

        return control_history(lot, checksums)

    def known_patients(
        self, token: str, ids: Collection[str], checksums: Collection[str]
    ) -> Mapping[str, tuple[Patient, int]]:
        if not ids or not any(home().glob("records.*")):
            return {}
        from engine.records.patients import known_patients

        return known_patients(token, ids, checksums)
