"""What the example writers share."""

from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

NOTICE = "# Synthetic example made for UroCall. No real patient or sample."
SET_UP = np.arange(44) >= 24  # whether each sample of a set-up has cancer
Answers = dict[str, dict[str, Any]]  # by sample: the call, a flag and features that it was designed to give


def write_table(path: Path, table: pd.DataFrame, above: str = "") -> None:
    body = table.to_csv(sep="," if path.suffix == ".csv" else "\t", index=False, lineterminator="\n")
    path.write_text(f"{NOTICE}\n{above}{body}", encoding="utf-8", newline="")


def ids(letter: str, count: int) -> list[str]:
    return [f"DEMO-{letter}{number:0{len(str(count)) + (count < 10)}}" for number in range(1, count + 1)]


def write_set_up_sheet(folder: Path, samples: list[str], **details: object) -> None:
    sheet = {"sample": samples, "patient": samples, "diagnosis": np.where(SET_UP, "cancer", "benign"), **details}
    write_table(folder / "diagnoses.csv", pd.DataFrame(sheet))
