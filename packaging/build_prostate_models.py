"""Writes the two simulated qPCR models. `make resources` runs it."""

import numpy as np
from simulated_prostate import BENIGN, CANCER, MARKERS, simulate

from engine.assays.qpcr.markers import BASELINE_PANEL, PAPER_PANEL
from engine.assays.qpcr.panel import CUTOFF
from engine.assays.qpcr.samples import UNDETECTED_CT
from engine.assays.qpcr.training.selection import Data, fit_panel, made_up_rows, tune
from engine.assays.qpcr.training.trainer import CUTOFF_ORIGIN
from engine.core.jobs import UNWATCHED
from engine.domain.model import WHOLE, Evidence, ModelCard, Population, measured_reference
from engine.workflow.assays import assay_named
from engine.workflow.models.file import BUNDLED, SUFFIX, save_model, seal

SEED = 1
PANELS = {
    "prostate-demo": ("Nine-marker panel (demo)", PAPER_PANEL),
    "prostate-baseline-demo": ("Three-marker baseline (demo)", BASELINE_PANEL),
}


def patients(times: int, random: np.random.Generator) -> Data:
    cancer = np.tile(np.arange(CANCER + BENIGN) < CANCER, times)
    reference, values = simulate(cancer, random)
    values = np.where(np.isnan(values), reference[:, None] - UNDETECTED_CT, values)
    return Data(list(MARKERS), values, cancer, np.arange(len(cancer)).astype(str))


def main() -> None:
    random = np.random.default_rng(SEED)
    training, unseen = patients(4, random), patients(1, random)
    for name, (title, markers) in PANELS.items():
        data = training.markers(list(markers))
        panel = fit_panel(tune("boosting", data, SEED, UNWATCHED), data, True, SEED, UNWATCHED)
        scores = panel.scores(unseen.markers(list(markers)).values).round(4)
        origin = f"{CANCER} cancer and {BENIGN} benign simulated patients that the model had not seen."
        card = ModelCard(
            name=name,
            title=title,
            version="1",
            assay="qpcr",
            evidence=Evidence.SIMULATED,
            population=Population(men_only=True),
            inputs=markers,
            references={WHOLE: measured_reference(unseen.labels, scores, None, CUTOFF, CUTOFF_ORIGIN, origin)},
            source=f"Gradient boosting on {len(data.labels)} patients simulated from the "
            "marker directions in “Prostate "
            "cancer diagnosis using sensitive and sophisticated machine learning classifiers based on "
            "non-invasive urinary RNA biomarkers” (PCASSO).",
            limits="The paper publishes neither weights nor data. "
            "This model's Ct scale is invented, so its score for a "
            "real sample means nothing until a lab validates it.",
            paper_claim="AUC 0.99 on a 75/25 split; accuracy 0.912 by K-fold and 0.890 by leave-one-out."
            if markers == PAPER_PANEL
            else "",
        )
        save_model(seal(assay_named("qpcr"), card, panel, made_up_rows(panel)), BUNDLED / f"{name}{SUFFIX}")
        print(name, card.reference.auc)


if __name__ == "__main__":
    main()
