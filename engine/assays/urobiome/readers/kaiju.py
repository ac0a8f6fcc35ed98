"""Kaiju's summary table: a row for each taxon of each classified file."""

from pathlib import PureWindowsPath

from engine.assays.urobiome.readers.long_table import sum_by_sample
from engine.assays.urobiome.readers.one_sample import at_stage, sample_from_name
from engine.assays.urobiome.readings import Abundances, Stage, abundances
from engine.assays.urobiome.sample_names import is_generic, sample_named_by
from engine.domain.details import DetailColumns
from engine.domain.reading import Claim, SheetReader
from engine.files.account import account_of
from engine.files.sheet import Sheet
from engine.files.source import Source

_USES = {"file": "File of the sample", "reads": "Reads", "taxonname": "Taxon name"}


def _header(sheet: Sheet) -> int | None:
    return next((at for at, words in enumerate(sheet.top) if set(_USES) <= set(words) and "sample" not in words), None)


def _sniff(sheet: Sheet, details: DetailColumns) -> Claim:
    return Claim.NO if _header(sheet) is None else Claim.CERTAIN


def _read(sheet: Sheet, source: Source, details: DetailColumns) -> list[Abundances]:
    header = _header(sheet) or 0
    owner, reads, name = columns = [sheet.top[header].index(each) for each in _USES]
    rows = [row for row in sheet.rows_under(header) if any(sheet.rows[row][1:]) or row < len(sheet.rows) - 1]
    sheet.require_whole(rows, max(columns))
    features = [str(sheet.rows[row][name]) for row in rows]
    files, taxa, values = sum_by_sample(sheet, rows, owner, reads, features, source.job)
    samples = [sample_named_by(path.name, path) for path in map(PureWindowsPath, files)]  # it takes either slash
    is_unnamed = len(samples) == 1 and is_generic(samples[0])
    if is_unnamed:
        samples = [sample_from_name(source, sheet)]
    account = account_of(sheet, header, dict(zip(columns, _USES.values(), strict=True)), rows)
    table = abundances(source.file, sheet.name, "Kaiju table", samples, taxa, values, unit="counts", account=account)
    return [at_stage(table, Stage.CLASSIFIED) if is_unnamed else table]


READER = SheetReader(_sniff, _read)
