"""Step n takes a store from version n to n + 1."""

import sqlite3
from collections import defaultdict
from collections.abc import Callable
from functools import partial
from typing import Any

import msgspec

from engine.domain.control_limits import ControlHistory, ControlRun, lot_key
from engine.records.control_rows import insert_limits, insert_run
from engine.records.digest import digest
from engine.records.schema import VERSION_1, VERSION_2, VERSION_4, VERSION_5
from engine.records.stored import StoredControl, StoredResult, pack, unpack
from engine.workflow.models.stored import StoredCard


def _run_script(store: sqlite3.Connection, script: str) -> None:
    statement = ""
    for line in script.splitlines(keepends=True):  # executescript would commit halfway
        if sqlite3.complete_statement(statement := statement + line):
            store.execute(statement)
            statement = ""


def _to_version_2(store: sqlite3.Connection) -> None:
    """Version 1 kept each control's Ct and no verdict. They are judged here, in the order that they were saved."""
    _run_script(store, VERSION_2)
    plates: dict[tuple[str, str, str], list[sqlite3.Row]] = defaultdict(list)
    for row in store.execute("SELECT * FROM controls ORDER BY id"):
        sheet = row["sheet"].removeprefix(", sheet “").removesuffix("”")
        plates[row["sha256"], sheet, row["lot"]].append(row)
    last_result = store.execute("SELECT coalesce(max(id), 0) FROM results").fetchone()[0]
    histories: dict[str, ControlHistory] = {}
    for (checksum, sheet, lot), rows in plates.items():
        history, at = histories.setdefault(lot_key(lot), ControlHistory(lot)), rows[0]["at"]
        for run in history.judge((checksum, sheet), [ControlRun(checksum, sheet, r["target"], r["ct"]) for r in rows]):
            insert_run(store, run, at, judged_after=last_result)
        while history.frozen:
            insert_limits(store, history.frozen.pop(0), at)
    store.execute("DROP TABLE controls")


def _to_version_3(store: sqlite3.Connection) -> None:
    """Until now a result was stored, and told from others, by every field of the code's own class."""
    lock = store.execute("SELECT sql FROM sqlite_master WHERE name = 'contents_are_not_changed'").fetchone()[0]
    store.execute("DROP TRIGGER contents_are_not_changed")
    cards = {
        row["digest"]: unpack(row["body"], StoredCard)
        for row in store.execute("SELECT * FROM shared WHERE digest IN (SELECT card FROM contents)")
    }
    digests: dict[tuple[int, str], str] = {}  # an amendment by hand has the digest of the version that it amends
    for record, lineage, old_digest in store.execute("SELECT id, lineage, digest FROM results ORDER BY id").fetchall():
        card, body = store.execute("SELECT card, body FROM contents WHERE result = ?", (record,)).fetchone()
        result = _result_of_version_1(unpack(body, dict[str, Any]))
        new_digest = digests.setdefault((lineage, old_digest), digest(result, cards[card]))
        store.execute("UPDATE contents SET body = ? WHERE result = ?", (pack(result), record))
        store.execute("UPDATE results SET digest = ? WHERE id = ?", (new_digest, record))
    store.execute(lock)
    for run, body in store.execute("SELECT id, controls FROM runs").fetchall():
        controls = msgspec.convert(
            list(map(_with_status_code, unpack(body, list[dict[str, Any]]))), list[StoredControl]
        )
        store.execute("UPDATE runs SET controls = ? WHERE id = ?", (pack(controls), run))


def _result_of_version_1(old: dict[str, Any]) -> StoredResult:
    extra = old["info"].pop("extra")
    columns = {name: value for name, value in old["info"].items() if value is not None and value != ""}
    dates = {name: columns.pop(name) for name in ("born", "collected") if name in columns}
    second = None
    if old["mutation"] is not None:
        second = {"name": "Mutation result", "positive": old["mutation"]}
    new = {
        "details": {"columns": columns, "dates": dates, "extra": extra},
        "checks": list(map(_with_status_code, old["checks"])),
        "second_result": second,
    }
    return msgspec.convert(old | new, StoredResult)


def _with_status_code(old: dict[str, Any]) -> dict[str, Any]:
    return old | {"status": old["status"].lower().removesuffix(" yet").replace(" ", "_")}


MIGRATIONS: tuple[Callable[[sqlite3.Connection], None], ...] = (
    partial(_run_script, script=VERSION_1),
    _to_version_2,
    _to_version_3,
    partial(_run_script, script=VERSION_4),
    partial(_run_script, script=VERSION_5),
)
