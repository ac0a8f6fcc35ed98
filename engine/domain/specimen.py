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
    SpecimenKind.SERUM: r"serum|^ser$",
    SpecimenKind.BLOOD: r"blood(?! (stained|tinged))",
    SpecimenKind.STOOL: r"stool|f(ae|e)c(es|al)",
    SpecimenKind.SALIVA: r"saliva",
    SpecimenKind.SWAB: r"swab",
    SpecimenKind.SEMEN: r"semen",
    SpecimenKind.OTHER: (
        r"csf|bal|(pleural|peritoneal|ascitic|synovial|spinal) fluid|ascites|sputum|(no[nt]?) "
        r"urine|stones?|calcul(us|i)|wash(ings?|out)?|lavage|tip|bile"
    ),
    SpecimenKind.URINE: r"urines?|\w*urin|orina|harn|소변|尿液?|msu|csu|fvu|"
    r"^(ur?|midstream|clean catch|first (void|catch)|voided)$|"
    r"urinary (sediment|pellet|supernatant|cells?|cfdna|dna|rna|exosomes?|evs?|sample|specimen)",
}
# What a column headed "Sample type" says when it is about something else.
_NO_STATEMENT = re.compile(r"(patient|clinical|true|test)? ?(sample|specimen)?|case|control|cancer|benign|healthy")
_QUALIFIERS = re.compile(
    r"\b(edta|whole|fresh|frozen|morning|random|spot|\d+ ?h(r|our)?|midstream|voided|catheter|pellet|sediment|"
    r"supernatant|bladder|prostate|tumou?r(?= tissue))\b"
)


def _spaced(written: str) -> str:
    return re.sub(r"[\W_]+", " ", re.sub(r"(?<=[a-z])(?=[A-Z][a-z])", " ", written).casefold()).strip()


@lru_cache(maxsize=1024)
def _kind_named(written: str) -> SpecimenKind | None:
    spaced = re.sub(r"\bmurine?\b|\b(pre|post|before|after) ?(biopsy|turbt?)", "", _spaced(written)).strip()
    return next((kind for kind, pattern in _PATTERNS.items() if re.search(rf"\b({pattern})\b", spaced)), None)


def is_known_kind(written: str) -> bool:
    return _kind_named(written) is not None


def names_a_specimen(written: str) -> bool:
    """And nothing else, so that it tells a column of specimens under any header. "Urine cup" does not."""
    rest = _QUALIFIERS.sub("", _spaced(written)).strip()
    kinds = [kind for kind, pattern in _PATTERNS.items() if re.fullmatch(pattern, rest)]
    return len(rest) > 2 and bool(kinds) and SpecimenKind.BLANK not in kinds


def specimen_word(written: str) -> str:
    """Our word for it; else the sheet's own, which is then not urine."""
    kind = _kind_named(written)
    if kind is None and _NO_STATEMENT.fullmatch(_spaced(written)):
        return ""
    return written if kind in (None, SpecimenKind.OTHER) else str(kind)
