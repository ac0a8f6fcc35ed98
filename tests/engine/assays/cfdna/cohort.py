"""The example cohort as pandas reads it, and the study of it."""

from functools import cache

import pandas as pd

from engine.assays.cfdna.study.run import run_study
from engine.core.folders import EXAMPLES
from engine.core.jobs import UNWATCHED
from engine.core.options import Choices
from engine.domain.context import Context
from engine.workflow.models.library import find_model
from tests.helpers import pool, score

FOLDER = EXAMPLES / "cohorts" / "cfdna"
DATA = (FOLDER / "copy-number.parquet", FOLDER / "methylation.parquet")


def sheet():
    return pd.read_csv(FOLDER / "diagnoses.csv", skiprows=1, index_col="sample")


def amf():
    return pd.read_parquet(DATA[1]).set_index(["chr", "start"]).drop(columns="end").astype(float)


def sections_of(path, model=None):
    document, _ = run_study(pool(*DATA, path), model or find_model("cfdna-demo"), Choices({}), Context(), UNWATCHED)
    return {section.title: section for section in document.sections}


@cache
def example():
    return sections_of(FOLDER / "diagnoses.csv")


def edited(frame, folder):
    frame.to_csv(folder / "sheet.csv")
    return sections_of(folder / "sheet.csv")


@cache
def held_out():
    """The test set, scored as any day's samples are."""
    results, frame = score(*DATA, model="cfdna-demo"), sheet().query("set == 'test'")
    return frame.assign(
        score=[results[name].score for name in frame.index],
        positive=[results[name].call.is_positive for name in frame.index],
        cancer=frame["diagnosis"] == "cancer",
    )
