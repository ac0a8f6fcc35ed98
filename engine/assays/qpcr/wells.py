"""Wells and plates: what every qPCR file is reduced to."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from enum import StrEnum
from functools import lru_cache

from engine.assays.qpcr.markers import split_name
from engine.core.errors import counted
from engine.domain.control_names import control_named
from engine.domain.reading import Reading
from engine.domain.sample_info import SampleInfo
from engine.files.sheet import Cell, text, vocabulary, word
from engine.files.source import SourceFile

KEY = "qpcr"
ROW_LETTERS = "ABCDEFGHIJKLMNOP"
HIGHEST_CT = 60


class WellState(StrEnum):
    DETECTED = "detected"
    NOT_DETECTED = "not_detected"
    NOT_MEASURED = "not_measured"
    OMITTED = "omitted"


class Role(StrEnum):
    SAMPLE = "Patient sample"
    NO_TEMPLATE = "No-template control"
    POSITIVE = "Positive control"
    OTHER = "Standard or other control"
    UNUSED = "Unused"


_WELL_TYPES = vocabulary(
    {
        Role.NO_TEMPLATE: "ntc notemplate notemplatecontrol nontemplatecontrol negativecontrol negctrl negcontrol neg "
        "negative blank negativkontrolle",
        Role.POSITIVE: "pos positive positivecontrol posctrl poscontrol ptc pc positivkontrolle",
        Role.OTHER: "std standard standardorothercontrol npc nac nrt nort ntp opt buffer blockedipc ipc "
        "nonreversetranscriptioncontrol nortcontrol",
        Role.SAMPLE: "unknown unkn unk sample patient patientsample test specimen",
        Role.UNUSED: "notinuse unused empty",
    }
)


@dataclass(frozen=True, slots=True)
class Well:
    """One dye's reading in one well."""

    position: str | None
    sample: str | None
    target: str | None
    ct: float | None
    state: WellState
    role: Role = Role.SAMPLE
    dye: str = ""
    no_amp: bool = False
    exclusion: str = ""  # the user's reason for leaving it out
    number: str = ""  # the file's own number for it, by which a layout may name it
    quantity: float | None = None  # a standard's; NaN if the export hides it, and infinite if it cannot be read

    @property
    def counts(self) -> bool:
        measured = self.state in (WellState.DETECTED, WellState.NOT_DETECTED)
        return measured and not self.exclusion and self.role is not Role.UNUSED


@dataclass(frozen=True, kw_only=True, eq=False)
class Plate(Reading):
    wells: tuple[Well, ...]
    layout_files: tuple[SourceFile, ...] = ()
    adjustments: tuple[str, ...] = ()
    maybe_normalised: bool = False  # a sample × marker table, which could hold -ΔCt in place of Ct

    @property
    def sample_ids(self) -> Sequence[str]:
        return list(dict.fromkeys(well.sample for well in self.wells if well.sample and well.role is Role.SAMPLE))

    @property
    def is_rotor(self) -> bool:
        return any(well.position and well.position.isdecimal() for well in self.wells)

    @property
    def shape(self) -> tuple[int, int]:
        places = [place(well.position) for well in self.wells if well.position]
        return (8, 12) if all(row < 8 and column < 12 for row, column in places) else (16, 24)


@lru_cache(maxsize=1024)
def position(cell: Cell, columns: int = 12) -> str | None:
    """ "B1" from "b01", or from a well's number on a plate of that many columns."""
    written = text(cell)
    if written.isdecimal() and len(written) < 4 and 0 < int(written) <= 16 * columns:
        row, column = divmod(int(written) - 1, columns)
        return f"{ROW_LETTERS[row]}{column + 1}"
    found = re.fullmatch(r"([A-Pa-p])[\s:-]?0*(\d\d?)", written)
    return f"{found[1].upper()}{found[2]}" if found and 0 < int(found[2]) <= 24 else None


def tube(written: str) -> str | None:
    """ "13" from "013", or from "A13" as RDES may write it."""
    found = re.fullmatch(r"A?0*([1-9]\d?|1[0-8]\d)", written)
    return found and found[1]


@lru_cache(maxsize=1024)
def place(name: str) -> tuple[int, int]:
    """The row and column where a well is drawn. Tubes are drawn twelve to a row."""
    return divmod(int(name) - 1, 12) if name.isdecimal() else (ord(name[0]) - ord("A"), int(name[1:]) - 1)


_CONTROLS = {"negative": Role.NO_TEMPLATE, "positive": Role.POSITIVE}


@lru_cache(maxsize=4096)
def role_typed(well_type: str) -> Role | None:
    """None for a word that is no well type."""
    known = _WELL_TYPES.get(word(well_type).rstrip("0123456789"))
    return Role(known) if known else _CONTROLS.get(control_named(well_type))


@lru_cache(maxsize=4096)
def role_of(well_type: str, name: str) -> Role:
    typed, named = role_typed(well_type) or Role.SAMPLE, _CONTROLS.get(control_named(name))
    return named if named and typed in (Role.SAMPLE, Role.OTHER) else typed


def make_plate(
    file: SourceFile, sheet: str, form: str, wells: Sequence[Well], is_export: bool, infos: Sequence[SampleInfo] = ()
) -> Plate:
    adjustments = []
    if not any(well.target for well in wells):
        # Names like "Sample 12" are the instrument's own, and identify nobody.
        wells = [
            replace(w, sample=None) if re.fullmatch(r"(?i)(sample|unknown|unkn) ?\d+", w.sample or "") else w
            for w in wells
        ]
        names = {well.sample: split_name(well.sample) for well in wells if well.sample}
        patients = [well.sample for well in wells if well.sample and well.role is Role.SAMPLE]
        if patients and all(names[name] for name in patients) and len({well.dye for well in lit(wells)}) < 2:
            wells = [named(well, *parts) if (parts := names.get(well.sample or "")) else well for well in wells]
            adjustments = ["Well names were split into sample and target."]
    count = len({well.position or at for at, well in enumerate(wells)})
    return Plate(
        assay=KEY,
        file=file,
        sheet=sheet,
        kind=f"{form}, {counted(count, 'well')}",
        infos=tuple(infos),
        is_export=is_export,
        wells=tuple(lit(wells)),
        adjustments=tuple(adjustments),
    )


def named(well: Well, sample: str, target: str) -> Well:
    role = role_of("", sample) if well.role is Role.SAMPLE else well.role
    return replace(well, sample=sample, target=target, role=role)


def lit(wells: Sequence[Well]) -> list[Well]:
    """Without the passive reference dye's rows, which would pass for undetected replicates."""
    rox = [well for well in wells if well.dye.upper() == "ROX"]
    passive = len(rox) < len(wells) and not any(well.ct or well.target for well in rox)
    return [well for well in wells if not (passive and well.dye.upper() == "ROX")]
