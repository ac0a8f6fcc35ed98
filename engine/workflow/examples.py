"""The synthetic examples that ship with UroCall."""

from pathlib import Path

from engine.core.folders import RESOURCES

EXAMPLES = RESOURCES / "examples"
PLATE_TEMPLATE = RESOURCES / "templates" / "plate-template.xlsx"


def example_files(assay: str) -> list[Path]:
    """A day's run of one test."""
    return sorted((EXAMPLES / assay).iterdir())


def example_cohort(assay: str) -> list[Path]:
    """A cohort of the paper's size, with diagnoses."""
    return sorted((EXAMPLES / "cohorts" / assay).iterdir())


def example_annotations() -> dict[str, str]:
    """The made-up genes and gene sets that go with the cfDNA cohort, by option."""
    return {"genes": str(EXAMPLES / "cohorts" / "genes.tsv"), "gene_sets": str(EXAMPLES / "cohorts" / "gene-sets.gmt")}
