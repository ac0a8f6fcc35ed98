"""Reading a microbiome table of any of the shapes that engine.urobiome.shape finds."""

import re
from collections.abc import Callable, Sequence

import numpy as np

from engine.arrays import Floats
from engine.assay import Reading
from engine.errors import InputError
from engine.files import samplesheet
from engine.files.numbers import is_missing, is_number, read_block, value_columns
from engine.files.sheet import Row, Sheet, text, word
from engine.files.source import Source
from engine.urobiome.lineage import RANKS, looks_like_taxon
from engine.urobiome.readings import Abundances, Unit, abundances, taxonomy
from engine.urobiome.shape import ROLES, Shape, is_feature_id

_DETAILS = {"bmi", "ph", "depth", "batch", "run", "plate", "day", "visit", "year", "month", "weight", "height"}
_TOOL_SUFFIX = re.compile(
    r"([._-](bracken|kraken2?|k2|k?report|rel-abundance|metaphlan\d?|profile|species|genus|summary))+$", re.IGNORECASE
)


def sample_from_name(source: Source, sheet: Sheet) -> str:
    """For a table of one sample that does not name it."""
    return sheet.name if len(source.sheet_names) > 1 else _TOOL_SUFFIX.sub("", source.file.stem) or source.file.stem


def read_table(sheet: Sheet, shape: Shape, source: Source) -> Reading:
    rows = _body(sheet, shape)
    if not rows:
        raise InputError(f"{sheet.title} has a header but no rows. Export the table again.")
    if shape.header is sheet.rows[shape.header_row]:
        sheet.require_headed(shape.header_row, rows)
    if shape.form == "taxonomy":
        label = next((c for c, cell in enumerate(shape.header) if ROLES.get(word(cell)) == "feature"), 0)
        lineage_of = _lineage_reader(sheet, shape.header, rows, skip=label)
        ids = [text(sheet.rows[row][label]) for row in rows]
        return taxonomy(
            source.file, sheet.name, ids, [lineage_of(sheet.rows[row]) for row in rows] if lineage_of else ids
        )
    if shape.form == "taxa in columns":
        return _taxa_in_columns(sheet, shape, rows, source)
    return _taxa_in_rows(sheet, shape, rows, source)


def _body(sheet: Sheet, shape: Shape) -> list[int]:
    """The rows of data: no repeated header, comment, total or footer."""

    def is_comment(cells: Row) -> bool:
        first = text(cells[0])
        return first.lower().startswith(("#class", "#q2:")) or (first.startswith("#") and not any(cells[1:]))

    rows = [row for row in sheet.rows_under(shape.header_row) if not is_comment(sheet.rows[row])]
    while rows:
        last = sheet.rows[rows[-1]]
        label = text(last[0])
        has_data = any(last[1:]) if shape.form == "taxonomy" else any(map(is_number, last[1:]))
        if (
            has_data
            or is_feature_id(label)
            or looks_like_taxon(label.split(" ")[0])
            or any(text(c).startswith("#") for c in last[1:])
        ):
            break
        rows.pop()
    return rows


def _lineage_reader(
    sheet: Sheet, header: Row, rows: Sequence[int], skip: int | None = None
) -> Callable[[Row], str] | None:
    """How to get a row's lineage: from a lineage column, a column a rank, or a column of names."""
    probe = [sheet.rows[row] for row in rows[:300]]
    words = {column: word(header[column]) for column in range(len(header)) if column != skip}

    def share(column: int, test: Callable[[str], object]) -> float:
        return sum(bool(test(text(cells[column]))) for cells in probe) / len(probe)

    def holds_names(column: int) -> bool:
        return share(column, lambda cell: is_number(cell) or is_feature_id(cell)) < 0.5

    texts = [column for column in words if not is_number(probe[0][column]) or words[column] in RANKS]
    texts = [column for column in texts if holds_names(column)]
    ranks = sorted(("dkpcofgs".find(RANKS[words[c]]), c) for c in texts if RANKS.get(words[c], "x") != "x")
    name = next((c for c in texts if ROLES.get(words[c]) in ("lineage", "name")), None)
    if "taxlevel" in words.values() and name is not None:
        return _from_depths(next(c for c, found in words.items() if found == "taxlevel"), name)
    if lineages := [c for c in texts if share(c, lambda cell: re.search(r"[a-zA-Z)\"]\s*[;|]", cell)) > 0.3]:
        lineage = next((c for c in lineages if ROLES.get(words[c]) == "lineage"), lineages[0])
        fallback = next((c for c in texts if words[c] == "name"), lineage)  # RDP's root has a name but no lineage
        return lambda cells: text(cells[fallback if is_missing(cells[lineage]) else lineage])
    if len(ranks) > 1:
        return lambda cells: ";".join(f"{RANKS[words[c]]}__{text(cells[c])}" for _, c in ranks)
    likeliest = max(texts, key=lambda column: share(column, looks_like_taxon), default=None)
    if likeliest is None or not share(likeliest, looks_like_taxon):
        likeliest = ranks[0][1] if ranks else name
    if likeliest is None:
        return None
    for level in (c for c in texts if ROLES.get(words[c]) == "level"):
        if len({word(sheet.rows[row][level]) for row in rows} - {"", "unclassified"}) > 1:
            raise InputError(
                f"{sheet.title} lists several ranks with no lineages, so reads would be counted more than once. "
                "Export one rank (genus or species), or full lineages."
            )
    return lambda cells: text(cells[likeliest])


def _from_depths(depth: int, name: int) -> Callable[[Row], str]:
    """mothur's tax.summary gives each row's depth in the tree, in order."""
    path: list[str] = []

    def lineage(cells: Row) -> str:
        path[int(text(cells[depth])) if text(cells[depth]).isdecimal() else 0 :] = [text(cells[name])]
        return ";".join(path)

    return lineage


def _unit(sheet: Sheet, rows: Sequence[int], columns: Sequence[int]) -> Unit:
    metaphlan = any(found.startswith(("mpav", "cladename")) for words in sheet.top for found in words[:1])
    return "proportions" if metaphlan or text(sheet.rows[rows[0]][columns[0]]).endswith("%") else ""


def _taxa_in_rows(sheet: Sheet, shape: Shape, rows: list[int], source: Source) -> Abundances:
    header = shape.header
    words = [word(cell) for cell in header]
    roles = [ROLES.get(found, "rank" if found in RANKS else "") for found in words]
    lineage_of = _lineage_reader(sheet, header, rows)
    label = roles.index("feature") if "feature" in roles else 0
    features = [lineage_of(sheet.rows[row]) if lineage_of else text(sheet.rows[row][label]) for row in rows]
    sheet.require_whole(rows, max(c for c in range(len(header)) if header[c] != "" or c == 0))

    # The first column labels the rows, unless another does and this one is not a mere row number.
    counts_up = [text(sheet.rows[row][0]) for row in rows[:3]] in (["0", "1", "2"], ["1", "2", "3"])
    labelled_at_end = not is_number(sheet.rows[rows[0]][-1]) and ("feature" in roles or roles[-1] in ("rank", "name"))
    first = int(not (labelled_at_end and header[0] != "" and words[0] != "id" and not counts_up))
    # Bracken's combined table has a pair of columns for each sample.
    paired = {column for column, cell in enumerate(header) if text(cell).endswith("_frac")}
    columns = value_columns(
        sheet, rows, [c for c in range(first, len(header)) if not roles[c] and c not in paired and header[c] != "%"]
    )
    measures = [words.index(found) for found, role in ROLES.items() if role in ("count", "share") and found in words]
    measures = value_columns(sheet, rows, measures)
    values = read_block(sheet, rows, columns, job=source.job).T if columns else np.empty((0, len(rows)))
    samples = [text(header[column]).removesuffix("_num" if paired else "") for column in columns]
    unit = _unit(sheet, rows, columns) if columns else ""

    if measures:
        single = read_block(sheet, rows, measures[:1], job=source.job).T
        if not (columns and np.allclose(np.nansum(values, axis=0), np.nan_to_num(single))):  # else it is their total
            values, samples, columns = single, [sample_from_name(source, sheet)], measures[:1]
            unit = "counts" if roles[measures[0]] == "count" else _unit(sheet, rows, columns)
            owner = next(
                (c for c, found in enumerate(words) if found.startswith("sample") and roles[c] == "sample"), None
            )
            if owner is not None:
                samples, features, values = _pivot(sheet, rows, owner, features, single[0])
    if "" in samples:
        raise sheet.error(shape.header_row, "a column of counts has no sample ID above it. Name it, or delete it.")
    named = lineage_of is not None
    return abundances(source.file, sheet.name, "Microbiome table", samples, features, values, named=named, unit=unit)


def _pivot(
    sheet: Sheet, rows: Sequence[int], owner: int, features: Sequence[str], amounts: Floats
) -> tuple[list[str], list[str], Floats]:
    """A long table: one row for each sample and taxon."""
    ids = [text(sheet.rows[row][owner]) for row in rows]
    if "" in ids:
        raise sheet.error(rows[ids.index("")], "the sample ID is missing. Fill it in on every row.")
    samples = {name: at for at, name in enumerate(dict.fromkeys(ids))}
    taxa = {name: at for at, name in enumerate(dict.fromkeys(features))}
    values = np.zeros((len(samples), len(taxa)))
    np.add.at(values, ([samples[name] for name in ids], [taxa[name] for name in features]), np.nan_to_num(amounts))
    return list(samples), list(taxa), values


def _taxa_in_columns(sheet: Sheet, shape: Shape, rows: list[int], source: Source) -> Abundances:
    names = [text(cell) for cell in shape.header]
    words = [word(name) if len(name) < 40 else "" for name in names]
    named = [
        c
        for c, found in enumerate(words)
        if samplesheet.COLUMNS.get(found) == "sample" or (c < 3 and ROLES.get(found) == "sample")
    ]
    owner = named[0] if named and (words[0] or named[0] < 3) else 0
    if looks_like_taxon(names[owner]):
        raise sheet.error(shape.header_row, "there is no column of sample IDs. Add one, headed “sample”.")
    # mothur repeats the samples for each distance.
    if words[0] == "label" and owner and len(labels := {text(sheet.rows[row][0]) for row in rows}) > 1:
        raise InputError(f"{sheet.title} holds the labels {', '.join(sorted(labels))}. Export one of them.")
    columns = [
        c
        for c, found in enumerate(words)
        if c != owner
        and names[c]
        and not (found in samplesheet.COLUMNS or found in _DETAILS or ROLES.get(found, "name") not in ("name",))
    ]
    # Where taxa are unmistakable, any other column is a detail of the sample, even if it holds numbers.
    for is_taxon in (is_feature_id, lambda name: ";" in name or "|" in name or "__" in name):
        if 2 * sum(is_taxon(names[column]) for column in columns) >= len(columns):
            columns = [c for c in columns if is_taxon(names[c]) or words[c] in ("unassigned", "unclassified", "other")]
    columns = value_columns(sheet, rows, columns)
    if not columns:
        raise InputError(f"{sheet.title} has no counts under its taxon names. Export the table again.")
    sheet.require_whole(rows, columns[-1])
    samples = [text(sheet.rows[row][owner]) for row in rows]
    if "" in samples:
        raise sheet.error(rows[samples.index("")], "a row of counts has no sample ID. Name it, or delete it.")
    infos = samplesheet.details_beside(sheet, words, rows, owner)
    features = [names[column] for column in columns]
    return abundances(
        source.file,
        sheet.name,
        "Microbiome table",
        samples,
        features,
        read_block(sheet, rows, columns, job=source.job),
        named=not all(is_feature_id(name) or is_number(name) for name in features),
        unit=_unit(sheet, rows, columns),
        infos=infos,
    )
