"""QIIME 2's .qza and .qzv files: zips around a BIOM table, a taxonomy or a bar plot's table."""

import re

from engine.assays.urobiome.readers.biom import read_biom
from engine.assays.urobiome.readers.shape import find_shape
from engine.assays.urobiome.readers.tables import read_table
from engine.domain.details import DetailColumns
from engine.domain.reading import FileReader, Reading
from engine.files import sizes
from engine.files.archive import read_member
from engine.files.source import Source
from engine.files.text import Unreadable, read_text


def _sniff(source: Source) -> bool:
    return any(re.fullmatch(r"[^/]+/metadata\.yaml", member) for member in source.members)


def _read(source: Source, columns: DetailColumns) -> list[Reading]:
    for member in source.members:
        if re.fullmatch(r"[^/]+/data/feature-table\.biom", member):
            return [read_biom(source, read_member(source.path, member, sizes.TABLE_BYTES))]
        if re.fullmatch(r"[^/]+/data/(taxonomy\.tsv|level-6\.csv)", member):
            finest = next((m for m in source.members if m.endswith("/data/level-7.csv")), member)
            sheet = read_text(source.name, read_member(source.path, finest, sizes.TABLE_BYTES), source.job)
            if shape := find_shape(sheet):
                return [read_table(shape, source, columns)]
    raise Unreadable(
        f"{source.name} is a QIIME 2 file with no feature table or taxonomy. Drop table.qza and taxonomy.qza."
    )


READER = FileReader(_sniff, _read)
