"""Writes the copy-number model that labs calibrate: the part of cfdna-demo that learned from real tumours."""

from dataclasses import replace

import numpy as np

from engine.assays.cfdna.ensemble import Ensemble, MarkerWatch
from engine.assays.cfdna.training.trainer import describe_inputs, made_up_rows
from engine.domain.model import WHOLE, Evidence
from engine.workflow.assays import assay_named
from engine.workflow.models.file import BUNDLED, SUFFIX, save_model, seal
from engine.workflow.models.library import find_model


def main() -> None:
    demo = find_model("cfdna-demo")
    whole, part = demo.typed(Ensemble), demo.card.references["cnv"]
    assert whole.methylation
    # Only the windows' places and directions are kept. Those that are low in blood were chosen for rising in tumours.
    watch = MarkerWatch(whole.methylation.keys, np.where(np.array(whole.methylation.healthy) < 0.5, 1, -1).tolist())
    ensemble = Ensemble(whole.build, ("cnv",), cnv=whole.cnv, watch=watch)
    mixtures = f"{len(part.cancer)} TCGA bladder tumours, mixed by computer into blood profiles at 2% to 20%; no urine"
    reference = replace(part, origin=f"{len(part.benign)} healthy blood profiles, and {mixtures}. All held out.")
    card = replace(
        demo.card,
        name="cfdna-cnv",
        title="Copy number",
        evidence=Evidence.EXTERNAL,
        inputs=describe_inputs(ensemble),
        references={WHOLE: reference},
        source=demo.card.source.replace("; the levels are simulated.", ". They are not in the score."),
        limits=f"{demo.card.limits} Noise hides tumours, and a faint coverage wave that the references lack makes "
        "healthy profiles Positive, so run a known-negative and a known-positive control in each batch.",
        paper_claim="",
        figures=tuple((name.replace("CNV part, ", "On "), value) for name, value in demo.card.figures),
    )
    save_model(seal(assay_named("cfdna"), card, ensemble, made_up_rows(ensemble)), BUNDLED / f"{card.name}{SUFFIX}")


if __name__ == "__main__":
    main()
