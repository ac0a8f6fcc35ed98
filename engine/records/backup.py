"""Backup and restore of everything that the lab has stored: records, models, layouts and settings."""

import re
import shutil
import sqlite3
import tempfile
import zipfile
from contextlib import closing, suppress
from datetime import datetime
from pathlib import Path

from engine.core.errors import InputError
from engine.core.folders import home, private_home
from engine.files.archive import ZIP_FAULTS
from engine.files.stored import replacing
from engine.records.store import FILE_NAME, check_version, connection, log, transaction

_MEMBER = re.compile(rf"{FILE_NAME}|settings\.json|layouts\.json|models/[\w-]+\.urocall")


def _stored_names() -> list[str]:
    names = (path.relative_to(home()).as_posix() for pattern in ("*", "models/*") for path in home().glob(pattern))
    return sorted(filter(_MEMBER.fullmatch, names))


def back_up(path: Path) -> None:
    with (
        connection(create=True) as store,
        replacing(path, private=True) as scratch,
        zipfile.ZipFile(scratch, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive,
    ):
        if store.execute("PRAGMA quick_check").fetchone()[0] != "ok":
            raise sqlite3.DatabaseError("damaged")  # a damaged store must never replace a good backup
        with tempfile.TemporaryDirectory(dir=home()) as folder:
            with closing(sqlite3.connect(Path(folder, FILE_NAME))) as copy:
                store.backup(copy)
            for name in _stored_names():
                archive.write(Path(folder, name) if name == FILE_NAME else home() / name, name)


def restore(path: Path, who: str) -> Path | None:
    """Returns the folder to which anything that was there has been moved."""
    last_record = 0
    with suppress(InputError), transaction() as store:  # it may be the damage that calls for the restore
        last_record = store.execute("SELECT coalesce(max(seq), 0) FROM sqlite_sequence").fetchone()[0]
    try:
        with zipfile.ZipFile(path) as archive, tempfile.TemporaryDirectory(dir=private_home()) as folder:
            members = [member for member in archive.infolist() if _MEMBER.fullmatch(member.filename)]
            if FILE_NAME not in archive.namelist():
                raise InputError(f"{path.name} is not a UroCall backup.")
            if sum(member.file_size for member in members) > shutil.disk_usage(folder).free:
                raise InputError(f"There is not enough free space to restore {path.name}. Nothing was changed.")
            archive.extractall(folder, members)
            with closing(sqlite3.connect(Path(folder, FILE_NAME))) as copy:
                check_version(copy, path.name)
                if copy.execute("PRAGMA integrity_check").fetchone()[0] != "ok":
                    raise sqlite3.DatabaseError("damaged")
            aside = _set_aside([member.filename for member in members])
            for name in (member.filename for member in members):
                (home() / name).parent.mkdir(mode=0o700, exist_ok=True)
                Path(folder, name).chmod(0o600)
                Path(folder, name).replace(home() / name)
    except (*ZIP_FAULTS, sqlite3.Error) as error:
        raise InputError(
            f"{path.name} could not be restored: it is damaged, or the data folder is in use or read-only."
        ) from error
    with transaction(writing=True) as store:
        # The lab system may hold records that came after the backup, so their numbers are not used again.
        if not store.execute("UPDATE sqlite_sequence SET seq = max(seq, ?)", (last_record,)).rowcount:
            store.execute("INSERT INTO sqlite_sequence VALUES ('results', ?)", (last_record,))
        log(store, who, "Restored from a backup")
    return aside


def _set_aside(names: list[str]) -> Path | None:
    # A leftover journal belongs to the old file, and would be played into the restored one.
    present = [name for name in (*names, f"{FILE_NAME}-journal") if (home() / name).exists()]
    if not present:
        return None
    aside = Path(tempfile.mkdtemp(prefix=f"replaced-{datetime.now():%Y-%m-%d}-", dir=home()))
    for name in present:
        (aside / name).parent.mkdir(exist_ok=True)
        (home() / name).replace(aside / name)
    return aside
