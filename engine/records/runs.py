"""Runs in the record: keeping one, finding it again, and what each still waits for."""

import hashlib
import sqlite3
import zlib
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from engine.core.clock import now
from engine.core.errors import InputError, counted, listed
from engine.core.folders import home
from engine.files import sizes
from engine.files.source import SourceFile
from engine.records.store import FILE_NAME, Store, transaction
from engine.records.stored_runs import packed_run, unpacked_run
from engine.workflow.run import Run, RunFile

COPIED_BYTES = 5 * sizes.MB


def number_of(store: Store, token: str) -> int | None:
    row = store.execute("SELECT id FROM runs WHERE token = ?", (token,)).fetchone()
    return row and int(row[0])


def with_data(store: Store, checksums: Iterable[str]) -> list[int]:
    """The runs that have held any of these data files, the latest first."""
    query = "SELECT run FROM run_files WHERE sha256 = ? AND is_data"
    return sorted({row[0] for checksum in checksums for row in store.execute(query, (checksum,))}, reverse=True)


def planned_from(store: Store, files: Iterable[RunFile]) -> list[int]:
    """The planned runs that hold one of these sample sheets, and have no result yet."""
    query = "SELECT run FROM run_files JOIN runs ON id = run WHERE sha256 = ? AND is_planned"
    query += " AND run NOT IN (SELECT run FROM results)"
    return [row[0] for each in files for row in store.execute(query, (each.file.sha256,))]


def run_numbered(store: Store, number: int) -> Run | None:
    """None if its files went to another run, or with an erased patient."""
    row = store.execute("SELECT body FROM runs WHERE id = ?", (number,)).fetchone()
    return unpacked_run(row[0]) if row and row[0] else None


def keep_run(store: Store, number: int, run: Run) -> None:
    title = listed(dict.fromkeys(each.file.name for each in sorted(run.files, key=lambda each: not each.assay)), 2)
    values = (packed_run(run), title, bool(run.plans), number)
    store.execute("UPDATE runs SET body = ?, title = ?, is_planned = ? WHERE id = ?", values)
    links = [(number, each.file.sha256, each.file.name, bool(each.assay)) for each in run.files]
    store.executemany("INSERT OR IGNORE INTO run_files VALUES (?, ?, ?, ?)", links)


def give_up_files(token: str, checksums: Collection[str]) -> None:
    """The user has said that these are another run's."""
    with transaction(writing=True) as store:
        if (number := number_of(store, token)) and (run := run_numbered(store, number)):
            keep_run(store, number, replace(run, files=tuple(f for f in run.files if f.file.sha256 not in checksums)))
            store.executemany("DELETE FROM run_files WHERE run = ? AND sha256 = ?", [(number, c) for c in checksums])


def copy_files(store: Store, files: Iterable[SourceFile], listed_in: Mapping[str, Sequence[str]]) -> None:
    for file in dict.fromkeys(files):
        if store.execute("SELECT 1 FROM files WHERE sha256 = ?", (file.sha256,)).fetchone():
            continue
        try:
            content = Path(file.path).read_bytes() if file.size <= COPIED_BYTES else b""
        except OSError:
            content = b""
        unchanged = hashlib.sha256(content).hexdigest() == file.sha256
        store.execute(
            "INSERT INTO files VALUES (?, ?)", (file.sha256, zlib.compress(content, 1) if unchanged else None)
        )
        names = listed_in.get(file.sha256, ())
        store.executemany("INSERT OR IGNORE INTO mentions VALUES (?, ?)", [(name, file.sha256) for name in names])


def stored_copy(store: Store, file: SourceFile) -> bytes | None:
    row = store.execute("SELECT content FROM files WHERE sha256 = ?", (file.sha256,)).fetchone()
    return zlib.decompress(row[0]) if row and row[0] else None


def mark_open(token: str) -> None:
    """This run is on screen, and opens at the next launch. With no token, none does."""
    if (home() / FILE_NAME).exists():
        with transaction(writing=True) as store:
            store.execute("UPDATE runs SET is_open = (token = ?1) WHERE is_open OR token = ?1", (token,))


def left_open() -> int | None:
    with transaction() as store:
        row = store.execute("SELECT id FROM runs WHERE is_open AND body IS NOT NULL").fetchone()
    return row and int(row[0])


def released_models(store: Store, number: int) -> dict[tuple[str, str], str]:
    """By test and sample. A run goes on with the model that it was released under."""
    found = store.execute("SELECT assay, sample, model FROM results WHERE run = ? AND state = 'released'", (number,))
    return {(assay, sample): model for assay, sample, model in found}


def forget_runs(store: Store, numbers: Collection[int]) -> None:
    """What they held may name an erased patient. Their other results stay."""
    for statement in ("UPDATE runs SET body = NULL, title = '' WHERE id = ?", "DELETE FROM run_files WHERE run = ?"):
        store.executemany(statement, [(number,) for number in numbers])


@dataclass(frozen=True)
class Waiting:
    run: int
    started: str
    title: str
    drafts: int
    held: int
    repeats: Sequence[str]  # sample IDs

    @property
    def words(self) -> str:
        parts = [
            f"{counted(self.drafts, 'draft')} to review" if self.drafts else "",
            f"{self.held} on hold" if self.held else "",
            f"repeat due: {listed(self.repeats, 3)}" if self.repeats else "",
        ]
        words = "; ".join(filter(None, parts)) or "planned, awaits its exports"
        return words[0].upper() + words[1:]


def waiting() -> list[Waiting]:
    """The latest first. A Demo result is never released, so it waits for nothing."""
    with transaction() as store:
        drafts: dict[int, list[sqlite3.Row]] = {}
        query = "SELECT run, sample, held, needs_repeat FROM results WHERE state = 'draft' AND evidence != 'simulated'"
        for row in store.execute(query):
            drafts.setdefault(row["run"], []).append(row)
        planned = store.execute("SELECT id FROM runs WHERE is_planned AND id NOT IN (SELECT run FROM results)")
        found = []
        for number in sorted({*drafts, *(row[0] for row in planned)}, reverse=True):
            run, own = store.execute("SELECT * FROM runs WHERE id = ?", (number,)).fetchone(), drafts.get(number, [])
            repeats = [row["sample"] for row in own if row["needs_repeat"]]
            held = sum(row["held"] and not row["needs_repeat"] for row in own)
            if run["body"]:
                found.append(
                    Waiting(number, run["started"], run["title"], len(own) - held - len(repeats), held, repeats)
                )
    return found


def describe(store: Store, number: int) -> str:
    row = store.execute("SELECT started FROM runs WHERE id = ?", (number,)).fetchone()
    if row is None:
        raise InputError(f"Run {number} is no longer in the lab's record.")
    return f"run {number} of {row[0][:10]}"


def start(store: Store, run: Run) -> int:
    return store.execute("INSERT INTO runs (token, started) VALUES (?, ?)", (run.token, now())).lastrowid or 0
