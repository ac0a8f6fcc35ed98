"""The genes under the markers, the gene sets that they fill, and one gene by stage."""

from collections import defaultdict
from collections.abc import Mapping, Sequence

import numpy as np
from scipy.stats import hypergeom

from engine.assays.cfdna.readers.annotations import Spans
from engine.assays.cfdna.study.members import Lacking, Member, of, once_each, windows, with_windows
from engine.assays.cfdna.study.stages import stage_order
from engine.assays.cfdna.tracks import value_matrix
from engine.assays.cfdna.training.discovery import Discovery
from engine.charts import build
from engine.core.arrays import Ints
from engine.core.errors import counted
from engine.core.jobs import Job
from engine.domain.document import Section, Table, Value, shown
from engine.domain.sample_info import Diagnosis
from engine.domain.specimen import SpecimenKind
from engine.stats.compare import benjamini_hochberg, groups_p

_SET_SIZES = (5, 500)


def overlap_counts(genes: Spans, keys: Ints) -> dict[str, int]:
    """How many of the sorted windows each gene overlaps, for the genes that overlap any."""
    counts = np.searchsorted(keys, genes.last, "right") - np.searchsorted(keys, genes.first)
    found: dict[str, int] = {}
    for at in np.flatnonzero(counts).tolist():
        name = genes.names[at].upper()
        found[name] = max(found.get(name, 0), int(counts[at]))  # a gene may have a row for each transcript
    return found


def marker_genes(genes: Spans, discovery: Discovery) -> Section:
    markers = discovery.markers
    hyper, hypo = (
        overlap_counts(genes, markers.keys[side]) for side in (markers.difference > 0, markers.difference < 0)
    )
    ranked = sorted(hyper.keys() | hypo.keys(), key=lambda name: (-hyper.get(name, 0) - hypo.get(name, 0), name))
    rows: list[tuple[Value, ...]] = [(name, hyper.get(name, 0), hypo.get(name, 0)) for name in ranked]
    table = Table("Genes", ("Gene", "Hypermethylated markers", "Hypomethylated markers"), rows, shown=10)
    return Section(
        "Genes that overlap markers", facts=[("Genes", f"{len(ranked):,} of {len(set(genes.names)):,}")], tables=[table]
    )


def enrichment(genes: Spans, gene_sets: Mapping[str, set[str]], discovery: Discovery) -> Section:
    # Only a gene with a tested window could have had a marker, so only those form the background.
    universe = set(overlap_counts(genes, discovery.tested_keys))
    sets = {
        name: own
        for name, members in gene_sets.items()
        if _SET_SIZES[0] <= len(own := members & universe) <= _SET_SIZES[1]
    }
    if not sets:
        raise Lacking(
            f"No gene set has {_SET_SIZES[0]} to {_SET_SIZES[1]} genes with a tested window. "
            "Check that both files use gene symbols."
        )
    markers = discovery.markers
    rows: list[tuple[str, str, int, int, float, float]] = []
    for direction, side in (("Hyper", markers.difference > 0), ("Hypo", markers.difference < 0)):
        hits = set(overlap_counts(genes, markers.keys[side]))
        overlaps, sizes = np.array([(len(members & hits), len(members)) for members in sets.values()]).T
        p = hypergeom.sf(overlaps - 1, len(universe), sizes, len(hits))
        columns = (each.tolist() for each in (overlaps, sizes, p, benjamini_hochberg(p)))
        rows += [row for row in zip(sets, [direction] * len(sets), *columns, strict=True) if row[2]]
    rows.sort(key=lambda row: (row[4], row[0]))
    enriched = [row for row in rows if row[5] < 0.05]
    bars = {
        f"{direction}: {name}": -float(np.log10(max(fdr, 1e-300))) for name, direction, _, _, _, fdr in enriched[:10]
    }
    return Section(
        "Gene-set enrichment",
        f"Hypergeometric tests against the {len(universe):,} genes with a tested window. "
        "Long genes hold more windows, which favours sets of long genes.",
        [("Enriched at FDR < 0.05", f"{len(enriched):,} of {len(sets):,} sets, in either direction")],
        [build.bar_chart("The most enriched sets", "−log10 FDR", bars)] if bars else [],
        [Table("Gene sets", ("Gene set", "Markers", "Genes hit", "Genes in set", "p", "FDR"), rows, shown=10)],
    )


def gene_by_stage(genes: Spans, gene: str, discovery: Discovery, members: Sequence[Member], job: Job) -> Section:
    counts = overlap_counts(genes, discovery.markers.keys)
    gene = gene.strip().upper() or min(counts, key=lambda name: (-counts[name], name), default="")
    rows = [at for at, name in enumerate(genes.names) if name.upper() == gene]
    if not rows:
        raise Lacking(
            f"The gene table has no gene “{gene}”." if gene else "No gene overlaps a marker; name one to see it."
        )
    keys = discovery.markers.keys if gene in counts else discovery.tested_keys
    keys = keys[np.any([(keys >= genes.first[at]) & (keys <= genes.last[at]) for at in rows], axis=0)]
    urine = once_each(with_windows(of(members, SpecimenKind.URINE)))
    stages: dict[str, list[float]] = defaultdict(list)
    for member, values in zip(urine, value_matrix(windows(urine), keys, job), strict=True):
        stage = "Benign" if member.info.diagnosis is Diagnosis.BENIGN else member.info.stage
        if stage and np.isfinite(values).any():
            stages[stage].append(float(np.nanmean(values)))
    if len(stages.keys() - {"Benign"}) < 2:
        raise Lacking(f"Needs urine samples of two or more stages (column stage), with methylation in {gene}.")
    groups = {stage: np.array(stages[stage]) for stage in sorted(stages, key=stage_order)}
    # The markers were chosen for differing from benign urine, so a test that included it could not fail.
    p = groups_p([values for stage, values in groups.items() if stage != "Benign"])
    table: list[tuple[Value, ...]] = [
        (stage, len(values), float(np.median(values))) for stage, values in groups.items()
    ]
    caption = "The gap to benign is optimistic: the markers were chosen for it."
    return Section(
        "One gene by stage",
        f"{gene}: the mean AMF in urine of {counted(len(keys), 'marker' if gene in counts else 'tested window')}.",
        [("Difference between the cancer stages", f"Rank test p = {shown(p)}")],
        [build.box_chart(gene, "AMF", groups, caption if gene in counts else "")],
        [Table("Gene by stage", ("Stage", "Samples", "Median AMF"), table)],
    )
