"""How well scores and calls match the diagnoses."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Generic

import numpy as np
from numpy.typing import ArrayLike

from engine.charts import build
from engine.charts.shapes import Bars, Chart, Points
from engine.core.arrays import Bools, Floats
from engine.domain.cohort import Group
from engine.domain.document import Table, Value
from engine.domain.sample import SampleT
from engine.stats.auc_intervals import CROSS_VALIDATED, auc_interval
from engine.stats.intervals import Interval, share_of
from engine.stats.roc import is_positive, roc_band
from engine.stats.usefulness import net_benefit, predictive_intervals


@dataclass(frozen=True)
class Performance(Generic[SampleT]):
    group: Group[SampleT]
    scores: Floats
    positive: Bools
    cross_validated: bool = False

    @cached_property
    def auc(self) -> Interval:
        return self.auc_within(None)

    def auc_within(self, strata: ArrayLike | None, confidence: float = 0.95) -> Interval:
        group, inflation = self.group, CROSS_VALIDATED if self.cross_validated else 1
        return auc_interval(
            group.labels, self.scores, group.patients, strata=strata, confidence=confidence, inflation=inflation
        )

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
        return share_of(self.positive[self.group.labels], self.group.patients[self.group.labels])

    @property
    def specificity(self) -> Interval:
        return share_of(~self.positive[~self.group.labels], self.group.patients[~self.group.labels])

    def facts(self, prevalence: float | None = None) -> list[tuple[str, str]]:
        facts = [
            ("AUC (95% CI)", str(self.auc)),
            ("Sensitivity (95% CI)", self.sensitivity.percent),
            ("Specificity (95% CI)", self.specificity.percent),
        ]
        if prevalence is not None:
            values = predictive_intervals(self.sensitivity, self.specificity, prevalence)
            facts += [
                (f"{name} at {100 * prevalence:g}% prevalence (95% CI)", value.percent if value else "undefined")
                for name, value in zip(("PPV", "NPV"), values, strict=True)
            ]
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

    def called_at(self, cutoff: float) -> "Performance[SampleT]":
        moved = replace(self, positive=is_positive(self.scores, cutoff))
        moved.__dict__.update(auc=self.auc, _curve=self._curve)  # neither depends on the cut-off, and the band is slow
        return moved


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
