"""Synthetic input of realistic size. Made once, and kept under build/."""

import shutil

import numpy as np
import openpyxl
import pandas as pd
import pyarrow as pa
from isal import igzip
from pyarrow import csv

from engine.assays.cfdna import genome
from tests.benchmarks.measure import ROOT
from tests.helpers import PANEL_CTS

FOLDER = ROOT / "build" / "bench"
GENERA = ["Porphyromonas", "Aerococcus", "Anaerococcus", "Sphingomonas", *(f"Genus{n}monas" for n in range(400))]


def kept(name, write):
    path = FOLDER / name
    if not path.exists():
        (FOLDER / "part").mkdir(parents=True, exist_ok=True)
        write(FOLDER / "part" / name)
        (FOLDER / "part" / name).rename(path)
    return path


def otu_table(features, samples, suffix=".tsv"):
    def write(path):
        random = np.random.default_rng(0)
        counts = random.lognormal(4, 2, (features, samples)).astype(int) * (random.random((features, samples)) < 0.2)
        table = pd.DataFrame(counts, [f"OTU{n}" for n in range(features)], [f"S{n}" for n in range(samples)])
        table["taxonomy"] = [
            f"k__Bacteria; p__P; c__C; o__O; f__F; g__{GENERA[n % len(GENERA)]}; s__sp{n % 7}x" for n in range(features)
        ]
        table = table.rename_axis("#OTU ID")
        table.to_excel(path) if suffix == ".xlsx" else table.to_csv(path, sep="\t")

    return kept(f"otu-{features}x{samples}{suffix}", write)


def plate_workbook(columns):
    """384 wells: 17 patients in duplicate. QuantStudio writes about 35 columns."""

    def write(path):
        book, random = openpyxl.Workbook(), np.random.default_rng(0)
        sheet = book.active
        sheet.title = "Results"
        sheet.append(
            [
                "Well Position",
                "Sample Name",
                "Target Name",
                "Task",
                "CT",
                *(f"Statistic {n}" for n in range(columns - 5)),
            ]
        )
        for well in range(384):
            target, ct = list(PANEL_CTS.items())[well // 2 % 11]
            sample, task = (f"P{well // 22}", "UNKNOWN") if well < 374 else ("NTC", "NTC")
            reading = ct + random.normal(0, 0.2) if well < 374 else "Undetermined"
            sheet.append(
                [
                    f"{chr(65 + well // 24)}{well % 24 + 1}",
                    sample,
                    target,
                    task,
                    reading,
                    *random.random(columns - 5).round(3),
                ]
            )
        book.save(path)

    return kept(f"plate-{columns}.xlsx", write)


def cpg_counts(zipped):
    """28 million CpGs at about 30-fold depth, as MethylDackel writes them."""

    def write(path):
        random = np.random.default_rng(0)
        with path.open("wb") as stream:
            stream.write(b'track type="bedGraph" description="S CpG methylation levels"\n')
            for name, length in zip(genome.CHROMOSOMES, genome.LENGTHS["hg19"], strict=True):
                starts = np.unique(random.integers(0, length - 2, round(length * 0.00909)))
                depth = random.poisson(29, len(starts)) + 1
                methylated = random.binomial(depth, random.beta(1.2, 0.4, len(starts)))
                columns = [
                    pa.repeat(f"chr{name}", len(starts)),
                    starts,
                    starts + 1,
                    100 * methylated // depth,
                    methylated,
                    depth - methylated,
                ]
                csv.write_csv(
                    pa.table(columns, list("abcdef")),
                    stream,
                    csv.WriteOptions(include_header=False, delimiter="\t", quoting_style="none"),
                )

    def compress(path):
        with plain.open("rb") as source, igzip.open(path, "wb") as target:
            shutil.copyfileobj(source, target, 1 << 22)

    plain = kept("S_CpG.bedGraph", write)
    return kept("S_CpG.bedGraph.gz", compress) if zipped else plain
