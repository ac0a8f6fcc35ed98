"""The vocabulary of tables with a row a well. Instruments differ mostly in their header words."""

import re
from collections import defaultdict
from dataclasses import dataclass

from engine.assays.qpcr.markers import known_marker
from engine.assays.qpcr.wells import position
from engine.domain.detail_headers import COLUMNS
from engine.files.sheet import Cell, Sheet, text, vocabulary, word

SPECIMEN_IDS = (
    "samplename",
    *(spelling for spelling, role in COLUMNS.items() if role == "sample"),
    *["samplelabel", "specimenname", "specimencode", "tubeid", "urineid"],
    *["probenname", "probennr", "échantillon", "muestra", "campione", "amostra"],
    "specimen",
)
PATIENT_IDS = tuple(spelling for spelling, role in COLUMNS.items() if role == "patient")
# Within a role, earlier words are preferred: a specimen's ID comes before its patient's, who may have given two.
ROLES = vocabulary(
    {
        "well": "wellposition well position pos wellid wellno tube tubeno tubenumber no",
        "sample": " ".join([*SPECIMEN_IDS, "wellname", "id", *PATIENT_IDS, "name"]),
        "target": "targetname target genename gene detectorname detector marker assay assayname primer",
        "dye": "dye fluor reporter channel fluorophore",
        "type": "welltype task content sampletype type role assayrole wellrole samplerole controltype reactiontype",
        "omit": "omit omitted excluded exclude",
        "include": "include included use used",
        "amp": "ampstatus",
        "noamp": "noamp",
        "call": "call ctcomment result",
        "plate": "plate plateid platename plateno platenumber platenr run runid runno runname experiment rundate date",
        "cycle": "cycle cycles cyclenumber temperature tm",
    }
)
_CT = re.compile(r"(?:ct|cq|cp|crt)(?:values?|[dδ]?rn?|fam|sybr)?|thresholdcycle(?:ct)?|crossingpoint|cyclethreshold")
_REPLICATE_CT = re.compile(r"(?:ct|cq|cp)(?:value|rep|replicate)?[\dabc]|(?:rep|replicate)\d(?:ct|cq)?")
_MEAN_CT = re.compile(r"(?:ct|cq|cp)(?:mean|avg|average)|(?:mean|avg|average)(?:ct|cq|cp)")
_QUANTITY = re.compile(r"(starting)?quantity(?!mean|sd|avg|std).*|givenconc.*|sq|copies")
_INSTRUMENT_WORDS = re.compile(
    r"threshold[dδ]?rn?|ctthreshold|fluor|reporter|quencher|task|welltype|content|repct|givenconc.*|targettype|ampstatus"
    r"|c[tq][dδ]?rn?|detectorname|startingquantitysq"
)
_SHARED_WITH_PEOPLE = {
    "pos",
    "wellposition",
    "color",
    "colour",
    "concentration",
    "cp",
    "genename",
    "excluded",
    "include",
}
_FIRST_WORDS = {"well", "pos", "position", "no.", "well position", "well name", "sample", "sample name", "patient"}
_RDES = {"well", "sample", "sampletype", "target", "targettype", "dye", "cq"}
_WIDEST = 150


@dataclass(frozen=True)
class Header:
    row: int
    words: list[str]
    roles: dict[str, list[int]]
    cts: list[int]

    @property
    def is_layout(self) -> bool:
        names_both = {"sample", "target"} <= set(self.roles)  # else “No.” only counts the rows
        placed = any(self.words[column] != "no" or names_both for column in self.roles.get("well", ()))
        return placed and "cycle" not in self.roles and bool({"sample", "target"} & set(self.roles))

    @property
    def quantity(self) -> int | None:
        return next((column for column, found in enumerate(self.words) if _QUANTITY.fullmatch(found)), None)

    @property
    def counts_tubes(self) -> bool:
        return "well" in self.roles and self.words[self.roles["well"][0]] in ("no", "tube", "tubeno", "tubenumber")

    @property
    def has_only_means(self) -> bool:
        return bool(self.cts) and bool(_MEAN_CT.fullmatch(self.words[self.cts[0]]))

    @property
    def rival_cts(self) -> list[int]:
        """Columns that are headed as Cts too, in other words, and are not read."""
        return [c for c, found in enumerate(self.words) if _CT.fullmatch(found) and c not in self.cts]

    @property
    def is_lightcycler96(self) -> bool:
        return {"position", "genename", "call"} <= set(self.words)

    @property
    def is_rdes(self) -> bool:
        return _RDES.issubset(self.words)

    @property
    def is_export(self) -> bool:
        """It decides what a blank Ct means, so a word that a person might type too is not enough alone."""
        own = any(map(_INSTRUMENT_WORDS.fullmatch, self.words)) or len(_SHARED_WITH_PEOPLE.intersection(self.words)) > 1
        return own and ("well" in self.roles or "welltype" in self.words)


def header_word(cell: Cell) -> str:
    """The 7500 writes Cт with a Cyrillic letter. Saved in another code page, that and a Δ both become “?”."""
    written = re.sub(r"^C\?", "Ct", text(cell)).translate(str.maketrans("тТС?", "ttCδ"))
    return "minus" * written.startswith(("-", "−")) + word(written)


def names_a_ct(cell: Cell) -> bool:
    return any(pattern.fullmatch(header_word(cell)) for pattern in (_CT, _REPLICATE_CT))


def _ct_columns(words: list[str]) -> list[int]:
    """Several are replicates. A mean is used only where there is nothing else."""
    plain = [column for column, found in enumerate(words) if _CT.fullmatch(found)]
    own = [c for c, found in enumerate(words) if (plain and found == words[plain[0]]) or _REPLICATE_CT.fullmatch(found)]
    return own or [column for column, found in enumerate(words) if _MEAN_CT.fullmatch(found)][:1]


def find_headers(sheet: Sheet) -> list[Header]:
    """Every row that heads a table of wells, with a Ct column or without."""
    headers = []
    for row, cells in enumerate(sheet.rows if sheet.rows and len(sheet.rows[0]) <= _WIDEST else ()):
        if (
            row > 80
            and text(cells[0]).lower() not in _FIRST_WORDS
            and text(cells[min(1, len(cells) - 1)]).lower() not in _FIRST_WORDS
        ):
            continue
        if not any(isinstance(cell, str) and word(cell) in ROLES for cell in (cells if row < 80 else cells[:8])):
            continue
        words = list(map(header_word, cells))
        roles = defaultdict(list)
        for spelling in (spelling for spelling in ROLES if spelling in words):
            roles[ROLES[spelling]].append(words.index(spelling))
        header = Header(row, words, dict(roles), _ct_columns(words))
        heads_a_grid = {"1", "2"} <= set(words) and "well" not in roles and not {"sample", "target"} <= set(roles)
        if heads_a_grid or (header.has_only_means and any(known_marker(text(cell)) for cell in cells)):
            continue  # its words stand beside a grid's numbers, or beside columns of markers
        if header.cts and ({"well", "sample"} & set(roles) or ("target" in roles and not header.has_only_means)):
            headers.append(header)
        elif (
            "well" in roles
            and len(roles) > 1
            and not any(position(cell) for cell in cells if not text(cell).isdecimal())
        ):
            headers.append(header)  # else it is the row of a well that is named “Pos”
    return headers
