"""Fitting the paper's six classifiers, each with balanced class weights, into plain numbers."""

import warnings
from collections.abc import Mapping
from dataclasses import dataclass, replace
from itertools import product
from typing import Any

import numpy as np
from sklearn.ensemble import RandomForestClassifier
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression
from sklearn.naive_bayes import GaussianNB
from sklearn.neural_network import MLPClassifier
from sklearn.svm import SVC

from engine.assays.qpcr.panel import Classifier, Kind, min_max
from engine.core.arrays import Bools, Floats
from engine.core.jobs import Job
from engine.stats.boosting import Boosting
from engine.stats.trees import from_scikit_learn

# A capped number of iterations is part of the recipe, and cross-validation judges the outcome.
warnings.filterwarnings("ignore", category=ConvergenceWarning)
# Its successor is not in any scikit-learn for Python 3.11. pyproject.toml keeps to versions that still have C.
warnings.filterwarnings("ignore", "'C' was deprecated", FutureWarning)

NAMES: dict[Kind, str] = {
    "boosting": "Gradient boosting",
    "forest": "Random forest",
    "svc": "SVC",
    "bayes": "Naive Bayes",
    "mlp": "MLP",
    "logistic": "Logistic regression",
}
# The first value of each is the default.
_GRIDS: dict[Kind, dict[str, tuple[float, ...]]] = {
    "boosting": {"max_depth": (3, 2, 1), "rounds": (50, 20)},
    "forest": {"min_samples_leaf": (1, 3, 6)},
    "svc": {"C": (1, 0.3, 10), "gamma": (1, 0.25)},
    "bayes": {"var_smoothing": (1e-9, 1e-2)},
    "mlp": {"alpha": (1, 0.1, 5)},
    "logistic": {"C": (1, 0.1, 10, 100)},
}


def balanced_weights(labels: Bools) -> Floats:
    share = float(labels.mean())
    return np.where(labels, 0.5 / share, 0.5 / (1 - share))


@dataclass(frozen=True)
class Recipe:
    kind: Kind
    settings: Mapping[str, float]
    bins: int = 64  # for boosting. With few, a threshold may have to lie inside one diagnosis

    @property
    def boosting(self) -> Boosting:
        settings = {"max_depth": self.settings["max_depth"], "eta": 0.2, "min_child_weight": 0.5}
        return Boosting(settings, int(self.settings["rounds"]), self.bins, rows=0.7)

    def fit(self, scaled: Floats, labels: Bools, seed: int, job: Job) -> Classifier:
        job.check()
        weights = balanced_weights(labels)
        settings: dict[str, Any] = dict(self.settings)
        if self.kind == "boosting":
            return Classifier(self.kind, self.boosting.fit(scaled, labels, seed, job, weights))
        if self.kind == "forest":
            forest = RandomForestClassifier(100, class_weight="balanced", random_state=seed, **settings).fit(
                scaled, labels
            )
            return Classifier(self.kind, from_scikit_learn(tree.tree_ for tree in forest.estimators_))
        if self.kind == "bayes":
            bayes = GaussianNB(priors=[0.5, 0.5], **settings).fit(scaled, labels)
            held = {"mean": bayes.theta_, "variance": np.maximum(bayes.var_, 1e-12)}
        elif self.kind == "svc":
            settings["gamma"] /= scaled.shape[1] * scaled.var() or 1
            svc = SVC(class_weight="balanced", **settings).fit(scaled, labels)
            held = {
                "support": svc.support_vectors_,
                "gamma": settings["gamma"],
                "weights": svc.dual_coef_.T,
                "bias": svc.intercept_,
            }
        elif self.kind == "mlp":
            net = MLPClassifier((16,), solver="lbfgs", max_iter=100, random_state=seed, **settings).fit(
                scaled, labels, weights
            )
            held = {
                "hidden": net.coefs_[0],
                "hidden_bias": net.intercepts_[0],
                "weights": net.coefs_[1],
                "bias": net.intercepts_[1],
            }
        else:
            line = LogisticRegression(class_weight="balanced", max_iter=500, **settings).fit(scaled, labels)
            held = {"weights": line.coef_.T, "bias": line.intercept_}
        return Classifier(self.kind, matrices={name: np.atleast_2d(array).tolist() for name, array in held.items()})

    def held_out_scores(self, values: Floats, labels: Bools, held_out: Floats, seed: int, job: Job) -> Floats:
        """Scaling is learned from the training rows too."""
        low, high = values.min(axis=0), values.max(axis=0)
        return self.fit(min_max(values, low, high), labels, seed, job).scores(min_max(held_out, low, high))


def grid(kind: Kind) -> list[Recipe]:
    """The recipes to search, the default first."""
    default = Recipe(kind, {})
    return [
        replace(default, settings=dict(zip(_GRIDS[kind], values, strict=True)))
        for values in product(*_GRIDS[kind].values())
    ]
