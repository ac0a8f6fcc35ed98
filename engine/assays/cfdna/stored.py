"""A sample's bins, marker windows and summary figures as the record keeps them. These names are a stored format."""

import msgspec
import numpy as np

from engine.assays.cfdna.ensemble import Ensemble
from engine.assays.cfdna.samples import CfdnaSample
from engine.assays.cfdna.tracks import SpillFile, Track, make_track
from engine.core.arrays import Ints
from engine.domain.sample import Sample

_WINDOWS_KEPT_WHOLE = 50_000  # a marker table. Of more, only the model's own windows are kept


class _Track(msgspec.Struct):
    keys: bytes  # little-endian int32
    values: bytes  # little-endian float32
    last_starts: list[int]


class _Genome(msgspec.Struct):
    bins: _Track | None
    windows: _Track | None
    global_methylation: float | None
    conversion: float | None
    tumour_fraction: float | None
    mad: float | None
    odd_size: int | None


def _packed(track: Track | None, only: Ints | None = None) -> _Track | None:
    if track is None:
        return None
    keys = track.keys.read() if only is None else only
    values = track.values.read() if only is None else track.at(only)
    return _Track(keys.astype("<i4").tobytes(), values.astype("<f4").tobytes(), list(map(int, track.last_starts)))


def stored_values(sample: CfdnaSample, ensemble: Ensemble) -> bytes:
    markers = None
    if sample.windows and sample.windows.keys.length > _WINDOWS_KEPT_WHOLE:
        markers = np.unique([key for part in (ensemble.methylation, ensemble.watch) if part for key in part.keys])
    return msgspec.msgpack.encode(
        _Genome(
            _packed(sample.bins),
            _packed(sample.windows, markers),
            sample.genome_wide_methylation(ensemble.blacklist),
            sample.conversion,
            sample.tumour_fraction,
            sample.mad,
            sample.odd_size,
        )
    )


def restored(named: Sample, values: bytes) -> CfdnaSample:
    stored, spill_file = msgspec.msgpack.decode(values, type=_Genome), SpillFile()

    def track(own: _Track | None) -> Track | None:
        if own is None:
            return None
        keys, levels = np.frombuffer(own.keys, "<i4"), np.frombuffer(own.values, "<f4")
        return make_track(spill_file, keys, levels, own.last_starts, np.empty(0))

    return CfdnaSample(
        id=named.id,
        sources=named.sources,
        bins=track(stored.bins),
        windows=track(stored.windows),
        stored_methylation=stored.global_methylation,
        conversion=stored.conversion,
        tumour_fraction=stored.tumour_fraction,
        mad=stored.mad,
        odd_size=stored.odd_size,
    )
