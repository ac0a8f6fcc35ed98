"""Backup and restore of everything that the lab has stored: records, models, layouts and settings."""

import re
import shutil
import sqlite3
import zipfile
from contextlib import closing, suppress
from datetime import datetime
from pathlib import Path

from engine.core.errors import InputError
from engine.core.folders import home
from engine.files.archive import ZIP_FAULTS
from engine.files.scratch import scratch_folder
from engine.files.stored import replacing
from engine.records.store import FILE_NAME, check_version, connection, log, transaction

_MEMBER = re.compile(rf"{FILE_NAME}|settings\.json|layouts\.json|models/[^/\\:]+\.urocall")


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
        with scratch_folder() as folder:
            with closing(sqlite3.connect(Path(folder, FILE_NAME))) as copy:
                store.backup(copy)
            for name in _stored_names():
                archive.write(Path(folder, name) if name == FILE_NAME else home() / name, name)


def restore(path: Path, who: str) -> Path | None:
    """Returns the folder to which anything that was there has been moved."""
    last_record = 0
    with suppress(InputError), transaction() as store:  # it may be the damage that calls for the restore
        last_record = store.execute(
            "SELECT coalesce(max(seq), 0) FROM sqlite_sequence WHERE name = 'results'"
        ).fetchone()[0]
    try:
        with zipfile.ZipFile(path) as archive, scratch_folder() as folder:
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
            aside = _put_in_place(folder, [member.filename for member in members])
    except (*ZIP_FAULTS, sqlite3.Error) as error:
        raise InputError(
            f"{path.name} could not be restored: it is damaged, or the data folder is in use, full or read-only. "
            "The old record is still in place."
        ) from error
    with transaction(writing=True) as store:
        # The lab system may hold records that came after the backup, so their numbers are not used again.
        if not store.execute(
            "UPDATE sqlite_sequence SET seq = max(seq, ?) WHERE name = 'results'", (last_record,)
        ).rowcount:
            store.execute("INSERT INTO sqlite_sequence VALUES ('results', ?)", (last_record,))
        log(store, who, "Restored from a backup")
    return aside


def _put_in_place(folder: Path, names: list[str]) -> Path | None:
    """The old files are copied aside and then replaced, the record last, so that there always is a whole one."""
    journal = f"{FILE_NAME}-journal"
    present = [name for name in (*names, journal) if (home() / name).exists()]
    aside = None
    if present:
        with scratch_folder() as copies:
            for name in present:
                (copies / name).parent.mkdir(exist_ok=True)
                shutil.copy2(home() / name, copies / name)
            aside = copies.rename(home() / f"replaced-{datetime.now():%Y-%m-%d-%H%M%S-%f}")
    done: list[str] = []
    try:
        for name in sorted(names, key=lambda name: name == FILE_NAME):
            (home() / name).parent.mkdir(mode=0o700, exist_ok=True)
            (folder / name).chmod(0o600)
            if name == FILE_NAME:  # a leftover journal would be played into the restored file
                (home() / journal).unlink(missing_ok=True)
            (folder / name).replace(home() / name)
            done.append(name)
    except OSError:
        for name in done:
            (aside / name).replace(home() / name) if aside and name in present else (home() / name).unlink()
        if aside:
            shutil.rmtree(aside, ignore_errors=True)
        raise
    return aside
