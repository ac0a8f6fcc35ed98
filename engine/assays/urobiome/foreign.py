"""Names that are no prokaryote's, for tables that give no lineage to tell by."""

import re

_GROUPS = "eukaryota eukarya fungi metazoa viridiplantae chordata mammalia primates hominidae viruses"
_FUNGI = (
    "candida candidozyma nakaseomyces pichia clavispora meyerozyma kluyveromyces debaryomyces lodderomyces yarrowia "
    "saccharomyces schizosaccharomyces zygosaccharomyces torulaspora kazachstania naumovozyma tetrapisispora "
    "lachancea eremothecium komagataella ogataea brettanomyces cyberlindnera wickerhamomyces hanseniaspora "
    "scheffersomyces sugiyamaella diutina geotrichum malassezia cryptococcus naganishia filobasidium trichosporon "
    "cutaneotrichosporon rhodotorula sporobolomyces ustilago sporisorium puccinia wallemia schizophyllum "
    "aspergillus penicillium talaromyces paecilomyces fusarium trichoderma acremonium colletotrichum neurospora "
    "thermothelomyces thermothielavioides pyricularia botrytis cercospora zymoseptoria cladosporium alternaria "
    "epicoccum aureobasidium exophiala scedosporium trichophyton microsporum histoplasma blastomyces coccidioides "
    "pneumocystis mucor rhizopus encephalitozoon"
)
_PARASITES = (
    "trichomonas schistosoma enterobius toxoplasma plasmodium babesia theileria cryptosporidium leishmania "
    "trypanosoma giardia entamoeba acanthamoeba blastocystis dictyostelium"
)
_HOSTS = "homo mus rattus"
_NAMES = "|".join(f"{_GROUPS} {_FUNGI} {_PARASITES} {_HOSTS}".split())
_FOREIGN = re.compile(
    rf"\[?({_NAMES})\]?( .*)?|(human|host)( reads| dna)?|other sequences|synthetic construct"
    r"|.*(virus|viridae|phage|mycota)( .*)?"
)


def is_foreign(key: str) -> bool:
    return bool(_FOREIGN.fullmatch(key))
