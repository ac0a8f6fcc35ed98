"""Opening the store, one transaction at a time, and saying plainly why it cannot be."""

import getpass
import sqlite3
import unicodedata
import zlib
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from functools import cache
from pathlib import Path

import msgspec

from engine.core.clock import now
from engine.core.errors import InputError
from engine.core.folders import home, private_home
from engine.records.migrations import MIGRATIONS

FILE_NAME = "records.sqlite"
MARK_NAME = "records.mark"  # says that there has been a record here
_STRUCK_THROUGH = str.maketrans("øłđ", "old")
WAIT_SECONDS = 10.0

Store = sqlite3.Connection


class StoreError(InputError):
    """The record cannot be used just now. Scoring and export go on without it."""


def _trouble(error: Exception, path: Path) -> StoreError:
    code = getattr(error, "sqlite_errorcode", 0) & 0xFF
    if code in (sqlite3.SQLITE_BUSY, sqlite3.SQLITE_LOCKED):
        cause = "is busy in another copy of UroCall. Wait for that to finish, and try again"
    elif code in (sqlite3.SQLITE_FULL, sqlite3.SQLITE_IOERR):
        cause = "cannot be written, most likely because the disk is full. Free some space, and try again"
    elif code in (sqlite3.SQLITE_READONLY, sqlite3.SQLITE_CANTOPEN, sqlite3.SQLITE_PERM) or isinstance(error, OSError):
        cause = "is in a folder that cannot be written to. Check the folder's permissions and free space"
    else:
        cause = "is damaged. Restore a backup from History; the damaged file will be kept"
    return StoreError(f"The lab's record ({path}) {cause}. Nothing in it was changed.")


def plain(text: str) -> str:
    """Without case or accents, for searching."""
    if text.isascii():
        return text.lower()
    letters = unicodedata.normalize("NFKD", text.casefold().translate(_STRUCK_THROUGH))
    return unicodedata.normalize("NFC", "".join(each for each in letters if not unicodedata.combining(each)))


def check_version(store: Store, name: str) -> int:
    version: int = store.execute("PRAGMA user_version").fetchone()[0]
    if version > len(MIGRATIONS):
        raise StoreError(f"{name} was written by a newer UroCall. Update UroCall; the file is unchanged.")
    return version


def _migrate(store: Store, name: str) -> None:
    if check_version(store, name) == len(MIGRATIONS):
        return
    store.execute("BEGIN IMMEDIATE")
    for step in MIGRATIONS[check_version(store, name) :]:  # asked again, as another copy may have got here first
        step(store)
    store.execute(f"PRAGMA user_version = {len(MIGRATIONS)}")
    store.execute("COMMIT")


@contextmanager
def connection(create: bool) -> Iterator[Store]:
    """Without `create`, a store that does not exist yet is read as an empty one."""
    path = home() / FILE_NAME
    try:
        if (home() / MARK_NAME).exists() and not (path.exists() and path.stat().st_size):
            raise StoreError(
                f"The lab's record ({path}) is missing or empty. Restore a backup from History. To start a new record "
                f"instead, delete {MARK_NAME} beside it."
            )
        if create and not path.exists():
            (private_home() / FILE_NAME).touch(mode=0o600)
        with closing(
            sqlite3.connect(path if path.exists() else ":memory:", WAIT_SECONDS, isolation_level=None)
        ) as store:
            store.row_factory = sqlite3.Row
            store.create_function("folded", 1, str.casefold, deterministic=True)
            store.create_function("plain", 1, plain, deterministic=True)
            store.execute("PRAGMA foreign_keys = ON")
            store.execute("PRAGMA secure_delete = ON")
            _migrate(store, f"The lab's record ({path})")
            if path.exists() and not (home() / MARK_NAME).exists():
                with suppress(OSError):
                    (home() / MARK_NAME).touch(mode=0o600)
            yield store
    except (sqlite3.IntegrityError, sqlite3.ProgrammingError):
        raise  # UroCall's own mistake, not the file's
    except (sqlite3.Error, OSError, zlib.error, msgspec.MsgspecError) as error:
        raise _trouble(error, path) from error


@contextmanager
def transaction(writing: bool = False) -> Iterator[Store]:
    """All of the block's changes are kept, or none: closing without the commit rolls them back."""
    with connection(create=writing) as store:
        store.execute("BEGIN IMMEDIATE" if writing else "BEGIN")
        yield store
        store.execute("COMMIT")


@cache
def _account() -> str:
    try:
        return getpass.getuser()
    except (OSError, KeyError):
        return "unknown"


def log(store: Store, who: str, action: str, result: int | None = None, detail: str = "") -> None:
    row = store.execute("INSERT INTO audit VALUES (NULL, ?, ?, ?, ?, ?)", (now(), who, _account(), action, result))
    if detail:
        store.execute("INSERT INTO audit_details VALUES (?, ?)", (row.lastrowid, detail))


def required(text: str, what: str) -> str:
    if not text.strip():
        raise InputError(f"Enter {what}.")
    return text.strip()
