"""From the user's word on each column of a table to the mapping that is remembered for its header."""

from collections.abc import Mapping, Sequence

from engine.domain.details import DetailColumns
from engine.domain.reading import SAMPLE_SHEET
from engine.domain.sample_sheet import OTHER_DETAIL
from engine.files.account import ONE_SAMPLE, Account
from engine.files.column_mapping import KEEP, ColumnMapping
from engine.files.sheet import text, word
from engine.workflow.assays import assay_named, sheet_fields

NOT_USED = "Not used"
OWN_NAME = "Under its own name"


def uses_offered(kind: str) -> list[str]:
    if kind == SAMPLE_SHEET:
        return [OTHER_DETAIL, NOT_USED, *DetailColumns(sheet_fields()).labels.values()]
    return [OWN_NAME, NOT_USED, ONE_SAMPLE, *assay_named(kind).column_roles]


def mapping_of(
    kind: str, account: Account, header_row: int, changed: Mapping[int, str], known: Sequence[ColumnMapping]
) -> ColumnMapping:
    """`changed` has the uses that the user chose. Other columns stay as the account has them."""
    header = account.full_row(header_row)
    earlier = next((each.words for each in known if (each.kind, each.header) == (kind, header)), None)
    words = []
    for column, name in enumerate(header):
        if column in changed:
            words.append(_header_for(kind, name, changed[column]))
        elif earlier:
            words.append(earlier[column])
        elif account.header is None:
            words.append(KEEP)
        else:
            use = account.uses.get(column, NOT_USED)
            words.append(_header_for(kind, name, use) if kind == SAMPLE_SHEET or use == NOT_USED else KEEP)
    return ColumnMapping(kind, header, tuple(words))


def _header_for(kind: str, name: str, use: str) -> str:
    if use == NOT_USED:
        return ""
    if kind == SAMPLE_SHEET:
        columns = DetailColumns(sheet_fields())
        own = columns.labels.get(columns.meaning(word(name)) or "", OTHER_DETAIL)
        if use == own:
            return KEEP
        if use == OTHER_DETAIL:
            return f"{text(name)} (other)"
    if use in (OWN_NAME, ONE_SAMPLE):
        return KEEP
    return f"{use} %" if "%" in name and kind == SAMPLE_SHEET else use
