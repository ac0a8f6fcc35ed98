"""Cross-validation that keeps each patient in one fold."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from engine.core.arrays import Bools, Floats, Ints, Random
from engine.core.jobs import CORES, Job
from engine.stats.roc import auc, is_positive

Split = tuple[Ints, Ints]  # the rows to learn from, and the rows held out


def patient_folds(labels: Bools, patients: ArrayLike, folds: int, seed: int) -> list[Split]:
    """Patients are shuffled and dealt to the folds class by class, so that the folds match in their mix."""
    patient = np.unique(np.asarray(patients), return_inverse=True)[1]
    cancer_share = np.bincount(patient, labels) / np.bincount(patient)
    shuffled = np.random.default_rng(seed).permutation(len(cancer_share))
    dealt = shuffled[np.argsort(cancer_share[shuffled], kind="stable")]
    fold = np.empty(len(dealt), dtype=int)
    fold[dealt] = np.arange(len(dealt)) % folds
    return [(np.flatnonzero(fold[patient] != k), np.flatnonzero(fold[patient] == k)) for k in np.unique(fold)]


def leave_one_out(labels: Bools, patients: ArrayLike) -> list[Split]:
    return patient_folds(labels, patients, len(labels), 0)


@dataclass(frozen=True)
class OutOfFold:
    """Each sample's score, and the cut-off it met, from a model that never saw its patient. One row a repeat."""

    labels: Bools
    scores: Floats
    cutoffs: Floats

    @property
    def aucs(self) -> list[float]:
        return [auc(self.labels, scores) for scores in self.scores]

    @property
    def typical(self) -> int:
        """The repeat with the median AUC. Averaging scores over repeats would rate an ensemble that nobody gets."""
        return int(np.argsort(self.aucs, kind="stable")[(len(self.scores) - 1) // 2])

    @property
    def positive(self) -> Bools:
        return is_positive(self.scores, self.cutoffs)

    def placed(self, cutoff: float, spread: float) -> "OutOfFold":
        """Scores from `from_cutoff`, on the scale of the finished model."""
        return OutOfFold(self.labels, cutoff + spread * self.scores, np.full_like(self.scores, cutoff))

    def only(self, kept: Bools) -> "OutOfFold":
        return OutOfFold(self.labels[kept], self.scores[:, kept], self.cutoffs[:, kept])


def from_cutoff(held_out: Floats, cutoff: float, known: Floats) -> tuple[Floats, float]:
    """Distances from a fold's cut-off, in SDs of its known scores, for folds whose models differ in scale."""
    return (held_out - cutoff) / spread_of(known), 0.0


def spread_of(scores: Floats) -> float:
    return float(scores.std()) if np.ptp(scores) else 1.0


Learner = Callable[[Ints, Ints], list[tuple[Floats, float]]]
"""Learns from the first rows alone; returns, for each model it makes, the held-out rows' scores and its cut-off."""


def cross_validate(
    learn: Learner, labels: Bools, repeats: list[list[Split]], job: Job, threads: int = CORES
) -> list[OutOfFold]:
    work = [(repeat, split) for repeat, splits in enumerate(repeats) for split in splits]
    outcomes = job.map(lambda item: learn(*item[1]), work, threads)
    scores, cutoffs = np.zeros((2, len(outcomes[0]), len(repeats), len(labels)))
    for (repeat, (_, held_out)), models in zip(work, outcomes, strict=True):
        for model, (held_out_scores, cutoff) in enumerate(models):
            scores[model, repeat, held_out] = held_out_scores
            cutoffs[model, repeat, held_out] = cutoff
    return [OutOfFold(labels, *each) for each in zip(scores, cutoffs, strict=True)]


def repeated_folds(labels: Bools, patients: ArrayLike, folds: int, repeats: int, seed: int) -> list[list[Split]]:
    return [patient_folds(labels, patients, folds, seed * 1000 + repeat) for repeat in range(repeats)]


def shuffle_labels(labels: Bools, patients: ArrayLike, random: Random) -> Bools:
    """Labels under no association: moved between patients whole, or among the samples of a patient who has both."""
    patient = np.unique(np.asarray(patients), return_inverse=True)[1]
    share = np.bincount(patient, labels) / np.bincount(patient)
    uniform = np.flatnonzero(share % 1 == 0)
    moved = share.copy()
    moved[uniform] = random.permutation(share[uniform])
    shuffled = np.asarray(moved[patient] == 1)
    for mixed in np.flatnonzero(share % 1 != 0):
        shuffled[patient == mixed] = random.permutation(labels[patient == mixed])
    return shuffled
