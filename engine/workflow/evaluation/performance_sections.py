"""A model's performance as sections of a report."""

from collections.abc import Iterator, Sequence

import numpy as np

from engine.charts import build
from engine.charts.shapes import Chart, Line, Points
from engine.domain.cohort import Group
from engine.domain.document import Section, Table, Value
from engine.domain.patient import Sex
from engine.domain.performance import Performance, decision_chart
from engine.domain.sample import Sample
from engine.domain.sample_info import SampleInfo
from engine.stats.auc_intervals import auc_interval
from engine.stats.intervals import share_of
from engine.stats.usefulness import calibration
from engine.workflow.assays import sheet_fields

_SEXES = (Sex.MALE, Sex.FEMALE, Sex.UNSTATED)


def accuracy_section(
    title: str, text: str, performance: Performance[Sample], cutoff: float, prevalence: float | None
) -> Section:
    labels = performance.group.labels
    scores = build.box_chart(
        "Scores by diagnosis",
        "Score",
        {"Cancer": performance.scores[labels], "Benign": performance.scores[~labels]},
        "The dashed line is the cut-off.",
        cutoff,
    )
    if len(set(performance.group.patients)) < len(labels):
        text += " Some patients gave several samples. The intervals count each patient once."
    return Section(
        title, text, performance.facts(prevalence), [performance.roc_chart(), scores], [performance.two_by_two]
    )


def usefulness_section(performance: Performance[Sample]) -> Section:
    groups = calibration(performance.group.labels, performance.scores)
    x = build.number_axis("Mean score of the group", [score for score, _ in groups], pad=0.1)
    bars = tuple(Line((score, score), (share.low, share.high), "accent", width=1) for score, share in groups)
    points = Points(tuple(score for score, _ in groups), tuple(share.value for _, share in groups), "accent", size=8)
    caption = "Fifths of the cohort by score, with 95% intervals. A score ranks samples; it is not a probability."
    chart = Chart(
        "Calibration", x, build.percent_axis("Share with cancer"), lines=bars, points=(points,), caption=caption
    )
    return Section(
        "Calibration and usefulness",
        charts=[chart, decision_chart(performance.group.labels, {"This model": performance.positive})],
    )


def _divisions(infos: Sequence[SampleInfo]) -> Iterator[tuple[str, list[str], bool]]:
    """(what divides, each sample's subgroup or "", whether it describes the cancers only)."""
    yield "Sex", [info.patient.sex for info in infos], False
    yield (
        "Age",
        ["" if info.years is None else "under 65" if info.years < 65 else "65 and over" for info in infos],
        False,
    )
    fields = [(each.label, each.subgroup, each.of_cancers) for each in sheet_fields() if each.subgroup]
    yield from ((label, list(map(subgroup, infos)), False) for label, subgroup, of_cancers in fields if not of_cancers)
    yield "Stage", [info.stage for info in infos], True
    yield "Grade", [info.grade for info in infos], True
    yield from ((label, list(map(subgroup, infos)), True) for label, subgroup, of_cancers in fields if of_cancers)
    for column in sorted({column for info in infos for column in info.extra}):
        yield column, [info.extra.get(column, "") for info in infos], False


def subgroup_section(performance: Performance[Sample]) -> Section:
    cancer, positive = performance.group.labels, performance.positive
    rows: list[tuple[Value, ...]] = []
    for division, values, of_cancers in _divisions(performance.group.infos):
        names = sorted(
            {
                value
                for value, has_cancer in zip(values, cancer, strict=True)
                if value and (has_cancer or not of_cancers)
            }
        )
        for name in names if 1 < len(names) <= 8 else ():
            member = np.array(values) == name
            cases, controls = member & cancer, ~cancer if of_cancers else member & ~cancer
            both = cases | controls
            enough = min(cases.sum(), controls.sum()) >= 5
            rows.append(
                (
                    f"{division} {name}",
                    int(cases.sum()),
                    int(controls.sum()),
                    str(auc_interval(cancer[both], performance.scores[both], performance.group.patients[both]))
                    if enough
                    else "Too few",
                    share_of(positive[cases], performance.group.patients[cases]).percent if cases.any() else "–",
                    share_of(~positive[controls], performance.group.patients[controls]).percent
                    if controls.any()
                    else "–",
                )
            )
    if not rows:
        return Section(
            "Subgroups",
            "The sample sheet has no column that divides this cohort, such as sex, age, stage or grade.",
        )
    header = ("Subgroup", "Cancer", "Benign", "AUC (95% CI)", "Sensitivity (95% CI)", "Specificity (95% CI)")
    return Section(
        "Subgroups",
        "Exploratory. A subgroup that describes a cancer, such as its stage, is set against all benign samples.",
        tables=[Table("Subgroups", header, rows)],
    )


def characteristics_table(group: Group[Sample]) -> Table:
    sides = [
        [info for info, label in zip(group.infos, group.labels, strict=True) if label == cancer]
        for cancer in (True, False)
    ]

    def quartiles(values: Sequence[float | None]) -> str:
        known = [value for value in values if value is not None]
        if not known:
            return "Not given"
        lower, median, upper = np.quantile(known, [0.25, 0.5, 0.75])
        return f"{median:.3g} ({lower:.3g}–{upper:.3g}), n = {len(known)}"

    rows: list[tuple[Value, ...]] = [
        ("Samples", *(str(len(side)) for side in sides)),
        ("Patients", *(str(group.patient_count(cancer)) for cancer in (True, False))),
        (
            "Men / women / not given",
            *(" / ".join(str(sum(i.patient.sex is sex for i in side)) for sex in _SEXES) for side in sides),
        ),
        ("Age, median (quartiles)", *(quartiles([info.years for info in side]) for side in sides)),
    ]
    for label, quantity in (each.quantity for each in sheet_fields() if each.quantity):
        if any(quantity(info) is not None for info in group.infos):
            rows.append((f"{label}, median (quartiles)", *(quartiles(list(map(quantity, side))) for side in sides)))
    if dates := [info.specimen.collected for info in group.infos if info.specimen.collected]:
        rows.append(("Collected, both groups", f"From {min(dates)}", f"To {max(dates)}"))
    return Table("Participants", ("", "Cancer", "Benign"), rows)


def score_table(performance: Performance[Sample], title: str) -> Table:
    rows: list[tuple[Value, ...]] = [
        (info.sample, info.patient.id, info.diagnosis_word, float(score), "positive" if positive else "negative")
        for info, score, positive in zip(performance.group.infos, performance.scores, performance.positive, strict=True)
    ]
    return Table(title, ("Sample", "Patient", "Diagnosis", "Score", "Side of the cut-off"), rows, shown=0)
