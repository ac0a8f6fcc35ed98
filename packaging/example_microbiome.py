"""The microbiome examples."""

from pathlib import Path

import numpy as np
import pandas as pd
from example_files import SET_UP, Answers, ids, write_set_up_sheet, write_table

from engine.core.arrays import Floats, Ints

# Each genus's family, two of its species, and which way it leans: towards cancer (1) or health (-1).
GENERA = {
    "Porphyromonas": ("Porphyromonadaceae", "somerae asaccharolytica", 1),
    "Aerococcus": ("Aerococcaceae", "urinae sanguinicola", 1),
    "Anaerococcus": ("Peptoniphilaceae", "prevotii vaginalis", 1),
    "Enhydrobacter": ("Moraxellaceae", "aerosaccus", -1),
    "Arthrobacter": ("Micrococcaceae", "globiformis", -1),
    "Enterobacter": ("Enterobacteriaceae", "cloacae", -1),
    "Sphingomonas": ("Sphingomonadaceae", "paucimobilis", -1),
    "Streptococcus": ("Streptococcaceae", "anginosus mitis agalactiae", 0),
    "Staphylococcus": ("Staphylococcaceae", "epidermidis hominis", 0),
    "Corynebacterium": ("Corynebacteriaceae", "amycolatum glucuronolyticum", 0),
    "Escherichia": ("Enterobacteriaceae", "coli", 0),
    "Enterococcus": ("Enterococcaceae", "faecalis faecium", 0),
    "Prevotella": ("Prevotellaceae", "bivia timonensis", 0),
    "Lactobacillus": ("Lactobacillaceae", "iners crispatus", 0),
    "Finegoldia": ("Peptoniphilaceae", "magna", 0),
    "Peptoniphilus": ("Peptoniphilaceae", "harei lacrimalis", 0),
    "Veillonella": ("Veillonellaceae", "parvula", 0),
    "Acinetobacter": ("Moraxellaceae", "lwoffii johnsonii", 0),
    "Pseudomonas": ("Pseudomonadaceae", "putida", 0),
    "Actinotignum": ("Actinomycetaceae", "schaalii", 0),
    "Gardnerella": ("Bifidobacteriaceae", "vaginalis", 0),
    "Campylobacter": ("Campylobacteraceae", "ureolyticus", 0),
}
SPECIES = [(genus, species) for genus, (_, names, _) in GENERA.items() for species in names.split()]
LEANS = np.array([GENERA[genus][2] for genus, _ in SPECIES])


def reads(leaning: Floats, depths: Ints, random: np.random.Generator) -> Ints:
    weights = np.exp(random.normal(-1.2 * abs(LEANS) + leaning[:, None] * LEANS, 1.1))
    return random.multinomial(depths, weights / weights.sum(axis=1, keepdims=True))


def write_counts(path: Path, samples: list[str], counts: Ints) -> None:
    table = pd.DataFrame(counts.T, columns=samples)
    table.insert(0, "#OTU ID", [f"OTU{number + 1}" for number in range(len(SPECIES))])
    write_table(
        path,
        table.assign(
            taxonomy=[f"k__Bacteria; f__{GENERA[genus][0]}; g__{genus}; s__{species}" for genus, species in SPECIES]
        ),
    )


def write_day(folder: Path, random: np.random.Generator) -> Answers:
    samples = ids("M", 7)
    counts = reads(
        np.array([0.9, -1.8, 0.7, -1.5, 0, 1, 0]),
        np.array([24_000, 31_000, 18_500, 27_000, 420, 22_000, 15_000]),
        random,
    )
    counts[6, LEANS != 0] = 0
    blank = np.where([genus == "Pseudomonas" for genus, _ in SPECIES], 14, 0)
    write_counts(folder / "otu-table.tsv", [*samples, "DEMO-blank"], np.vstack([counts, blank]))
    sheet = {
        "sample": samples,
        "patient": ids("20", 7),
        "sex": ["male"] * 5 + ["female", "male"],
        "age": [74, 63, 69, 58, 71, 66, 77],
        "collected": "2026-11-16",
    }
    control = pd.DataFrame({"sample": ["DEMO-blank"], "specimen": "blank"})
    write_table(folder / "microbiome-samples.csv", pd.concat([pd.DataFrame(sheet).astype(str), control]))
    calls = ["positive", "negative", "positive", "negative", "invalid", "no_call", "no_call"]
    return {
        sample: {"call": call, "features": {"Porphyromonas": row[:2].sum() / row.sum()}}
        for sample, call, row in zip(samples, calls, counts, strict=True)
    }


def write_cohort(folder: Path, random: np.random.Generator) -> None:
    cancer = random.permutation(np.arange(51) < 27)
    samples = ids("U", len(cancer))
    write_counts(
        folder / "otu-table.tsv",
        samples,
        reads(np.where(cancer, 0.55, -0.65), random.integers(8_000, 40_000, len(cancer)), random),
    )
    sheet = {
        "sample": samples,
        "diagnosis": np.where(cancer, "cancer", "benign"),
        "sex": "male",
        "age": random.integers(52, 80, len(cancer)),
    }
    write_table(folder / "diagnoses.csv", pd.DataFrame(sheet))


def write_references(folder: Path, random: np.random.Generator) -> None:
    samples, depths = ids("UR", len(SET_UP)), random.integers(8_000, 40_000, len(SET_UP))
    write_counts(folder / "otu-table.tsv", samples, reads(np.where(SET_UP, 0.55, -0.65), depths, random))
    write_set_up_sheet(folder, samples, sex="male", age=random.integers(52, 80, len(SET_UP)))
