"""What a cell says: a Ct or a tick, in the language of the computer that saved it."""

import re
from collections.abc import Sequence

from engine.assays.qpcr.wells import HIGHEST_CT, WellState
from engine.files.numbers import MISSING, not_a_number, small_number
from engine.files.sheet import Cell, Sheet, text, word


def _words(spellings: str) -> frozenset[str]:
    return frozenset(map(word, spellings.split()))


# Excel's TRUE and FALSE, then yes and no.
_TRUE = _words(
    "TRUE WAHR VRAI VERDADERO VERDADEIRO VERO WAAR SANT SANN SAND TOSI PRAWDA PRAVDA IGAZ DOĞRU ИСТИНА ІСТИНА ΑΛΗΘΕΣ "
    "ADEVĂRAT 真 참 t yes y ja j oui si sí sì sim tak ano igen evet kyllä да 是 はい 1 x checked"
)
_FALSE = _words(
    "FALSE FALSCH FAUX FALSO ONWAAR FALSKT FALSK USANN EPÄTOSI FAŁSZ NEPRAVDA HAMIS YANLIŞ yanlış ЛОЖЬ ХИБНІСТЬ ΨΕΥΔΕΣ "
    "FALS 假 偽 거짓 f no n nein non não nee nej nei nie ne nem hayır ei нет 否 いいえ 0 unchecked"
)
_TICKS = frozenset("✓✔☑☒√*+")
_LEAVE_OUT = _words("omit omitted exclude excluded outlier drop remove bad fail failed bubble")
_KEEP = _words("ok keep use include included")
# How Windows spells NaN, which is what Bio-Rad's exports hold for no Cq.
_NAN = _words(
    "n.def. NeuN NonNumérique Nonunnumeroreale NaN(Nãoéumnúmero) NaN(Niet-een-getal) NaN(非数値) 非数字 非數字 非數值 "
    "нечисло epäluku niejestliczbą Neníčíslo nemszám"
)
_NO_SIGNAL = re.compile(
    r"undet(ermined|ected|ectable)?|noc[tqp]|nd|notdetected|noamp(lification)?|neg(ative)?|nosignal|unbestimmt|inf"
)


def means_no_signal(cell: Cell) -> bool:
    return isinstance(cell, str) and bool(
        _NO_SIGNAL.fullmatch(word(cell)) or re.fullmatch(r"[>≥]\s*[3-5]\d([.,]\d*)?", cell)
    )


def is_blank(cell: Cell) -> bool:
    return isinstance(cell, str) and (cell.lower() in MISSING or word(cell) in _NAN or cell == "¤¤¤")  # Swedish NaN


def is_reading(cell: Cell) -> bool:
    return small_number(cell) is not None or means_no_signal(cell)


def is_ticked(sheet: Sheet, row: int, mark: str) -> bool:
    if mark.lower() in MISSING or mark == "☐" or word(mark) in _FALSE:
        return False
    if mark in _TICKS or word(mark) in _TRUE:
        return True
    raise sheet.error(row, f"“{mark}” is neither yes nor no, so the well's use is unknown. Write TRUE or FALSE.")


def is_omitted(sheet: Sheet, row: int, omit: str, include: str) -> bool:
    """From a row's Omit and Include cells. Some words mean the same under either header."""

    def leaves_out(mark: str, when_ticked: bool) -> bool:
        if not mark or word(mark) in _KEEP:
            return False
        return word(mark) in _LEAVE_OUT or is_ticked(sheet, row, mark) is when_ticked

    return leaves_out(omit, when_ticked=True) or leaves_out(include, when_ticked=False)


def require_ticks_throughout(sheet: Sheet, rows: Sequence[int], include: int) -> None:
    """Among ticks under Include, an empty cell may mean no, or may have been forgotten."""
    marks = {row: text(sheet.rows[row][include]) for row in rows}
    if "" in marks.values() and any(mark and not is_omitted(sheet, row, "", mark) for row, mark in marks.items()):
        empty = next(row for row, mark in marks.items() if not mark)
        raise sheet.error(empty, "Include is empty here and ticked elsewhere. Write TRUE or FALSE on every row.")


def read_ct(
    sheet: Sheet, row: int, cell: Cell, is_export: bool, any_value: bool = False
) -> tuple[float | None, WellState]:
    """An instrument leaves a non-detect blank; a person leaves blank what was not measured."""
    value = small_number(cell)
    if value is None:
        if means_no_signal(cell):
            if re.match(r"[>≥]\s*3[0-7]", text(cell)):  # a non-detect is taken to lie past 38
                raise sheet.error(
                    row,
                    f"“{cell}” may hide a Ct that would change the call. Write the Ct, or Undetermined for no signal.",
                )
            return None, WellState.NOT_DETECTED
        if is_blank(cell):
            return None, WellState.NOT_DETECTED if is_export else WellState.NOT_MEASURED
        if word(cell) in ("omit", "omitted", "excluded"):
            return None, WellState.OMITTED
        if word(cell) in ("noreference", "notinuse", "notmeasured", "invalid"):
            return None, WellState.NOT_MEASURED
        raise not_a_number(sheet, row, cell, "a Ct")
    if is_export and value in (0, -1):
        return None, WellState.NOT_DETECTED
    if not (any_value or 0 < value <= HIGHEST_CT):
        raise sheet.error(row, f"“{text(cell)}” cannot be a Ct. Correct it; for no signal, write Undetermined.")
    return value, WellState.DETECTED
