"""Which samples a failure of the assay has spoiled. They are known by their fingerprints."""

from engine.domain.model import Model, ModelState
from engine.records.model_states import samples_of
from engine.records.store import Store, StoreError, transaction


def measured_until(store: Store, assay: str, last_result: int) -> set[str]:
    """With the samples of the test's suspended models."""
    found = store.execute(
        "SELECT fingerprint FROM measurements JOIN results ON id = result WHERE id <= ? AND assay = ?",
        (last_result, assay),
    )
    return {row[0] for row in found} | _samples_of_models(store, assay, ModelState.SUSPENDED)


def _samples_of_models(store: Store, assay: str, state: ModelState) -> set[str]:
    query = "SELECT fingerprint FROM model_states CROSS JOIN model_samples USING (model) WHERE assay = ? AND state = ?"
    return {row[0] for row in store.execute(query, (assay, state))}


def outdated_in(store: Store, assay: str) -> frozenset[str]:
    """Those from before a suspension show the assay as it was, or as it failed. They cannot show it as it is."""
    query = "SELECT coalesce(max(suspended_after), 0) FROM model_states WHERE assay = ? AND state = 'suspended'"
    before = measured_until(store, assay, store.execute(query, (assay,)).fetchone()[0])
    return frozenset(before - _samples_of_models(store, assay, ModelState.VERIFIED))


def measured_in_failure(model: Model) -> frozenset[str]:
    """Those to which this Verified model must give no call."""
    try:
        with transaction() as store:
            own = samples_of(store, model.key)
            return frozenset((_since_failing(store, model.card.assay) | _before_refutal(store, model, own)) - own)
    except StoreError:  # without the record, no model is Verified
        return frozenset()


def _since_failing(store: Store, assay: str) -> set[str]:
    """What the suspended models scored once they had begun to fail."""
    found = store.execute(
        "SELECT fingerprint FROM model_states AS own "
        "CROSS JOIN model_states AS cause ON cause.model = own.suspended_with "
        "CROSS JOIN results ON model_key = own.model CROSS JOIN measurements ON result = results.id "
        "WHERE own.assay = ? AND lineage >= coalesce(cause.failing_from, 0)",
        (assay,),
    )
    return {row[0] for row in found}


def _before_refutal(store: Store, model: Model, own: set[str]) -> set[str]:
    """What no Verified model had scored when a set-up found no signal.

    If this model was then verified with those same cancers among its own, that was chance, and nothing is spoiled.
    """
    looks = store.execute(
        "SELECT refuted_after, cancers FROM failed_looks WHERE assay = ? AND refuted_after "
        "AND id <= (SELECT after_look FROM model_states WHERE model = ?)",
        (model.card.assay, model.key),
    )
    last = max((after for after, cancers in looks if own.isdisjoint(cancers.split())), default=0)
    found = store.execute(
        "SELECT fingerprint FROM results JOIN measurements ON result = id WHERE id <= ?1 AND assay = ?2 "
        "AND lineage NOT IN (SELECT lineage FROM results JOIN model_states ON model_states.model = model_key "
        "WHERE id <= ?1 AND model_states.state != 'unverified')",
        (last, model.card.assay),
    )
    return {row[0] for row in found}
