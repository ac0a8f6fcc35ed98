"""The one parser of taxon names and lineages, from any database."""

import re
from dataclasses import dataclass
from enum import Enum, auto
from functools import lru_cache
from itertools import takewhile

from engine.assays.urobiome.foreign import is_foreign
from engine.files.sheet import vocabulary

RANKS = vocabulary(
    {
        "d": "domain superkingdom",
        "k": "kingdom taxkingdom rank1",
        "p": "phylum taxphylum rank2",
        "c": "class taxclass rank3",
        "o": "order taxorder rank4",
        "f": "family taxfamily rank5",
        "g": "genus genera genre taxgenus rank6",
        "s": "species taxspecies rank7",
        "x": "rootrank subclass suborder subfamily subphylum clade norank subspecies strain "
        "speciesgroup speciessubgroup",
    }
)
_PREFIX = re.compile(r"(?:([a-z]{1,2})__|d_(\d+)__|([dkpcofgs])(?::|_(?=[a-z])))", re.IGNORECASE)
_CONFIDENCE = re.compile(r"\s*\(\d[\d.]*%?\)$")
_DATABASE_SUFFIX = re.compile(r"(?:_[A-Z]{1,2}(?:_\d+)?|_\d{4,})(?=[ _]|$)")
_FILLER = re.compile(
    r"^(?:unclassified|uncultured|unidentified|unknown|norank|candidatus) "
    r"| (?:unclassified|ge|noname|na|kingdom|phylum|class|order|family|genus)$"
)
_ANCESTOR = re.compile(r"(?:^|.*[_ ])([dkpcofgs])__(.+)")  # unclassified_f__X says only that it lies under X
_SINTAX_CONFIDENCE = re.compile(r"\s*[a-z]:.*\((0\.\d+)\)")
SINTAX_CUTOFF = 0.8
# R writes a dot for every separator in a header.
_DOT_BEFORE_RANK = re.compile(r"\.+(?=(?:[a-z]|D_\d+)?__)")
_DOTTED_NAMES = re.compile(r"(Root\.+)?(Bacteria|Archaea|Eukaryota)\.+[A-Z]")
_DOT_FOR_HYPHEN = re.compile(r"(?<=[a-z])(?<!Candidatus)\.(?=[A-Z][a-z]{3})")
_NO_NAME = re.compile(
    r"|na|n/a|nan|null|none|-|\?|others?|root|cellular organisms|unassigned|unclassified|unknown|unmapped|uncultured"
    r"|unidentified|no hits?|no blast hit|bacterium|organism|metagenome|ambiguous taxa|incertae sedis|spp?\.?"
    r"|.* metagenome|human (gut|oral|skin)|mapped (unclassified|filtered)|unclassified at .*"
    r"|unclassified reads|not assigned|no ?rank|no data|multi-affiliation|kingdom|phylum|class|order|family|genus"
    r"|species|(cannot be assigned|belong) to a .*"
)
_HIGHER_RANK = re.compile(r"(aceae|ales|ineae|idae|ota|bacteria|icutes|oidetes|archaea)( .*)?$")
_UNREAD = re.compile(r"unclassified( reads)?|unassigned|not assigned|unmapped|no (blast )?hits?")
_ORGANELLE = re.compile(r"(chloroplasts?|mitochondri(a|on)|streptophyta)( .*)?")
_CONTAMINANTS = {"propionibacterium acnes", "cutibacterium acnes", "sphingomonas sp oral clone av069"}
_SYNONYMS = {"faucicola osloensis": "moraxella osloensis", "actinobaculum massiliae": "actinobaculum massiliense"}
_LOOKS_LIKE_A_TAXON = re.compile(
    r"[;|].*[;|]|\b[a-z]__|^(unclassified|unassigned)|^\W*[a-z]{2,}(coccus|bacter|bacteria|"
    r"monas|ella|illus|illum|erium|idium"
    r"|obium|ichia|myces|plasma|spira|vibrio|oides|aceae|ales|baculum|philus|onia|eria|ema|"
    r"ister|oldia|teus|thia|tia)(\b|_)",
    re.IGNORECASE,
)


class Kind(Enum):
    PROKARYOTE = auto()
    UNPLACED = auto()  # not even a domain
    UNREAD = auto()  # the classifier made nothing of it
    FOREIGN = auto()  # host, organelle, fungus or virus
    CONTAMINANT = auto()  # removed by the paper


@dataclass(frozen=True)
class Taxon:
    """`genus` and `species` are keys, as `name_key` makes them, and "" where the lineage does not reach them."""

    written: str  # its last name, as the file has it
    genus: str
    species: str
    kind: Kind
    has_domain: bool


def name_key(name: str) -> str:
    """Case, punctuation and database suffixes do not tell organisms apart."""
    return " ".join(re.sub(r"[_.]|-(?=[Pp]roteobacterium)", " ", _DATABASE_SUFFIX.sub("", name)).casefold().split())


def display_name(key: str) -> str:
    return key[:1].upper() + key[1:].replace(" sp ", " sp. ")


@lru_cache(maxsize=4096)
def looks_like_taxon(name: str) -> bool:
    return bool(_LOOKS_LIKE_A_TAXON.search(name[:300]))


def is_lineage(name: str) -> bool:
    return ";" in name or "|" in name or "__" in name or bool(_DOTTED_NAMES.match(name))


@lru_cache(maxsize=1 << 16)
def _element(part: str) -> tuple[str, str]:
    name = _CONFIDENCE.sub("", part.replace('"', "").strip().strip("'"))
    if prefix := _PREFIX.match(name):
        rank = "dpcofgs"[int(prefix[2]) :][:1] or "x" if prefix[2] else (prefix[1] or prefix[3]).lower()
        rest = name[prefix.end() :]
        return rank, rest if re.match(rf"(?!{rank})[dkpcofg]__.", rest) else _element(rest)[1]
    return "", name.strip("_ ")


def _parts(lineage: str) -> list[str]:
    if lineage.startswith("['"):
        return re.split(r"[;|,]", lineage[1:-1])
    if re.search(r",\s*[a-z](__|:)", lineage):
        return list(takewhile(_is_confident, re.split(r"[;|,]", lineage)))
    if ";" in lineage or "|" in lineage:
        return re.split(r"[;|]", lineage)
    if _DOTTED_NAMES.match(lineage):
        return re.split(r"\.+(?=[A-Z][a-z]|NA\b)", lineage)
    parts = _DOT_BEFORE_RANK.split(lineage)
    return [_DOT_FOR_HYPHEN.sub("-", part) for part in parts] if len(parts) > 1 else parts


def _is_confident(part: str) -> bool:
    """SINTAX names every rank, however unsure it is."""
    found = _SINTAX_CONFIDENCE.fullmatch(part)
    return not found or float(found[1]) >= SINTAX_CUTOFF


def _without_fillers(elements: list[tuple[str, str]]) -> list[tuple[str, str]]:
    """A filler stands for the ancestor that it names, unless the lineage has named that one already."""
    kept: list[tuple[str, str]] = []
    for rank, name in elements:
        if "__" in name and (ancestor := _ANCESTOR.match(name)):
            repeated = any(above == ancestor[2] for _, above in kept)
            kept.append((rank, "unclassified") if repeated else (ancestor[1], ancestor[2]))
        else:
            kept.append((rank, name))
    return kept


def split_lineage(lineage: str) -> list[tuple[str, str]]:
    """(rank, name) from the top down. The rank is a letter of RANKS, or "" where the lineage does not give it."""
    parts = _parts(lineage)
    if len(parts) > 1 and parts[1].strip().lower() in ("rootrank", "domain"):  # RDP alternates name and rank
        pairs = zip(parts[::2], parts[1::2], strict=False)
        elements = [(RANKS.get(rank.strip().lower(), "x"), _element(name)[1]) for name, rank in pairs]
    else:
        elements = _without_fillers([_element(part) for part in parts])
    while elements and not elements[-1][1]:
        elements.pop()
    return elements


@lru_cache(maxsize=1 << 16)
def _meaning(name: str) -> str:
    """The key of a name less its filler words; "" if nothing is left."""
    key = name_key(name)
    bare = _FILLER.sub("", key)
    return "" if _NO_NAME.fullmatch(key) or _NO_NAME.fullmatch(bare) else bare


@lru_cache(maxsize=4096)  # a folder of files repeats the same few
def parse_lineage(lineage: str) -> Taxon:
    elements = split_lineage(lineage)
    named = [(rank, key) for rank, name in elements if (key := _meaning(name))]
    keys = [key for _, key in named]
    has_domain = any(key in ("bacteria", "archaea") for key in keys)
    genus, species = _by_rank(named) if any(rank for rank, _ in elements) else _by_form(keys, has_domain)
    if any(rank == "g" and _FILLER.search(name_key(name)) for rank, name in elements) and _is_above(genus, named):
        genus = ""  # unclassified_Clostridia
    if species and " " not in species:
        species = f"{genus} {species}" if genus and species != genus else ""
    words = species.split()
    if words and not genus and not {"of", "bacterium", "proteobacterium"} & set(words):
        genus = words[0]
    if len(words) > 2 and words[0] == genus and words[1] not in ("sp", "genomosp", "cf", "oral"):
        species = " ".join(words[:2])  # a strain belongs to its species
    if words[1:] in (["sp"], ["spp"]):
        species = ""
    if _HIGHER_RANK.search(genus):
        genus = ""
    species = _SYNONYMS.get(species, species)

    if any(map(_ORGANELLE.fullmatch, keys)) or (not has_domain and any(map(is_foreign, keys))):
        kind = Kind.FOREIGN
    elif genus == "ralstonia" or species in _CONTAMINANTS or set(keys) == {"archaea"}:
        kind = Kind.CONTAMINANT
    elif len(elements) == 1 and elements[0][0] in ("", "x") and _UNREAD.fullmatch(name_key(elements[0][1])):
        kind = Kind.UNREAD
    else:
        kind = Kind.PROKARYOTE if keys else Kind.UNPLACED
    written = [name for rank, name in elements if _meaning(name) and rank != "t"]
    epithet_only = len(written) > 1 and " " in species and " " not in name_key(written[-1])
    return Taxon(" ".join(written[-1 - epithet_only :]), genus, species, kind, has_domain)


def _is_above(genus: str, named: list[tuple[str, str]]) -> bool:
    return any(key == genus and rank not in "gst" for rank, key in named)


def _by_rank(named: list[tuple[str, str]]) -> tuple[str, str]:
    ranks = dict(named)
    genus, species = ranks.get("g", ""), ranks.get("s", "")
    if species.startswith("sp ") and genus:
        species = f"{genus} {species}"
    if _is_above(genus, named) and "f" not in ranks:
        genus = ""  # a higher name carried down to fill the gap
    first = genus.split()[0] if genus else ""
    return (
        (first, species or genus)
        if " " in genus and not re.search(r"\d|group|sensu|incertae", genus)
        else (genus, species)
    )


def _by_form(keys: list[str], has_domain: bool) -> tuple[str, str]:
    """With no rank labels, depth cannot be trusted: databases insert ranks. The family's ending anchors the rest."""
    keys = list(dict.fromkeys(keys))
    higher = [index for index, key in enumerate(keys) if _HIGHER_RANK.search(key)]
    below = [key for key in keys[higher[-1] + 1 if higher else 0 :] if not key.endswith((" group", " complex"))]
    if not below:
        return "", ""
    under_family = bool(higher) and "aceae" in keys[higher[-1]]
    if has_domain and not under_family and len(keys) < 6 and not looks_like_taxon(below[0]):
        return "", below[-1] if " " in below[-1] else ""
    if re.fullmatch(r"\S+ (\d+|sensu stricto.*)", below[0]) or " " not in below[0]:
        if (
            len(below) > 1
            and "incertae" not in below[0]
            and not under_family
            and looks_like_taxon(below[1])
            and " " not in below[1]
        ):
            below = below[1:]  # a class or order with no telltale ending
        species = below[1] if len(below) > 1 else ""
        return below[0], f"{below[0]} {species}" if species.startswith("sp ") else species
    if re.search(r"incertae|^family |^subgroup ", below[0]):
        return _by_form(below[1:], False)
    return "", below[0]
