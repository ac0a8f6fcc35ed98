"""The positive controls' limits and verdicts in the record."""

import math
import sqlite3
from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence

from engine.core.clock import now
from engine.core.errors import InputError
from engine.domain.control_limits import ControlHistory, ControlLimits, ControlRun, Verdict, lot_key, set_up_limits
from engine.records.control_rows import insert_limits, insert_run, limits_of, run_of
from engine.records.store import Store, StoreError, log, required, transaction


def _history(store: Store, lot: str | None, checksums: Collection[str]) -> ControlHistory:
    stored: dict[tuple[str, str], list[ControlRun]] = defaultdict(list)
    for checksum in checksums:
        for row in store.execute(
            "SELECT * FROM control_runs WHERE sha256 = ? ORDER BY counts DESC, id DESC", (checksum,)
        ):
            stored[row["sha256"], row["sheet"]].append(run_of(row))
    runs = [run_of(row) for row in lot_rows(store, lot)] if lot is not None else []
    return ControlHistory(lot, runs, _all_limits(store), stored, set_up=_set_up_limits(store))


def _set_up_limits(store: Store) -> dict[str, ControlLimits]:
    found = store.execute("SELECT target, low, high FROM set_up_limits")
    return {target: ControlLimits(target, "", low, high, from_set_up=True) for target, low, high in found}


def keep_set_up_limits(store: Store, runs: Iterable[ControlRun], who: str) -> None:
    for limits in set_up_limits(runs):
        store.execute("INSERT OR REPLACE INTO set_up_limits VALUES (?, ?, ?)", (limits.target, limits.low, limits.high))
        log(store, who, "Control limits set", detail=f"{limits.target}, from the set-up plates: {limits}")


def _all_limits(store: Store) -> list[ControlLimits]:
    return [limits_of(row) for row in store.execute("SELECT * FROM control_limits ORDER BY id")]


def lot_rows(store: Store, lot: str) -> list[sqlite3.Row]:
    return store.execute(
        "SELECT * FROM control_runs WHERE lot_key = ? AND counts ORDER BY id", (lot_key(lot),)
    ).fetchall()


def limits_in_force(store: Store, lot: str) -> dict[str, ControlLimits]:
    own = {each.target: each for each in _all_limits(store) if lot_key(each.lot) == lot_key(lot)}
    return _set_up_limits(store) | own


def control_history(lot: str | None, checksums: Collection[str]) -> ControlHistory:
    try:
        with transaction() as store:
            return _history(store, lot, checksums)
    except StoreError as trouble:
        return ControlHistory(None, trouble=str(trouble))


def save_verdicts(store: Store, runs: Sequence[ControlRun], checksums: Collection[str], who: str) -> None:
    """`runs` are all the controls that these files now have. Earlier verdicts stay, and only stop counting."""
    wanted = dict.fromkeys(runs)
    for checksum in checksums:
        for row in store.execute("SELECT * FROM control_runs WHERE sha256 = ?", (checksum,)).fetchall():
            counts = run_of(row) in wanted
            wanted.pop(run_of(row), None)
            store.execute("UPDATE control_runs SET counts = ?1 WHERE id = ?2 AND counts != ?1", (counts, row["id"]))
    for run in wanted:
        insert_run(store, run, now())
        if run.verdict is Verdict.REJECTED and not run.is_provisional:
            log(store, who, "Run rejected", detail=f"{run.target}, lot “{run.lot}”: {run.reason}")
    for lot in dict.fromkeys(run.lot for run in wanted):
        for limits in _history(store, lot, ()).frozen:
            insert_limits(store, limits, now())
            log(store, who, "Control limits frozen", detail=f"{limits.target}, lot “{lot}”: {limits}")


def forget_corrected(store: Store, checksums: Collection[str]) -> None:
    """A corrected file's controls take the place of these files', which must not count twice."""
    statement = "UPDATE control_runs SET counts = 0 WHERE sha256 = ? AND verdict != 'rejected'"
    store.executemany(statement, [(checksum,) for checksum in checksums])


def type_limits(target: str, lot: str, low: float | None, high: float | None, who: str, reason: str) -> None:
    """They apply to runs that are scored from now on."""
    target, who, reason = required(target, "the target"), required(who, "your name"), required(reason, "the reason")
    if low is None or high is None or not (math.isfinite(high) and 0 < low < high <= 50):
        raise InputError("Enter the lowest and the highest Ct as numbers up to 50, the lowest first.")
    limits = ControlLimits(target, lot.strip(), low, high, who)
    with transaction(writing=True) as store:
        insert_limits(store, limits, now())
        log(store, who, "Control limits set", detail=f"{target}, lot “{limits.lot}”: {limits}. {reason}")
