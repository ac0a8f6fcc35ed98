"""A microbiome table of any shape. Its header is its first row."""

import re
from collections.abc import Sequence

import numpy as np

from engine.assays.urobiome.lineage import RANKS, looks_like_taxon
from engine.assays.urobiome.readers.naming import read_lineages
from engine.assays.urobiome.readers.shape import ROLES, Shape, find_shape, is_feature_id
from engine.assays.urobiome.readings import Abundances, Unit, abundances, taxonomy
from engine.core.arrays import Floats
from engine.core.errors import InputError
from engine.domain.details import DetailColumns
from engine.domain.reading import Claim, Reading, SheetReader
from engine.domain.sample_sheet import details_beside
from engine.domain.sheet_roles import id_column
from engine.files.column_mapping import UnknownColumns
from engine.files.numbers import is_number, read_block, value_columns
from engine.files.sheet import Row, Sheet, text, word
from engine.files.source import Source

_FORM = "Microbiome table"
_DETAIL = re.compile(
    r"(?i)(?<![a-z])(age|bmi|ph|psa|depth|batch|run|plate|days?|visit|years?|months?|"
    r"weight|height|size|reads|score|count"
    r"|total|volume|concentration|shannon|simpson|chao1?|diversity|richness|id)(?![a-z])"
)
_TOOL_SUFFIX = re.compile(
    r"(?i)([._-](bracken|kraken2?|k2|k?report|rel-abundance|metaphlan\d?|mpa|profile|species|genus|summary))+$"
)


def sample_from_name(source: Source, sheet: Sheet) -> str:
    """For a table of one sample that does not name it."""
    return sheet.name if len(source.sheet_names) > 1 else _TOOL_SUFFIX.sub("", source.file.stem) or source.file.stem


def _sniff(sheet: Sheet, details: DetailColumns) -> Claim:
    shape = sheet.once(find_shape)
    return shape.claim if shape else Claim.NO


def _read(sheet: Sheet, source: Source, details: DetailColumns) -> list[Reading]:
    if shape := sheet.once(find_shape):
        return [read_table(shape, source, details)]
    raise UnknownColumns(sheet, f"{sheet.title}: found no taxon names beside counts. Point at the taxonomy column.")


READER = SheetReader(_sniff, _read)


def read_table(shape: Shape, source: Source, details: DetailColumns) -> Reading:
    sheet, rows = shape.sheet, _body(shape)
    if not rows:
        raise InputError(f"{sheet.title} has a header but no rows. Export the table again.")
    sheet.require_headed(0, rows)
    corner = word(sheet.rows[0][0])
    for row in (row for row in rows if corner and sheet.rows[row][0] == sheet.rows[0][0]):
        raise sheet.error(row, "a second table starts here. Save each table in a file or sheet of its own.")
    if shape.form == "taxa in columns":
        return _taxa_in_columns(sheet, rows, source, details)
    label = next((column for column, cell in enumerate(sheet.rows[0]) if ROLES.get(word(cell)) == "feature"), 0)
    if shape.form == "taxonomy":
        ids = _texts(sheet, rows, label)
        return taxonomy(source.file, sheet.name, ids, read_lineages(sheet, rows, skip=label) or ids)
    return _taxa_in_rows(sheet, rows, label, source, details)


def _texts(sheet: Sheet, rows: Sequence[int], column: int) -> list[str]:
    return [text(sheet.rows[row][column]) for row in rows]


def _body(shape: Shape) -> list[int]:
    """The rows of data: no repeated header, comment, total or footer."""

    def is_comment(cells: Row) -> bool:
        first = text(cells[0])
        return first.startswith("#") and (first.lower().startswith(("#class", "#q2:")) or not any(cells[1:]))

    def is_footer(cells: Row) -> bool:
        label, rest = text(cells[0]), cells[1:]
        has_data = any(rest) if shape.form == "taxonomy" else any(is_number(c) or text(c).startswith("#") for c in rest)
        return not (has_data or is_number(label) or is_feature_id(label) or looks_like_taxon(label.split(" ")[0]))

    rows = [row for row in shape.sheet.rows_under(0) if not is_comment(shape.sheet.rows[row])]
    while rows and is_footer(shape.sheet.rows[rows[-1]]):
        rows.pop()
    return rows


def _unit(sheet: Sheet, row: int, column: int) -> Unit:
    metaphlan = word(sheet.rows[0][0]) == "cladename" or word(sheet.rows[0][column]).startswith("metaphlan")
    counted = ROLES.get(word(sheet.rows[0][column])) == "count"
    return "proportions" if metaphlan or text(sheet.rows[row][column]).endswith("%") else "counts" if counted else ""


def _taxa_in_rows(sheet: Sheet, rows: list[int], label: int, source: Source, details: DetailColumns) -> Abundances:
    header = sheet.rows[0]
    words = [word(cell) for cell in header]
    lineages = read_lineages(sheet, rows)
    features = lineages or _texts(sheet, rows, label)
    sheet.require_whole(rows, max(column for column, cell in enumerate(header) if cell != "" or not column))
    measures = [words.index(found) for found, role in ROLES.items() if role in ("count", "share") and found in words]
    measures = value_columns(sheet, rows, measures)
    columns = value_columns(sheet, rows, _unnamed_columns(sheet, rows, words))

    owner = _owner_column(sheet, rows, words, features) if measures or len(columns) == 1 else None
    if owner is not None:
        return _long_table(
            sheet, rows, owner, (measures or columns)[0], features, lineages is not None, source, details
        )
    values = read_block(sheet, rows, columns, job=source.job).T if columns else np.empty((0, len(rows)))
    samples = [text(header[column]) for column in columns]
    if any(text(cell).endswith("_frac") for cell in header):
        samples = [name.removesuffix("_num") for name in samples]
    if measures:
        single = read_block(sheet, rows, measures[:1], job=source.job).T
        if not (columns and np.allclose(np.nansum(values, axis=0), np.nan_to_num(single))):  # else it is their total
            values, samples, columns = single, [sample_from_name(source, sheet)], measures[:1]
    if "" in samples:
        raise sheet.error(0, "a column of counts has no sample ID above it. Name it, or delete it.")
    unit = _unit(sheet, rows[0], columns[0]) if columns else ""
    return abundances(source.file, sheet.name, _FORM, samples, features, values, named=lineages is not None, unit=unit)


def _unnamed_columns(sheet: Sheet, rows: Sequence[int], words: Sequence[str]) -> list[int]:
    """Those whose header is no word of ours, and so may be a sample's ID."""
    header = sheet.rows[0]
    counts_up = _texts(sheet, rows[:3], 0) in (["0", "1", "2"], ["1", "2", "3"])
    labelled_later = any(found in RANKS or ROLES.get(found) == "feature" for found in words[1:])
    first = 0 if labelled_later and words[0] not in ("", "id") and not counts_up else 1
    # Bracken's combined table has each sample's fractions beside its counts.
    unknown = (c for c in range(first, len(header)) if words[c] not in ROLES and words[c] not in RANKS)
    return [c for c in unknown if header[c] != "%" and not text(header[c]).endswith("_frac")]


def _owner_column(sheet: Sheet, rows: Sequence[int], words: Sequence[str], features: Sequence[str]) -> int | None:
    """In a long table, with a row for each sample and taxon, the column that says whose row it is."""
    owner = id_column(words)
    ids = [] if owner is None else _texts(sheet, rows, owner)
    of_features = owner is not None and words[owner] == "id" and len(set(ids)) == len(ids)
    if ids and not of_features and ids != features and not looks_like_taxon(ids[0]):
        return owner
    candidates = _unnamed_columns(sheet, rows, words)
    if words[0] not in ROLES and words[0] not in RANKS:
        candidates.append(0)
    for column in candidates:
        groups = _texts(sheet, rows, column)
        if 1 < len(set(groups)) <= len(rows) / 2 >= len(set(features)) and len(
            set(zip(groups, features, strict=True))
        ) == len(rows):
            raise UnknownColumns(
                sheet,
                f"{sheet.title} lists each taxon once for every “{text(sheet.rows[0][column])}”. "
                "Head that column Sample, or point at it.",
            )
    return None


def _long_table(
    sheet: Sheet,
    rows: Sequence[int],
    owner: int,
    measure: int,
    features: Sequence[str],
    named: bool,
    source: Source,
    details: DetailColumns,
) -> Abundances:
    ids = _texts(sheet, rows, owner)
    if "" in ids:
        raise sheet.error(rows[ids.index("")], "the sample ID is missing. Fill it in on every row.")
    samples, taxa = ({name: at for at, name in enumerate(dict.fromkeys(names))} for names in (ids, features))
    values: Floats = np.zeros((len(samples), len(taxa)))
    amounts = np.nan_to_num(read_block(sheet, rows, [measure], job=source.job)[:, 0])
    np.add.at(values, ([samples[name] for name in ids], [taxa[name] for name in features]), amounts)
    words = ["" if word(cell) in RANKS else word(cell) for cell in sheet.rows[0]]
    infos = details_beside(sheet, words, list(dict(zip(ids, rows, strict=True)).values()), owner, details)
    unit = _unit(sheet, rows[0], measure)
    return abundances(
        source.file, sheet.name, _FORM, list(samples), list(taxa), values, named=named, unit=unit, infos=infos
    )


def _taxa_in_columns(sheet: Sheet, rows: list[int], source: Source, details: DetailColumns) -> Abundances:
    names = [text(cell) for cell in sheet.rows[0]]
    words = [word(name) if len(name) < 40 else "" for name in names]
    if words[:2] == ["label", "group"]:  # mothur, which repeats the samples for each distance
        if len(labels := set(_texts(sheet, rows, 0))) > 1:
            raise InputError(f"{sheet.title} holds the labels {', '.join(sorted(labels))}. Export one of them.")
        owner = 1
    else:
        owner = id_column(words[:2] if words[0] in ("", "index") else words, patients=False) or 0
    if looks_like_taxon(names[owner]):
        raise sheet.error(0, "there is no column of sample IDs. Add one, headed “sample”.")

    def is_detail(column: int) -> bool:
        known = (
            details.meaning(words[column])
            or ROLES.get(words[column], "name") != "name"
            or _DETAIL.search(names[column])
        )
        return column == owner or not names[column] or bool(known and not looks_like_taxon(names[column]))

    columns = [column for column in range(len(names)) if not is_detail(column)]
    # Where taxa are unmistakable, any other column is a detail of the sample, even if it holds numbers.
    for is_taxon in (is_feature_id, re.compile(r"[;|]|__").search):
        if 2 * sum(bool(is_taxon(names[column])) for column in columns) >= len(columns):
            columns = [c for c in columns if is_taxon(names[c]) or words[c] in ("unassigned", "unclassified", "other")]
    if not (columns := value_columns(sheet, rows, columns)):
        raise InputError(f"{sheet.title} has no counts under its taxon names. Export the table again.")
    sheet.require_whole(rows, columns[-1])
    samples, features = _texts(sheet, rows, owner), [names[column] for column in columns]
    if "" in samples:
        raise sheet.error(rows[samples.index("")], "a row of counts has no sample ID. Name it, or delete it.")
    return abundances(
        source.file,
        sheet.name,
        _FORM,
        samples,
        features,
        read_block(sheet, rows, columns, job=source.job),
        named=not all(is_feature_id(name) or is_number(name) for name in features),
        unit=_unit(sheet, rows[0], columns[0]),
        infos=details_beside(sheet, words, rows, owner, details),
    )
