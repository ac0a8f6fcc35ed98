"""A feature table as Parquet, read a column at a time."""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from engine.assays.cfdna.readers.layout import (
    JUDGED_REGIONS,
    place_of,
    region_columns,
    runs_across,
    sample_columns,
    sample_rows,
)
from engine.assays.cfdna.readers.regions import parse_regions
from engine.assays.cfdna.readings import FeatureFile
from engine.core.errors import InputError
from engine.domain.details import DetailColumns
from engine.domain.reading import FileReader
from engine.domain.sample_sheet import details_beside
from engine.files import sizes
from engine.files.account import ONE_SAMPLE, account_of
from engine.files.sheet import Cell, Sheet, word
from engine.files.source import Source
from engine.files.text import Unreadable

SAVED_HERE = {b"written_by": b"UroCall"}  # then every column is a sample, whatever its name


def _cell(value: object) -> Cell:
    if isinstance(value, float):
        return value if math.isfinite(value) else ""
    return "" if value is None else str(value).strip()


def _sheet(source: Source, header: Sequence[str], columns: Any) -> Sheet:
    rows = [tuple(header), *zip(*(map(_cell, column.to_pylist()) for column in columns), strict=True)]
    return Sheet(source.name, "", rows, range(1, len(rows) + 1))


def _index(table: Any) -> list[str]:
    """pandas stores its index among the columns."""
    stored = (table.schema_arrow.pandas_metadata or {}).get("index_columns", [])
    return [name for name in table.schema_arrow.names if name in stored or name.startswith("__index_level_")]


def _read_across(source: Source, table: Any, details: DetailColumns) -> FeatureFile:
    from engine.assays.cfdna.readers.arrow_columns import floats

    names = table.schema_arrow.names
    sizes.within(table.metadata.num_rows * len(names), sizes.CELLS, "cells", source.name)
    whole, regions = table.read(), [names[at] for at in region_columns(names)]
    shown = [*sorted(set(names).difference(regions)), *regions[:JUDGED_REGIONS]]
    header = ["" if name.startswith("__index_level_") else name for name in shown]
    top = _sheet(source, header, whole.select(shown).columns)
    layout = sample_rows(top, 0, range(1, len(top.rows)), details)
    if layout.doubt:
        raise InputError(f"{source.name}: {layout.doubt}")
    rows = list(layout.samples)
    values = np.column_stack([floats(whole[name]) for name in regions])
    samples = ((sample, values[row - 1]) for row, sample in layout.samples.items())
    return replace(
        parse_regions(source.name, regions).reading(source.file, "Feature table", samples),
        account=account_of(top, 0, layout.uses, rows),
        infos=details_beside(top, list(map(word, header)), rows, layout.owner, details),
    )


def _read_down(source: Source, table: Any) -> FeatureFile:
    from engine.assays.cfdna.readers.arrow_columns import features_of, floats

    names = table.schema_arrow.names
    top = _sheet(source, names, next(table.iter_batches(JUDGED_REGIONS)).columns)
    if not (place := place_of(top, 0)):
        raise Unreadable(f"{source.name} has no chr, start and end columns, and no column of regions.")
    index = _index(table)
    header = ["index" if name in index and at not in place else name for at, name in enumerate(names)]
    layout = sample_columns(replace(top, rows=[header, *top.rows[1:]]), 0, range(1, len(top.rows)), source)
    if table.schema_arrow.metadata == SAVED_HERE:
        samples = dict(enumerate(names[3:], start=3))
        layout = replace(layout, samples=samples, uses=layout.uses | dict.fromkeys(samples, ONE_SAMPLE), doubt="")
    if layout.doubt:
        raise InputError(f"{source.name}: {layout.doubt}")
    regions = [table.read([names[at]])[0] for at in place]
    return features_of(source, top, layout, regions, lambda at: floats(table.read([names[at]])[0]), source.job)


def _read(source: Source, details: DetailColumns) -> list[FeatureFile]:
    import pyarrow as pa
    from pyarrow import parquet

    from engine.assays.cfdna.readers.arrow_columns import MOST_REGIONS

    try:
        with parquet.ParquetFile(source.path) as table:
            sizes.within(table.metadata.num_rows, MOST_REGIONS, "rows", source.name)
            across = runs_across(table.schema_arrow.names)
            return [_read_across(source, table, details) if across else _read_down(source, table)]
    except (pa.ArrowException, StopIteration, OSError, KeyError, UnicodeDecodeError) as error:
        raise InputError(f"{source.name} is damaged, cut off or has text among its values. Export it again.") from error


READER = FileReader(lambda source: source.head.startswith(b"PAR1"), _read)
