"""Names under which a taxon's reads may be hiding."""

import re

# A genus, and those that took some of its species or hold its reads in other databases.
_RENAMED = {
    "enhydrobacter": ("moraxella", "faucicola"),
    "arthrobacter": (
        "pseudarthrobacter",
        "paenarthrobacter",
        "glutamicibacter",
        "paeniglutamicibacter",
        "pseudoglutamicibacter",
    ),
    "enterobacter": ("kosakonia", "lelliottia", "pluralibacter"),
    "moraxella": ("faucicola",),
    "moraxella osloensis": ("enhydrobacter aerosaccus",),
}


def may_be(name: str, taxon: str) -> bool:
    """Both are keys of the same level."""
    if name == taxon or not name:
        return False
    if name in _RENAMED.get(taxon, ()) or taxon in _RENAMED.get(name, ()):
        return True
    genus, _, epithet = taxon.partition(" ")
    if epithet:  # P. somerae, Porphyromonas somerae.1, or a renamed genus before the same epithet
        first, _, rest = name.partition(" ")
        return re.sub(r" \d+$", "", rest) == epithet and (first == genus or may_be(first, genus))
    # People shorten a genus to its letter, R numbers a repeated name, and databases join genera that they cannot part.
    return name == genus[0] or genus in re.split(r"[^a-z]+", name)
