"""A feature table as Parquet, read a column at a time."""

import numpy as np

from engine.assays.cfdna.readers.regions import features, is_region, require_ids
from engine.assays.cfdna.readers.tables import interpret, parse_regions, sample_from_name
from engine.assays.cfdna.readings import FeatureFile
from engine.core.errors import InputError
from engine.domain.reading import FileReader
from engine.files import sizes
from engine.files.source import Source
from engine.files.text import Unreadable


def _read(source: Source) -> FeatureFile:
    import pyarrow as pa
    from pyarrow import parquet

    from engine.assays.cfdna.readers.arrow_columns import MOST_REGIONS, features_of, floats

    try:
        with parquet.ParquetFile(source.path) as table:
            header = table.schema_arrow.names
            sizes.within(table.metadata.num_rows, MOST_REGIONS, "rows", source.name)
            if len(across := [name for name in header if is_region(name)]) * 2 > len(header):
                sizes.within(table.metadata.num_rows * len(header), sizes.CELLS, "cells", source.name)
                whole = table.read()
                samples = list(map(str, whole[next(name for name in header if not is_region(name))].to_pylist()))
                require_ids(source.name, samples)
                values = np.column_stack([floats(whole[name]) for name in across])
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
            return features_of(source, columns, place, lambda at: floats(table.read([header[at]])[0]), source.job)
    except (pa.ArrowException, StopIteration, OSError, KeyError, UnicodeDecodeError) as error:
        raise InputError(f"{source.name} is damaged, cut off or has text among its values. Export it again.") from error


READER = FileReader(lambda source: source.head.startswith(b"PAR1"), lambda source, columns: [_read(source)])
