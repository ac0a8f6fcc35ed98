"""A large, tidy feature table as text, read a block at a time."""

from typing import Any

import numpy as np

from engine.assays.cfdna.readers.regions import require_ids
from engine.assays.cfdna.readers.tables import interpret, sample_from_name
from engine.assays.cfdna.readings import FeatureFile
from engine.assays.cfdna.tracks import SpillFile, Stored
from engine.domain.details import DetailColumns
from engine.domain.reading import FileReader
from engine.files import sizes
from engine.files.numbers import MISSING
from engine.files.source import Source

LARGE_TABLE_BYTES = 2_000_000  # from here on, Arrow's speed repays importing it
_NULLS = sorted({form for missing in MISSING for form in (missing, missing.upper())} | {"NaN"})


def _sniff(source: Source) -> bool:
    return not source.members and source.size > LARGE_TABLE_BYTES and b"chr" in source.head[:4096].lower()


def _read(source: Source, details: DetailColumns) -> list[FeatureFile]:
    """Nothing if the file is not a tidy feature table; the general reader then takes it, and names any fault."""
    import pyarrow as pa
    from pyarrow import csv

    from engine.assays.cfdna.readers.arrow_columns import MOST_REGIONS, features_of, floats

    lines = source.head.decode("utf-8-sig", "replace").splitlines()[:2]
    separator = "\t" if "\t" in lines[0] else ","
    header, *first = ([cell.strip(' "') for cell in line.split(separator)] for line in lines)
    columns = (
        interpret(header, first[0], source.name, sample_from_name(source.file))
        if first and "\ufffd" not in lines[0]
        else None
    )
    if columns is None or len(header) != len(first[0]):
        return []
    require_ids(source.name, list(columns.samples.values()))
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
                    parts.append(spill_file.put(floats(batch[str(at)]).astype(np.float32)))
    except pa.ArrowInvalid:
        return []
    joined = [pa.chunked_array(chunks) for chunks in place]
    return [
        features_of(
            source,
            columns,
            joined,
            lambda at: np.concatenate([part.read() for part in stored[at]]),
            source.job.part(0.7, 1),
        )
    ]


READER = FileReader(_sniff, _read)
