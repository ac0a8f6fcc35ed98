"""What this lab has shown of each model that it made."""

from dataclasses import dataclass

from engine.domain.model import Model, ModelState
from engine.records.store import Store, StoreError, log, transaction


@dataclass(frozen=True)
class Recorded:
    state: ModelState
    reason: str


def recorded_in(store: Store, key: str) -> ModelState | None:
    row = store.execute("SELECT state FROM model_states WHERE model = ?", (key,)).fetchone()
    return ModelState(row[0]) if row else None


def model_state(model: Model) -> ModelState | None:
    try:
        with transaction() as store:
            return recorded_in(store, model.key)
    except StoreError:  # scoring goes on, and nothing can be released until the record is back
        return ModelState.UNVERIFIED


def all_recorded() -> dict[str, Recorded]:
    """By the models' keys."""
    with transaction() as store:
        found = store.execute("SELECT model, state, reason FROM model_states")
        return {key: Recorded(ModelState(state), reason) for key, state, reason in found}


def keep_state(store: Store, model: Model, state: ModelState, reason: str, who: str) -> None:
    """Saving a model again never lifts its suspension, nor takes its verification away."""
    if recorded_in(store, model.key) not in (None, ModelState.UNVERIFIED):
        return
    values = (model.key, model.card.assay, state.value, reason)
    store.execute(
        "INSERT OR REPLACE INTO model_states (model, assay, state, reason, made_after, after_look) "
        "VALUES (?, ?, ?, ?, (SELECT coalesce(max(id), 0) FROM results), "
        "(SELECT coalesce(max(id), 0) FROM failed_looks))",
        values,
    )
    log(store, who, f"Model saved as {state.word}", detail=f"{model.card.name}. {reason}")


def samples_of(store: Store, key: str) -> set[str]:
    """The fingerprints of those that this model was set up on."""
    return {row[0] for row in store.execute("SELECT fingerprint FROM model_samples WHERE model = ?", (key,))}
