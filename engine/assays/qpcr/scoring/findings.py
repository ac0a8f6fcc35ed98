"""Scoring qPCR samples with a panel."""

from collections.abc import Mapping, Sequence

import numpy as np

from engine.assays.qpcr.panel import Panel
from engine.assays.qpcr.psa import psa_facts
from engine.assays.qpcr.samples import QpcrSample, Replicates
from engine.assays.qpcr.scoring import pictures
from engine.assays.qpcr.scoring.applicability import applicability_flags
from engine.assays.qpcr.scoring.doubts import doubts
from engine.assays.qpcr.scoring.quality import Quality
from engine.core.errors import listed
from engine.core.jobs import Job
from engine.core.options import Choices
from engine.domain.finding import Finding
from engine.domain.model import Evidence, Model
from engine.domain.sample_info import SampleInfo

_CHUNK = 100


def assess(
    samples: Sequence[QpcrSample], infos: Mapping[str, SampleInfo], model: Model, limits: Choices, job: Job
) -> list[Finding]:
    panel = model.typed(Panel)
    names, usual = panel.names, [marker.name for marker in panel.markers if marker.usually_detected]
    maps = {run: pictures.plate_map(run) for run in {run for sample in samples for run in sample.runs}}
    findings = []
    for start in range(0, len(samples), _CHUNK):
        job.step(start / len(samples))
        chunk = samples[start : start + _CHUNK]
        complete = [sample for sample in chunk if all(name in sample.values for name in names)]
        values = np.array([[sample.values[name] for name in names] for sample in complete]).reshape(-1, len(names))
        shares, typical = panel.contributions(values)
        scored = dict(zip(complete, zip(panel.scores(values).tolist(), shares.tolist(), strict=True), strict=True))
        for sample in chunk:
            quality = Quality(sample, names, limits, usual)
            flags = (*quality.flags, *applicability_flags(sample, panel, limits))
            blocked = any(flag.effect.blocks for flag in flags)
            score, parts = scored.get(sample, (None, []))
            unit = "Normalised expression" if sample.normalised else "−ΔCt"
            simulated = model.card.evidence is Evidence.SIMULATED
            charts = (
                [pictures.marker_chart(panel, sample.values, unit, simulated)]
                if set(names) & set(sample.values)
                else []
            )
            charts += [pictures.with_own_wells(chart, run, sample.id) for run in sample.runs if (chart := maps[run])]
            findings.append(
                Finding(
                    sample=sample.id,
                    sources=sample.sources,
                    companions=sample.companions,
                    score=score,
                    flags=flags,
                    doubts=() if blocked else tuple(doubts(sample, panel, limits)),
                    checks=tuple(quality.checks),
                    features={
                        name: sample.values[name] for name in [*names, *sorted(sample.values)] if name in sample.values
                    },
                    unit=unit,
                    remarks={}
                    if sample.normalised
                    else {name: _wells(replicates) for name, replicates in sample.markers.items()},
                    contributions=dict(zip(names, parts, strict=False)),
                    baseline=f"The bars add up to the change from {typical:.2f}, the score of a typical benign sample.",
                    pictures=tuple(charts),
                    facts=psa_facts(infos[sample.id]),
                    adjustments=sample.adjustments,
                )
            )
    return findings


def _wells(replicates: Replicates) -> str:
    where = listed([well.position for well in replicates.wells if well.position], 3)
    return (f"Ct {replicates.ct:.2f}" if replicates.cts else "Not detected") + (f" in {where}" if where else "")
