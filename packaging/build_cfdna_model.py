"""Writes the simulated cfDNA model. `make resources DATA=folder` runs it.

docs/models.md lists the public files that the folder must hold.
"""

import sys
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.ndimage import gaussian_filter1d

from engine.assays.cfdna import genome
from engine.assays.cfdna.ensemble import Booster, Ensemble
from engine.assays.cfdna.readers.annotations import read_blacklist
from engine.assays.cfdna.training import boosters
from engine.assays.cfdna.training.trainer import describe_inputs, made_up_rows
from engine.core.arrays import Bools, Floats, Ints
from engine.core.jobs import UNWATCHED
from engine.domain.model import WHOLE, Evidence, ModelCard, Population, measured_reference
from engine.stats.roc import auc, specificity_cutoff
from engine.workflow.assays import assay_named
from engine.workflow.models.file import BUNDLED, SUFFIX, save_model, seal

SEED = 1
FOLDS = 9
MARKERS_KEPT = 400  # few, so that the example files that cover them stay small
CNV_CUTOFF = 0.5
SHARES = (0.02, 0.05, 0.1, 0.2)
Random = np.random.Generator


def chromosomes_of(names: "pd.Series[str]") -> Ints:
    return np.array([genome.chromosome_number(name) for name in names])


def read_donors(folder: Path) -> tuple[Ints, Floats]:
    table = pd.read_csv(folder / "healthy_plasma_log2_hg19.tsv", sep="\t", dtype={"chr": str})
    chromosomes, values = chromosomes_of(table["chr"]), table.filter(regex="^HD").to_numpy().T
    kept = (chromosomes < genome.AUTOSOMES) & ~np.isnan(values).any(axis=0)
    return genome.make_keys(chromosomes[kept], table["start"].to_numpy()[kept] // genome.BIN), values[:, kept]


def read_tumours(path: Path, keys: Ints) -> Floats:
    """Each tumour's log2 ratio at the middle of each bin; 0 where no segment covers it."""
    chromosomes, starts = genome.split_keys(keys, genome.BIN)
    middles = chromosomes.astype(np.int64) * 10**9 + starts + genome.BIN // 2
    table = pd.read_csv(path, sep="\t", dtype={"chrom": str})
    offsets = chromosomes_of(table["chrom"]) * 10**9
    table = table.assign(first=offsets + table["loc.start"], last=offsets + table["loc.end"]).sort_values("first")
    profiles = []
    for _, segments in table.groupby("ID"):
        first, last, level = (segments[column].to_numpy() for column in ("first", "last", "seg.mean"))
        at = np.maximum(np.searchsorted(first, middles, "right") - 1, 0)
        profiles.append(np.where((first[at] <= middles) & (middles <= last[at]), level[at], 0))
    return np.array(profiles)


def diluted(tumours: Floats, share: Floats | float) -> Floats:
    return np.log2(1 - share + share * 2**tumours)


def fit_cnv(keys: Ints, donors: Floats, tumours: Floats, random: Random, each: int = 1200) -> Booster:
    """A few donors would teach it their own quirks, so their noise is also shifted, flipped and rescaled."""
    median, arm, count = np.median(donors, axis=0), genome.arms(keys), 2 * each
    shifts = random.integers(len(keys), size=count) * (random.random(count) < 0.7)
    noise = np.array(
        [np.roll(donor - median, shift) for donor, shift in zip(random.choice(donors, count), shifts, strict=True)]
    )
    noise *= random.choice([-1, 1], (count, 1)) * random.uniform(0.7, 1.3, (count, 1))
    wobble = random.normal(size=(count, arm.max() + 1)) * random.uniform(0, 0.006, (count, 1))  # as between batches
    waves = gaussian_filter1d(random.normal(size=noise.shape), 2, axis=1)
    values = median + noise + wobble[:, arm] + waves / waves.std() * random.uniform(0, 0.015, (count, 1))
    values[each:] += diluted(random.choice(tumours, each), random.uniform(0.1, 0.4, (each, 1)))
    return boosters.checked(boosters.fit_arms(keys, values, np.arange(count) >= each, donors, SEED, UNWATCHED), "CNV")


def held_out_cnv(
    keys: Ints, donors: Floats, tumours: Floats, outside: Floats, random: Random
) -> tuple[Floats, dict[float, Floats], Floats]:
    """Scores of the donors, of the tumours at each share, and of the other centre's, by models that saw none."""
    donor_fold, tumour_fold = (random.permutation(len(group)) % FOLDS for group in (donors, tumours))
    healthy, others = np.zeros(len(donors)), []
    mixed: dict[float, Floats] = {share: np.zeros((len(tumours), len(donors) // FOLDS)) for share in SHARES}
    for fold in range(FOLDS):
        booster = fit_cnv(keys, donors[donor_fold != fold], tumours[tumour_fold != fold], random)
        unseen, own = donors[donor_fold == fold], tumours[tumour_fold == fold]
        healthy[donor_fold == fold] = booster.scores(unseen)
        for share in SHARES:
            mixed[share][tumour_fold == fold] = np.column_stack(
                [booster.scores(diluted(own, share) + donor) for donor in unseen]
            )
        others += [booster.scores(diluted(outside, 0.2) + donor) for donor in unseen]
    return healthy, mixed, np.concatenate(others)


class Methylation:
    """Real marker positions and directions, with simulated levels."""

    def __init__(self, folder: Path, random: Random, count: int = 1000) -> None:
        probes = pd.read_csv(folder / "bladder_methylation_probes_hg19.tsv", sep="\t")
        probes["key"] = genome.make_keys(chromosomes_of(probes["chr"]), (probes["pos"].to_numpy() - 1) // genome.WINDOW)
        probes = probes.drop_duplicates("key").sort_values("key")
        probes = probes[
            ~genome.within_spans(probes["key"].to_numpy(), read_blacklist(str(folder / "hg19-blacklist.v2.bed.gz")))
        ]
        hyper = probes[probes["bloodlike_mean"] < 0.25].nlargest(count // 2, "tcga_blca_auc")
        hypo = probes[probes["bloodlike_mean"] > 0.75].nsmallest(count // 2, "tcga_blca_auc")
        chosen = pd.concat([hyper, hypo]).sort_values("key")
        self.random, self.keys = random, chosen["key"].to_numpy()
        self.healthy = chosen["bloodlike_mean"].to_numpy()
        self.change = np.where(chosen["tcga_blca_auc"] > 0.5, 1, -1) * random.uniform(0.3, 0.6, len(chosen))

    def urine(self, shares: Floats) -> Floats:
        size = (len(shares), len(self.keys))
        drift = self.random.normal(0, 0.04, (len(shares), 1))  # healthy urine varies in the same direction
        level = (
            self.healthy
            + self.change * (shares[:, None] * (self.random.random(size) < 0.7) + drift)
            + self.random.normal(0, 0.03, size)
        )
        return self.random.binomial(60, level.clip(0.005, 0.995)) / 60


def labelled(benign: Floats, cancer: Floats) -> tuple[Bools, Floats]:
    return np.arange(len(benign) + cancer.size) >= len(benign), np.append(benign, cancer)


def main(folder: Path) -> None:
    random = np.random.default_rng(SEED)
    keys, donors = read_donors(folder)
    tumours, outside = (
        read_tumours(folder / name, keys) for name in ("tcga_bladder_hg19.seg", "plasmacytoid_bladder_hg19.seg")
    )
    healthy, mixed, others = held_out_cnv(keys, donors, tumours, outside, random)

    markers = Methylation(folder, random)
    labels, shares = labelled(np.zeros(150), np.exp(random.uniform(np.log(0.03), np.log(0.5), 150)))
    fit = boosters.screening_fitter(
        markers.keys, markers.urine(shares), labels, boosters.METHYLATION_ETA, SEED, UNWATCHED, MARKERS_KEPT
    )
    methylation, columns = fit(np.arange(len(labels)))
    ensemble = Ensemble(
        "hg19",
        ("methylation", "cnv"),
        boosters.checked(methylation, "methylation"),
        fit_cnv(keys, donors, tumours, random),
    )

    chosen = random.permutation(len(tumours))[:100]
    labels, shares = labelled(np.zeros(len(donors)), np.resize(SHARES, len(chosen)))
    scores = {
        "methylation": methylation.scores(markers.urine(shares)[:, columns]),
        "cnv": labelled(
            healthy, np.array([mixed[share][at, 0] for share, at in zip(shares[labels], chosen, strict=True)])
        )[1],
    }
    references = {}
    for part, values in {WHOLE: (scores["methylation"] + scores["cnv"]) / 2, **scores}.items():
        fixed = part == "cnv"
        cutoff = CNV_CUTOFF if fixed else round(specificity_cutoff(values[~labels], 0.8), 3)
        origin = (
            f"Simulated urine that the model had not seen: {len(donors)} healthy, and {len(chosen)} "
            "with a tumour share of 2% to 20%."
        )
        how = "Fixed in advance." if fixed else "Set at 80% specificity on simulated samples."
        references[part] = measured_reference(labels, values.round(4), None, cutoff, how, origin)

    def figure(cancer: Floats) -> str:
        return f"Sensitivity {np.mean(cancer >= CNV_CUTOFF):.0%}, AUC {auc(*labelled(healthy, cancer)):.3f}"

    figures = (
        ("CNV part, held-out donors", f"{(healthy < CNV_CUTOFF).sum()} of {len(donors)} negative"),
        *((f"CNV part, held-out TCGA at {share:.0%}", figure(mixed[share])) for share in SHARES),
        ("CNV part, plasmacytoid at 20%", figure(others)),
    )
    card = ModelCard(
        name="cfdna-demo",
        title="Methylation + CNV ensemble (demo)",
        version="1",
        assay="cfdna",
        evidence=Evidence.SIMULATED,
        population=Population(),
        inputs=describe_inputs(ensemble),
        references=references,
        source=(
            "The method of Kim et al., Cancers 2026, 18, 767. "
            f"CNV: {len(tumours)} TCGA bladder tumours (cBioPortal datahub, ODbL) mixed into "
            f"{len(donors)} healthy plasma profiles (ichorCNA, Broad Institute), tested also on "
            f"{len(outside)} plasmacytoid tumours (MSKCC 2016, "
            "cBioPortal datahub). Methylation: positions and directions from PAMESdata and Illumina's 450K "
            "annotation, baselines from dnaMethyAge, "
            "outside the ENCODE blacklist; the levels are simulated."
        ),
        limits="It has seen no urine. The healthy profiles are shallow blood cfDNA, and nearly "
        "all the tumours are high grade.",
        paper_claim="AUC 0.932, and sensitivity 34/37 at specificity 16/20.",
        figures=figures,
    )
    save_model(seal(assay_named("cfdna"), card, ensemble, made_up_rows(ensemble)), BUNDLED / f"{card.name}{SUFFIX}")
    for line in (*figures, *((part, f"{each.auc}, cut-off {each.cutoff}") for part, each in references.items())):
        print(*line, sep=": ")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
