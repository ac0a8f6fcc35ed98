"""A table with a row for each sample and taxon."""

from collections.abc import Hashable, Iterable, Sequence

import numpy as np

from engine.assays.urobiome.lineage import RANKS, looks_like_taxon
from engine.assays.urobiome.readers.naming import Names
from engine.assays.urobiome.readers.shape import ROLES, Shape, id_columns
from engine.assays.urobiome.readers.suspects import has_serial
from engine.assays.urobiome.readings import Abundances, abundances, totals
from engine.core.arrays import Floats
from engine.core.jobs import Job
from engine.domain.details import DetailColumns
from engine.domain.sample_sheet import details_beside
from engine.files.numbers import is_number, read_block
from engine.files.sheet import Sheet, text
from engine.files.source import Source


def sum_by_sample(
    sheet: Sheet, rows: Sequence[int], owner: int, measure: int, features: Sequence[str], job: Job
) -> tuple[list[str], list[str], Floats]:
    ids = [text(sheet.rows[row][owner]) for row in rows]
    if "" in ids:
        raise sheet.error(rows[ids.index("")], "the sample ID is missing. Fill it in on every row.")
    samples, taxa = ({name: at for at, name in enumerate(dict.fromkeys(names))} for names in (ids, features))
    values: Floats = np.zeros((len(samples), len(taxa)))
    if rows:
        amounts = read_block(sheet, rows, [measure], job=job)[:, 0]
        places = np.array([[samples[name] for name in ids], [taxa[name] for name in features]])
        np.add.at(values, tuple(places), np.nan_to_num(amounts))
        blank = tuple(places[:, np.isnan(amounts)])
        values[blank] = np.where(values[blank] > 0, values[blank], np.nan)
    return list(samples), list(taxa), values


def owner_column(shape: Shape, names: Names, numbers: Sequence[int]) -> tuple[int | None, str]:
    """The column that says whose row it is, and any doubt of it. `numbers` are those that may be samples instead."""
    owners = [column for column in id_columns(shape.words) if _holds_samples(shape, names, column)]
    if owners:
        return owners[0], shape.rival_ids(owners)
    numbered = sum(has_serial(shape.names[column]) for column in numbers)
    if numbered > 1:
        return None, ""
    column = _dividing_column(shape, names, feature_keys(shape, names) if numbers else names.features, ())
    if column is None and not numbered and len(numbers) < 2:
        column = next((each for each in _spare_columns(shape, names, ()) if _groups_rows(shape.texts(each))), None)
    if column is None:
        return None, ""
    return column, f"“{shape.names[column]}” may say whose each row is. Head that column Sample, or delete it."


def _holds_samples(shape: Shape, names: Names, column: int) -> bool:
    ids = shape.texts(column)
    if column in names.uses or all(map(looks_like_taxon, ids[:20])):
        return False
    if shape.words[column].startswith(("id", "accession")):  # a feature's, as often as a sample's
        by_feature = len(set(zip(ids, names.features, strict=True))) == len(set(names.features))
        return len(set(ids)) == 1 < len(ids) or not (by_feature or len(set(ids)) == len(ids))
    return True


def feature_keys(shape: Shape, names: Names) -> list[tuple[str, ...]]:
    """Several OTUs may have one name."""
    columns = [c for c, found in enumerate(shape.words) if ROLES.get(found) == "feature" or found == "taxonomyid"]
    return list(zip(names.features, *map(shape.texts, columns), strict=True))


def _spare_columns(shape: Shape, names: Names, used: Sequence[int]) -> Iterable[int]:
    for column, found in enumerate(shape.words):
        is_spare = ROLES.get(found, "sample") in ("sample", "name") or found in ("label", "no")
        if is_spare and found not in RANKS and column not in names.uses and column not in used:
            yield column


def _dividing_column(shape: Shape, names: Names, keys: Sequence[Hashable], used: Sequence[int]) -> int | None:
    """Where rows repeat a key, the column that tells the repeats apart."""
    distinct = len(set(keys))
    for column in _spare_columns(shape, names, used) if distinct < len(keys) else ():
        groups = shape.texts(column)
        pairs = len(set(zip(groups, keys, strict=True)))
        if all(map(is_number, groups)):  # counts differ between repeats too, but do not come in a few groups
            if pairs == len(keys) >= 2 * len(set(groups)) and "0" not in groups:
                return column
        elif pairs > distinct and len(set(groups)) < len(groups):
            return column
    return None


def _groups_rows(cells: Sequence[str]) -> bool:
    return 1 < len(set(cells)) < len(cells) and all(map(has_serial, set(cells)))


def read_long_table(
    shape: Shape, names: Names, owner: int, doubt: str, amounts: Sequence[int], source: Source, details: DetailColumns
) -> Abundances:
    """`amounts` are the columns that may hold them, the likeliest first."""
    sheet, measure, ids = shape.sheet, amounts[0], shape.texts(owner)
    words = ["" if found in RANKS else found for found in shape.words]
    uses = shape.detail_uses(words, details) | names.uses | {owner: "Sample", measure: "Reads"}
    if shape.words[measure] not in ROLES and (len(amounts) > 1 or has_serial(shape.names[measure])):
        doubt = doubt or f"“{shape.names[measure]}” may not hold the reads. Head the column that does Reads."
    keys = list(zip(ids, feature_keys(shape, names), strict=True))
    if (divider := _dividing_column(shape, names, keys, (owner, measure))) is not None:
        doubt = doubt or (
            f"A sample has a taxon once for every “{shape.names[divider]}”, and these would be added up. "
            "Give each specimen its own ID."
        )
    shape.ask(uses, doubt or names.doubt)
    samples, taxa, values = sum_by_sample(sheet, shape.rows, owner, measure, names.features, source.job)
    kept = ~totals(taxa, values) if names.named else np.full(len(taxa), True)
    features = dict.fromkeys(taxon for taxon, is_kept in zip(taxa, kept, strict=True) if is_kept)
    rows = [row for row, feature in zip(shape.rows, names.features, strict=True) if feature in features]
    return abundances(
        source.file,
        sheet.name,
        shape.title,
        samples,
        list(features),
        values[:, kept],
        named=names.named,
        unit=shape.unit(measure),
        infos=details_beside(sheet, words, list(dict(zip(ids, shape.rows, strict=True)).values()), owner, details),
        account=shape.account(uses, rows),
    )
