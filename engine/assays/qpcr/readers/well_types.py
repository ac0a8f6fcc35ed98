"""The columns that tell controls from patients, under whatever header."""

import re
from collections.abc import Iterable, Sequence

from engine.assays.qpcr.readers.identity import Columns
from engine.assays.qpcr.wells import Role, role_of, role_typed
from engine.files.sheet import Row, text, word

# Unlike Positive and Negative, these are never a result or a diagnosis.
_CONTROL = re.compile(r"ntc|nrt|nort|standard|std|blank|.*template.*|.+(control|ctrl|kontrolle)")
_SOME_CONTROL = re.compile(r".*(control|ctrl|kontroll|calibrator).*|qc|irc|nc")


def type_columns(
    table: Columns, headed: Sequence[int], unused: Iterable[int], sample: int | None
) -> tuple[list[int], str]:
    """Those headed so, and those that call a well a control which would else pass for a patient's. Then any doubt."""
    columns, doubt = list(headed), ""
    names = [""] * len(table.rows) if sample is None else table.cells(sample)
    patients = [
        table.sheet.rows[row]
        for row, name in zip(table.rows, names, strict=True)
        if role_in(table.sheet.rows[row], headed, name) is Role.SAMPLE
    ]
    for column in headed:
        if odd := sorted(said for said in {text(cells[column]) for cells in patients} if _is_some_control(said)):
            doubt = f"wells of the type “{odd[0]}” would be read as patients'. Write NTC, Positive control or Standard."
    for column in unused:
        said = {cell for cells in patients if isinstance(cell := cells[column], str) and cell[:1].isalpha()}
        if any(role_typed(each) and _CONTROL.fullmatch(word(each).rstrip("0123456789")) for each in said):
            columns.append(column)
            if not all(map(role_typed, said)):
                doubt = f"{table.quoted(column)} seems to mark controls. Head it Type, or remove it."
    return columns, doubt


def _is_some_control(said: str) -> bool:
    return bool(_SOME_CONTROL.fullmatch(word(said).rstrip("0123456789")))


def role_in(cells: Row, columns: Iterable[int], sample: str) -> Role:
    """A control's type in any of the columns counts: Sample Type may say urine where Role says NTC."""
    for column in columns:
        if role_typed(text(cells[column])) not in (None, Role.SAMPLE):
            return role_of(text(cells[column]), sample)
    return role_of("", sample)
