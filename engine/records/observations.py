"""Stored results as quality studies need them."""

import sqlite3
from collections import defaultdict
from collections.abc import Sequence
from itertools import islice

from msgspec import Struct

from engine.core.clock import minute
from engine.domain.model import Reference
from engine.domain.observation import DatedControl, Observation, Period, scale_name
from engine.domain.result import Call
from engine.records import rows
from engine.records.control_rows import run_of
from engine.records.store import Store, log, required, transaction
from engine.records.stored import STATUSES, StoredCheck, unpack
from engine.workflow.quality.drift import BASELINE, WINDOW, drift

CORRECTIVE_ACTION, SIGN_OFF = "Corrective action", "Quality review signed"
_STANDING = rows.STANDING.format("results")
# A failure that was retested still counts as one.
_TRIED = f"({_STANDING} OR (state = 'superseded' AND id IN (SELECT retest_of FROM results)))"
_FIRST_SCORED = "(SELECT min(scored_at) FROM results AS own WHERE own.lineage = results.lineage)"


class _Measured(Struct):
    part: str
    features: dict[str, float]
    checks: tuple[StoredCheck, ...]


def _observation(row: sqlite3.Row) -> Observation:
    own = unpack(row["body"], _Measured)
    return Observation(
        *(row["run"], row["scored_at"][:10], row["sample"], row["patient"], scale_name(row["model"], own.part)),
        call=Call(row["call"]),
        score=row["score"],
        features=own.features,
        checks=[(check.name, STATUSES[check.status]) for check in own.checks],
        lot=row["lot"],
        instrument=row["instrument"],
        collected=row["collected"],
    )


def _select(store: Store, assay: str, condition: str, *values: str, which: str = _STANDING) -> list[sqlite3.Row]:
    query = f"SELECT * FROM results JOIN contents ON result = id WHERE assay = ? AND {which} AND {condition}"
    return store.execute(f"{query} ORDER BY run, id", (assay, *values)).fetchall()


def _references(store: Store, found: Sequence[sqlite3.Row], own: Sequence[Observation]) -> dict[str, Reference]:
    latest = {each.model: row["id"] for row, each in zip(found, own, strict=True)}
    return {name: rows.entries_of(store, [record])[0].result.reference for name, record in latest.items()}


def of_materials(assay: str, prefix: str) -> tuple[list[Observation], dict[str, float]]:
    """Of patient IDs that begin so, with each model's cut-off."""
    with transaction() as store:
        found = _select(
            store, assay, "instr(folded(patient), ?) = 1", required(prefix, "how their IDs begin").casefold()
        )
        own = list(map(_observation, found))
        return own, {name: reference.cutoff for name, reference in _references(store, found, own).items()}


def with_lot_or_instrument(assay: str) -> list[Observation]:
    with transaction() as store:
        return list(map(_observation, _select(store, assay, "lot || instrument != ''")))


def period(assay: str, since: str, until: str) -> Period:
    with transaction() as store:
        found = _select(store, assay, f"substr({_FIRST_SCORED}, 1, 10) BETWEEN ? AND ?", since, until, which=_TRIED)
        own, earlier = list(map(_observation, found)), defaultdict(list)
        for each in map(_observation, _select(store, assay, f"score IS NOT NULL AND {_FIRST_SCORED} < ?", since)):
            earlier[each.model].append(each.score or 0)
        states = {row["run"]: row["controls"] for row in found}.values()
        controls = [each for each in rows.controls_of(store, states) if each.assay == assay]
        benign = {name: reference.benign for name, reference in _references(store, found, own).items()}
        return Period(own, earlier, _positives(store, found), controls, benign, _notes(store, since, until))


def _positives(store: Store, found: Sequence[sqlite3.Row]) -> list[DatedControl]:
    on_file: dict[str, list[sqlite3.Row]] = defaultdict(list)
    for row in found:
        for (checksum,) in store.execute(
            "SELECT sha256 FROM result_files WHERE result = ? AND is_source", (row["id"],)
        ):
            on_file[checksum].append(row)
    return [
        DatedControl(row["at"][:10], run_of(row), results[0]["run"], list(dict.fromkeys(r["sample"] for r in results)))
        for row in store.execute("SELECT * FROM control_runs WHERE counts ORDER BY id")
        if (results := on_file.get(row["sha256"]))
    ]


def _notes(store: Store, since: str, until: str) -> list[tuple[str, str, str, str]]:
    """Those on any review whose dates overlap these. Each detail begins with its review's dates."""
    query = (
        "SELECT at, action, who, detail FROM audit JOIN audit_details ON audit = audit.id "
        "WHERE action IN (?, ?) AND substr(detail, 1, 10) <= ? AND substr(detail, 15, 10) >= ? ORDER BY audit.id"
    )
    return [
        (minute(at), what, who, detail)
        for at, what, who, detail in store.execute(query, (CORRECTIVE_ACTION, SIGN_OFF, until, since))
    ]


def add_note(action: str, dates: str, who: str, words: str) -> None:
    who, words = required(who, "your name"), required(words, "what was found or done")
    with transaction(writing=True) as store:
        log(store, who, action, detail=f"{dates}: {words}")


def drift_note(store: Store, model: str, part: str) -> str:
    def scored(after: int, order: str, most: int) -> list[sqlite3.Row]:
        found = store.execute(
            f"SELECT id, score, body FROM results JOIN contents ON result = id WHERE model = ? AND {_STANDING} "
            f"AND score IS NOT NULL AND id > ? ORDER BY id {order}",
            (model, after),
        )
        return list(islice((row for row in found if unpack(row["body"], _Measured).part == part), most))

    first = scored(0, "ASC", BASELINE)
    latest = scored(first[-1][0], "DESC", WINDOW) if first else []
    way = drift([row[1] for row in first], [row[1] for row in latest])
    return way and (
        f"The last {WINDOW} patients score {way} than the first {BASELINE} that {model} scored. Unless the patients "
        "have changed, look for the cause under Quality, and calibrate again."
    )
