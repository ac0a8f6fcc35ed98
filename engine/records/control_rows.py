"""Control limits and verdicts to rows of the store, and back."""

import sqlite3

from engine.domain.control_limits import ControlLimits, ControlRun, Verdict, lot_key


def limits_of(row: sqlite3.Row) -> ControlLimits:
    return ControlLimits(row["target"], row["lot"], row["low"], row["high"], row["typed_by"])


def insert_limits(store: sqlite3.Connection, limits: ControlLimits, at: str) -> None:
    store.execute(
        "INSERT INTO control_limits (target, lot, low, high, typed_by, at) VALUES (?, ?, ?, ?, ?, ?)",
        (limits.target, limits.lot, limits.low, limits.high, limits.typed_by, at),
    )


def run_of(row: sqlite3.Row) -> ControlRun:
    met = None
    if row["low"] is not None:
        met = ControlLimits(row["target"], row["limits_lot"], row["low"], row["high"], row["limits_typed_by"])
    wells = tuple(row["wells"].split())
    return ControlRun(
        row["sha256"],
        row["sheet"],
        row["target"],
        row["ct"],
        wells,
        row["lot"],
        Verdict(row["verdict"]),
        row["reason"],
        met,
    )


def insert_run(store: sqlite3.Connection, run: ControlRun, at: str, judged_after: int = 0) -> None:
    values = {
        "sha256": run.sha256,
        "sheet": run.sheet,
        "target": run.target,
        "ct": run.ct,
        "wells": " ".join(run.wells),
        "lot": run.lot,
        "lot_key": lot_key(run.lot),
        "at": at,
        "verdict": run.verdict.value,
        "reason": run.reason,
        "judged_after": judged_after,
    }
    if met := run.limits:
        values |= {"low": met.low, "high": met.high, "limits_lot": met.lot, "limits_typed_by": met.typed_by}
    store.execute(
        f"INSERT INTO control_runs ({', '.join(values)}) VALUES ({', '.join('?' * len(values))})",
        tuple(values.values()),
    )
