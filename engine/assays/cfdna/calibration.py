"""Taking a lab's own coverage pattern out of the copy-number part, and finding its healthy methylation."""

from dataclasses import replace

import numpy as np

from engine.assays.cfdna.ensemble import Booster, Ensemble, MarkerWatch, column_medians
from engine.assays.cfdna.samples import CfdnaSample, usual_noise
from engine.assays.cfdna.tracks import value_matrix
from engine.core.arrays import Floats
from engine.core.errors import InputError
from engine.domain.cohort import Group
from engine.domain.context import Context
from engine.domain.model import WHOLE, Model

_FEWEST_FOR_A_RANGE = 10


def _cnv(model: Model) -> Booster:
    ensemble = model.typed(Ensemble)
    if ensemble.parts != ("cnv",) or not (ensemble.cnv and ensemble.cnv.arms):
        raise InputError(
            "Only a model of copy number alone, by arms, can be calibrated. "
            "Validate this one with its own baseline and cut-off."
        )
    return ensemble.cnv


def _bins(booster: Booster, group: Group[CfdnaSample]) -> Floats:
    return value_matrix([sample.bins for sample in group.samples if sample.bins], booster.wanted).astype(float)


class CnvCalibrator:
    keeps_scale = True

    def fit(self, model: Model, references: Group[CfdnaSample], context: Context) -> Ensemble:
        ensemble, booster = model.typed(Ensemble), _cnv(model)
        values = _bins(booster, references)
        if np.isnan(values).all() or not booster.arms:
            raise InputError("No benign sample has copy number in 1 Mb bins. Add ichorCNA's output.")
        deviations = values - np.array(booster.healthy)
        pattern = np.nan_to_num(column_medians(deviations - column_medians(deviations.T)[:, None]))
        arms = replace(booster.arms, lab_pattern=pattern.round(5).tolist())
        cnv = replace(booster, healthy=(np.array(booster.healthy) + pattern).round(5).tolist(), arms=arms)
        watch = ensemble.watch and _with_range(ensemble.watch, references)
        return replace(ensemble, cnv=cnv, watch=watch, noise=usual_noise(references.samples, ensemble.noise))

    def scores(self, model: Model, group: Group[CfdnaSample]) -> dict[str, Floats]:
        return {WHOLE: _cnv(model).scores(_bins(_cnv(model), group))}

    def baseline_facts(self, model: Model, references: Group[CfdnaSample]) -> list[tuple[str, str]]:
        booster, watch = _cnv(model), model.typed(Ensemble).watch
        pattern = np.std(booster.arms.lab_pattern) if booster.arms else 0
        methylation = f"No range: it takes {_FEWEST_FOR_A_RANGE} references that cover half of the marker windows"
        if watch and watch.healthy:
            methylation = f"Healthy range {watch.shown_range}. It is reported beside the call, and is not in it"
        return [
            ("The lab's coverage pattern", f"SD {pattern:.3f} in log2 ratio, taken out of every sample"),
            ("Noise", f"Median MAD {model.typed(Ensemble).noise:.3f}. A much noisier sample gets no Negative"),
            ("Marker methylation", methylation),
        ]


def _with_range(watch: MarkerWatch, references: Group[CfdnaSample]) -> MarkerWatch:
    tracks = [sample.windows for sample in references.samples if sample.windows]
    values = value_matrix(tracks, np.array(watch.keys)).astype(float)
    values = values[np.isnan(values).mean(axis=1) <= 0.5]
    if len(values) < _FEWEST_FOR_A_RANGE:
        return watch
    seen = np.isnan(values).mean(axis=0) <= 0.5
    healthy = column_medians(values[:, seen]).round(4).tolist()
    own = MarkerWatch(np.array(watch.keys)[seen].tolist(), np.array(watch.directions)[seen].tolist(), healthy)
    shifts = [own.shift(row) for row in values[:, seen]]
    return replace(own, healthy_range=(round(min(shifts), 4), round(max(shifts), 4)))
