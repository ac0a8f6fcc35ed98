"""Attempts to verify a model that have failed. Trying until one passes must not verify a dead assay."""

from engine.core.jobs import UNWATCHED
from engine.domain.model import ModelState
from engine.domain.past import Look, Past
from engine.domain.settings import Settings
from engine.records.failures import outdated_in
from engine.records.model_states import recorded_in, samples_of
from engine.records.store import log, transaction
from engine.records.suspension import Contradiction, missed_cancers, suspend
from engine.workflow.evaluation.verification import Verification
from engine.workflow.models.library import default_model


def past(assay: str) -> Past:
    with transaction() as store:
        found = store.execute("SELECT digest, cancers FROM failed_looks WHERE assay = ? ORDER BY id", (assay,))
        looks = [Look(digest, frozenset(cancers.split())) for digest, cancers in found]
        return Past(looks, outdated_in(store, assay))


def note_if_failed(verification: Verification, settings: Settings) -> list[str]:
    """Returns what has become of the model in use."""
    if not verification.has_failed or verification.pool.is_example:
        return []
    look, assay = verification.look, verification.pool.assay
    with transaction(writing=True) as store:
        last_result = store.execute("SELECT max(id) FROM results").fetchone()[0] if verification.is_refuted else None
        values = (assay.key, look.digest, " ".join(sorted(look.cancers)), last_result)
        if not store.execute("INSERT OR IGNORE INTO failed_looks VALUES (NULL, ?, ?, ?, ?)", values).rowcount:
            return []
        log(store, settings.operator, "Verification failed", detail=f"{assay.short_title}. {verification.reason}")
    return _try_model_in_use(verification, settings) if verification.is_refuted else []


def _try_model_in_use(verification: Verification, settings: Settings) -> list[str]:
    """A lab that suspects its assay sets it up again. Those cancers may contradict the model that it still uses."""
    pool, group = verification.pool, verification.group
    model = default_model(pool.assay.key, settings)
    with transaction() as store:
        if recorded_in(store, model.key) is not ModelState.VERIFIED:
            return []
        known = samples_of(store, model.key)
    known.update(*(look.cancers for look in pool.past.failed_looks))  # that fault may have been mended since
    fresh = {
        patient: sample
        for patient, sample, is_cancer in zip(group.patients, group.samples, group.labels, strict=True)
        if is_cancer and sample.fingerprint not in known
    }
    results = pool.score(pool.group(list(fresh.values())), model, UNWATCHED) if fresh else []
    missed = missed_cancers(model.card, [result.markers_positive for result in results if result.score is not None])
    if not missed:
        return []
    with transaction(writing=True) as store:
        return [suspend(store, model.key, model.card, Contradiction(missed[1]), settings.operator)]
