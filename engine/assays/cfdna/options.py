"""The settings of marker discovery and of the study."""

from engine.core.options import SEED, Option

BUILD = Option("build", "Genome build", "hg19", choices=("hg19", "hg38"))
MAX_FDR = Option("max_fdr", "Marker FDR below", 1e-5, low=1e-300, high=0.5)
MIN_DIFFERENCE = Option("min_difference", "Marker AMF difference above", 0.25, high=1)
BLACKLIST = Option(
    "blacklist",
    "Blacklist (BED)",
    "",
    "Windows in it are never markers, and not in global methylation.",
    is_file=True,
    remembered=True,
)
GENES = Option(
    "genes",
    "Gene table",
    "",
    "Columns symbol, chr, start and end, on the cohort's genome build.",
    is_file=True,
    remembered=True,
)
GENE_SETS = Option("gene_sets", "Gene sets (GMT)", "", is_file=True, remembered=True)
GENE = Option("gene", "Gene to show by stage", "", "Empty: the gene with the most markers.")
COLOUR = Option("colour", "Colour samples by", "diagnosis", "Any column of the sample sheet, such as batch or kit.")
UMAP = Option("umap", "UMAP (slow)", False, "Needs the optional umap extra.")
STUDY_OPTIONS = (
    COLOUR,
    GENES,
    GENE_SETS,
    GENE,
    BLACKLIST,
    BUILD,
    MAX_FDR,
    MIN_DIFFERENCE,
    UMAP,
    SEED,
)
