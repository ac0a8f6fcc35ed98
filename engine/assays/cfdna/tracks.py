"""A sample's values along the genome. Large ones wait on disk, so that a cohort never has to fit in memory."""

import tempfile
import threading
import weakref
from collections.abc import Sequence
from dataclasses import dataclass
from typing import IO, Any

import numpy as np
from numpy.typing import NDArray

from engine.assays.cfdna.genome import CHROMOSOMES
from engine.core.arrays import Floats, Ints
from engine.core.jobs import UNWATCHED, Job

BLOCK = 1 << 16  # keys in the stretch of genome that is read at a time
BLOCKS = len(CHROMOSOMES) * 16
_IN_MEMORY_BYTES = 1_000_000


class SpillFile:
    """One nameless temporary file, which only this process can reach and which goes with its last track."""

    def __init__(self) -> None:
        self._file: IO[bytes] | None = None
        self._lock = threading.Lock()
        self._room = 8 * _IN_MEMORY_BYTES

    def put(self, array: NDArray[Any]) -> "Stored":
        with self._lock:
            if array.nbytes <= min(self._room, _IN_MEMORY_BYTES):
                self._room -= array.nbytes
                return Stored(array, 0, len(array), array.dtype)
            if self._file is None:
                self._file = tempfile.TemporaryFile()  # noqa: SIM115
                weakref.finalize(self, self._file.close)
            offset = self._file.seek(0, 2)
            self._file.write(np.ascontiguousarray(array).data)
            return Stored(self, offset, len(array), array.dtype)

    def fill(self, array: NDArray[Any], offset: int) -> None:
        assert self._file is not None
        with self._lock:
            self._file.seek(offset)
            self._file.readinto(array.data)  # type: ignore[attr-defined]


@dataclass(frozen=True, eq=False)
class Stored:
    place: SpillFile | NDArray[Any]
    offset: int
    length: int
    dtype: np.dtype[Any]

    def read(self, start: int = 0, stop: int | None = None) -> NDArray[Any]:
        if not isinstance(self.place, SpillFile):
            return self.place[start:stop]
        array = np.empty((self.length if stop is None else stop) - start, self.dtype)
        self.place.fill(array, self.offset + start * self.dtype.itemsize)
        return array


@dataclass(frozen=True, eq=False)
class Track:
    keys: Stored  # sorted, and only those with a value
    values: Stored
    cuts: Ints  # where each block of keys starts
    last_starts: tuple[int, ...]  # on each chromosome, with a value or not: it gives the genome build away
    count: int  # values on every contig, not only the chromosomes
    mean: float | None

    def block(self, number: int) -> tuple[Ints, Floats]:
        start, stop = self.cuts[number : number + 2].tolist()
        return self.keys.read(start, stop), self.values.read(start, stop)

    def at(self, wanted: Ints) -> Floats:
        """The values at these keys, NaN where there is none."""
        keys = self.keys.read()
        if not len(keys):
            return np.full(len(wanted), np.nan, dtype=np.float32)
        places = np.minimum(np.searchsorted(keys, wanted.astype(keys.dtype)), len(keys) - 1)
        return np.where(keys[places] == wanted, self.values.read()[places], np.float32(np.nan))


def make_track(
    spill_file: SpillFile, keys: Ints, values: Floats, last_starts: Sequence[int], elsewhere: Floats
) -> Track:
    """`keys` are sorted. `elsewhere` holds the values on other contigs, which count only in the summary."""
    present = np.isfinite(values)
    if not present.all():
        keys, values = keys[present], values[present]
    elsewhere = elsewhere[np.isfinite(elsewhere)]
    count = len(values) + len(elsewhere)
    mean = float(values.sum(dtype=float) + elsewhere.sum(dtype=float)) / count if count else None
    cuts = np.searchsorted(keys, np.arange(BLOCKS + 1, dtype=keys.dtype) * BLOCK)
    return Track(
        spill_file.put(keys),
        spill_file.put(values.astype(np.float32, copy=False)),
        cuts,
        tuple(last_starts),
        count,
        mean,
    )


def used_blocks(tracks: Sequence[Track]) -> list[int]:
    return [int(block) for block in np.flatnonzero(np.any([np.diff(track.cuts) for track in tracks], axis=0))]


def value_matrix(tracks: Sequence[Track], keys: Ints, job: Job = UNWATCHED) -> Floats:
    matrix = np.empty((len(tracks), len(keys)), dtype=np.float32)
    for row, track in zip(matrix, tracks, strict=True):
        job.check()
        row[:] = track.at(keys)
    return matrix


def common_keys(tracks: Sequence[Track]) -> Ints:
    """The keys at which at least half of the tracks, and at least one, have a value."""
    found = [np.empty(0, dtype=np.int64)]
    for block in used_blocks(tracks):
        times = np.bincount(np.concatenate([track.block(block)[0] for track in tracks]) - block * BLOCK)
        found.append(np.flatnonzero(times >= max(1, len(tracks) / 2)) + block * BLOCK)
    return np.concatenate(found).astype(np.int32)
