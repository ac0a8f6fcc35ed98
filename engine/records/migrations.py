"""Step n takes a store from version n to n + 1."""

import sqlite3
import uuid
import zlib
from collections import defaultdict
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import Any

import msgspec

from engine.core.errors import InputError, listed
from engine.domain.control_limits import ControlHistory, ControlRun, lot_key
from engine.domain.model import Evidence, ModelCard
from engine.records.control_rows import insert_limits, insert_run
from engine.records.digest import digest
from engine.records.schema import VERSION_1, VERSION_2, VERSION_4, VERSION_5, VERSION_6, VERSION_6_LOCKS, VERSION_7
from engine.records.stored import StoredControl, StoredResult, pack, unpack
from engine.workflow.assays import ASSAYS
from engine.workflow.models.file import format_of
from engine.workflow.models.library import open_model, own_files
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
    """Version 2 stored a result, and told it from others, by every field of the code's own class."""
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


def _to_version_6(store: sqlite3.Connection) -> None:
    """Results that were saved together, or share a data file or a lineage, become one run."""
    _run_script(store, VERSION_6)
    found = store.execute("SELECT * FROM results JOIN contents ON result = id ORDER BY id").fetchall()
    results = {row["id"]: unpack(row["body"], StoredResult) for row in found}
    leaders: dict[object, object] = {}

    def leader(key: object) -> object:
        while leaders.setdefault(key, key) != key:
            key = leaders[key] = leaders[leaders[key]]
        return key

    for row in found:
        for tie in (("lineage", row["lineage"]), *(file.sha256 for file in results[row["id"]].sources)):
            leaders[leader(tie)] = leader(row["controls"])
    groups: dict[object, list[sqlite3.Row]] = defaultdict(list)
    for row in found:
        groups[leader(row["controls"])].append(row)
    for rows in groups.values():
        number = _run_of_old_results(store, rows, results)
        for row in rows:
            result = results[row["id"]]
            codes, columns = {flag.code for flag in result.flags}, result.details.columns
            is_sure = codes.isdisjoint(("not_an_id", "not_in_sheet", "details_in_doubt"))
            repeat = result.call == "invalid" or not codes.isdisjoint(("inconclusive", "markers_undetected"))
            born = str(result.details.dates.get("born", ""))
            store.execute(
                "UPDATE results SET run = ?, needs_repeat = ?, name = ?, patient_key = ?, sex = ?, born = "
                "? WHERE id = ?",
                (
                    number,
                    repeat,
                    columns.get("name", ""),
                    row["patient"].casefold() if is_sure else "",
                    columns.get("sex", ""),
                    born,
                    row["id"],
                ),
            )
    _run_script(store, VERSION_6_LOCKS)


def _to_version_7(store: sqlite3.Connection) -> None:
    """Models that this lab trained or adopted are Verified. Since format 2, the record has their reports."""
    _run_script(store, VERSION_7)
    own: dict[str, str] = {}  # each one's test, by its key
    adopted_panels = set()  # PSA alone may have carried one, so it is Verified only if its file shows no PSA
    for key, body in store.execute("SELECT * FROM model_reports").fetchall():
        report = msgspec.msgpack.decode(zlib.decompress(body))
        if report["title"] != "Calibration report":
            own[key] = next((each.key for each in ASSAYS if report["subtitle"].startswith(each.title)), "")
        if report["title"] == "Validation report" and own[key] == "qpcr":
            adopted_panels.add(key)
    cards = store.execute("SELECT digest, body FROM shared WHERE digest IN (SELECT card FROM contents)").fetchall()
    digests: dict[object, list[str]] = defaultdict(list)
    for key, body in cards:
        digests[_model_marks(unpack(body, StoredCard))].append(key)
    for path in own_files():
        with suppress(InputError):
            model = open_model(path)
            store.executemany(
                "UPDATE results SET model_key = ? WHERE id IN (SELECT result FROM contents WHERE card = ?)",
                [(model.key, key) for key in digests[_model_marks(model.card)]],
            )
            released = store.execute("SELECT 1 FROM results WHERE model_key = ? AND approver != ''", (model.key,))
            if model.card.evidence is Evidence.LOCAL and format_of(path) == 1 and released.fetchone():
                own[model.key] = model.card.assay
            if "with PSA and age" not in model.card.references:
                adopted_panels.discard(model.key)
            marks = [(model.key, mark) for mark in model.card.fitted_to]
            store.executemany("INSERT OR IGNORE INTO model_samples VALUES (?, ?)", marks)
    store.executemany(
        "INSERT INTO model_states (model, assay, state, reason) VALUES (?, ?, 'verified', 'Made by this lab.')",
        [(key, assay) for key, assay in own.items() if key not in adopted_panels],
    )
    store.execute("UPDATE results SET verified = approver != '' AND model_key IN (SELECT model FROM model_states)")


def _model_marks(card: StoredCard | ModelCard) -> object:
    return card.name, card.evidence, tuple((each.cutoff, each.benign) for each in card.references.values())


def _run_of_old_results(store: sqlite3.Connection, rows: list[sqlite3.Row], results: dict[int, StoredResult]) -> int:
    """It gets the files of its standing results. Their layouts and exclusions were never stored."""
    standing = [row for row in rows if row["state"] != "superseded"] or rows
    files = {file.path: {"file": file, "assay": ""} for row in standing for file in results[row["id"]].companions}
    files |= {
        file.path: {"file": file, "assay": row["assay"]} for row in standing for file in results[row["id"]].sources
    }
    token, last = uuid.uuid4().hex, rows[-1]
    lots = {row["assay"]: row["lot"] for row in standing}
    run = {"token": token, "operator": last["operator"], "lots": lots, "files": list(files.values())}
    title = listed(dict.fromkeys(file.name for row in standing for file in results[row["id"]].sources), 2)
    values = token, rows[0]["scored_at"], title, zlib.compress(msgspec.json.encode(run))
    number = store.execute("INSERT INTO runs (token, started, title, body) VALUES (?, ?, ?, ?)", values).lastrowid or 0
    for result in (results[row["id"]] for row in rows):
        links = [(number, f.sha256, f.name, f in result.sources) for f in (*result.sources, *result.companions)]
        store.executemany("INSERT OR IGNORE INTO run_files VALUES (?, ?, ?, ?)", links)
    return number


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
    _to_version_6,
    _to_version_7,
)
