"""A microbiome table of any shape."""

from engine.assays.urobiome.readers.naming import feature_column, read_names
from engine.assays.urobiome.readers.shape import Shape, find_shape
from engine.assays.urobiome.readers.taxa_in_columns import read_taxa_in_columns
from engine.assays.urobiome.readers.taxa_in_rows import read_taxa_in_rows
from engine.assays.urobiome.readings import taxonomy
from engine.core.errors import InputError
from engine.domain.details import DetailColumns
from engine.domain.reading import Claim, Reading, SheetReader
from engine.files.column_mapping import UnknownColumns
from engine.files.sheet import Sheet
from engine.files.source import Source


def _sniff(sheet: Sheet, details: DetailColumns) -> Claim:
    shape = sheet.once(find_shape)
    return shape.claim if shape else Claim.NO


def _read(sheet: Sheet, source: Source, details: DetailColumns) -> list[Reading]:
    if shape := sheet.once(find_shape):
        return [read_table(shape, source, details)]
    raise UnknownColumns(sheet, f"{sheet.title}: found no taxon names beside counts. Point at the taxonomy column.")


READER = SheetReader(_sniff, _read)


def read_table(shape: Shape, source: Source, details: DetailColumns) -> Reading:
    sheet, rows = shape.sheet, shape.rows
    if not rows:
        raise InputError(f"{sheet.title} has a header but no rows. Export the table again.")
    sheet.require_headed(0, rows)
    is_worded = shape.words[0] and not shape.words[0].isdecimal()
    labels = sheet.labels
    for row in (row for row in rows if is_worded and labels[row] == labels[0]):
        raise sheet.error(row, "a second table starts here. Save each table in a file or sheet of its own.")
    if shape.form == "taxa in columns":
        return read_taxa_in_columns(shape, source, details)
    if shape.form == "taxa in rows":
        return read_taxa_in_rows(shape, source, details)
    label = feature_column(sheet, rows)
    names = read_names(sheet, rows, skip=label)
    uses = names.uses | {label: "Feature ID"}
    shape.ask(uses, names.doubt)
    return taxonomy(source.file, sheet.name, shape.texts(label), names.features, shape.account(uses, rows))
