"""Feature tables too large for a sheet of cells, read and written through Arrow a piece at a time."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
from pyarrow import compute, csv, parquet

from engine.assays.cfdna.genome import BIN, CHROMOSOMES, WINDOW, chromosome_number, split_keys
from engine.assays.cfdna.readers.regions import REGION, Regions, is_region, require_ids
from engine.assays.cfdna.readers.tables import Columns, features, interpret, parse_regions, sample_from_name
from engine.assays.cfdna.samples import CfdnaSample, join_samples
from engine.assays.cfdna.tracks import BLOCK, FeatureFile, SpillFile, Stored, Track, used_blocks
from engine.core.arrays import Floats
from engine.core.errors import InputError
from engine.core.jobs import UNWATCHED, Job
from engine.domain.document import Table, Value
from engine.domain.reading import Reading
from engine.files import sizes
from engine.files.numbers import MISSING
from engine.files.source import Source
from engine.files.stored import replacing
from engine.files.text import Unreadable

MOST_REGIONS = 12_000_000
_NULLS = sorted({form for missing in MISSING for form in (missing, missing.upper())} | {"NaN"})


def _floats(column: Any) -> Floats:
    values: Floats = column.cast(pa.float64()).to_numpy(zero_copy_only=False)
    return values


def _regions(title: str, place: Sequence[Any]) -> Regions:
    if len(place) == 1:
        parts = compute.extract_regex(place[0].cast(pa.string()), f"^{REGION}$")
        place = [compute.struct_field(parts, part) for part in ("chromosome", "start", "end")]
    names = place[0].cast(pa.string()).fill_null("").combine_chunks().dictionary_encode()
    numbers = np.array([chromosome_number(name) for name in names.dictionary.to_pylist()], dtype=np.int32)
    return Regions(title, numbers[names.indices.to_numpy()], _floats(place[1]), _floats(place[2]))


def _read(
    source: Source, columns: Columns, place: Sequence[Any], column_at: Callable[[int], Floats], job: Job
) -> FeatureFile:
    regions = _regions(source.name, place)
    entries = []
    for done, (at, sample) in enumerate(columns.samples.items()):
        job.step(done / len(columns.samples))
        entries.append(regions.entry(sample, column_at(at)))
    return features(source.file, "", columns.form, entries)


def read_parquet(source: Source) -> FeatureFile:
    try:
        with parquet.ParquetFile(source.path) as table:
            header = table.schema_arrow.names
            sizes.within(table.metadata.num_rows, MOST_REGIONS, "rows", source.name)
            if len(across := [name for name in header if is_region(name)]) * 2 > len(header):
                sizes.within(table.metadata.num_rows * len(header), sizes.CELLS, "cells", source.name)
                whole = table.read()
                samples = list(map(str, whole[next(name for name in header if not is_region(name))].to_pylist()))
                require_ids(source.name, samples)
                values = np.column_stack([_floats(whole[name]) for name in across])
                return features(
                    source.file,
                    "",
                    "Feature table",
                    list(map(parse_regions(source.name, across).entry, samples, values)),
                )
            first = next(table.iter_batches(1)).to_pylist()[0]
            # pandas stores its index last, where a table's regions often are.
            header = sorted(header, key=lambda name: not is_region(str(first[name])))
            columns = interpret(
                header, [str(first[name]) for name in header], source.name, sample_from_name(source.file)
            )
            if columns is None:
                raise Unreadable(f"{source.name} has no chr, start and end columns, and no column of regions.")
            require_ids(source.name, list(columns.samples.values()))
            place = [table.read([header[at]])[0] for at in columns.place]
            return _read(source, columns, place, lambda at: _floats(table.read([header[at]])[0]), source.job)
    except (pa.ArrowException, StopIteration, OSError, KeyError, UnicodeDecodeError) as error:
        raise InputError(f"{source.name} is damaged, cut off or has text among its values. Export it again.") from error


def read_delimited(source: Source) -> FeatureFile | None:
    """None if the file is not a tidy feature table; the general reader then takes it, and names any fault."""
    lines = source.head.decode("utf-8-sig", "replace").splitlines()[:2]
    separator = "\t" if "\t" in lines[0] else ","
    header, *first = ([cell.strip(' "') for cell in line.split(separator)] for line in lines)
    columns = (
        interpret(header, first[0], source.name, sample_from_name(source.file))
        if first and "\ufffd" not in lines[0]
        else None
    )
    if columns is None or len(header) != len(first[0]):
        return None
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
                    parts.append(spill_file.put(_floats(batch[str(at)]).astype(np.float32)))
    except pa.ArrowInvalid:
        return None
    joined = [pa.chunked_array(chunks) for chunks in place]
    return _read(
        source,
        columns,
        joined,
        lambda at: np.concatenate([part.read() for part in stored[at]]),
        source.job.part(0.7, 1),
    )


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
    """One table of windows and bins, which reads back to the same scores, and a sample sheet for the other measures."""
    measured = join_samples(readings, answers)
    samples: list[CfdnaSample] = [sample for sample in measured.samples if sample.windows or sample.bins]
    if measured.problems or not samples:
        raise next(iter(measured.problems), InputError("There are no cfDNA windows or bins to save."))
    suffix = path.suffix.lower()
    if suffix not in (".parquet", ".csv", ".tsv"):
        raise InputError(f"A feature table is saved as .parquet, .csv or .tsv, not as “{path.name}”.")
    if str(path.resolve()) in {file.path for sample in samples for file in sample.sources}:
        raise InputError(f"{path.name} is one of the files that these features came from. Choose another name.")
    if suffix != ".parquet" and (risky := [sample.id for sample in samples if sample.id[0] in "=+-@"]):
        raise InputError(f"A spreadsheet would run the ID “{risky[0]}” as a formula. Save the table as .parquet.")
    schema = pa.schema(
        [("chr", pa.string()), ("start", pa.int64()), ("end", pa.int64()), *((s.id, pa.float32()) for s in samples)]
    )
    with replacing(path) as scratch:
        options = csv.WriteOptions(delimiter="\t" if suffix == ".tsv" else ",")
        with (
            parquet.ParquetWriter(scratch, schema, compression="zstd")
            if suffix == ".parquet"
            else csv.CSVWriter(str(scratch), schema, write_options=options) as writer
        ):
            for columns in _batches(samples, job):
                writer.write_batch(pa.record_batch(columns, schema=schema))
    # Without these, a sample that failed its quality checks would pass when read back.
    rows: list[tuple[Value, ...]] = [(s.id, s.tumour_fraction, s.conversion, s.mad) for s in samples]
    if any(value is not None for row in rows for value in row[1:]):
        from engine.reports.excel import write_tables

        write_tables(
            [Table("Quality", ("sample", "tumour fraction", "conversion", "MAD"), rows)],
            path.with_suffix(".quality.xlsx"),
        )
