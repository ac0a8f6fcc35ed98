"""The quality studies that are fed from the record, for the window and the command line alike."""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import date, timedelta

from engine.core.errors import InputError
from engine.core.options import Choices, Option
from engine.domain.assay import Analysed
from engine.records import observations
from engine.workflow.assays import ASSAYS
from engine.workflow.quality import comparison, examples
from engine.workflow.quality.periodic_review import periodic_review
from engine.workflow.quality.precision import precision_study

PREFIX = Option("materials", "Their patient IDs begin with", "POOL", "So that no real patient's visits are counted.")
SINCE = Option("since", "From", "", "2027-01-31, or last month")
UNTIL = Option("until", "To", "", "2027-01-31, or that month's end")


@dataclass(frozen=True)
class RecordStudy:
    title: str
    advice: str
    options: tuple[Option, ...]
    run: Callable[[str, Choices], Analysed]  # for this test
    example: Callable[[], Analysed]
    is_for_one_test: bool = True


def _review(assay: str, choices: Choices) -> Analysed:
    last_month = (date.today().replace(day=1) - timedelta(1)).replace(day=1)
    try:
        since = date.fromisoformat(choices.text(SINCE).strip() or str(last_month))
        month_end = (since.replace(day=28) + timedelta(4)).replace(day=1) - timedelta(1)
        until = date.fromisoformat(choices.text(UNTIL).strip() or str(month_end))
    except (ValueError, OverflowError):
        raise InputError("Write each date as year-month-day, such as 2027-01-31.") from None
    periods = {each.short_title: observations.period(each.key, str(since), str(until)) for each in ASSAYS}
    return periodic_review(periods, f"{since} to {until}", False)


STUDIES = {
    "review": RecordStudy(
        "Monthly review",
        "Controls, failures and patients' scores of every test, for last month or any dates.",
        (SINCE, UNTIL),
        _review,
        lambda: periodic_review({"A synthetic year": examples.year()}, "2026-01-01 to 2026-12-31", True),
        is_for_one_test=False,
    ),
    "precision": RecordStudy(
        "Precision",
        "Test aliquots of two or three materials, one near the cut-off, five times in each of five runs. In the "
        "sample sheet, give each aliquot its own sample ID, and its material's patient ID, such as POOL-1.",
        (PREFIX,),
        lambda assay, choices: precision_study(*observations.of_materials(assay, choices.text(PREFIX)), False),
        lambda: precision_study(examples.repeats(), {examples.MODEL: examples.CUTOFF}, True),
    ),
    "compare": RecordStudy(
        "New lot or instrument",
        "Set the limits first. Then test the same 10 to 20 samples with each, as two runs with the same sample IDs.",
        comparison.OPTIONS,
        lambda assay, choices: comparison.comparison_study(observations.with_lot_or_instrument(assay), choices, False),
        lambda: comparison.comparison_study(
            examples.two_lots(), Choices(dict(zip(("old", "new"), examples.LOTS, strict=True))), True
        ),
    ),
}
