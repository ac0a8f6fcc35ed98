"""How well scores and calls match the diagnoses, as figures and as sections of a report."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from engine.charts import build
from engine.charts.shapes import Bars, Chart, Line, Points
from engine.core.arrays import Bools, Floats
from engine.domain.details import SampleInfo
from engine.domain.document import Section, Table, Value
from engine.stats.intervals import Interval, wilson_brown
from engine.stats.roc import auc_interval, is_positive, roc_band
from engine.stats.usefulness import calibration, net_benefit, predictive_values
from engine.workflow.evaluation.enrolment import Group


@dataclass(frozen=True)
class Performance:
    group: Group
    scores: Floats
    positive: Bools

    @cached_property
    def auc(self) -> Interval:
        return auc_interval(self.group.labels, self.scores, self.group.patients)

    @property
    def beats_chance(self) -> bool:
        return self.auc.low > 0.5

    @property
    def two_by_two(self) -> Table:
        cancer = self.group.labels
        rows: list[tuple[Value, ...]] = [
            (name, int((called & cancer).sum()), int((called & ~cancer).sum()), int(called.sum()))
            for name, called in (("Called positive", self.positive), ("Called negative", ~self.positive))
        ]
        return Table(
            "Calls against diagnoses",
            ("", "Cancer", "Benign", "All"),
            [*rows, ("All", int(cancer.sum()), int((~cancer).sum()), len(cancer))],
        )

    @property
    def sensitivity(self) -> Interval:
        return _share(self.positive[self.group.labels])

    @property
    def specificity(self) -> Interval:
        return _share(~self.positive[~self.group.labels])

    def facts(self, prevalence: float | None = None) -> list[tuple[str, str]]:
        facts = [
            ("AUC (95% CI)", str(self.auc)),
            ("Sensitivity (95% CI)", self.sensitivity.percent),
            ("Specificity (95% CI)", self.specificity.percent),
        ]
        if prevalence is not None:
            values = predictive_values(self.sensitivity.value, self.specificity.value, prevalence)
            facts.append(
                (
                    f"PPV and NPV at {100 * prevalence:g}% prevalence",
                    " and ".join("undefined" if v is None else f"{v:.1%}" for v in values),
                )
            )
        return facts

    @cached_property
    def _curve(self) -> Chart:
        edges = np.linspace(0, 1, 51)
        low, high = roc_band(self.group.labels, self.scores, self.group.patients, (edges[1:] + edges[:-1]) / 2)
        spans = tuple(zip(*(build.series(part, 4) for part in (edges[:-1], edges[1:], low, high)), strict=True))
        return build.roc_frame(
            "ROC curve",
            [build.roc_line(self.group.labels, self.scores)],
            bars=[Bars(spans, "accent", "95% band", 0.16)],
        )

    def roc_chart(self) -> Chart:
        return replace(
            self._curve,
            points=(Points((1 - self.specificity.value,), (self.sensitivity.value,), "ink", "Cut-off", 11, "ring"),),
        )

    def called_at(self, cutoff: float) -> "Performance":
        moved = replace(self, positive=is_positive(self.scores, cutoff))
        moved.__dict__.update(auc=self.auc, _curve=self._curve)  # neither depends on the cut-off, and the band is slow
        return moved


def _share(hits: Bools) -> Interval:
    return wilson_brown(int(hits.sum()), len(hits))


def accuracy_section(
    title: str, text: str, performance: Performance, cutoff: float, prevalence: float | None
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
        text += " Some patients gave several samples. The AUC's interval allows for that; the other intervals do not."
    return Section(
        title, text, performance.facts(prevalence), [performance.roc_chart(), scores], [performance.two_by_two]
    )


def decision_chart(labels: Bools, calls: Mapping[str, Bools]) -> Chart:
    thresholds = np.linspace(0.02, 0.9, 45)
    curves = {
        name: net_benefit(labels, positive, thresholds)
        for name, positive in {**calls, "Act on all": np.ones_like(labels)}.items()
    }
    shown = {name: np.maximum(curve, -0.05) for name, curve in curves.items()}
    caption = (
        f"For acting on the calls, at this cohort's {labels.mean():.0%} share of cancer. "
        "Values under −0.05 are drawn at −0.05."
    )
    chart = build.line_chart("Decision curve", "Threshold probability", "Net benefit", thresholds, shown, caption)
    return replace(chart, lines=(*chart.lines, build.level(0, chart.x, "Act on none")))


def usefulness_section(performance: Performance) -> Section:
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
    yield "Sex", [info.sex for info in infos], False
    yield (
        "Age",
        ["" if info.years is None else "under 65" if info.years < 65 else "65 and over" for info in infos],
        False,
    )
    yield (
        "PSA",
        [
            "" if (psa := info.psa_value) is None else "under 3" if psa < 3 else "3–10" if psa <= 10 else "over 10"
            for info in infos
        ],
        False,
    )
    yield "Stage", [info.stage for info in infos], True
    yield "Grade", [info.grade for info in infos], True
    yield "Mutation", [{None: "", True: "positive", False: "negative"}[info.mutation] for info in infos], True
    for column in sorted({column for info in infos for column in info.extra}):
        yield column, [info.extra.get(column, "") for info in infos], False


def subgroup_section(performance: Performance) -> Section:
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
                    _share(positive[cases]).percent if cases.any() else "–",
                    _share(~positive[controls]).percent if controls.any() else "–",
                )
            )
    if not rows:
        return Section(
            "Subgroups",
            "The sample sheet has no column that divides this cohort, such as sex, age, PSA, stage or grade.",
        )
    header = ("Subgroup", "Cancer", "Benign", "AUC (95% CI)", "Sensitivity (95% CI)", "Specificity (95% CI)")
    return Section(
        "Subgroups",
        "Exploratory. Cancers of each stage, grade and mutation are set against all benign samples.",
        tables=[Table("Subgroups", header, rows)],
    )


def characteristics_table(group: Group) -> Table:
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
            *(" / ".join(str(sum(i.sex == sex for i in side)) for sex in ("male", "female", "")) for side in sides),
        ),
        ("Age, median (quartiles)", *(quartiles([info.years for info in side]) for side in sides)),
    ]
    if any(info.psa for info in group.infos):
        rows.append(
            ("PSA in ng/mL, median (quartiles)", *(quartiles([info.psa_value for info in side]) for side in sides))
        )
    if dates := [info.collected for info in group.infos if info.collected]:
        rows.append(("Collected, both groups", f"From {min(dates)}", f"To {max(dates)}"))
    return Table("Participants", ("", "Cancer", "Benign"), rows)


def score_table(performance: Performance, title: str) -> Table:
    rows: list[tuple[Value, ...]] = [
        (info.sample, info.patient, info.diagnosis, float(score), "positive" if positive else "negative")
        for info, score, positive in zip(performance.group.infos, performance.scores, performance.positive, strict=True)
    ]
    return Table(title, ("Sample", "Patient", "Diagnosis", "Score", "Side of the cut-off"), rows, shown=0)
