"""The synthetic examples that ship with UroCall."""

from pathlib import Path

from engine.core.folders import EXAMPLES


def example_files(assay: str) -> list[Path]:
    """A day's run of one test."""
    return sorted((EXAMPLES / assay).glob("*"))


def example_cohort(assay: str) -> list[Path]:
    """A cohort of the paper's size, with diagnoses."""
    return sorted((EXAMPLES / "cohorts" / assay).glob("*"))


def example_references(assay: str) -> list[Path]:
    """Enough patients without cancer to calibrate on, and with it to verify."""
    return sorted((EXAMPLES / "references" / assay).glob("*"))


def example_study(command: str) -> list[Path]:
    return sorted((EXAMPLES / "quality" / command).glob("*"))
