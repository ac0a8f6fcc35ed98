"""Suspending a Verified model when the lab's diagnoses contradict it."""

import sqlite3
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass

from engine.domain.model import ModelCard, ModelState
from engine.records import rows
from engine.records.looks import outdated_in
from engine.records.store import Store, log
from engine.stats.cusum import failing_stretch

_STANDING = rows.STANDING.format("current")
_CHANGE = "UPDATE model_states SET state = ?, reason = ?, failing_from = ?, assay = ? WHERE model = ?"


@dataclass(frozen=True)
class _Contradiction:
    reason: str
    first_record: int


def review_models(store: Store, keys: Iterable[str], who: str, corrected: Collection[str] = ()) -> list[str]:
    """Returns what the user must know. Only a corrected diagnosis can lift a suspension: later good calls cannot."""
    notes = []
    for key in sorted(set(keys)):
        row = store.execute("SELECT state, failing_from FROM model_states WHERE model = ?", (key,)).fetchone()
        is_verified = row is not None and row["state"] == ModelState.VERIFIED
        if not (is_verified or (row and row["failing_from"] and key in corrected)):
            continue
        (record,) = store.execute("SELECT max(id) FROM results WHERE model_key = ?", (key,)).fetchone()
        card = rows.entries_of(store, [record])[0].result.card
        found = _contradiction(store, key, card)
        if found and is_verified:
            notes.append(_suspend(store, key, card, found, who))
        elif not found and not is_verified:
            notes.append(_lift(store, key, card, who))
    return notes


def _suspend(store: Store, key: str, card: ModelCard, found: _Contradiction, who: str) -> str:
    store.execute(_CHANGE, (ModelState.SUSPENDED, found.reason, found.first_record, card.assay, key))
    # Else a model with another cut-off, from the same samples, would go on where this one has stopped.
    outdated, reason = outdated_in(store, card.assay), f"It rests on samples from before {card.name} was suspended."
    samples = store.execute(
        "SELECT model, fingerprint FROM model_samples JOIN model_states USING (model) "
        "WHERE assay = ? AND state = 'verified'",
        (card.assay,),
    )
    others = {model for model, fingerprint in samples if fingerprint in outdated}
    store.executemany(_CHANGE, [(ModelState.SUSPENDED, reason, None, card.assay, other) for other in others])
    log(store, who, "Model suspended", detail=f"{card.name}. {found.reason}")
    return (
        f"{card.title} is now Suspended, and its drafts cannot be released. {found.reason} "
        f"Review what it released from record {found.first_record} on."
    )


def _lift(store: Store, key: str, card: ModelCard, who: str) -> str:
    reason = "Its suspension was lifted when a diagnosis was corrected."
    store.execute(_CHANGE, (ModelState.VERIFIED, reason, None, card.assay, key))
    store.execute(
        "UPDATE model_states SET state = 'verified', reason = ?1 WHERE assay = ?2 AND state = 'suspended' "
        "AND NOT EXISTS (SELECT 1 FROM model_states WHERE assay = ?2 AND failing_from)",
        (reason, card.assay),
    )
    log(store, who, "Suspension lifted", detail=card.name)
    return f"{card.title} is Verified again, as the corrected diagnoses do not contradict it."


def _contradiction(store: Store, key: str, card: ModelCard) -> _Contradiction | None:
    found = store.execute(rows.DIAGNOSED.format(f"current.model_key = ? AND {_STANDING}"), (key,))
    diagnoses = {row["id"]: row["diagnosis"] for row in found}
    called = store.execute(
        "SELECT id, lineage, patient_key, call, markers_positive FROM results AS current "
        "LEFT JOIN measurements ON result = id "
        f"WHERE model_key = ?1 AND {_STANDING} AND score IS NOT NULL "
        "AND coalesce(fingerprint, '') NOT IN (SELECT fingerprint FROM model_samples WHERE model = ?1) "
        "ORDER BY lineage",
        (key,),
    ).fetchall()
    sensitivity, specificity = card.reference.measured_rates

    cancers = _once_each([row for row in called if diagnoses.get(row["id"]) == "cancer"])
    right = [bool(row["markers_positive"]) for row in cancers]
    if stretch := failing_stretch(right, sensitivity, 1 - specificity.value):
        reason = (
            f"Its markers found {sum(right[at] for at in stretch)} of {len(stretch)} cancers in a row, "
            f"where it was verified with a sensitivity of {sensitivity.value:.0%}."
        )
        return _Contradiction(reason, cancers[stretch.start]["lineage"])

    # Positives get most of the biopsies, so a Negative with no diagnosis counts as rightly cleared.
    presumed = {
        row["id"]: diagnoses.get(row["id"]) or ("benign" if row["call"] == "negative" else "") for row in called
    }
    others = _once_each([row for row in called if presumed[row["id"]] == "benign"])
    right = [row["call"] == "negative" for row in others]
    if stretch := failing_stretch(right, specificity):
        reason = (
            f"It cleared {sum(right[at] for at in stretch)} of {len(stretch)} patients without cancer in a row, "
            f"where it was verified with a specificity of {specificity.value:.0%}."
        )
        return _Contradiction(reason, others[stretch.start]["lineage"])
    return None


def _once_each(found: Sequence[sqlite3.Row]) -> list[sqlite3.Row]:
    """Each patient's first."""
    first: dict[object, sqlite3.Row] = {}
    for row in found:
        first.setdefault(row["patient_key"] or row["lineage"], row)
    return list(first.values())
