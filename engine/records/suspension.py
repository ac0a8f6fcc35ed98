"""Suspending a Verified model when the lab's diagnoses contradict it."""

import sqlite3
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from engine.domain.model import ModelCard, ModelState
from engine.records import rows
from engine.records.failures import measured_until
from engine.records.model_states import samples_of
from engine.records.store import Store, log
from engine.stats.cusum import failing_stretch

# The last version that the model scored of each result. Retracting a miss, or scoring it anew, does not unsay it.
_SCORED = (
    "SELECT max(id) FROM results AS own WHERE model_key = ?1 AND EXISTS "
    "(SELECT 1 FROM results WHERE lineage = own.lineage AND +state != 'superseded') GROUP BY lineage"
)
_SUSPEND = (
    "UPDATE model_states SET state = 'suspended', reason = ?, suspended_with = ?, failing_from = ?, "
    "suspended_after = (SELECT max(id) FROM results) WHERE model = ?"
)


@dataclass(frozen=True)
class Contradiction:
    reason: str
    first_record: int | None = None  # None if the samples are not in History


def review_models(store: Store, keys: Iterable[str], who: str) -> list[str]:
    """Returns what the user must know. Diagnoses that mend the failing stretch lift a suspension; later ones cannot."""
    notes = []
    for key in sorted(set(keys)):
        row = store.execute("SELECT state, failing_from FROM model_states WHERE model = ?", (key,)).fetchone()
        is_verified = row is not None and row["state"] == ModelState.VERIFIED
        if not (is_verified or (row and row["failing_from"])):
            continue
        (record,) = store.execute("SELECT max(id) FROM results WHERE model_key = ?", (key,)).fetchone()
        card = rows.entries_of(store, [record])[0].result.card
        found = _contradiction(store, key, card)
        if found and is_verified:
            notes.append(suspend(store, key, card, found, who))
        elif not found and not is_verified:
            notes.append(_lift(store, key, card, who))
    return notes


def suspend(store: Store, key: str, card: ModelCard, found: Contradiction, who: str) -> str:
    """It is the assay that has failed, so the test's other models from before that go with it."""
    store.execute(_SUSPEND, (found.reason, key, found.first_record, key))
    outdated = measured_until(store, card.assay, (found.first_record or 0) - 1)
    reason = f"It was verified before the failure that suspended {card.name}."
    others = store.execute("SELECT * FROM model_states WHERE assay = ? AND state = 'verified'", (card.assay,))
    for other in others.fetchall():
        is_later = found.first_record is not None and other["made_after"] >= found.first_record
        if not is_later or not outdated.isdisjoint(samples_of(store, other["model"])):
            store.execute(_SUSPEND, (reason, key, None, other["model"]))
    log(store, who, "Model suspended", detail=f"{card.name}. {found.reason}")
    since = f"from record {found.first_record} on" if found.first_record else "lately"
    return (
        f"{card.title} is now Suspended, and its drafts cannot be released. {found.reason} "
        f"Review what it has released {since}."
    )


def _lift(store: Store, key: str, card: ModelCard, who: str) -> str:
    store.execute(
        "UPDATE model_states SET state = 'verified', reason = ?, suspended_with = NULL, failing_from = NULL "
        "WHERE suspended_with = ?",
        ("Its suspension was lifted when the diagnoses no longer contradicted it.", key),
    )
    log(store, who, "Suspension lifted", detail=card.name)
    return f"{card.title} is Verified again, as the diagnoses no longer contradict it."


def missed_cancers(card: ModelCard, found: Sequence[bool]) -> tuple[range, str] | None:
    """`found` says of each cancer in turn whether its markers were positive. The stretch that fails, in words too."""
    sensitivity, specificity = card.reference.as_watched.measured_rates
    if not (stretch := failing_stretch(found, sensitivity, 1 - specificity.value)):
        return None
    return stretch, (
        f"Its markers were raised in {sum(found[at] for at in stretch)} of {len(stretch)} cancers in a row, "
        f"and in {sensitivity.value:.0%} of those that verified it."
    )


def _contradiction(store: Store, key: str, card: ModelCard) -> Contradiction | None:
    found = store.execute(rows.DIAGNOSED.format(f"current.id IN ({_SCORED})"), (key,))
    diagnoses = {row["id"]: row["diagnosis"] for row in found}
    called = store.execute(
        "SELECT id, lineage, run, patient_key, call, markers_positive FROM results "
        "LEFT JOIN measurements ON result = id "
        f"WHERE id IN ({_SCORED}) AND score IS NOT NULL "
        "AND coalesce(fingerprint, '') NOT IN (SELECT fingerprint FROM model_samples WHERE model = ?1) "
        "ORDER BY lineage",
        (key,),
    ).fetchall()

    def onset(watched: Sequence[sqlite3.Row], stretch: range) -> int:
        """A run fails as a whole, and nothing is sure since the last call that was checked in an earlier one."""
        run = watched[stretch.start]["run"]
        last_right = max((row["lineage"] for row in watched[: stretch.start] if row["run"] != run), default=0)
        return int(min(row["lineage"] for row in called if row["lineage"] > last_right or row["run"] == run))

    cancers = _once_each([row for row in called if diagnoses.get(row["id"]) == "cancer"])
    if missed := missed_cancers(card, [bool(row["markers_positive"]) for row in cancers]):
        return Contradiction(missed[1], onset(cancers, missed[0]))

    def is_benign(row: sqlite3.Row) -> bool:
        """Positives get most of the biopsies, so a Negative with no diagnosis counts as rightly cleared."""
        diagnosis = diagnoses.get(row["id"])
        return bool(diagnosis == "benign" if diagnosis else row["call"] == "negative")

    others, specificity = _once_each(list(filter(is_benign, called))), card.reference.measured_rates[1]
    cleared = [row["call"] == "negative" for row in others]
    if stretch := failing_stretch(cleared, specificity):
        reason = (
            f"It cleared {sum(cleared[at] for at in stretch)} of {len(stretch)} patients without cancer in a row, "
            f"and {specificity.value:.0%} of those that it was set up on."
        )
        return Contradiction(reason, onset(others, stretch))
    return None


def _once_each(found: Sequence[sqlite3.Row]) -> list[sqlite3.Row]:
    """Each patient's first."""
    first: dict[object, sqlite3.Row] = {}
    for row in found:
        first.setdefault(row["patient_key"] or row["lineage"], row)
    return list(first.values())
