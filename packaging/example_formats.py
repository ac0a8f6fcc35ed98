"""A tiny synthetic file for every reader and every kind of container, which `urocall self-test` reads."""

import gzip
import io
import json
import zipfile
from collections.abc import Mapping, Sequence
from pathlib import Path

import h5py
import openpyxl
import pandas as pd
import xlwt
from example_files import NOTICE

Files = Mapping[str, str | bytes]

WELLS = [("Well", "Sample", "Target", "Ct"), ("A1", "DEMO-1", "PCA3", 30.5), ("A2", "DEMO-1", "ACTB", 24)]
MIC = [("Well", "Sample Name", "Cq"), (1, "DEMO-1", 30.5)]
LINEAGES = ["k__Bacteria; g__Porphyromonas", "k__Bacteria; g__Aerococcus"]
SITES = "chr1,9,9,62.5,25,15\nchr1,20,20,12.5,5,35\n"


def _text(rows: Sequence[Sequence[object]], separator: str = ",") -> str:
    return "".join(separator.join(map(str, row)) + "\n" for row in rows)


def _zipped(members: Files) -> bytes:
    with zipfile.ZipFile(content := io.BytesIO(), "w") as archive:
        for name, data in members.items():
            archive.writestr(zipfile.ZipInfo(name), data, zipfile.ZIP_DEFLATED)
    return content.getvalue()


def _xlsx(title: str, rows: Sequence[Sequence[object]]) -> bytes:
    book = openpyxl.Workbook(write_only=True)
    sheet = book.create_sheet(title)
    for row in rows:
        sheet.append(list(row))
    book.save(content := io.BytesIO())
    return content.getvalue()


def _xls(rows: Sequence[Sequence[object]]) -> bytes:
    sheet = (book := xlwt.Workbook()).add_sheet("Results")
    for line, row in enumerate(rows):
        for column, cell in enumerate(row):
            sheet.write(line, column, cell)
    book.save(content := io.BytesIO())
    return content.getvalue()


def _biom() -> bytes:
    with h5py.File(content := io.BytesIO(), "w") as table:
        table["sample/ids"], table["observation/ids"] = ["DEMO-1"], ["o1", "o2"]
        table["observation/metadata/taxonomy"] = [lineage.split("; ") for lineage in LINEAGES]
        for part, values in (("data", [1000, 3000]), ("indices", [0, 0]), ("indptr", [0, 1, 2])):
            table.create_dataset(f"observation/matrix/{part}", data=values, compression="gzip")
    return content.getvalue()


def _qpcr() -> dict[str, Files]:
    react = '<react id="1"><sample id="DEMO-1"/><data><tar id="PCA3"/><cq>30.5</cq></data></react>'
    run = f'<run id="r"><pcrFormat><columns>12</columns></pcrFormat>{react}</run>'
    rdml = f'<rdml xmlns="http://www.rdml.org"><experiment id="e">{run}</experiment></rdml>'
    grid = [("", "", 1, 2), ("A", "Sample", "DEMO-1", "DEMO-1"), ("A", "Target", "PCA3", "ACTB"), ("A", "Cq", 30.5, 24)]
    return {
        "UTF-16": {"run.txt": _text(WELLS, "\t").encode("utf-16")},
        "xlsx": {"run.xlsx": _xlsx("Results", WELLS)},
        "xls": {"run.xls": _xls(WELLS)},
        "RDML": {"run.rdml": _zipped({"rdml_data.xml": rdml})},
        "Mic workbook": {"run.xlsx": _xlsx("Cycling PCA3 Result", MIC)},
        "Mic text": {"run.csv": f"Start Worksheet - Analysis - Cycling PCA3 Result\n{_text(MIC)}End Worksheet\n"},
        "grid": {"run.csv": _text(grid)},
        "wide table": {"run.csv": "Sample,PCA3,ACTB,18S\nDEMO-1,30.5,24,16\n"},
        "layout": {
            "run.csv": _text([row[::3] for row in WELLS]),
            "run layout.csv": _text([row[:3] for row in WELLS]),
            "run Melt Curve.csv": "Well,Cycle,Target,Rn\nA1,1,PCA3,0.1\n",
        },
    }


def _microbiome() -> dict[str, Files]:
    kraken = [(100, 4000, 0, "D", 2, "Bacteria"), (25, 1000, 1000, "G", 8, "  Porphyromonas")]
    kraken.append((75, 3000, 3000, "G", 9, "  Aerococcus"))
    kaiju = [("file", "percent", "reads", "taxon_id", "taxon_name"), ("DEMO-1.out", 25, 1000, 8, "Porphyromonas")]
    kaiju.append(("DEMO-1.out", 75, 3000, 9, "Aerococcus"))
    sintax = "Zotu1\td:Bacteria(1.00),g:Porphyromonas(0.99)\t+\nZotu2\td:Bacteria(1.00),g:Aerococcus(0.99)\t+\n"
    return {
        "BIOM": {"table.biom": _biom()},
        "QIIME 2": {"table.qza": _zipped({"0a/metadata.yaml": "type: x", "0a/data/feature-table.biom": _biom()})},
        "Kraken": {"DEMO-1.kreport": _text(kraken, "\t"), "DEMO-1.kraken": "C\tread1\t8\t150\nC\tread2\t9\t150\n"},
        "Kaiju": {"summary.tsv": _text(kaiju, "\t")},
        "SINTAX": {"table.tsv": "#OTU ID\tDEMO-1\nZotu1\t1000\nZotu2\t3000\n", "names.sintax": sintax},
    }


def _cfdna() -> dict[str, Files]:
    windows = pd.DataFrame({"region": [f"chr1:{300 * n}-{300 * n + 300}" for n in range(1500)]})
    many = pd.DataFrame(0.375, windows.index, [f"DEMO-{n}" for n in range(1, 301)])
    return {
        "gzipped Bismark": {
            "DEMO-1.bismark.cov.gz": gzip.compress(SITES.replace(",", "\t").encode(), mtime=0),
            "DEMO-1_report.txt": "Bismark report for: DEMO-1\n",
            "DEMO-1.params.txt": "Sample\tTumor Fraction\tPloidy\nDEMO-1\t0.1\t2\n",
        },
        "cytosines from a spreadsheet": {"DEMO-1.csv": SITES},
        "feature table": {"windows.csv": windows.join(many["DEMO-1"]).head(20).to_csv(index=False)},
        "Parquet": {"windows.parquet": windows.join(many["DEMO-1"]).head(20).to_parquet(compression="zstd")},
        "large feature table": {"windows.csv": windows.join(many).to_csv(index=False)},
    }


def write_formats(path: Path) -> None:
    """A folder for each format. `answers.json` has, for each, part of a row that `inspect` must give."""
    members: dict[str, str | bytes] = {"README.txt": NOTICE}
    answers = {}
    for formats, row in (
        (_qpcr(), {"sample": "DEMO-1", "target": "PCA3", "ct": 30.5}),
        (_microbiome(), {"id": "DEMO-1", "genera": {"Porphyromonas": 1000, "Aerococcus": 3000}}),
        (_cfdna(), {"id": "DEMO-1", "global_methylation": 0.375}),
    ):
        for name, files in formats.items():
            members |= {f"{name}/{file}": content for file, content in files.items()}
            answers[name] = row
    path.write_bytes(_zipped(members | {"answers.json": json.dumps(answers)}))
