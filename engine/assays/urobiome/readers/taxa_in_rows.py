"""A table with a row for each taxon, and a column for each sample or one column of reads."""

import re
from collections.abc import Sequence
from dataclasses import replace
from itertools import compress

import numpy as np

from engine.assays.urobiome.lineage import RANKS
from engine.assays.urobiome.readers.long_table import feature_keys, owner_column, read_long_table
from engine.assays.urobiome.readers.naming import Names, read_names
from engine.assays.urobiome.readers.one_sample import at_stage, sample_from_name
from engine.assays.urobiome.readers.shape import ROLES, Shape
from engine.assays.urobiome.readers.suspects import has_serial, odd_names, odd_values, summarises
from engine.assays.urobiome.readings import Abundances, Stage, abundances, totals
from engine.core.arrays import Floats
from engine.core.errors import listed
from engine.domain.details import DetailColumns
from engine.domain.sample_info import SampleInfo
from engine.domain.sample_sheet import details_beside
from engine.files.account import ONE_SAMPLE
from engine.files.column_mapping import UnknownColumns
from engine.files.numbers import read_block, value_columns
from engine.files.sheet import word
from engine.files.source import Source

_ROW_NUMBERS = ("", "x", "unnamed0", "rownames")  # as R and pandas head them


def read_taxa_in_rows(shape: Shape, source: Source, details: DetailColumns) -> Abundances:
    sheet, rows, words = shape.sheet, shape.rows, shape.words
    names = read_names(sheet, rows)
    sheet.require_whole(rows, max(column for column, name in enumerate(shape.names) if name or not column))
    if shape.lacks_header(names.uses):
        raise UnknownColumns(sheet, f"{sheet.title} has no header row. Add one, with an ID over each sample's counts.")
    _require_one_table(shape, names)
    measures = [words.index(found) for found, role in ROLES.items() if role in ("count", "share") and found in words]
    measures = value_columns(sheet, rows, measures)
    columns = value_columns(sheet, rows, _unknown_columns(shape, names))

    owner, doubt = owner_column(shape, names, columns)
    if owner is not None and (amounts := [column for column in measures or columns if column != owner]):
        return read_long_table(shape, names, owner, doubt, amounts, source, details)
    if measures and _is_one_sample(shape, names, measures[0], columns, source):
        values = read_block(sheet, rows, measures[:1], job=source.job)
        _require_one_list(shape, names, values)
        table = _table(shape, names, {measures[0]: "Reads"}, [sample_from_name(source, sheet)], values, source)
        return at_stage(table, Stage.BRACKEN_TABLE if "newestreads" in words else Stage.CLASSIFIED)
    values = _sample_values(shape, names, columns, source)
    samples = [shape.names[column] for column in columns]
    if any(name.endswith("_frac") for name in shape.names):
        samples = [name.removesuffix("_num") for name in samples]
    table = _table(shape, names, dict.fromkeys(columns, ONE_SAMPLE), samples, values, source)
    return replace(table, infos=_details_in_rows(shape, columns, details)) if shape.detail_rows else table


def _details_in_rows(shape: Shape, columns: Sequence[int], details: DetailColumns) -> tuple[SampleInfo, ...]:
    rows = [tuple(shape.sheet.rows[row]) for row in (0, *shape.detail_rows)]
    turned = replace(shape.sheet, rows=[[row[column] for row in rows] for column in columns])
    return details_beside(turned, [word(row[0]) for row in rows], range(len(columns)), 0, details)


def _require_one_table(shape: Shape, names: Names) -> None:
    """Side by side, each sample's list has its own order, and its ID is above the header."""
    naming = {shape.words[column] for column in names.uses} - {""}
    seen: dict[str, int] = {}
    for column, name in enumerate(shape.names):
        found = shape.words[column] if shape.words[column] in ROLES else word(re.sub(r"\.\d+$", "", name))
        first = seen.setdefault(found, column)
        is_single = found in naming or ROLES.get(found) in ("count", "share")
        if is_single and first != column and shape.texts(first) != shape.texts(column):
            raise shape.sheet.error(
                0,
                f"more than one column is headed “{name}”. List the taxa once, with an ID over each sample.",
            )


def _require_one_list(shape: Shape, names: Names, values: Floats) -> None:
    """Several samples' lists, pasted one under another, must not be added up."""
    keys, rows = feature_keys(shape, names), shape.rows
    has_ids = len(keys[0]) > 1
    has_break = rows[-1] - rows[0] >= len(rows) or bool(np.isnan(values).any())
    first: dict[tuple[str, ...], int] = {}
    for row, key in zip(rows, keys, strict=True) if has_ids or has_break else ():
        if first.setdefault(key, row) != row:
            raise shape.sheet.error(
                row,
                f"“{key[0][-60:]}” is listed again, so a second sample may have been pasted in. "
                "Save each sample in a file of its own, or add a column headed Sample.",
            )


def _unknown_columns(shape: Shape, names: Names) -> list[int]:
    """Those whose header is no word of ours, and so may be a sample's ID."""
    first = 1 if shape.words[0] in _ROW_NUMBERS or shape.names[0] == "...1" else 0
    return [
        column
        for column, (name, found) in enumerate(zip(shape.names, shape.words, strict=True))
        if column >= first and column not in names.uses and found not in ROLES and found not in RANKS and found != "id"
        if not name.endswith("_frac")  # Bracken's combined table has each sample's fractions beside its counts
    ]


def _is_one_sample(shape: Shape, names: Names, measure: int, columns: Sequence[int], source: Source) -> bool:
    """Whether a column headed Reads, Percent or the like is the table's one sample, or a summary of `columns`."""
    if not columns:
        shape.ask(names.uses | {measure: "Reads"}, names.doubt)
        return True
    headers = [shape.names[column] for column in columns]
    block = read_block(shape.sheet, shape.rows, [measure, *columns], job=source.job)
    in_series = all(map(has_serial, headers)) and not odd_names(headers)
    if (len(columns) > 1 or in_series) and summarises(block[:, 0], block[:, 1:]):
        return False
    is_sample = shape.words[measure] == "reads" or not any(map(has_serial, headers))
    uses = {measure: "Reads"} if is_sample else dict.fromkeys(columns, ONE_SAMPLE)
    shape.ask(
        names.uses | uses,
        f"Either “{shape.names[measure]}” is the only sample, or the samples are {listed(headers)}. "
        "Delete the columns that are not samples.",
    )
    return is_sample


def _sample_values(shape: Shape, names: Names, columns: Sequence[int], source: Source) -> Floats:
    headers = [shape.names[column] for column in columns]
    if "" in headers:
        raise shape.sheet.error(0, "a column of counts has no sample ID above it. Name it, or delete it.")
    # Judged by name first, since an annotation's cells may not all be numbers.
    odd = [] if shape.sheet.confirmed else [columns[at] for at in odd_names(headers)]
    rest = [column for column in columns if column not in odd]
    values = read_block(shape.sheet, shape.rows, rest, job=source.job) if rest else np.empty((len(shape.rows), 0))
    odd += [rest[at] for at in odd_values([shape.names[column] for column in rest], values, leads=0 in rest)]
    doubt = f"{listed(f'“{shape.names[column]}”' for column in odd)} may be a summary or an annotation, not a sample. "
    doubt += "Delete such a column, or give it an ID like the other samples'."
    samples = [column for column in columns if column not in odd] or columns
    shape.ask(names.uses | dict.fromkeys(samples, ONE_SAMPLE), doubt if odd else names.doubt)
    return values


def _table(
    shape: Shape, names: Names, uses: dict[int, str], samples: Sequence[str], values: Floats, source: Source
) -> Abundances:
    features = names.features
    if "level_aggregate_counts" in source.name.lower():  # Illumina's have reached a higher rank
        features = ["Unclassified at this level" if name == "Unclassified" else name for name in features]
    kept = ~totals(features, values.T) if names.named else np.full(len(features), True)
    return abundances(
        source.file,
        shape.sheet.name,
        shape.title,
        samples,
        list(compress(features, kept)),
        (values if kept.all() else values[kept]).T,
        named=names.named,
        unit=shape.unit(next(iter(uses), 0)),
        account=shape.account(names.uses | uses, compress(shape.rows, kept)),
    )
