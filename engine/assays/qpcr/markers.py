"""Marker names: spelling is forgiven, a different arm is not."""

import re
from collections.abc import Mapping
from functools import lru_cache

from engine.files.sheet import vocabulary, word

REFERENCES = ("ACTB", "18S")
PAPER_PANEL = (
    "PCA3",
    "TMPRSS2:ERG",
    "miR-125b-5p",
    "miR-141-5p",
    "miR-17-3p",
    "miR-24-3p",
    "miR-30b-5p",
    "miR-30c-5p",
    "miR-31-5p",
)
BASELINE_PANEL = ("PCA3", "MALAT1", "TMPRSS2:ERG")

_SPELLINGS = vocabulary(
    {
        "ACTB": "actb βactin betaactin bactin actinβ actinbeta actin ssactin βact bact",
        "18S": "18s 18srrna 18srna rrna18s rn18s rna18s rna18s5 18sribosomalrna",
        "PCA3": "pca3 dd3",
        "MALAT1": "malat1",
        "TMPRSS2:ERG": "tmprss2erg t2erg tmprss2ergfusion t2ergfusion",
    }
)
_DYE = re.compile(r"(sybr|evagreen|fam|vic|hex|rox|joe|ned|tamra|tet|cy[35]|texasred|atto|quasar)(green)?i?\d*")


@lru_cache(maxsize=4096)
def known_marker(name: str) -> str | None:
    """The name that UroCall uses, if this is one of the paper's genes or any miRNA."""
    if word(name) in _SPELLINGS:
        return _SPELLINGS[word(name)]
    # The separators matter here: miR-24-1-5p is not miR-241-5p.
    parts = re.fullmatch(
        r"(?:hsa[\W_]*)?(mi ?r|let)(?:na)?[\W_]*(\d+?[a-z]?)(?:[\W_]+(\d))?(?:[\W_]*([35]p))?", name.lower().strip()
    )
    return parts and "-".join(filter(None, ["let" if parts[1] == "let" else "miR", *parts.groups()[1:]]))


def marker_name(name: str, aliases: Mapping[str, str]) -> str:
    return aliases.get(word(name)) or known_marker(name) or name.upper()


def is_dye(name: str) -> bool:
    return bool(_DYE.fullmatch(word(name)))


def split_name(name: str) -> tuple[str, str] | None:
    """("P1", "PCA3") from "P1_PCA3" or "PCA3 P1", where one end is a known marker."""
    for gap in re.finditer(r"[\s_/|,;-]+", name):
        before, after = name[: gap.start()], name[gap.end() :]
        if before and known_marker(after):
            return before, after
    for gap in reversed(list(re.finditer(r"[\s_/|,;]+", name))):
        before, after = name[: gap.start()], name[gap.end() :]
        if after and known_marker(before):
            return after, before
    return None
