"""Writes the two published microbiome indices. `make resources` runs it."""

import numpy as np
from scipy.stats import norm

from engine.assays.urobiome.index import Index, Member
from engine.assays.urobiome.lineage import name_key
from engine.assays.urobiome.profiles import Rank
from engine.core.arrays import Floats
from engine.domain.model import WHOLE, Evidence, ModelCard, Population, Reference
from engine.stats.intervals import Interval
from engine.stats.roc import auc
from engine.workflow.assays import assay_named
from engine.workflow.models.file import BUNDLED, SUFFIX, save_model, seal

CANCER, HEALTHY = 27, 24
MDA: dict[Rank, tuple[dict[str, float], dict[str, float]]] = {
    "genus": (
        {"Porphyromonas": 12.65, "Aerococcus": 9.32, "Anaerococcus": 7.22},
        {"Enhydrobacter": 13.68, "Arthrobacter": 9.77, "Enterobacter": 8.84, "Sphingomonas": 8.55},
    ),
    "species": (
        {
            "Porphyromonas somerae": 11.45,
            "Anaerococcus sp. gpac028": 9.75,
            "Aerococcus urinae": 9.48,
            "Porphyromonas sp. 2007b": 8.08,
            "Porphyromonas asaccharolytica": 5.52,
        },
        {
            "Moraxella osloensis": 9.85,
            "Arthrobacter sp. mb182": 7.39,
            "endosymbiont of Sphenophorus levis": 6.68,
            "gamma proteobacterium St.07B": 6.53,
            "Actinobaculum massiliense": 6.29,
        },
    ),
}
# The paper's mean and SD of each group's index, its AUC, and its sensitivity and specificity as counts.
REPORTED = {
    "genus": ((0.01888, 0.025), (-0.00598, 0.013), Interval(0.901, 0.819, 0.982), (25, 18)),
    "species": ((0.00877, 0.017), (-0.00513, 0.0095), Interval(0.923, 0.851, 0.995), (22, 22)),
}
# Measured on public tables; docs/models.md has the cohorts and the method.
ELSEWHERE = {
    "genus": "It has no outside evidence of finding cancer: in one lab, the first urine of 21 men with cancer gave "
    "2 Positive, 7 Negative and 12 no result. In two others, 95 of 100 men without cancer were over its cut-off.",
    "species": "AUC 0.47, no better than chance, on the few samples of one outside cohort that it could score.",
}
OUTSIDE_SOURCES = (
    " Outside figures: Tláskal et al. 2025 (doi 10.1186/s12866-025-03915-7), Al et al. 2023 "
    "(doi 10.1186/s40168-023-01703-x) and Hurst et al. 2022 (doi 10.1016/j.euo.2022.03.006)."
)


def skewed(count: int, mean: float, spread: float, skew: float) -> Floats:
    """Evenly spaced quantiles of a log-normal, scaled to this mean and SD. Its tail points away from zero."""
    shape = np.exp(skew * norm.ppf((np.arange(count) + 0.5) / count))
    return np.sort(mean + np.sign(mean) * spread * (shape - shape.mean()) / shape.std(ddof=1)).round(7)


def reconstruct(level: Rank) -> Reference:
    """Normal scores with the paper's means and SDs give too low an AUC, so the skew is chosen to match it."""
    cancer, healthy, reported, _ = REPORTED[level]
    labels = np.arange(CANCER + HEALTHY) < CANCER
    candidates = [
        (skewed(CANCER, *cancer, skew), skewed(HEALTHY, *healthy, skew)) for skew in np.arange(0.05, 3, 0.005)
    ]
    cases, controls = min(candidates, key=lambda groups: abs(auc(labels, np.concatenate(groups)) - reported.value))
    return Reference(
        0.0,
        "The paper's sign rule; its Youden cut-off is not printed.",
        tuple(cases.tolist()),
        tuple(controls.tolist()),
        reported,
        f"Reconstructed from the paper's means, SDs and AUC ({CANCER} cancer, {HEALTHY} healthy). "
        "Not patients' scores, and not measured for UroCall.",
        reconstructed=True,
        elsewhere=ELSEWHERE[level],
    )


def main() -> None:
    for level, sides in MDA.items():
        members = tuple(
            Member(name_key(name), name, mda, taxa is sides[0]) for taxa in sides for name, mda in taxa.items()
        )
        _, _, reported, (found, cleared) = REPORTED[level]
        card = ModelCard(
            name=f"wci-{level}",
            title=f"Microbiome index, {level}",
            version="1",
            assay="urobiome",
            evidence=Evidence.PUBLISHED,
            population=Population(men_only=True, older_than=50),
            inputs=tuple(member.name for member in members),
            references={WHOLE: reconstruct(level)},
            source="The Weighted Composite Index of “Identification of a weighted urinary microbial signature "
            "for bladder cancer discrimination”." + OUTSIDE_SOURCES,
            limits="Made on 51 men with 16S V3–V6, MicrobAT and the RDP database; the paper had no independent cohort. "
            "Its zero does not carry over between labs, so it gives no call where its healthy-side taxa make up under "
            "0.1% of the reads. That limit was chosen on the outside cohorts, whose diagnoses are partly assumed."
            + (" Five of its names are strain labels that most other databases lack." if level == "species" else ""),
            paper_claim=f"AUC {reported.value}, sensitivity {found}/{CANCER} and specificity "
            f"{cleared}/{HEALTHY}, on the "
            "samples that chose the taxa and at a cut-off that it does not print.",
        )
        save_model(
            seal(assay_named("urobiome"), card, Index(level, members), np.eye(len(members))),
            BUNDLED / f"{card.name}{SUFFIX}",
        )


if __name__ == "__main__":
    main()
