"""The ensemble and its four parts, scored from plain numbers."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal

import numpy as np

from engine.assays.cfdna import genome
from engine.core.arrays import Floats, Ints
from engine.stats.trees import Trees, logistic

Part = Literal["methylation", "cnv", "global", "fraction"]
PART_NAMES: dict[Part, str] = {
    "methylation": "Methylation score",
    "cnv": "CNV score",
    "global": "1 − global methylation",
    "fraction": "Tumour fraction",
}

NOISE_FLOOR = 0.05  # without it, a very quiet profile's ripples would count as many standard deviations
_CLIP = 3
_STRETCHES = (8, 25, 70)  # in bins


def combination_key(parts: Sequence[Part]) -> str:
    return "+".join(parts)


def column_medians(values: Floats) -> Floats:
    """Ignoring NaN, which sorts last; NaN for a column with no value. Many times faster than np.nanmedian."""
    ordered, count = np.sort(values, axis=0), (~np.isnan(values)).sum(axis=0)
    lower, upper = np.take_along_axis(ordered, np.array([np.maximum(count - 1, 0) // 2, count // 2]), axis=0)
    medians: Floats = (lower + upper) / 2
    return medians


def noise_of(rows: Floats) -> Floats:
    """Each row's SD from its successive differences, which a gain or loss hardly moves. It is ichorCNA's MAD too."""
    return 1.048 * column_medians(abs(np.diff(rows, axis=1)).T)


@dataclass(frozen=True)
class ArmView:
    """Turns bins into a few measures of how far a genome is from flat, and how far towards a bladder tumour's shape."""

    keys: list[int]
    trends: list[list[float]]  # what healthy profiles vary by, such as GC content; removed first
    tumour_shape: list[float]
    lab_pattern: list[float] = field(default_factory=list)  # of which each of a lab's samples has more or less

    @cached_property
    def _arm(self) -> Ints:
        return genome.arms(np.array(self.keys))

    def residuals(self, deviations: Floats) -> Floats:
        """Each bin's distance from healthy, free of trends and of the lab's pattern."""
        missing = np.isnan(deviations)
        centred = self._without_trends(np.nan_to_num(deviations - column_medians(deviations.T)[:, None]))
        if self.lab_pattern:
            pattern = np.where(missing, 0, self._pattern)
            amounts = (centred * pattern).sum(axis=1) / np.fmax((pattern**2).sum(axis=1), 1e-12)
            centred -= amounts[:, None] * pattern
        centred[missing] = np.nan
        return np.asarray(centred - column_medians(centred.T)[:, None])

    def standardised(self, deviations: Floats) -> Floats:
        """The residuals in units of the sample's own noise. NaN becomes 0."""
        centred = self.residuals(deviations)
        noise = noise_of(centred)
        standard: Floats = np.nan_to_num(centred / np.fmax(noise, NOISE_FLOOR)[:, None]).clip(-_CLIP, _CLIP)
        return standard

    def _without_trends(self, rows: Floats) -> Floats:
        """Trends are fitted within arms only, so that a real gain or loss of an arm is not fitted away."""
        within_arms = rows - _arm_means(rows, self._arm)[:, self._arm]
        return np.asarray(rows - within_arms @ self._unmixing @ np.array(self.trends))

    @cached_property
    def _pattern(self) -> Floats:
        pattern = self._without_trends(np.array([self.lab_pattern]))
        return np.asarray(pattern - pattern.mean())

    @cached_property
    def _unmixing(self) -> Floats:
        arm, trends = self._arm, np.array(self.trends)
        return np.linalg.pinv(trends - _arm_means(trends, arm)[:, arm])

    def measures(self, standard: Floats, shapes: Floats | None = None) -> Floats:
        """Every measure rises with tumour content. In training, `shapes` gives each row a shape learned without it."""
        arm = self._arm
        shapes = np.array([self.tumour_shape]) if shapes is None else shapes
        weight = np.sqrt(np.minimum(np.bincount(arm), 80))
        means = _arm_means(standard, arm)
        shifts = (means - np.median(means, axis=1, keepdims=True)) * weight
        along_arms = (shifts * _arm_means(shapes, arm) * weight).sum(axis=1)
        # Noise cancels over a stretch of bins and a gain or loss does not, whether or not it is a typical one.
        running = np.cumsum(standard, axis=1)
        stretches = [min(length, standard.shape[1] // 2) for length in _STRETCHES]
        energy = [((running[:, n:] - running[:, :-n]) ** 2).mean(axis=1) / n for n in stretches]
        return np.column_stack([along_arms, (standard * shapes).sum(axis=1), *energy])


def _arm_means(values: Floats, arm: Ints) -> Floats:
    sizes = np.bincount(arm)
    means: Floats = np.add.reduceat(values, np.cumsum(sizes) - sizes, axis=1) / sizes
    return means


@dataclass(frozen=True)
class Booster:
    keys: list[int]
    healthy: list[float]  # the median of the training set's healthy samples, which stands in for a missing value
    trees: Trees
    arms: ArmView | None = None

    @cached_property
    def wanted(self) -> Ints:
        return np.array(self.keys, dtype=np.int32)

    def scores(self, values: Floats) -> Floats:
        if self.arms:
            features = self.arms.measures(self.arms.standardised(values - np.array(self.healthy)))
        else:
            features = np.where(np.isnan(values), np.array(self.healthy), values)
        return logistic(self.trees.total(features))

    @cached_property
    def directions(self) -> Floats:
        return self.trees.directions(len(self.keys))


@dataclass(frozen=True)
class MarkerWatch:
    """Marker windows that are reported against a lab's healthy range, and are not in the score."""

    keys: list[int]
    directions: list[int]  # 1 where tumours gain methylation, and −1 where they lose it
    healthy: list[float] = field(default_factory=list)  # the lab's medians, once it has calibrated
    healthy_range: tuple[float, float] = (0, 0)  # of its references' shifts

    def shift(self, values: Floats) -> float:
        """The mean change towards the tumours' side."""
        return float(np.nanmean((values - np.array(self.healthy)) * np.array(self.directions)))

    @property
    def shown_range(self) -> str:
        return "{:+.1%} to {:+.1%}".format(*self.healthy_range).replace("-", "−")


@dataclass(frozen=True)
class Ensemble:
    build: genome.Build
    parts: tuple[Part, ...]
    methylation: Booster | None = None
    cnv: Booster | None = None
    blacklist: tuple[tuple[int, int], ...] = ()  # as it was in training, since global methylation depends on it
    watch: MarkerWatch | None = None
    noise: float = 0.06  # the median of the samples that it was set up on; by default, that of the healthy donors

    def booster(self, part: Part) -> Booster | None:
        return {"methylation": self.methylation, "cnv": self.cnv}.get(part)

    def scores(self, features: Floats) -> Floats:
        """Rows hold each part's inputs in turn: a booster's windows or bins, or the one value itself."""
        boosters = [self.booster(part) for part in self.parts]
        inputs = np.split(
            features, np.cumsum([len(booster.keys) if booster else 1 for booster in boosters])[:-1], axis=1
        )
        return np.mean([b.scores(x) if b else x[:, 0] for b, x in zip(boosters, inputs, strict=True)], axis=0)  # type: ignore[no-any-return]
