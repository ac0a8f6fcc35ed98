"""The qPCR examples, and the blank plate template."""

from pathlib import Path

import numpy as np
import pandas as pd
from example_files import SET_UP, Answers, ids, write_set_up_sheet, write_table
from openpyxl import Workbook
from openpyxl.styles import Alignment, Border, Font, PatternFill, Side
from simulated_prostate import BENIGN, CANCER, MARKERS, simulate

from engine.assays.qpcr.editing import PLATE_TEMPLATE
from engine.assays.qpcr.markers import PAPER_PANEL
from engine.assays.qpcr.panel import Panel
from engine.assays.qpcr.samples import UNDETECTED_CT
from engine.core.arrays import Bools
from engine.workflow.models.library import find_model

PLATES = {"mRNA": ("ACTB", "18S", *PAPER_PANEL[:2]), "miRNA": PAPER_PANEL[2:]}


def write_day(folder: Path, random: np.random.Generator) -> Answers:
    """Four patients in duplicate on two plates: a positive, a negative, one near the cut-off and one that fails."""
    _, values = simulate(np.arange(2000) % 2 == 0, random)
    values = values[:, [list(MARKERS).index(name) for name in PAPER_PANEL]].round(1)
    scores = find_model("prostate-demo").typed(Panel).scores(np.nan_to_num(values, nan=21 - UNDETECTED_CT))
    chosen = values[[np.argmin(abs(scores - wanted)) for wanted in (0.93, 0.07, 0.51, 0.5)]]
    samples = ids("P", 4)
    cts = {
        sample: {"ACTB": 25.0, "18S": 17.0, **dict(zip(PAPER_PANEL, 21 - row, strict=True))}
        for sample, row in zip(samples, chosen, strict=True)
    }
    cts[samples[3]]["ACTB"] = 37.4
    cts["Positive control"] = dict.fromkeys(cts[samples[0]], 24.0)
    cts["NTC"] = dict.fromkeys(cts[samples[0]], np.nan)
    for plate, targets in PLATES.items():
        rows = [
            (
                f"{'ABCDEFGH'[row]}{2 * column + twin + 1}",
                sample,
                target,
                "NTC" if sample == "NTC" else "UNKNOWN",
                "FAM",
                "Undetermined" if np.isnan(own[target]) else f"{own[target] + (twin - 0.5) * gap:.2f}",
            )
            for row, target in enumerate(targets)
            for column, (sample, own) in enumerate(cts.items())
            for gap in [random.integers(1, 12) / 50]
            for twin in (0, 1)
        ]
        table = pd.DataFrame(rows, columns=["Well Position", "Sample Name", "Target Name", "Task", "Reporter", "CT"])
        write_table(folder / f"plate-{plate}.csv", table, "[Results]\n")
    sheet = {
        "sample": samples,
        "patient": ids("10", 4),
        "sex": "male",
        "age": [68, 61, 72, 66],
        "collected": "2026-11-16",
        "psa": [7.4, 4.1, 12.6, 5.5],
    }
    write_table(folder / "prostate-samples.csv", pd.DataFrame(sheet))
    designed = [{"call": "demo_positive"}, {"call": "demo_negative"}, {"flag": "near_cutoff"}]
    answers: Answers = {
        sample: {**known, "features": {"PCA3": row[0]}}
        for sample, known, row in zip(samples, designed, chosen, strict=False)
    }
    return answers | {samples[3]: {"call": "invalid", "flag": "reference_failed"}}


def write_cts(folder: Path, samples: list[str], cancer: Bools, random: np.random.Generator) -> None:
    reference, values = simulate(cancer, random)
    table = pd.DataFrame(
        np.column_stack([reference + 4, reference - 4, reference[:, None] - values]).round(2),
        columns=["ACTB", "18S", *MARKERS],
    )
    write_table(
        folder / "ct-values.csv",
        pd.concat([pd.DataFrame({"sample": samples}), table.astype(object).fillna("Undetermined")], axis=1),
    )


def write_references(folder: Path, random: np.random.Generator) -> None:
    samples = ids("QR", len(SET_UP))
    write_cts(folder, samples, SET_UP, random)
    ages, levels = random.integers(52, 82, len(SET_UP)), random.lognormal(1.85, 0.6, len(SET_UP)).round(1)
    write_set_up_sheet(folder, samples, sex="male", age=ages, psa=levels)


def write_cohort(folder: Path, random: np.random.Generator) -> None:
    cancer = random.permutation(np.arange(CANCER + BENIGN) < CANCER)
    samples = ids("Q", len(cancer))
    write_cts(folder, samples, cancer, random)
    sheet = {
        "sample": samples,
        "diagnosis": np.where(cancer, "cancer", "benign"),
        "sex": "male",
        "age": random.integers(52, 82, len(cancer)),
        "psa": random.lognormal(1.85 + 0.2 * cancer, 0.6).round(1),
    }
    write_table(folder / "diagnoses.csv", pd.DataFrame(sheet))


def write_dilution_series(folder: Path, random: np.random.Generator) -> None:
    """Two targets that amplify at 98% and 85%. A well is detected if it happens to get a copy."""
    copies = np.repeat([1e6, 1e5, 1e4, 1e3, 100, 4, 2, 1, 0.5], [3] * 5 + [20] * 4)
    parts = []
    for target, efficiency in (("PCA3", 0.98), ("TMPRSS2:ERG", 0.85)):
        drawn = random.poisson(copies)
        cts = 38 - np.log(drawn.clip(1)) / np.log(1 + efficiency) + random.normal(0, 0.12, len(drawn))
        written = [f"{ct:.2f}" if count else "Undetermined" for ct, count in zip(cts, drawn, strict=True)]
        parts.append(pd.DataFrame({"Target": target, "Task": "STANDARD", "Quantity": copies, "Ct": written}))
    table = pd.concat(parts)
    table.insert(0, "Well", [f"{'ABCDEFGH'[n // 24]}{n % 24 + 1}" for n in range(len(table))])
    folder.mkdir(parents=True, exist_ok=True)
    write_table(folder / "dilution-series.csv", table)


def write_template() -> None:
    book = Workbook()
    sheet = book.worksheets[0]
    sheet.title = "Plate"
    sheet.append(["UroCall plate template. Fill in all three grids, or only the first two to use it as a layout."])
    sheet.append(
        ["Name controls NTC and Positive control. Write Undetermined for no signal; a blank means not measured."]
    )
    sheet["A1"].font = Font(bold=True, size=12)
    line = Side(style="thin", color="D0D5DD")
    for number, title in enumerate(("Sample", "Target", "Ct")):
        top = 4 + 10 * number
        for row, letter in enumerate(" ABCDEFGH"):
            for column in range(13):
                cell = sheet.cell(top + row, column + 1, None if row and column else letter if row else column or title)
                cell.border, cell.alignment = Border(line, line, line, line), Alignment(horizontal="center")
                if not (row and column):
                    cell.font, cell.fill = Font(bold=True, color="FFFFFF"), PatternFill("solid", fgColor="0F766E")
                elif title != "Ct":
                    cell.number_format = "@"  # or Excel would turn 007 into 7, and 1-2 into a date
    for letter in "BCDEFGHIJKLM":
        sheet.column_dimensions[letter].width = 14
    book.save(PLATE_TEMPLATE)
