"""What scoring asks of the record. Its code loads only if there is a record to ask."""

from collections.abc import Collection, Mapping

from engine.core.folders import home
from engine.domain.control_limits import ControlHistory
from engine.domain.model import Evidence, Model, ModelState
from engine.domain.past import Past
from engine.domain.patient import Patient


def _exists() -> bool:
    return any(home().glob("records.*"))


class LabRecord:
    def control_history(self, lot: str | None, checksums: Collection[str]) -> ControlHistory:
        if not _exists():
            return ControlHistory(lot)
        from engine.records.controls import control_history

        return control_history(lot, checksums)

    def known_patients(
        self, token: str, ids: Collection[str], checksums: Collection[str]
    ) -> Mapping[str, tuple[Patient, int]]:
        if not ids or not _exists():
            return {}
        from engine.records.patients import known_patients

        return known_patients(token, ids, checksums)

    def model_state(self, model: Model) -> ModelState | None:
        if model.card.evidence is Evidence.SIMULATED or not _exists():
            return None
        from engine.records.model_states import model_state

        return model_state(model)

    def measured_in_failure(self, model: Model) -> Collection[str]:
        from engine.records.failures import measured_in_failure

        return measured_in_failure(model)

    def past(self, assay: str) -> Past:
        if not _exists():
            return Past()
        from engine.records.looks import past

        return past(assay)
