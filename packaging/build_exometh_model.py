"""Writes the prostate model that labs calibrate. `make resources COHORT=folder` runs it.

docs/models.md says what the folder must hold.
"""

import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.linear_model import LogisticRegression

from engine.assays.qpcr.limits import DETECTION_LIMIT
from engine.assays.qpcr.panel import CUTOFF, WITH_PSA, Classifier, Clinical, MarkerRange, Panel, min_max
from engine.core.arrays import Bools, Floats, Ints
from engine.core.jobs import UNWATCHED
from engine.domain.model import WHOLE, Evidence, Model, ModelCard, Population, measured_reference
from engine.stats.auc_intervals import CROSS_VALIDATED, auc_interval
from engine.stats.crossval import cross_validate, repeated_folds
from engine.workflow.assays import assay_named
from engine.workflow.models.file import BUNDLED, SUFFIX, save_model, seal

SEED, REPEATS = 1, 20
COLUMNS = {"PCA3": "PCA3", "TMPRSS2:ERG": "TMPRSS2/ERG fusion"}
# NanoString gives every probe a count. By qPCR, PCA3 is nearly always detected, and about half of men have no fusion.
DETECTED = {"PCA3": 1.0, "TMPRSS2:ERG": 0.5}
FURTHER_MEN = (
    "On 74 further men (ExoSpec)",
    "AUC 0.84 (0.71–0.91), and 0.90 with PSA and age; PSA alone has 0.84. They are of the same group and platform, "
    "so this is no outside validation.",
)


def read_cohort(folder: Path) -> pd.DataFrame:
    values, men = (pd.read_csv(folder / f"prostate_urine_{name}.csv") for name in ("expression", "samples"))
    return values.merge(men, on="sample")


def _logistic(features: Floats, cancer: Bools) -> tuple[Floats, float]:
    """Weights on the features as they are, fitted with scikit-learn's default penalty on standardised ones."""
    mean, spread = features.mean(axis=0), features.std(axis=0)
    fitted = LogisticRegression(class_weight="balanced").fit((features - mean) / spread, cancer)
    weights = fitted.coef_[0] / spread
    return weights, float(fitted.intercept_[0] - weights @ mean)


def fit(cohort: pd.DataFrame) -> Panel:
    cancer, values = (cohort["diagnosis"] == "cancer").to_numpy(), cohort[list(COLUMNS.values())].to_numpy()

    def deciles(own: Floats) -> tuple[float, float, float]:
        low, middle, high = np.quantile(own, [0.1, 0.5, 0.9]).round(3).tolist()
        return low, middle, high

    markers = tuple(
        MarkerRange(
            name, float(own.min()), float(own.max()), deciles(own[cancer]), deciles(own[~cancer]), DETECTED[name]
        )
        for name, own in zip(COLUMNS, values.T, strict=True)
    )
    scaled = min_max(values, values.min(axis=0), values.max(axis=0))
    weights, bias = _logistic(scaled, cancer)
    psa, age = cohort["psa"].to_numpy(), cohort["age"].to_numpy()
    all_weights, all_bias = _logistic(np.column_stack([scaled, np.log(psa), age]), cancer)
    clinical = Clinical(
        all_weights[:2].tolist(),
        float(all_weights[2]),
        float(all_weights[3]),
        all_bias,
        (float(psa.min()), float(np.median(psa[~cancer])), float(psa.max())),
        (float(age.min()), float(np.median(age[~cancer])), float(age.max())),
    )
    classifier = Classifier("logistic", matrices={"weights": weights[:, None].tolist(), "bias": [[bias]]})
    return Panel(markers, classifier, False, float(DETECTION_LIMIT.default), clinical)


def build(cohort: pd.DataFrame) -> Model:
    cancer, men = (cohort["diagnosis"] == "cancer").to_numpy(), cohort["sample"].to_numpy(str)
    rows = cohort[[*COLUMNS.values(), "psa", "age"]].to_numpy()

    def learn(known: Ints, held_out: Ints) -> list[tuple[Floats, float]]:
        panel = fit(cohort.iloc[known])
        return [(panel.scores(rows[held_out, :2]), CUTOFF), (panel.scores_of_rows(rows[held_out]), CUTOFF)]

    where = f"{cancer.sum()} men with cancer of the ExoMeth cohort (NanoString, after rectal examination)"
    origin = f"Out-of-fold scores of {where}, and {(~cancer).sum()} without."
    honest = cross_validate(learn, cancer, repeated_folds(cancer, men, 5, REPEATS, SEED), UNWATCHED)
    references = {
        part: measured_reference(cancer, own.scores[own.typical].round(4), None, CUTOFF, "Set by calibration.", origin)
        for part, own in zip((WHOLE, WITH_PSA), honest, strict=True)
    }
    references = {
        part: replace(each, auc=auc_interval(each.labels, each.scores, inflation=CROSS_VALIDATED))
        for part, each in references.items()
    }
    card = ModelCard(
        name="prostate-exometh",
        title="PCA3 and TMPRSS2:ERG",
        version="1",
        assay="qpcr",
        evidence=Evidence.EXTERNAL,
        population=Population(men_only=True),
        inputs=tuple(COLUMNS),
        references=references,
        source=f"Logistic regression on the {len(men)} men of the ExoMeth cohort (Connell et al., The Prostate 2020; "
        "UEA Cancer Genetics Lab, MIT licence). Platform and collection differ from the prostate paper's: NanoString "
        "on vesicle RNA after rectal examination, and not qPCR without one.",
        limits="Two of the paper's nine markers. Its weights have not been tested on qPCR data. "
        "Cancer-free urine cannot show that a lab's assay works, so it takes the lab's own cancers to verify it.",
        figures=((f"AUC {WITH_PSA} (95% CI)", str(references[WITH_PSA].auc)), FURTHER_MEN),
    )
    made_up = np.array([[-6, -13, 0, 0], [-3, -8, 0, 0], [-6, -13, 3, 60], [-3, -8, 12, 72]])
    return seal(assay_named("qpcr"), card, fit(cohort), made_up)


if __name__ == "__main__":
    model = build(read_cohort(Path(sys.argv[1])))
    save_model(model, BUNDLED / f"{model.card.name}{SUFFIX}")
    for part, reference in model.card.references.items():
        print(part, reference.auc)
