"""The cohort's copy-number profiles side by side."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy.stats import rankdata

from engine.assays.cfdna import genome
from engine.assays.cfdna.ensemble import column_medians
from engine.assays.cfdna.scoring.pictures import chromosome_axis
from engine.assays.cfdna.study import heat_map
from engine.assays.cfdna.study.members import FEWEST_PAIRS, Lacking, Member, of, pairs
from engine.assays.cfdna.tracks import common_keys, value_matrix
from engine.charts import build
from engine.charts.shapes import Chart
from engine.core.arrays import Floats, Ints
from engine.core.jobs import Job
from engine.domain.document import Section, Table, Value, shown
from engine.domain.sample_info import Diagnosis
from engine.domain.specimen import SpecimenKind

_SHUFFLES = 9999


@dataclass(frozen=True)
class Profiles:
    members: list[Member]
    keys: Ints
    values: Floats  # a missing bin has the cohort's median


def profiles(members: Sequence[Member], job: Job) -> Profiles:
    tracks = {at: member.genome.bins for at, member in enumerate(members) if member.genome.bins}
    keys = common_keys(list(tracks.values())) if len(tracks) >= 4 else np.empty(0, dtype=np.int32)
    keys = keys[genome.autosomal(keys)]
    if len(keys) < 20:
        raise Lacking("Needs copy-number bins of at least 4 samples.")
    values = value_matrix(list(tracks.values()), keys, job)
    return Profiles(
        [members[at] for at in tracks], keys, np.where(np.isnan(values), column_medians(values), values).astype(float)
    )


def patient_correlation(cohort: Profiles) -> Section:
    matched = pairs(
        of(cohort.members, SpecimenKind.URINE, Diagnosis.CANCER),
        of(cohort.members, SpecimenKind.TISSUE, Diagnosis.CANCER),
    )
    if len(matched) < FEWEST_PAIRS:
        raise Lacking(
            f"Needs {FEWEST_PAIRS} cancer patients with copy number of both urine and tissue "
            "(columns patient and specimen)."
        )
    ranks = rankdata(
        cohort.values[[cohort.members.index(member) for side in zip(*matched, strict=True) for member in side]], axis=1
    )
    with np.errstate(invalid="ignore"):
        rho = np.nan_to_num(np.corrcoef(ranks)[: len(matched), len(matched) :])
    own = np.eye(len(matched), dtype=bool)
    # The correlations share samples, so they are not independent; shuffling the pairing needs no such assumption.
    shuffled = np.random.default_rng(0).permuted(np.tile(np.arange(len(matched)), (_SHUFFLES, 1)), axis=1)
    p = (1 + np.sum(rho[np.arange(len(matched)), shuffled].mean(axis=1) >= rho[own].mean() - 1e-12)) / (1 + _SHUFFLES)
    groups = {"Same patient": rho[own], "Different patients": rho[~own]}
    rows: list[tuple[Value, ...]] = [(name, len(values), float(np.median(values))) for name, values in groups.items()]
    return Section(
        "Within and between patients",
        "Spearman correlation of a urine sample's copy number with a tumour's.",
        [("Same against different patients", f"p = {shown(float(p))}, from {_SHUFFLES:,} shuffles of the pairing")],
        [build.box_chart("Urine against tissue", "Spearman correlation", groups)],
        [Table("Correlation of copy number", ("Pairs", "Count", "Median correlation"), rows)],
    )


def overview(cohort: Profiles, column: str, with_umap: bool, seed: int) -> Section:
    groups = [member.column(column) or "Not given" for member in cohort.members]
    left, weights, _ = np.linalg.svd(cohort.values - cohort.values.mean(axis=0), full_matrices=False)
    components = left * weights
    x, y = (f"PC{n + 1} ({weights[n] ** 2 / max((weights**2).sum(), 1e-12):.0%})" for n in (0, 1))
    charts = [build.scatter_chart(f"PCA, by {column}", x, y, components[:, 0], components[:, 1], groups)]
    facts = [("Colours", f"The sample sheet has no column “{column}”.")] if set(groups) == {"Not given"} else []
    if not with_umap:
        facts.append(("UMAP", "Not asked for."))
    else:
        try:
            from umap import UMAP

            placed = UMAP(
                n_neighbors=min(15, len(groups) - 1), init="random", random_state=seed, n_jobs=1
            ).fit_transform(components[:, :50])
            charts.append(
                build.scatter_chart(f"UMAP, by {column}", "UMAP 1", "UMAP 2", placed[:, 0], placed[:, 1], groups)
            )
        except ImportError:
            facts.append(("UMAP", "Needs the optional umap extra, which the bundle leaves out."))
    rows: list[tuple[Value, ...]] = [
        (m.genome.id, group, float(a), float(b))
        for m, group, (a, b) in zip(cohort.members, groups, components[:, :2], strict=True)
    ]
    table = Table("Principal components", ("Sample", column, "PC1", "PC2"), rows, shown=0)
    return Section(
        "Copy number across the cohort",
        facts=facts,
        charts=[*charts, _heat_map(cohort, groups, column)],
        tables=[table],
    )


def _heat_map(cohort: Profiles, groups: Sequence[str], column: str) -> Chart:
    cells, firsts = heat_map.averaged(cohort.values)
    edges = np.searchsorted(
        genome.split_keys(cohort.keys[firsts], genome.BIN)[0], np.arange(genome.AUTOSOMES + 1)
    ).astype(float)
    x = chromosome_axis(edges[:-1], edges[1:])
    chart = heat_map.grouped(cells, groups, cohort.values.std(axis=1), column, x, "log2 ratio", 0.4)
    borders = (build.upright(float(edge), chart.y, tone="grid") for edge in edges[1:-1])
    return replace(
        chart, lines=(*chart.lines, *borders), caption="A row a sample, the most altered first in each group."
    )
