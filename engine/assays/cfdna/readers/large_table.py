"""A large, tidy feature table as text, read a block at a time."""

from typing import Any

import numpy as np

from engine.assays.cfdna.readers.layout import JUDGED_REGIONS, place_of, runs_across, sample_columns
from engine.assays.cfdna.readers.regions import OutOfRange
from engine.assays.cfdna.readings import FeatureFile
from engine.assays.cfdna.tracks import SpillFile, Stored
from engine.core.arrays import Floats
from engine.core.errors import InputError
from engine.domain.details import DetailColumns
from engine.domain.reading import FileReader
from engine.files import sizes
from engine.files.numbers import MISSING
from engine.files.sheet import Sheet
from engine.files.source import Source

LARGE_TABLE_BYTES = 2_000_000  # from here on, Arrow's speed repays importing it
_ASKING_BYTES = 50 * sizes.MB  # up to this, a table in doubt goes to the general reader, which can ask
_NULLS = sorted({form for missing in MISSING for form in (missing, missing.upper())} | {"NaN"})


def _sniff(source: Source) -> bool:
    return not source.members and source.size > LARGE_TABLE_BYTES and b"chr" in source.head[:4096].lower()


def _top(source: Source) -> tuple[Sheet, str] | None:
    """The header and first rows, and their separator, if they are tidy."""
    with source.stream() as (stream, _):
        lines = [stream.readline(1 << 22).decode("utf-8-sig", "replace") for _ in range(JUDGED_REGIONS + 1)]
    separator = "\t" if "\t" in lines[0] else ","
    rows = [[cell.strip(' "\r\n') for cell in line.split(separator)] for line in lines if line.strip()]
    if len(rows) < 2 or "\ufffd" in lines[0] or any(len(row) != len(rows[0]) for row in rows):
        return None
    return Sheet(source.name, "", rows, range(1, len(rows) + 1)), separator


def _read(source: Source, details: DetailColumns) -> list[FeatureFile]:
    """Nothing if the file is not a tidy feature table; the general reader then takes it, and names any fault."""
    import pyarrow as pa
    from pyarrow import csv

    from engine.assays.cfdna.readers.arrow_columns import MOST_REGIONS, features_of, floats

    if (found := _top(source)) is None:
        return []
    top, separator = found
    header = top.rows[0]
    if runs_across(header) or not place_of(top, 0):
        return []
    columns = sample_columns(top, 0, range(1, len(top.rows)), source)
    if columns.doubt:
        if source.size > _ASKING_BYTES:
            raise InputError(f"{source.name}: {columns.doubt}")
        return []
    types = {str(at): pa.float64() for at in (*columns.place, *columns.samples)} | {str(columns.place[0]): pa.string()}
    spill_file = SpillFile()
    stored: dict[int, list[Stored]] = {at: [] for at in columns.samples}
    place: list[list[Any]] = [[] for _ in columns.place]
    rows = 0
    try:
        with source.stream() as (stream, share_read):
            while block := stream.read(1 << 24):
                source.job.step(0.7 * share_read(), "Reading rows")
                batch = csv.read_csv(
                    pa.BufferReader(block + stream.readline(1 << 22)),
                    csv.ReadOptions(skip_rows=int(not rows), column_names=list(map(str, range(len(header))))),
                    csv.ParseOptions(delimiter=separator),
                    csv.ConvertOptions(column_types=types, include_columns=list(types), null_values=_NULLS),
                )
                sizes.within(rows := rows + batch.num_rows, MOST_REGIONS, "rows", source.name)
                for chunks, at in zip(place, columns.place, strict=True):
                    chunks += batch[str(at)].chunks
                for at, parts in stored.items():
                    parts.append(spill_file.put(floats(batch[str(at)]).clip(-1e30, 1e30).astype(np.float32)))
    except pa.ArrowInvalid:
        return []
    joined = [pa.chunked_array(chunks) for chunks in place]

    def column_at(at: int) -> Floats:
        return np.concatenate([part.read() for part in stored[at]])

    try:
        return [features_of(source, top, columns, joined, column_at, source.job.part(0.7, 1))]
    except OutOfRange:
        if source.size > _ASKING_BYTES:
            raise
        return []


READER = FileReader(_sniff, _read)
