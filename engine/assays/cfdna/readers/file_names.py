"""A sample's ID from its file's name, without what the tools add to it."""

import re
from pathlib import Path

from engine.files.sheet import composed

_GENERIC = {"", "out", "output", "outputs", "sample", "tumor", "tumour", "result", "results"}
_GENERIC |= {"ichor", "ichorcna", "methyldackel", "bismark", "methylkit", "modkit", "methylation", "cnv"}
_EXTENSIONS = r"(\.(b?gz|txt|tsv|csv|bed|xlsx?|xlsm|ods|parquet))+$"
_OF_CYTOSINES = re.compile(
    r"(?i)^(cpg|chh|chg)_context_|((^|[._-])(cpg|chh|chg|cx|report|cytosine_?report|bedgraph|methylkit|cov|bismark|zero"
    r"|bt2|hisat2|pe|se|deduplicated|dedup|markdup|sorted|merged|mergecontext|evidence|fastq|fq|trimmed|bam|gz|txt"
    r"|(r1_(001_)?)?val_1|bedmethyl|pileup|modkit))+$"
)
_OF_TABLES = re.compile(r"(?i)(^|[._-])(cna\.seg|correcteddepth|params|amf|cnv|log2|methylation|bins|cnr|hmmcopy)$")


def is_generic(name: str) -> bool:
    return name.lower() in _GENERIC


def own_name(name: str, path: Path) -> str:
    """Where a pipeline gives every sample's files one name, their folders tell the patients apart."""
    if not is_generic(name):
        return name
    return next((composed(folder.name) for folder in path.resolve().parents if not is_generic(folder.name)), name)


def sample_of_cytosines(name: str, path: Path) -> str:
    return own_name(_OF_CYTOSINES.sub("", _stem(name)), path)


def sample_of_table(name: str, path: Path) -> str:
    return own_name(_OF_TABLES.sub("", _stem(name)), path)


def _stem(name: str) -> str:
    return re.sub(_EXTENSIONS, "", name, flags=re.IGNORECASE)
