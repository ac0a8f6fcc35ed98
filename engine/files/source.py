"""One dropped file, opened lazily so that each reader pays only for what it looks at."""

import hashlib
import os
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import IO, TYPE_CHECKING, cast

from isal import igzip, isal_zlib

from engine.core.errors import InputError
from engine.core.jobs import Job
from engine.files import sizes
from engine.files.archive import open_zip
from engine.files.sheet import Sheet, composed
from engine.files.text import read_text

if TYPE_CHECKING:
    from engine.files.workbook import Workbook

HEAD_BYTES = 65_536
_GZIP_FAULTS = cast(tuple[type[Exception], ...], (EOFError, igzip.BadGzipFile, isal_zlib.error))
_OLD_EXCEL = b"\xd0\xcf\x11\xe0"
_EXTENSIONS = re.compile(r"(\.(gz|csv|tsv|txt|xlsx?|xlsm|ods|parquet|biom|qza|rdml))+$", re.IGNORECASE)


@dataclass(frozen=True)
class SourceFile:
    """What a result remembers of a file."""

    name: str
    path: str
    sha256: str
    size: int

    @property
    def stem(self) -> str:
        return _EXTENSIONS.sub("", self.name)


class Source:
    def __init__(self, path: Path, job: Job, origin: Path | None = None) -> None:
        """`origin` is where the file was, if this is a copy."""
        self.path, self._origin = path, origin or path
        self.name = composed(os.fsencode(path.name).decode(errors="replace"))
        self.job = job
        self.size = path.stat().st_size
        sizes.within(self.size, sizes.STREAM_BYTES, "bytes", self.name)
        self._sheets: dict[str, Sheet] = {}

    @cached_property
    def file(self) -> SourceFile:
        digest, room = hashlib.sha256(), memoryview(bytearray(min(self.size + 1, 1 << 20)))
        with self.path.open("rb", buffering=0) as stream:
            while filled := stream.readinto(room):
                self.job.check()
                digest.update(room[:filled])
        return SourceFile(
            self.name, os.fsencode(self._origin.resolve()).decode(errors="replace"), digest.hexdigest(), self.size
        )

    @contextmanager
    def stream(self) -> Iterator[tuple[IO[bytes], Callable[[], float]]]:
        """The content, gunzipped if need be, and a way to ask what share of the file has been read."""
        with self.path.open("rb") as raw:
            zipped = raw.peek(2)[:2] == b"\x1f\x8b"
            try:
                content = cast(IO[bytes], igzip.IGzipFile(fileobj=raw)) if zipped else raw
                yield content, lambda: raw.tell() / max(self.size, 1)
            except _GZIP_FAULTS as error:
                raise InputError(f"{self.name} is cut off or damaged. Copy it again from where it was made.") from error

    @cached_property
    def head(self) -> bytes:
        with self.stream() as (content, _):
            return content.read(HEAD_BYTES)

    def content(self) -> bytes:
        sizes.within(self.size, sizes.TABLE_BYTES, "bytes", self.name)
        blocks: list[bytes] = []
        with self.stream() as (content, _):
            while block := content.read(1 << 22):
                self.job.check()
                blocks.append(block)
                sizes.within(len(blocks) << 22, sizes.TABLE_BYTES, "bytes", f"{self.name}, unpacked,")
        return b"".join(blocks)

    @cached_property
    def members(self) -> list[str]:
        """The names inside a zip file; empty for any other file."""
        if self.head[:4] not in (b"PK\x03\x04", b"PK\x07\x08"):
            return []
        with open_zip(self.path) as archive:
            return archive.namelist()

    @cached_property
    def workbook(self) -> "Workbook | None":
        zipped = any(re.fullmatch(r"xl[/\\]workbook\.\w+|content\.xml", name.lower()) for name in self.members)
        if not (zipped or self.head.startswith(_OLD_EXCEL)):
            return None
        from engine.files.workbook import Workbook

        sizes.within(self.size, sizes.TABLE_BYTES, "bytes", self.name)
        return Workbook(self.path)

    @property
    def sheet_names(self) -> list[str]:
        return self.workbook.names if self.workbook else [""]

    def sheet(self, name: str) -> Sheet:
        if name not in self._sheets:
            book = self.workbook
            self._sheets[name] = book.sheet(name, self.job) if book else read_text(self.name, self.content(), self.job)
        return self._sheets[name]
