"""Features from Arrow's columns, for tables too large for a sheet of cells."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pyarrow as pa
from pyarrow import compute

from engine.assays.cfdna.genome import chromosome_number
from engine.assays.cfdna.readers import callers
from engine.assays.cfdna.readers.layout import SampleColumns
from engine.assays.cfdna.readers.regions import REGION, Regions
from engine.assays.cfdna.readings import FeatureFile
from engine.core.arrays import Floats
from engine.core.jobs import Job
from engine.files.account import account_of
from engine.files.sheet import Sheet
from engine.files.source import Source

MOST_REGIONS = 12_000_000


def floats(column: Any) -> Floats:
    values: Floats = column.cast(pa.float64()).to_numpy(zero_copy_only=False)
    return values


def _regions(title: str, place: Sequence[Any]) -> Regions:
    if len(place) == 1:
        parts = compute.extract_regex(place[0].cast(pa.string()), f"^{REGION}$")
        place = [compute.struct_field(parts, part) for part in ("chromosome", "start", "end")]
    names = place[0].cast(pa.string()).fill_null("").combine_chunks().dictionary_encode()
    numbers = np.array([chromosome_number(name) for name in names.dictionary.to_pylist()], dtype=np.int32)
    return Regions(title, numbers[names.indices.to_numpy()], floats(place[1]), floats(place[2]))


def features_of(
    source: Source,
    top: Sheet,
    layout: SampleColumns,
    place: Sequence[Any],
    column_at: Callable[[int], Floats],
    job: Job,
) -> FeatureFile:
    """`top` is the header and the first rows."""

    def columns() -> Iterator[tuple[str, Floats]]:
        for done, (at, sample) in enumerate(layout.samples.items()):
            job.step(done / len(layout.samples))
            values = column_at(at)
            if layout.form == callers.QDNASEQ and not done:
                callers.require_qdnaseq_ratios(values, source.name)
            yield sample, values / 100 if at in layout.in_percent else values

    reading = _regions(source.name, place).reading(source.file, layout.form, columns())
    return replace(reading, account=account_of(top, 0, layout.uses, range(len(top.rows))))
