"""Joining a sample's files by its ID."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from engine.assays.cfdna.ensemble import noise_of
from engine.assays.cfdna.genome import within_spans
from engine.assays.cfdna.pairing import paired
from engine.assays.cfdna.readings import FeatureFile, GenomeValues, SampleFeatures
from engine.assays.cfdna.sheet_fields import stated
from engine.assays.cfdna.tracks import Track
from engine.core.errors import InputError, Question, listed
from engine.domain.reading import Reading
from engine.domain.sample import Measured, Sample
from engine.domain.sample_info import SampleInfo

GENOME_WIDE = 1_000_000  # with fewer windows than this, their mean is the markers' and not the genome's
_FEWEST_BINS_FOR_NOISE = 20
_MEASURES = ("windows", "bins", "conversion", "tumour_fraction", "mad", "odd_size")


@dataclass(frozen=True, kw_only=True, eq=False)
class CfdnaSample(Sample, GenomeValues):
    adjustments: tuple[str, ...] = ()
    stored_methylation: float | None = None  # of the whole genome, whose windows the record does not keep

    def fingerprint_values(self) -> list[float]:
        track = self.bins or self.windows
        return [] if track is None else track.values.read(0, min(200, track.values.length)).tolist()

    @cached_property
    def noise(self) -> float | None:
        """Of its own bins, in log2 ratio."""
        if self.bins is None or self.bins.count < _FEWEST_BINS_FOR_NOISE:
            return None
        values = self.bins.values.read().astype(float)
        return float(noise_of(values[None, ~np.isnan(values)])[0])

    @property
    def covariates(self) -> dict[str, float]:
        return {} if self.noise is None else {"noise": self.noise}

    def measure(self, name: str, info: SampleInfo) -> float | None:
        """Conversion, tumour fraction or MAD: the pipeline's own figure, else the sample sheet's."""
        own: float | None = getattr(self, name)
        return stated(info, name) if own is None else own

    def global_methylation(self, info: SampleInfo, blacklist: Sequence[tuple[int, int]]) -> float | None:
        own = self.genome_wide_methylation(blacklist)
        return stated(info, "global_methylation") if own is None else own

    def genome_wide_methylation(self, blacklist: Sequence[tuple[int, int]]) -> float | None:
        if self.windows is None or self.windows.keys.length < GENOME_WIDE:
            return self.stored_methylation
        values = self.windows.values.read()
        return float(
            (values[~within_spans(self.windows.keys.read(), blacklist)] if blacklist else values).mean(dtype=float)
        )


def usual_noise(samples: Sequence[CfdnaSample], otherwise: float) -> float:
    known = [sample.noise for sample in samples if sample.noise is not None]
    return round(float(np.median(known)), 4) if known else otherwise


def _agree(first: Any, second: Any) -> bool:
    """A pipeline writes the same data twice, once rounded."""
    if not isinstance(first, Track):
        return bool(abs(first - second) < 1e-3)
    return np.array_equal(first.keys.read(), second.keys.read()) and np.allclose(
        first.values.read(), second.values.read(), rtol=0, atol=1e-3
    )


def join_samples(readings: Sequence[Reading], answers: Mapping[str, str]) -> Measured[CfdnaSample]:
    entries: dict[str, list[tuple[FeatureFile, SampleFeatures]]] = defaultdict(list)
    for sample, reading, entry in paired(readings, answers):
        entries[sample].append((reading, entry))
    genomes = []
    clashes: dict[tuple[FeatureFile, ...], list[str]] = defaultdict(list)
    for sample, own in entries.items():
        own.sort(key=lambda pair: pair[0].key, reverse=True)  # so that the order of dropping never matters
        chosen: dict[str, Any] = {}
        adjustments = [
            f"{reading.title} (“{entry.sample}”) was paired with this sample."
            for reading, entry in own
            if entry.sample != sample
        ]
        for name in _MEASURES:
            versions = [(reading, entry) for reading, entry in own if getattr(entry, name) is not None]
            if any(not _agree(getattr(versions[0][1], name), getattr(other, name)) for _, other in versions[1:]):
                rivals = tuple(reading for reading, _ in versions)
                versions = [pair for pair in versions if pair[0].key == answers.get(_clash_key(rivals))]
                if len(versions) != 1:
                    clashes[rivals].append(sample)
                    break
                adjustments.append(f"Measured twice: {versions[0][0].title} counts.")
            if versions:
                entry = versions[0][1]
                chosen[name] = getattr(entry, name)
                if name == "windows":
                    chosen |= {"methylated": entry.methylated, "unmethylated": entry.unmethylated}
        else:
            sources = tuple(dict.fromkeys(reading.file for reading, _ in own))
            genomes.append(
                CfdnaSample(id=sample, sources=sources, adjustments=tuple(dict.fromkeys(adjustments)), **chosen)
            )
    problems: list[InputError] = [
        Question(
            f"{listed(samples)}: {' and '.join(_titles(rivals).values())} give different "
            "values. Which counts? Use only one.",
            _clash_key(rivals),
            _titles(rivals),
        )
        for rivals, samples in clashes.items()
    ]
    lone = [g.id for g in genomes if g.windows and not g.bins], [g.id for g in genomes if g.bins and not g.windows]
    notes = [
        f"Methylation only: {listed(lone[0], 3)}. Copy number only: {listed(lone[1], 3)}. "
        "If these belong together, pair their files."
    ]
    return Measured(genomes, problems, notes=notes if all(lone) else [])


def _titles(rivals: Sequence[Reading]) -> dict[str, str]:
    alike = len({reading.title for reading in rivals}) < len(rivals)
    return {r.key: f"{r.title} in {Path(r.file.path).parent}" if alike else r.title for r in rivals}


def _clash_key(rivals: Sequence[Reading]) -> str:
    return "features:" + "+".join(sorted(reading.key for reading in rivals))
