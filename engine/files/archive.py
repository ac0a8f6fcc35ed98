"""Zip files, read in memory and within limits. Nothing is ever unpacked to disk."""

import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from engine.core.errors import InputError
from engine.files import sizes

ZIP_FAULTS = (zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError, RuntimeError, UnicodeDecodeError, OSError)


@contextmanager
def open_zip(path: Path) -> Iterator[zipfile.ZipFile]:
    # zipfile stops at a member's declared size, so the declared sizes bound the memory.
    try:
        with zipfile.ZipFile(path) as archive:
            unpacked = sum(member.file_size for member in archive.infolist())
            sizes.within(unpacked, sizes.UNPACKED_BYTES, "bytes", f"{path.name}, unpacked,")
            yield archive
    except ZIP_FAULTS as error:
        raise InputError(f"{path.name} is damaged, cut off or locked with a password. Export it again.") from error


def read_member(path: Path, member: str, limit: int) -> bytes:
    with open_zip(path) as archive:
        sizes.within(archive.getinfo(member).file_size, limit, "bytes", f"{path.name}, unpacked,")
        return archive.read(member)
