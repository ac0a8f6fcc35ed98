"""Attempts to verify a model that have failed. Trying until one passes must not verify a dead assay."""

from engine.domain.past import Look, Past
from engine.records.store import Store, log, transaction
from engine.workflow.evaluation.verification import Verification


def outdated_in(store: Store, assay: str) -> frozenset[str]:
    """A suspended model's own samples, and all that were scored before it began to fail, show a time that is over."""
    suspended = "FROM model_states WHERE assay = ?1 AND state = 'suspended'"
    found = store.execute(
        f"SELECT fingerprint FROM model_samples WHERE model IN (SELECT model {suspended}) UNION "
        "SELECT fingerprint FROM measurements JOIN results ON id = result "
        f"WHERE id < (SELECT max(failing_from) {suspended}) AND assay = ?1",
        (assay,),
    )
    return frozenset(row[0] for row in found)


def past(assay: str) -> Past:
    with transaction() as store:
        found = store.execute("SELECT digest, cancers FROM failed_looks WHERE assay = ? ORDER BY id", (assay,))
        looks = [Look(digest, frozenset(cancers.split())) for digest, cancers in found]
        return Past(looks, outdated_in(store, assay))


def note_if_failed(verification: Verification, who: str) -> None:
    if not verification.has_failed or verification.pool.is_example:
        return
    look, assay = verification.look, verification.pool.assay
    with transaction(writing=True) as store:
        values = (assay.key, look.digest, " ".join(sorted(look.cancers)))
        if store.execute("INSERT OR IGNORE INTO failed_looks VALUES (NULL, ?, ?, ?)", values).rowcount:
            log(store, who, "Verification failed", detail=f"{assay.short_title}. {verification.reason}")
