"""Synthetic input of realistic size. Made once, and kept under build/."""

import shutil
from dataclasses import replace

import numpy as np
import openpyxl
import pandas as pd
import pyarrow as pa
from isal import igzip
from pyarrow import csv

from engine.assays.cfdna import genome
from engine.core.folders import EXAMPLES
from engine.domain.letterhead import Letterhead
from engine.domain.patient import Patient
from engine.records.saving import save_batch
from tests.benchmarks.measure import ROOT
from tests.helpers import PANEL_CTS, batch, table

FOLDER = ROOT / "build" / "bench"
GENERA = ["Porphyromonas", "Aerococcus", "Anaerococcus", "Sphingomonas", *(f"Genus{n}monas" for n in range(400))]


def kept(name, write):
    path = FOLDER / name
    if not path.exists():
        part = FOLDER / "part" / name
        shutil.rmtree(part, ignore_errors=True)
        part.parent.mkdir(parents=True, exist_ok=True)
        write(part)
        part.rename(path)
    return path


def otu_table(features, samples, suffix=".tsv"):
    def write(path):
        random = np.random.default_rng(0)
        counts = random.lognormal(4, 2, (features, samples)).astype(int) * (random.random((features, samples)) < 0.2)
        frame = pd.DataFrame(counts, [f"OTU{n}" for n in range(features)], [f"S{n}" for n in range(samples)])
        frame["taxonomy"] = [
            f"k__Bacteria; p__P; c__C; o__O; f__F; g__{GENERA[n % len(GENERA)]}; s__sp{n % 7}x" for n in range(features)
        ]
        frame = frame.rename_axis("#OTU ID")
        frame.to_excel(path) if suffix == ".xlsx" else frame.to_csv(path, sep="\t")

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


def plate_folder(plates, named=True):
    """96 wells each: four patients in duplicate, and controls."""

    def write(folder):
        folder.mkdir()
        random = np.random.default_rng(1)
        for number in range(plates):
            wells = [
                (f"P{number}-{patient}", target, "UNKNOWN", round(ct + shift + random.normal(0, 0.1), 2))
                for patient in range(4)
                for (target, ct), shift in zip(PANEL_CTS.items(), random.normal(0, 1, 11), strict=True)
                for _ in range(2)
            ] + [("NTC", target, "NTC", "Undetermined") for target in list(PANEL_CTS)[:8]]
            rows = [(f"{'ABCDEFGH'[at // 12]}{at % 12 + 1}", *well) for at, well in enumerate(wells)]
            rows.insert(0, ("Well", "Sample", "Target", "Task", "Ct"))
            (folder / f"plate {number}.csv").write_text(table(rows if named else [row[::4] for row in rows]))
            if not named:
                (folder / f"plate {number} layout.csv").write_text(table(row[:4] for row in rows))

    return kept(f"plates-{plates}-{named}", write)


def file_a_sample(samples):
    def write(folder):
        folder.mkdir()
        random = np.random.default_rng(1)
        for number in range(samples):
            rows = zip([*GENERA[:4], "Escherichia", "Prevotella"], random.integers(50, 3000, 6), strict=True)
            (folder / f"U{number}.tsv").write_text(table([("Genus", "Reads"), *rows], "\t"))

    return kept(f"files-{samples}", write)


def cfdna_folder(samples):
    """The small files of one example sample, under many names."""

    def write(folder):
        folder.mkdir()
        for path in (EXAMPLES / "cfdna").glob("DEMO-C01*"):
            for number in range(samples):
                content = path.read_bytes()
                opened = igzip.decompress(content) if path.suffix == ".gz" else content
                renamed = opened.replace(b"DEMO-C01", b"C%d" % number)
                name = path.name.replace("DEMO-C01", f"C{number}")
                (folder / name).write_bytes(igzip.compress(renamed) if path.suffix == ".gz" else renamed)

    return kept(f"cfdna-{samples}", write)


def called_patients(samples):
    """Nearly all get a call, and so have charts in their reports."""

    def write(path):
        counts = np.random.default_rng(2).lognormal(6, 1.2, (40, samples)).astype(int)
        frame = pd.DataFrame(counts, [*GENERA[:4], "Escherichia", *GENERA[4:39]], [f"S{n}" for n in range(samples)])
        frame.to_csv(path, sep="\t", index_label="Genus")

    return kept(f"called-{samples}.tsv", write)


def references(assay, samples):
    """The example references, drawn again with noise."""

    def write(folder):
        folder.mkdir()
        random, source, names = (
            np.random.default_rng(3),
            EXAMPLES / "references" / assay,
            [f"S{n}" for n in range(samples)],
        )
        sheet = pd.read_csv(source / "diagnoses.csv", index_col=0, skiprows=1)
        like = np.resize(sheet.index, samples)
        sheet.loc[like].set_axis(names).assign(patient=names).to_csv(folder / "sheet.csv", index_label="sample")
        if assay == "qpcr":
            cts = (
                pd.read_csv(source / "ct-values.csv", index_col=0, skiprows=1, na_values="Undetermined")
                .loc[like]
                .set_axis(names)
            )
            (cts + random.normal(0, 0.3, cts.shape)).round(2).to_csv(
                folder / "cts.csv", na_rep="Undetermined", index_label="Sample"
            )
        elif assay == "urobiome":
            shutil.copy(called_patients(samples), folder / "counts.tsv")
        else:
            bins = pd.read_parquet(source / "copy-number.parquet")
            noisy = bins[like].set_axis(names, axis=1) + random.normal(0, 0.01, (len(bins), samples))
            bins.drop(columns=sheet.index).join(noisy).to_parquet(folder / "bins.parquet")

    return kept(f"references-{assay}-{samples}", write)


def fill_record(runs, samples):
    scored = batch(called_patients(samples))
    for run in range(runs):
        named = (
            replace(r, sample=f"R{run}-{r.sample}", info=replace(r.info, patient=Patient(f"MRN{run % 30}-{r.sample}")))
            for r in scored.results
        )
        values = {(assay, f"R{run}-{name}"): own for (assay, name), own in scored.samples.items()}
        files = tuple(replace(each, assay="") for each in scored.run.files)
        as_run = replace(scored.run, token=str(run), files=files)
        save_batch(replace(scored, results=tuple(named), samples=values, run=as_run), Letterhead())
