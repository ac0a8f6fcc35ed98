"""Scoring qPCR samples with a panel."""

from collections.abc import Mapping, Sequence

import numpy as np

from engine.assays.qpcr.panel import Panel
from engine.assays.qpcr.samples import QpcrSample, Replicates
from engine.assays.qpcr.scoring import pictures
from engine.assays.qpcr.scoring.applicability import applicability_flags
from engine.assays.qpcr.scoring.doubts import doubts
from engine.assays.qpcr.scoring.quality import Quality
from engine.core.errors import listed
from engine.core.jobs import Job
from engine.core.options import Choices
from engine.domain.details import SampleInfo
from engine.domain.finding import Finding
from engine.domain.model import Evidence, Model

GREY_ZONE = (3, 10)
_CHUNK = 100


def in_grey_zone(info: SampleInfo) -> bool:
    return info.psa_value is not None and GREY_ZONE[0] <= info.psa_value <= GREY_ZONE[1]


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
                    else {name: _wells(level) for name, level in sample.markers.items()},
                    contributions=dict(zip(names, parts, strict=False)),
                    baseline=f"The bars add up to the change from {typical:.2f}, the score of a typical benign sample.",
                    pictures=tuple(charts),
                    facts=_psa(infos[sample.id]),
                    adjustments=sample.adjustments,
                )
            )
    return findings


def _wells(level: Replicates) -> str:
    where = listed([well.position for well in level.wells if well.position], 3)
    return (f"Ct {level.ct:.2f}" if level.cts else "Not detected") + (f" in {where}" if where else "")


def _psa(info: SampleInfo) -> tuple[tuple[str, str], ...]:
    if not info.psa:
        return ()
    zone = (
        ""
        if info.psa_value is None
        else f", {'in' if in_grey_zone(info) else 'outside'} the grey zone of {GREY_ZONE[0]}–{GREY_ZONE[1]}"
    )
    return (("PSA", f"{info.psa} ng/mL{zone}. It is not part of the score."),)
