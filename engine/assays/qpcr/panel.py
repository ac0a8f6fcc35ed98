"""A fitted marker panel, scored from plain numbers with no machine-learning library."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Literal

import numpy as np

from engine.assays.qpcr.samples import QpcrSample
from engine.core.arrays import Floats
from engine.stats import shapley
from engine.stats.trees import Trees, logistic

Kind = Literal["boosting", "forest", "svc", "bayes", "mlp", "logistic"]
CUTOFF = 0.5
WITH_PSA = "with PSA and age"  # the part of a model that has `clinical`
NEARLY_ALWAYS = 0.9
_NON_DETECTS_UNDER = -22  # the −ΔCt of Ct 50, for references that average Ct 28 or less


@dataclass(frozen=True)
class Classifier:
    kind: Kind
    trees: Trees | None = None
    matrices: dict[str, list[list[float]]] = field(default_factory=dict)

    @cached_property
    def _arrays(self) -> dict[str, Floats]:
        return {name: np.array(matrix) for name, matrix in self.matrices.items()}

    def _of_totals(self, totals: Floats, trees: Trees) -> Floats:
        return logistic(totals) if self.kind == "boosting" else totals / len(trees.roots)

    def shares(self, scaled: Floats, baseline: Floats) -> Floats:
        """One sample's Shapley values."""
        if len(scaled) > shapley.MOST_EXACT:
            return shapley.sampled(self.scores, scaled, baseline)
        if self.trees:
            return shapley.exact(self._of_totals(self.trees.totals_between(scaled, baseline), self.trees))
        return shapley.exact(self.scores(np.where(shapley.coalitions(len(scaled)), scaled, baseline)))

    def scores(self, scaled: Floats) -> Floats:
        if self.trees:
            return self._of_totals(self.trees.total(scaled), self.trees)
        held = self._arrays
        if self.kind == "bayes":
            densities = -0.5 * (
                np.log(held["variance"]) + (scaled[:, None] - held["mean"]) ** 2 / held["variance"]
            ).sum(axis=2)
            return logistic(densities[:, 1] - densities[:, 0])
        if self.kind == "svc":  # it has no probability; its boundary is put at 0.5
            support = held["support"]
            distances = (scaled**2).sum(axis=1)[:, None] - 2 * scaled @ support.T + (support**2).sum(axis=1)
            scaled = np.exp(-held["gamma"] * distances)
        elif self.kind == "mlp":
            scaled = np.maximum(scaled @ held["hidden"] + held["hidden_bias"], 0)
        return logistic((scaled @ held["weights"] + held["bias"]).ravel())


@dataclass(frozen=True)
class MarkerRange:
    """From the training samples. The groups' figures are their 10th, 50th and 90th percentiles."""

    name: str
    low: float
    high: float
    cancer: tuple[float, float, float]
    benign: tuple[float, float, float]
    detected: float | None = None  # the share of them in which it was detected, where that is known

    @property
    def usually_detected(self) -> bool:
        if self.detected is None:
            return min(self.cancer[0], self.benign[0]) > _NON_DETECTS_UNDER
        return self.detected >= NEARLY_ALWAYS


def min_max(values: Floats, low: Floats, high: Floats) -> Floats:
    return (values - low) / np.where(high > low, high - low, 1)


@dataclass(frozen=True)
class Clinical:
    """A second logistic model, of the markers with PSA and age. A range is the lowest, typical benign and highest."""

    marker_weights: list[float]
    per_log_psa: float
    per_year: float
    bias: float
    psa_range: tuple[float, float, float]
    age_range: tuple[float, float, float]

    def offset(self, psa: float, age: float) -> float:
        psa, age = np.clip(psa, *self.psa_range[::2]), np.clip(age, *self.age_range[::2])
        return float(self.bias + self.per_log_psa * np.log(psa) + self.per_year * age)


@dataclass(frozen=True)
class Panel:
    markers: tuple[MarkerRange, ...]
    classifier: Classifier
    from_ct: bool  # it learned from Ct values, not from a table that was already normalised
    detection_limit: float | None = None  # the Ct at which non-detects sit; without one, they sit at Ct 50
    clinical: Clinical | None = None

    def ct_of(self, ct: float) -> float:
        return ct if self.detection_limit is None else min(ct, self.detection_limit)

    def sees(self, sample: QpcrSample, name: str) -> bool:
        replicates = sample.markers[name]
        return bool(replicates.cts) and (not sample.is_raw(name) or self.ct_of(replicates.ct) == replicates.ct)

    def inputs(self, sample: QpcrSample) -> list[float]:
        return [self.value_of(sample, name) for name in self.names]

    def value_of(self, sample: QpcrSample, name: str) -> float:
        if self.detection_limit is None or not sample.is_raw(name):
            return sample.values[name]
        return max(sample.values[name], sample.reference_ct(name) - self.detection_limit)

    def with_clinical(self, psa: float, age: float) -> "Panel":
        """The second model for one man, as a panel of the markers alone."""
        assert self.clinical
        weights = [[weight] for weight in self.clinical.marker_weights]
        matrices = {"weights": weights, "bias": [[self.clinical.offset(psa, age)]]}
        return replace(self, classifier=Classifier("logistic", matrices=matrices), clinical=None)

    def scores_of_rows(self, rows: Floats) -> Floats:
        """With `clinical`, each row ends in PSA and age, which are 0 where they are not given."""
        if not self.clinical:
            return self.scores(rows)
        return np.array([(self.with_clinical(*r[-2:]) if r[-1] else self).scores(r[None, :-2])[0] for r in rows])

    @property
    def names(self) -> list[str]:
        return [marker.name for marker in self.markers]

    def _scaled(self, values: Floats) -> Floats:
        low, high = np.array([(marker.low, marker.high) for marker in self.markers]).T
        return min_max(values, low, high)

    def scores(self, values: Floats) -> Floats:
        return self.classifier.scores(self._scaled(values))

    def contributions(self, values: Floats) -> tuple[Floats, float]:
        """Shapley values, and the score of the typical benign sample that they are measured from."""
        typical = self._scaled(np.array([marker.benign[1] for marker in self.markers]))
        shares = np.array([self.classifier.shares(row, typical) for row in self._scaled(values)])
        return shares.reshape(values.shape), float(self.classifier.scores(typical[None])[0])
