"""Saving samples' windows and bins as one table, which loads much faster than their files."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
from pyarrow import csv, parquet

from engine.assays.cfdna.genome import BIN, CHROMOSOMES, WINDOW, split_keys
from engine.assays.cfdna.readers.parquet_table import SAVED_HERE
from engine.assays.cfdna.samples import CfdnaSample, join_samples
from engine.assays.cfdna.tracks import BLOCK, Track, used_blocks
from engine.core.errors import InputError, listed
from engine.core.jobs import UNWATCHED, Job
from engine.domain.document import Table, Value
from engine.domain.reading import Reading
from engine.files.spreadsheet import write_tables
from engine.files.stored import refuse_protected, replacing


def _batches(samples: Sequence[CfdnaSample], job: Job) -> Iterator[list[Any]]:
    by_size = {WINDOW: [sample.windows for sample in samples], BIN: [sample.bins for sample in samples]}
    for size, tracks in by_size.items():
        present: list[Track] = [track for track in tracks if track]
        blocks = used_blocks(present) if present else []
        for done, block in enumerate(blocks):
            job.step(done / len(blocks), "Writing features")
            matrix = np.full((len(tracks), BLOCK), np.nan, dtype=np.float32)
            for row, track in zip(matrix, tracks, strict=True):
                if track:
                    keys, values = track.block(block)
                    row[keys - block * BLOCK] = values
            used = np.flatnonzero(~np.isnan(matrix).all(axis=0))
            chromosomes, starts = split_keys(used + block * BLOCK, size)
            names = np.array([f"chr{name}" for name in CHROMOSOMES])[chromosomes]
            yield [
                pa.array(names),
                pa.array(starts),
                pa.array(starts + size),
                *(pa.array(row, from_pandas=True) for row in matrix[:, used]),
            ]


def save_features(readings: Sequence[Reading], answers: Mapping[str, str], path: Path, job: Job = UNWATCHED) -> None:
    """One table of windows and bins, and a sample sheet of the other measures. Scoring needs both."""
    measured = join_samples(readings, answers)
    samples = [sample for sample in measured.samples if sample.windows or sample.bins]
    if measured.problems or not samples:
        raise next(iter(measured.problems), InputError("There are no cfDNA windows or bins to save."))
    if odd := [sample.id for sample in samples if sample.odd_size]:
        raise InputError(f"{listed(odd)}: some regions are neither 1 Mb nor 300 bp. Leave those files out.")
    suffix = path.suffix.lower()
    if suffix not in (".parquet", ".csv", ".tsv"):
        raise InputError(f"A feature table is saved as .parquet, .csv or .tsv, not as “{path.name}”.")
    sheet = path.with_suffix(".quality.xlsx")
    for written in (path, sheet):
        refuse_protected(written, (Path(reading.file.path) for reading in readings))
    if suffix != ".parquet" and (risky := [sample.id for sample in samples if sample.id[0] in "=+-@"]):
        raise InputError(f"A spreadsheet would run the ID “{risky[0]}” as a formula. Save the table as .parquet.")
    schema = pa.schema(
        [("chr", pa.string()), ("start", pa.int64()), ("end", pa.int64()), *((s.id, pa.float32()) for s in samples)],
        SAVED_HERE,
    )
    # The file is opened here since Arrow's CSV writer leaves its own open, and Windows cannot rename an open file.
    with replacing(path) as scratch, scratch.open("wb") as file:
        options = csv.WriteOptions(delimiter="\t" if suffix == ".tsv" else ",")
        with (
            parquet.ParquetWriter(file, schema, compression="zstd")
            if suffix == ".parquet"
            else csv.CSVWriter(file, schema, write_options=options) as writer
        ):
            for columns in _batches(samples, job):
                writer.write_batch(pa.record_batch(columns, schema=schema))
    # Without these, a sample that failed its quality checks would pass when read back.
    rows: list[tuple[Value, ...]] = [(s.id, s.tumour_fraction, s.conversion, s.mad) for s in samples]
    if any(value is not None for row in rows for value in row[1:]):
        write_tables([Table("Quality", ("sample", "tumour fraction", "conversion", "MAD"), rows)], sheet)
