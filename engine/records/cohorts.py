"""The record as a cohort: its diagnosed samples, and how each model has done on them."""

import sqlite3
import zlib
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

from engine.core.errors import InputError, counted
from engine.core.jobs import UNWATCHED, Job
from engine.domain.assay import Assay
from engine.domain.context import Context
from engine.domain.correction import Correction
from engine.domain.model import Evidence, Model, ModelState
from engine.domain.result import Call
from engine.domain.sample import Measured, Sample
from engine.domain.sample_info import Diagnosis
from engine.records import rows, set_up_samples
from engine.records.diagnoses import outcome_in
from engine.records.failures import outdated_in
from engine.records.model_states import recorded_in
from engine.records.rows import DIAGNOSED, STANDING
from engine.records.store import Store, transaction
from engine.stats.intervals import wilson_brown
from engine.workflow.directory import Identity
from engine.workflow.evaluation.enrolment import FEWEST_PATIENTS, Pool, pool_of
from engine.workflow.evaluation.references import FEWEST_REFERENCES

WORTH_TRAINING = 30  # patients of each diagnosis


def _diagnosed(store: Store, assay: str) -> list[sqlite3.Row]:
    """One row a result."""
    standing = f"current.assay = ? AND {STANDING.format('current')}"
    found = store.execute(DIAGNOSED.format(standing), (assay,))
    return list({row["lineage"]: row for row in found if row["diagnosis"]}.values())


def history_pool(assay: Assay[Sample], context: Context, job: Job = UNWATCHED, with_set_up: bool = False) -> Pool:
    """`with_set_up` adds the samples that the test was last calibrated on."""
    samples, identities, left_out, records = [], {}, {}, {}
    with transaction() as store:
        found = _diagnosed(store, assay.key)
        times = Counter(row["sample"] for row in found)
        for done, (row, entry) in enumerate(zip(found, rows.entries_of(store, [r["id"] for r in found]), strict=True)):
            job.step(done / len(found), "Reading History")
            result, outcome = entry.result, outcome_in(row)
            name = result.sample if times[result.sample] == 1 else f"{result.sample} (record {row['id']})"
            stored = store.execute("SELECT body FROM measurements WHERE result = ?", (row["id"],)).fetchone()
            if stored is None:
                left_out[name] = "Saved without its measured values: drop its files on Results again"
            elif result.is_in_doubt:
                left_out[name] = "The patient's details are in doubt"
            else:
                info = replace(result.info.named(name), other_diagnosis="", **vars(outcome))
                info = replace(info, extra={**info.extra, "Reagent lot": row["lot"]}) if row["lot"] else info
                if name != result.sample and not info.patient.id:  # they may be one patient's, so they share a fold
                    info = replace(info, patient=replace(info.patient, id=result.sample))
                samples.append(assay.restored(Sample(id=name, sources=result.sources), zlib.decompress(stored[0])))
                identities[name] = Identity(info, Correction(name, frozenset()), info)
                records[name] = row["id"]
        diagnosed = _diagnosed_by_call(store, assay.key, found)
        for sample, info in set_up_samples.restored(store, assay, set(times)) if with_set_up else ():
            samples.append(sample)
            identities[sample.id] = Identity(info, Correction(sample.id, frozenset()), info)
    if not samples:
        raise InputError(
            f"History has no {assay.short_title} result with a diagnosis{' and its measured values' if found else ''}. "
            "Enter diagnoses there, or drop a sheet of them on it."
        )
    files = list(dict.fromkeys(file for sample in samples for file in sample.sources))
    pool = pool_of(assay, Measured(samples), identities, left_out, files, context)
    return replace(pool, diagnosed=diagnosed, records=records)


def _diagnosed_by_call(
    store: Store, assay: str, found: Sequence[sqlite3.Row]
) -> tuple[tuple[int, int], tuple[int, int]]:
    diagnosed = {row["id"] for row in found}
    set_up = {row["fingerprint"] for row in set_up_samples.rows_of(store, assay)}  # their diagnoses are in the set-up
    standing = store.execute(
        "SELECT id, call, fingerprint FROM results LEFT JOIN measurements ON result = id "
        f"WHERE assay = ? AND {STANDING.format('results')}",
        (assay,),
    ).fetchall()
    every = Counter(row["call"] for row in standing)
    known = Counter(row["call"] for row in standing if row["id"] in diagnosed or row["fingerprint"] in set_up)

    def of(*calls: Call) -> tuple[int, int]:
        return sum(known[call] for call in calls), sum(every[call] for call in calls)

    return of(Call.POSITIVE, Call.DEMO_POSITIVE), of(Call.NEGATIVE, Call.DEMO_NEGATIVE)


def _patient(row: sqlite3.Row) -> str:
    return str(row["patient"].casefold() or f"sample {row['sample']}")


def _still_needed(found: Sequence[sqlite3.Row], cancer: int, benign: int, source: str = "History has") -> str:
    wanted = {"cancer": cancer, "benign": benign}
    have = {side: len({_patient(row) for row in found if row["diagnosis"] == side}) for side in wanted}
    lacking = [f"{wanted[side] - count} more {side}" for side, count in have.items() if count < wanted[side]]
    so_far = f"{source} {counted(have['cancer'], 'patient')} with cancer and {have['benign']} benign"
    return f"Needs {' and '.join(lacking)}. {so_far}." if lacking else f"Within reach. {so_far}."


def follow_up(assay: Assay[Sample], models: Sequence[Model]) -> dict[str, list[tuple[str, str]]]:
    """For each model's card: how it has done since it was made, and what the lab's next steps still need."""
    with transaction() as store:
        kept = {row[0]: row for row in store.execute("SELECT result, fingerprint, trainable FROM measurements")}
        found = [row for row in _diagnosed(store, assay.key) if row["id"] in kept and row["call"] != Call.INVALID]
        outdated, set_up = outdated_in(store, assay.key), set_up_samples.rows_of(store, assay.key)
        states = {model.key: model.card.state(recorded_in(store, model.key)) for model in models}
    current = [row for row in found if kept[row["id"]]["fingerprint"] not in outdated]
    training = _still_needed([row for row in current if kept[row["id"]]["trainable"]], WORTH_TRAINING, WORTH_TRAINING)
    current += [row for row in set_up if row["fingerprint"] not in outdated]
    verifying = _still_needed(current, FEWEST_PATIENTS, FEWEST_REFERENCES, "The lab has")
    facts = {}
    for model in models:
        card, met = model.card, set(model.card.fitted_to)
        own = [row for row in found if row["model"] == card.name and kept[row["id"]]["fingerprint"] not in met]
        facts[card.name] = _since_made(own)
        if states[model.key] is ModelState.UNVERIFIED and card.evidence is not Evidence.LOCAL:
            facts[card.name].insert(0, ("To verify it", verifying))
        if card.evidence in (Evidence.PUBLISHED, Evidence.CALIBRATED):
            facts[card.name].append((f"To train {assay.training_goal}", training))
    return facts


def _since_made(found: Sequence[sqlite3.Row]) -> list[tuple[str, str]]:
    called = {
        (_patient(row), row["diagnosis"]): Call(row["call"]) for row in reversed(found) if row["score"] is not None
    }
    facts = []
    for name, side in (("Sensitivity", Diagnosis.CANCER), ("Specificity", Diagnosis.BENIGN)):
        right = [call.is_positive == (side is Diagnosis.CANCER) for (_, own), call in called.items() if own == side]
        if right:
            share = wilson_brown(sum(right), len(right)).percent
            facts.append((f"{name} since it was made", f"{sum(right)} of {counted(len(right), 'patient')}: {share}"))
    if uncalled := sum(row["score"] is None for row in found):
        facts.append(("No call since it was made", counted(uncalled, "diagnosed sample")))
    return facts
