"""The ID of a sample that is known only by its file."""

import re
from pathlib import PurePath

from engine.files.sheet import composed

_TOOL_WORDS = (
    r"bracken|kraken(2|uniq)?|k2|kaiju|centrifuge|emu|metaphlan\d?|mpa|krona|k?reports?2?|out(put)?|profiled?|summary"
    r"|rel-abundance(-threshold-[\d.e-]+)?|species|genus(es)?|families|orders|classes|phylums|domains|tsv|txt"
)
_GENERIC_WORDS = (
    r"results?|samples?|tables?|abundances?|rel|relative|counts?|reads|taxa|taxonomy|taxonomic|classification|otus?"
    r"|asvs?|features?|metagenome|bugs|list|data|final|export|16s|(level|sheet|tabelle|feuil|hoja)[ -]?\d*"
)
_TOOL_SUFFIX = re.compile(rf"([._-]({_TOOL_WORDS}))+$", re.IGNORECASE)
_GENERIC = re.compile(rf"(({_TOOL_WORDS}|{_GENERIC_WORDS})([._ -]+|$))*", re.IGNORECASE)


def is_generic(name: str) -> bool:
    return bool(_GENERIC.fullmatch(name))


def own_folder(path: PurePath) -> PurePath:
    """The nearest folder that is named after a sample or a run, and not after a tool."""
    return next((folder for folder in path.parents if not is_generic(folder.name)), path.parent)


def sample_named_by(stem: str, path: PurePath) -> str:
    """Where a pipeline gives every sample's file one name, the folders tell the patients apart."""
    folder = own_folder(path).name
    return composed(folder) if is_generic(stem) and not is_generic(folder) else _TOOL_SUFFIX.sub("", stem) or stem
