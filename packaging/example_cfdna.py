"""The cfDNA examples. Every value is drawn at random; only the positions are the bundled model's."""

from pathlib import Path

import numpy as np
import pandas as pd
from example_files import NOTICE, SET_UP, Answers, ids, write_set_up_sheet, write_table

from engine.assays.cfdna import genome
from engine.assays.cfdna.ensemble import Ensemble
from engine.core.arrays import Floats, Ints
from engine.workflow.models.library import find_model

Random = np.random.Generator
GAINED, LOST = ("1q", "3q", "5p", "7p", "8q", "17q", "20q"), ("5q", "8p", "9p", "9q", "11p", "17p", "18q")


class Simulator:
    def __init__(self, random: Random) -> None:
        model = find_model("cfdna-demo").typed(Ensemble)
        assert model.methylation and model.cnv
        self.random, self.bins, self.markers, self.healthy = (
            random,
            model.cnv.wanted,
            model.methylation.wanted,
            np.array(model.methylation.healthy),
        )
        chromosomes, starts = genome.split_keys(self.bins, genome.BIN)
        self.arms = np.array(
            [
                f"{c + 1}{'pq'[int(start >= genome.CENTROMERES[c] * genome.BIN)]}"
                for c, start in zip(chromosomes, starts, strict=True)
            ]
        )

    def tumour(self) -> Floats:
        """Its copy ratio in each bin."""
        usual = {**dict.fromkeys(GAINED, 1.5), **dict.fromkeys(LOST, 0.5)}
        ratios = {
            arm: usual.get(arm, self.random.choice([0.5, 1.5]))
            if self.random.random() < (0.55 if arm in usual else 0.15)
            else 1
            for arm in np.unique(self.arms)
        }
        return np.array([ratios[arm] for arm in self.arms])

    def log2(self, tumour: Floats, share: float) -> Floats:
        return np.log2(1 - share + share * tumour) + self.random.normal(0, 0.045, len(self.bins))

    def methylation(self, share: float) -> Floats:
        drift = self.random.normal(0, 0.02)
        level = (
            self.healthy
            + np.where(self.healthy < 0.5, 0.55, -0.55) * (share + drift)
            + self.random.normal(0, 0.04, len(self.healthy))
        )
        return np.asarray(level.clip(0, 1))


def coordinates(keys: Ints, size: int) -> pd.DataFrame:
    chromosomes, starts = genome.split_keys(keys, size)
    return pd.DataFrame(
        {"chr": [f"chr{genome.CHROMOSOMES[c]}" for c in chromosomes], "start": starts, "end": starts + size}
    )


def write_day(folder: Path, random: Random) -> Answers:
    """As a pipeline leaves it: a positive, a negative, one with no methylation, and one that is not converted."""
    simulator, samples = Simulator(random), ids("C", 4)
    for sample, share, conversion in zip(samples, (0.28, 0, 0.2, 0), (0.994, 0.992, None, 0.91), strict=True):
        bins = coordinates(simulator.bins, genome.BIN)
        bins = bins.assign(
            start=bins["start"] + 1, log2_TNratio_corrected=simulator.log2(simulator.tumour(), share).round(3)
        )
        write_table(folder / f"{sample}.correctedDepth.txt", bins)
        labelled = f"Gender:\tunknown\nTumor Fraction:\t{share}\nPloidy:\t2\nGC-Map correction MAD:\t0.045\n"
        (folder / f"{sample}.params.txt").write_text(f"{NOTICE}\n{sample}\n{labelled}", newline="")
        if conversion:
            windows = coordinates(simulator.markers, genome.WINDOW)
            counts = {
                "CpG": (random.binomial(60, simulator.methylation(share)), 60),
                "CHH": (np.full(20, round(1000 * (1 - conversion))), 1000),
            }
            for context, (methylated, depth) in counts.items():
                rows = zip(windows["chr"], windows["start"] + 150, methylated, strict=False)
                lines = "".join(
                    f"{name}\t{at}\t{at + 1}\t{100 * m // depth}\t{m}\t{depth - m}\n" for name, at, m in rows
                )
                track = f'track type="bedGraph" description="{sample} (synthetic) {context} methylation levels"\n'
                (folder / f"{sample}_{context}.bedGraph").write_text(track + lines, newline="")
    sheet = {
        "sample": samples,
        "patient": ids("30", 4),
        "sex": ["male", "female", "male", "male"],
        "age": [71, 64, 58, 75],
        "collected": "2026-11-16",
        "mutation": ["negative", "negative", "", ""],
    }
    write_table(folder / "cfdna-samples.csv", pd.DataFrame(sheet))
    return {
        samples[0]: {"call": "demo_positive", "features": {"Tumour fraction": 0.28}},
        samples[1]: {"call": "demo_negative"},
        samples[2]: {"call": "demo_positive", "flag": "partial_model"},
        samples[3]: {"call": "invalid", "flag": "low_conversion"},
    }


def write_features(path: Path, keys: Ints, size: int, values: dict[str, Floats]) -> None:
    table = pd.concat([coordinates(keys, size), pd.DataFrame(values).round(2).astype("float32")], axis=1)
    table.attrs["notice"] = NOTICE
    table.to_parquet(path, compression="zstd", compression_level=19, index=False)


def write_references(folder: Path, random: Random) -> None:
    simulator, samples = Simulator(random), ids("BR", len(SET_UP))
    shares = dict(zip(samples, SET_UP * random.uniform(0.04, 0.3, len(SET_UP)), strict=True))
    bins = {sample: simulator.log2(simulator.tumour(), share) for sample, share in shares.items()}
    write_features(folder / "copy-number.parquet", simulator.bins, genome.BIN, bins)
    windows = {sample: simulator.methylation(share) for sample, share in shares.items()}
    write_features(folder / "methylation.parquet", simulator.markers, genome.WINDOW, windows)
    write_set_up_sheet(folder, samples)


def write_cohort(folder: Path, random: Random) -> None:
    """72 training and 57 test urines; 14 tumours and 14 healthy urines for markers; and matched urine and plasma."""
    simulator = Simulator(random)
    background = np.setdiff1d(
        genome.make_keys(random.integers(genome.AUTOSOMES, size=800), random.integers(150_000, size=800)),
        simulator.markers,
    )
    levels = random.uniform(0.1, 0.9, len(background))
    plan = (
        [("markers", True)] * 14
        + [("markers", False)] * 14
        + [("train", True)] * 31
        + [("train", False)] * 41
        + [("test", True)] * 37
        + [("test", False)] * 20
    )
    rows, windows, bins = [], {}, {}
    for number, (patient, (group, cancer)) in enumerate(zip(ids("B", len(plan)), plan, strict=True)):
        stage = int(random.choice(3, p=[0.45, 0.3, 0.25]))
        share, tumour = cancer * min(0.6, random.lognormal(np.log((0.05, 0.11, 0.24)[stage]), 0.7)), simulator.tumour()
        person = {
            "patient": patient,
            "diagnosis": "cancer" if cancer else "benign",
            "sex": random.choice(["male", "female"], p=[0.75, 0.25]),
            "age": random.integers(48, 84),
            "stage": ("Ta", "T1", "T2")[stage] if cancer else "",
            "grade": ("high" if stage or random.random() < 0.3 else "low") if cancer else "",
            "mutation": "positive" if random.random() < (0.65 if cancer else 0.04) else "negative",
            "kit": "AB"[number % 2],
        }
        specimens = {"urine": share}
        if cancer and group == "markers":
            specimens |= {"tissue": random.uniform(0.75, 0.9), "plasma": share / 8}
        for specimen, own in specimens.items():
            sample = f"{patient}-{specimen[0].upper()}"
            windows[sample] = np.append(
                simulator.methylation(own), (levels + random.normal(0, 0.04, len(levels))).clip(0, 1)
            )
            bins[sample] = simulator.log2(tumour, own)
            measures = {
                "tumour fraction": round(abs(own + random.normal(0, 0.02)), 3),
                "global methylation": round(0.76 - 0.2 * own + random.normal(0, 0.015), 3),
            }
            rows.append(
                {
                    "sample": sample,
                    "specimen": specimen,
                    "set": "" if cancer and group == "markers" and specimen != "tissue" else group,
                    **person,
                    **measures,
                }
            )
    for name, keys, size, values in (
        ("methylation", np.append(simulator.markers, background), genome.WINDOW, windows),
        ("copy-number", simulator.bins, genome.BIN, bins),
    ):
        write_features(folder / f"{name}.parquet", keys, size, values)
    write_table(folder / "diagnoses.csv", with_mutation_counts(pd.DataFrame(rows)))
    write_genes(folder.parent, simulator, background, random)


def with_mutation_counts(sheet: pd.DataFrame) -> pd.DataFrame:
    """More are found where the urine holds more tumour. Their own random stream leaves the other draws alone."""
    urine = sheet[sheet["specimen"] == "urine"].set_index("patient")
    counts = (urine["mutation"] == "positive") * (1 + np.random.default_rng(4).poisson(8 * urine["tumour fraction"]))
    return sheet.assign(**{"mutation count": sheet["patient"].map(counts)})


def write_genes(folder: Path, simulator: Simulator, background: Ints, random: Random) -> None:
    """A made-up gene on each window. The first set is of hypermethylated ones; the others are drawn at random."""
    genes = coordinates(np.append(simulator.markers, background), genome.WINDOW)
    names = np.array(ids("GENE", len(genes)))
    write_table(folder / "genes.tsv", genes.assign(symbol=names))
    sets = {"Planted set (synthetic)": names[: len(simulator.markers)][simulator.healthy < 0.5][:30]}
    sets |= {f"Random set {number} (synthetic)": random.choice(names, 30, replace=False) for number in range(1, 25)}
    (folder / "gene-sets.gmt").write_text(
        "".join("\t".join([name, "synthetic", *members]) + "\n" for name, members in sets.items()), newline=""
    )
