"""Scoring qPCR samples with a panel."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from engine.assays.qpcr.panel import WITH_PSA, Panel
from engine.assays.qpcr.psa import psa_and_age, psa_facts
from engine.assays.qpcr.samples import UNDETECTED_CT, QpcrSample, Replicates
from engine.assays.qpcr.scoring import pictures
from engine.assays.qpcr.scoring.applicability import applicability_flags
from engine.assays.qpcr.scoring.doubts import doubts
from engine.assays.qpcr.scoring.quality import Quality
from engine.charts.shapes import Chart
from engine.core.arrays import Floats
from engine.core.errors import listed
from engine.core.jobs import Job
from engine.core.options import Choices
from engine.domain.finding import Effect, Finding, Flag, Replicate
from engine.domain.model import WHOLE, Model, ModelCard
from engine.domain.sample_info import SampleInfo

_CHUNK = 100
_MOST_WELLS = 6


@dataclass(frozen=True)
class _Scored:
    panel: Panel  # the one that gave the score
    part: str = WHOLE
    score: float | None = None
    contributions: dict[str, float] = field(default_factory=dict)
    typical: float = 0
    marker_score: float | None = None


def assess(
    samples: Sequence[QpcrSample], infos: Mapping[str, SampleInfo], model: Model, limits: Choices, job: Job
) -> list[Finding]:
    panel = model.typed(Panel)
    names = panel.names
    maps = {run: pictures.plate_map(run) for run in {run for sample in samples for run in sample.runs}}
    findings = []
    for start in range(0, len(samples), _CHUNK):
        job.step(start / len(samples))
        chunk = samples[start : start + _CHUNK]
        complete = [sample for sample in chunk if all(name in sample.values for name in names)]
        values = np.array([panel.inputs(sample) for sample in complete]).reshape(-1, len(names))
        shares, typical = panel.contributions(values)
        scored = {
            sample: _Scored(panel, WHOLE, score, dict(zip(names, own, strict=True)), typical)
            for sample, score, own in zip(complete, panel.scores(values).tolist(), shares.tolist(), strict=True)
        }
        for sample, row in zip(complete, values, strict=True):
            if WITH_PSA in model.card.references and (known := psa_and_age(infos[sample.id])):
                scored[sample] = _with_psa(panel, row, *known)
        for sample in chunk:
            plates = [pictures.with_own_wells(chart, run, sample.id) for run in sample.runs if (chart := maps[run])]
            own = scored.get(sample, _Scored(panel))
            findings.append(_finding(sample, infos[sample.id], own, model.card, limits, plates))
    return findings


def _with_psa(panel: Panel, values: Floats, psa: float, age: float) -> _Scored:
    """The markers move first from a typical benign man's to this one's, then his PSA, then his age."""
    assert panel.clinical
    usual_psa, usual_age = panel.clinical.psa_range[1], panel.clinical.age_range[1]
    steps = [panel.with_clinical(*each) for each in ((usual_psa, usual_age), (psa, usual_age), (psa, age))]
    shares, typical = steps[0].contributions(values[None])
    by_markers, by_psa, score = (float(step.scores(values[None])[0]) for step in steps)
    parts = dict(zip(panel.names, shares[0].tolist(), strict=True)) | {
        "PSA": by_psa - by_markers,
        "Age": score - by_psa,
    }
    return _Scored(steps[-1], WITH_PSA, score, parts, typical, float(panel.scores(values[None])[0]))


def _finding(
    sample: QpcrSample, info: SampleInfo, scored: _Scored, card: ModelCard, limits: Choices, plates: Sequence[Chart]
) -> Finding:
    panel = scored.panel
    usual = [marker.name for marker in panel.markers if marker.usually_detected]
    quality = Quality(sample, panel.names, limits, usual, panel.ct_of(UNDETECTED_CT))
    flags = [*quality.flags, *applicability_flags(sample, panel, card, limits)]
    if scored.score is not None and scored.part not in card.references:
        flags.append(
            Flag("input_missing", "The model needs PSA and age. Add them to the sample sheet.", Effect.INVALID)
        )
    if WITH_PSA in card.references and any(fault.column == "psa" for fault in info.faults):
        message = "The score would use PSA, and it cannot be read. Correct it, or leave it empty."
        flags.append(Flag("details_in_doubt", message, Effect.NO_CALL))
    blocked = any(flag.effect.blocks for flag in flags)
    unit = "Normalised expression" if sample.normalised else "−ΔCt"
    inputs = {name: panel.value_of(sample, name) for name in panel.names if name in sample.values}
    charts = [pictures.marker_chart(panel, inputs, unit, card)] if inputs else []
    return Finding(
        sample=sample.id,
        sources=sample.sources,
        companions=sample.companions,
        score=scored.score,
        part=scored.part,
        marker_score=scored.marker_score,
        flags=tuple(flags),
        doubts=() if blocked else tuple(doubts(sample, panel, limits)),
        checks=tuple(quality.checks),
        features=inputs | {name: sample.values[name] for name in sorted(sample.values) if name not in inputs},
        unit=unit,
        remarks={} if sample.normalised else {name: _wells(replicates) for name, replicates in sample.markers.items()},
        contributions=scored.contributions,
        baseline=f"The bars add up to the change from {scored.typical:.2f}, the score of a typical benign sample.",
        starts_from=scored.typical,
        replicates=_replicates(sample),
        pictures=(*charts, *plates),
        facts=psa_facts(info, scored.part == WITH_PSA),
        adjustments=sample.adjustments,
    )


def _replicates(sample: QpcrSample) -> tuple[Replicate, ...]:
    used = [*sample.markers.values(), *(each for own in sample.references.values() for each in own.values())]
    counting = {(each.plate, each.target) for each in used}
    return tuple(
        each
        if each.left_out or (run.plate, each.target) in counting
        else replace(each, left_out="another plate's counts")
        for run in sample.runs
        for each in run.readings.get(sample.id, ())
    )


def _wells(replicates: Replicates) -> str:
    mean, wells = f"Ct {replicates.ct:.2f}" if replicates.cts else "Not detected", replicates.wells
    if len(wells) == 1 or not replicates.cts:
        return mean + (f" in {where}" if (where := listed([w.position for w in wells if w.position], 3)) else "")
    each = [f"{well.position or ''} {f'{well.ct:.2f}' if well.ct else 'no Ct'}".strip() for well in wells]
    return f"{mean} ({', '.join(each[:_MOST_WELLS])}{', …' * (len(each) > _MOST_WELLS)})"
