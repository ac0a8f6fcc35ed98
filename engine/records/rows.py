"""A result to rows of the store, and back."""

import hashlib
import sqlite3
import zlib
from collections.abc import Iterable
from dataclasses import fields
from functools import lru_cache
from typing import Any

import msgspec

from engine.core.errors import InputError
from engine.domain.letterhead import Letterhead
from engine.domain.model import ModelCard
from engine.domain.report import Entry
from engine.domain.result import Result
from engine.domain.signoff import Signoff, Standing
from engine.records.store import Store

_SIGNOFF_COLUMNS = [field.name for field in fields(Signoff) if field.name not in ("record", "state")]


def pack(value: object) -> bytes:
    return zlib.compress(msgspec.json.encode(value), 1)


def unpack(body: bytes) -> Any:
    return msgspec.json.decode(zlib.decompress(body))


def share(store: Store, value: ModelCard | Letterhead) -> str:
    """Stored once, however many results use it."""
    digest = hashlib.sha256(msgspec.json.encode(value)).hexdigest()
    store.execute("INSERT OR IGNORE INTO shared VALUES (?, ?)", (digest, pack(value)))
    return digest


def digest_of(result: Result, card: str) -> str:
    """Equal for results that say the same, wherever their files lay and whatever they were called."""
    checksums = {name: sorted(file.sha256 for file in getattr(result, name)) for name in ("sources", "companions")}
    content = vars(result) | checksums | {"card": card, "prevalence": None, "pictures": (), "companions": ()}
    del content["doubts"]
    return hashlib.sha256(msgspec.json.encode(content)).hexdigest()[:32]


def search_words(result: Result, signoff: Signoff) -> str:
    info = result.info
    words = (
        result.sample,
        info.patient,
        info.name,
        result.card.name,
        signoff.scored_at[:10],
        str(info.collected or ""),
    )
    return "\n".join([*words, ""]).casefold()


def insert(
    store: Store, result: Result, signoff: Signoff, run: int, card: str, letterhead: str, lineage: int | None
) -> int:
    values = {name: getattr(signoff, name) for name in _SIGNOFF_COLUMNS} | {
        "run": run,
        "sample": result.sample,
        "patient": result.info.patient,
        "assay": result.card.assay,
        "model": result.card.name,
        "evidence": result.card.evidence.value,
        "call": result.call.value,
        "score": result.score,
        "prevalence": result.prevalence,
        "collected": str(result.info.collected or ""),
        "state": signoff.state.value,
        "letterhead": letterhead,
        "digest": digest_of(result, card),
        "words": search_words(result, signoff),
    }
    record = store.execute(
        f"INSERT INTO results ({', '.join(values)}) VALUES ({', '.join('?' * len(values))})", tuple(values.values())
    ).lastrowid
    assert record is not None
    store.execute("UPDATE results SET lineage = ? WHERE id = ?", (lineage or record, record))
    store.execute("INSERT INTO contents VALUES (?, ?, ?)", (record, card, pack(vars(result) | {"card": None})))
    links = [(record, file.sha256, file in result.sources) for file in (*result.sources, *result.companions)]
    store.executemany("INSERT OR IGNORE INTO result_files VALUES (?, ?, ?)", links)
    return record


def next_version(store: Store, lineage: int) -> int:
    return int(store.execute("SELECT max(version) + 1 FROM results WHERE lineage = ?", (lineage,)).fetchone()[0])


def records_of_patient(store: Store, record: int) -> list[int]:
    """Every record under this one's patient ID, with the earlier versions of their results, whoever those named."""
    row = row_of(store, record)
    if not row["patient"]:
        return [each[0] for each in store.execute("SELECT id FROM results WHERE lineage = ?", (row["lineage"],))]
    found = store.execute(
        "SELECT id FROM results WHERE patient = ?1 UNION SELECT id FROM results WHERE +state = 'superseded' "
        "AND lineage IN (SELECT lineage FROM results WHERE patient = ?1 AND state != 'superseded')",
        (row["patient"],),
    )
    return [each[0] for each in found]


def signoff_of(row: sqlite3.Row) -> Signoff:
    return Signoff(record=row["id"], state=Standing(row["state"]), **{name: row[name] for name in _SIGNOFF_COLUMNS})


def row_of(store: Store, record: int) -> sqlite3.Row:
    row: sqlite3.Row | None = store.execute(
        "SELECT * FROM results JOIN contents ON result = id WHERE id = ?", (record,)
    ).fetchone()
    if row is None:
        raise InputError(f"Record {record} is no longer in the lab's record.")
    return row


def entries_of(store: Store, records: Iterable[int]) -> list[Entry]:
    @lru_cache
    def shared(digest: str, kind: type) -> Any:
        return msgspec.convert(
            unpack(store.execute("SELECT body FROM shared WHERE digest = ?", (digest,)).fetchone()[0]), kind
        )

    entries = []
    for record in records:
        row = row_of(store, record)
        content = unpack(row["body"]) | {"card": shared(row["card"], ModelCard), "prevalence": row["prevalence"]}
        entries.append(Entry(msgspec.convert(content, Result), signoff_of(row), shared(row["letterhead"], Letterhead)))
    return entries
