"""A table with a row for each sample, and a column for each taxon."""

import re
from collections.abc import Sequence
from itertools import compress

import numpy as np

from engine.assays.urobiome.lineage import Kind, is_lineage, looks_like_taxon, parse_lineage
from engine.assays.urobiome.readers.shape import ROLES, Shape, id_columns, is_feature_id
from engine.assays.urobiome.readers.suspects import has_serial, summarises
from engine.assays.urobiome.readings import Abundances, abundances, totals
from engine.core.arrays import Bools, Floats
from engine.core.errors import InputError, listed
from engine.domain.details import DetailColumns
from engine.domain.sample_sheet import details_beside
from engine.files.numbers import is_number, read_block, value_columns
from engine.files.source import Source

_DETAIL = re.compile(
    r"(?i)(?<![a-z])(age|bmi|ph|psa|depth|batch|run|plate|days?|visit|years?|months?|weight|height|size|reads|score"
    r"|count|total|volume|concentration|shannon|simpson|chao1?|diversity|richness|id)(?![a-z])"
)
# A Latin ending, or a database's code such as UCG-005.
_MAY_BE_A_TAXON = re.compile(r"[a-z]{2}(a|ae|us|um|is|es|as|ter|[aeiy]x|io|on|ans|ens|ops|ys)(?![a-z])|\d|group")
_PROBE = 200


def read_taxa_in_columns(shape: Shape, source: Source, details: DetailColumns) -> Abundances:
    sheet, rows, names = shape.sheet, shape.rows, shape.names
    owner, doubt = _owner(shape, details)
    if not (columns := value_columns(sheet, rows, _taxon_columns(shape, owner, details))):
        raise InputError(f"{sheet.title} has no counts under its taxon names. Export the table again.")
    sheet.require_whole(rows, columns[-1])
    samples = shape.texts(owner)
    if "" in samples:
        raise sheet.error(rows[samples.index("")], "a row of counts has no sample ID. Name it, or delete it.")
    values = read_block(sheet, rows, columns, job=source.job)
    named = not all(is_feature_id(names[column]) or is_number(names[column]) for column in columns)
    if named and (summed := totals([names[column] for column in columns], values)).any():
        columns, values = list(compress(columns, ~summed)), values[:, ~summed]
    if (summed := _summary_rows(samples, values)).any():
        rows, samples, values = list(compress(rows, ~summed)), list(compress(samples, ~summed)), values[~summed]

    odd = _odd_columns(shape, columns, values) if named and not sheet.confirmed else []
    if odd:
        doubt = f"{listed(f'“{names[column]}”' for column in odd)} may not be a taxon. Delete any column that is not."
    uses = shape.detail_uses(shape.words, details) | {owner: "Sample"}
    uses |= {column: "A taxon" for column in columns if column not in odd}
    shape.ask(uses, doubt)
    return abundances(
        source.file,
        sheet.name,
        shape.title,
        samples,
        [names[column] for column in columns],
        values,
        named=named,
        unit=shape.unit(columns[0]) if columns else "",
        infos=details_beside(sheet, shape.words, rows, owner, details),
        account=shape.account(uses, rows),
    )


def _owner(shape: Shape, details: DetailColumns) -> tuple[int, str]:
    """The column of sample IDs, and any doubt of it."""
    words = shape.words
    if "label" in words and "group" in words:  # mothur, which repeats the samples for each distance
        if len(labels := set(shape.texts(words.index("label")))) > 1:
            raise InputError(f"{shape.sheet.title} holds the labels {listed(sorted(labels))}. Export one of them.")
        return words.index("group"), ""
    headed = id_columns(words, patients=False)
    row_names = words.index("index") if "index" in words else 0 if words[0] in ("", "x") else None
    if row_names is not None:
        headed = [column for column in headed if column == 1 or ROLES.get(words[column]) == "sample"]
        counts_up = shape.texts(row_names)[:2] in (["0"], ["1"], ["0", "1"], ["1", "2"])
        is_chosen = shape.sheet.confirmed and "sample" in words
        if not (headed and (is_chosen or (counts_up and words[row_names] != "index"))):
            return row_names, shape.rival_ids([row_names, *headed])
    if headed:
        return headed[0], shape.rival_ids(headed)
    if looks_like_taxon(shape.names[0]):
        raise shape.sheet.error(0, "there is no column of sample IDs. Add one, headed “sample”.")
    first = shape.sheet.rows[shape.rows[0]]
    texts = [c for c in range(1, len(words)) if first[c] and not is_number(first[c]) and not details.meaning(words[c])]
    rivals = [column for column in texts if len(set(shape.texts(column))) == len(shape.rows)]
    if details.meaning(words[0]) not in (None, "patient", "name") or ROLES.get(words[0]) == "ignored":
        return 0, f"“{shape.names[0]}” may not hold the samples' IDs. Head the column that does Sample."
    return 0, shape.rival_ids([0, *rivals])


def _taxon_columns(shape: Shape, owner: int, details: DetailColumns) -> list[int]:
    names, words = shape.names, shape.words

    def is_detail(column: int) -> bool:
        known = details.meaning(words[column]) or ROLES.get(words[column], "name") != "name"
        known = known or bool(_DETAIL.search(names[column]))
        return column == owner or not names[column] or bool(known and not looks_like_taxon(names[column]))

    columns = [column for column in range(len(names)) if not is_detail(column)]
    # Where taxa are unmistakable, any other column is a detail of the sample, even if it holds numbers.
    for is_taxon in (is_feature_id, is_lineage):
        if 2 * sum(is_taxon(names[column]) for column in columns) >= len(columns):
            columns = [c for c in columns if is_taxon(names[c]) or words[c] in ("unassigned", "unclassified", "other")]
    return columns


def _odd_columns(shape: Shape, columns: Sequence[int], values: Floats) -> list[int]:
    """Among bare names, those that read like no taxon's, or whose numbers sum the others up."""
    names, probe = [shape.names[column] for column in columns], values[:_PROBE]
    unsure = [at for at, name in enumerate(names) if not (looks_like_taxon(name) or is_lineage(name))]
    unsure = [at for at in unsure if parse_lineage(names[at]).kind is Kind.PROKARYOTE and not is_feature_id(names[at])]
    among_lineages = any(map(is_lineage, names))
    odd = {at for at in unsure if among_lineages or not _MAY_BE_A_TAXON.search(names[at].lower())}
    if len(values) > 2:  # fewer rows agree by chance
        odd |= {at for at in unsure[:5] + unsure[-5:] if _is_total(probe[:, at], np.delete(probe, at, axis=1))}
    return [columns[at] for at in sorted(odd)]


def _is_total(column: Floats, others: Floats) -> bool:
    return bool(np.nansum(column) >= np.nanmean(np.nansum(others, axis=0)) and summarises(column, others))


def _summary_rows(samples: Sequence[str], values: Floats) -> Bools:
    """A first or last row, in any language, that is the sum or the mean of the rest."""
    found = np.full(len(samples), False)
    for at in (-1, 0):
        if len(samples) > 2 and not has_serial(samples[at]):
            rest = np.nansum(values, axis=0) - np.nan_to_num(values[at])
            differ = not np.allclose(values[1], values[at])
            found[at] = differ and any(np.allclose(values[at], rest / n, rtol=1e-4) for n in (1, len(samples) - 1))
    return found
