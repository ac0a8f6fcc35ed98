"""What was collected, and when."""

import re
from dataclasses import dataclass
from datetime import date
from enum import StrEnum
from functools import lru_cache


class SpecimenKind(StrEnum):
    UNSTATED = ""
    URINE = "urine"
    PLASMA = "plasma"
    TISSUE = "tissue"
    SERUM = "serum"
    BLOOD = "blood"
    STOOL = "stool"
    SALIVA = "saliva"
    SWAB = "swab"
    SEMEN = "semen"
    BLANK = "blank"  # a negative control
    OTHER = "other"

    @property
    def is_not_urine(self) -> bool:
        return self not in (SpecimenKind.UNSTATED, SpecimenKind.URINE)


@dataclass(frozen=True)
class Specimen:
    id: str
    kind: SpecimenKind = SpecimenKind.UNSTATED
    other_kind: str = ""  # the sheet's own word, if it is none of ours
    collected: date | None = None

    @property
    def word(self) -> str:
        return self.other_kind or self.kind.value


# The first that fits decides, so that "Tissue, urinary bladder" and "Urine and plasma" are not urine.
_PATTERNS = {
    SpecimenKind.BLANK: r"blank|neg(ative)? ?(control|ctrl)|ntc",
    SpecimenKind.PLASMA: r"plasma",
    SpecimenKind.TISSUE: r"tissue|^tumou?r$|ffpe|biopsy|turbt?",
    SpecimenKind.SERUM: r"serum",
    SpecimenKind.BLOOD: r"blood(?! (stained|tinged))",
    SpecimenKind.STOOL: r"stool|f(ae|e)c(es|al)",
    SpecimenKind.SALIVA: r"saliva",
    SpecimenKind.SWAB: r"swab",
    SpecimenKind.SEMEN: r"semen",
    SpecimenKind.OTHER: r"csf|sputum|(no[nt]?) urine|stones?|calcul(us|i)|wash(ings?|out)?|lavage|tip|bile",
    SpecimenKind.URINE: r"urines?|\w*urin|orina|harn|소변|尿液?|msu|csu|fvu|"
    r"^(ur?|midstream|first (void|catch)|voided)$|"
    r"urinary (sediment|pellet|supernatant|cells?|cfdna|dna|rna|exosomes?|evs?|sample|specimen)",
}
# What a column headed "Sample type" says when it is about something else.
_NO_STATEMENT = re.compile(r"(patient|clinical|true|test)? ?(sample|specimen)?|case|control|cancer|benign|healthy")


def _spaced(written: str) -> str:
    return re.sub(r"[\W_]+", " ", re.sub(r"(?<=[a-z])(?=[A-Z][a-z])", " ", written).casefold()).strip()


@lru_cache(maxsize=1024)
def _kind_named(written: str) -> SpecimenKind | None:
    spaced = re.sub(r"\bmurine?\b", "", _spaced(written))
    return next((kind for kind, pattern in _PATTERNS.items() if re.search(rf"\b({pattern})\b", spaced)), None)


def names_a_specimen(written: str) -> bool:
    """Plainly enough to tell a column of specimens under any header."""
    return len(written) > 2 and _kind_named(written) not in (None, SpecimenKind.BLANK)


def specimen_word(written: str) -> str:
    """Our word for it; else the sheet's own, which is then not urine."""
    kind = _kind_named(written)
    if kind is None and _NO_STATEMENT.fullmatch(_spaced(written)):
        return ""
    return written if kind in (None, SpecimenKind.OTHER) else str(kind)
