"""Patients' details that stand beside their Cts."""

from collections.abc import Collection, Sequence

from engine.assays.qpcr.readers.identity import Columns
from engine.assays.qpcr.wells import role_typed
from engine.domain.details import DetailColumns
from engine.domain.sample_info import SampleInfo
from engine.domain.sample_sheet import details_beside
from engine.files.sheet import word


def detail_uses(
    table: Columns, samples: Sequence[int], types: Collection[int], details: DetailColumns
) -> dict[int, str]:
    """What each column of details is read as. `samples` are the columns of IDs, with the one that is read first."""
    words = [word(cell) for cell in table.sheet.rows[table.header]]
    uses = {}
    for column, meaning in enumerate(map(details.meaning, words)):
        holds_ids = column == samples[0] or (column in samples and meaning == "specimen")
        holds_well_types = column in types and meaning == "specimen" and all(map(role_typed, table.distinct(column)))
        if meaning and details.may_stand_beside_measurements(meaning) and not (holds_ids or holds_well_types):
            uses[column] = f"Patient's {meaning.replace('_', ' ').replace('patient', 'ID')}"
    return uses


def read_details(
    table: Columns, sample: int, columns: Collection[int], details: DetailColumns
) -> tuple[SampleInfo, ...]:
    words = [word(cell) if column in columns else "" for column, cell in enumerate(table.sheet.rows[table.header])]
    return details_beside(table.sheet, words, table.rows, sample, details)
