"""The cohort's methylation: at the markers, and where it varies most."""

from collections.abc import Sequence, Set
from dataclasses import replace

import numpy as np

from engine.assays.cfdna import genome
from engine.assays.cfdna.study import heat_map
from engine.assays.cfdna.study.members import FEWEST_PAIRS, Lacking, Member, of, once_each, windows, with_windows
from engine.assays.cfdna.tracks import BLOCK, Track, used_blocks, value_matrix
from engine.assays.cfdna.training.discovery import Discovery, moments
from engine.charts import build
from engine.charts.shapes import Axis
from engine.core.arrays import Floats, Ints
from engine.core.errors import counted
from engine.core.jobs import Job
from engine.domain.document import Section, Table, Value, shown
from engine.domain.sample_info import Diagnosis, patient_of
from engine.domain.specimen import SpecimenKind
from engine.stats.compare import rank_sum_p

MOST_VARIABLE = 5000
_PRESENT = 0.8  # a variance from a few samples is often large by chance
_FEWEST_SAMPLES = 4
_TISSUE, _CANCER, _BENIGN = "Tumour tissue", "Urine, cancer", "Urine, benign"


def _mean_amf(members: Sequence[Member], keys: Ints, job: Job) -> Floats:
    """Of each sample that has any of these windows."""
    values = value_matrix(windows(members), keys, job)
    means: Floats = np.nanmean(values[np.isfinite(values).any(axis=1)], axis=1, dtype=float)
    return means


def marker_levels(members: Sequence[Member], discovery: Discovery, choosers: Set[str], job: Job) -> Section:
    """`choosers` are the patients whose samples chose the markers."""
    markers = discovery.markers
    if not len(markers.keys):
        raise Lacking("Needs markers, and discovery found none.")
    groups = {_TISSUE: once_each(with_windows(of(members, SpecimenKind.TISSUE, Diagnosis.CANCER)))}
    for name, diagnosis in ((_CANCER, Diagnosis.CANCER), (_BENIGN, Diagnosis.BENIGN)):
        urine = once_each(with_windows(of(members, SpecimenKind.URINE, diagnosis)))
        others = [member for member in urine if patient_of(member.info) not in choosers]
        groups[name] = others if len(others) >= FEWEST_PAIRS else urine
    reused = [name for name, own in groups.items() if any(patient_of(member.info) in choosers for member in own)]
    charts = []
    rows: list[tuple[Value, ...]] = []
    for kind, side in (("Hypermethylated", markers.difference > 0), ("Hypomethylated", markers.difference < 0)):
        levels = {
            name: means for name, own in groups.items() if (means := _mean_amf(own, markers.keys[side], job)).size
        }
        p = rank_sum_p(levels[_CANCER], levels[_BENIGN]) if {_CANCER, _BENIGN} <= levels.keys() else None
        caption = "" if p is None else f"Cancer against benign urine: rank-sum p = {shown(p)}."
        if levels:
            charts.append(build.box_chart(f"{kind}, {counted(int(side.sum()), 'marker')}", "Mean AMF", levels, caption))
        rows += [
            (kind, name, len(means), float(np.median(means)), p if name == _CANCER else None)
            for name, means in levels.items()
        ]
    facts = [(name, "Optimistic: these patients' samples helped to choose the markers.") for name in reused]
    facts += [(name, "Needs such samples with methylation.") for name, own in groups.items() if not own]
    return Section(
        "The markers in tissue and urine",
        "Each patient's mean AMF over the markers. Urine is from patients who had no part in choosing them, "
        f"where there are {FEWEST_PAIRS} or more.",
        facts,
        charts,
        [Table("Marker AMF", ("Markers", "Samples", "Patients", "Median", "p against benign urine"), rows)],
    )


def most_variable(tracks: Sequence[Track], blacklist: Sequence[tuple[int, int]], count: int, job: Job) -> Ints:
    """The autosomal windows with the largest variance, in the order of the genome."""

    def strongest(keys: Ints, variance: Floats) -> tuple[Ints, Floats]:
        kept = np.argsort(-variance, kind="stable")[:count]
        return keys[kept], variance[kept]

    def of_block(block: int) -> tuple[Ints, Floats]:
        sums = moments(tracks, block)
        present = np.flatnonzero(sums[0] >= max(2, _PRESENT * len(tracks)))
        keys = (present + block * BLOCK).astype(np.int32)
        kept = ~genome.within_spans(keys, blacklist) & genome.autosomal(keys)
        samples, total, squares = sums[:, present[kept]]
        return strongest(keys[kept], (squares - total**2 / samples) / (samples - 1))

    keys, variances = zip(*job.map(of_block, used_blocks(tracks) or [0]), strict=True)
    return np.sort(strongest(np.concatenate(keys), np.concatenate(variances))[0])


def variable_windows(
    test_set: Sequence[Member], column: str, blacklist: Sequence[tuple[int, int]], job: Job
) -> Section:
    members = with_windows(of(test_set, SpecimenKind.URINE))
    if len(members) < _FEWEST_SAMPLES:
        raise Lacking(f"Needs methylation of {_FEWEST_SAMPLES} urine samples with set = test.")
    keys = most_variable(windows(members), blacklist, MOST_VARIABLE, job)
    if len(keys) < 2:
        raise Lacking(f"Needs autosomal windows that {_PRESENT:.0%} of the test set's samples have.")
    values = value_matrix(windows(members), keys, job).astype(float)
    centred = np.nan_to_num(values - np.nanmean(values, axis=0))
    # Along the first principal component, windows that move together lie together, and so can be averaged.
    loadings = np.linalg.svd(centred, full_matrices=False)[2][0]
    # Its sign is arbitrary. Tumours lie far to one side, so that side comes first.
    loadings *= 1 if ((centred @ loadings) ** 3).sum() >= 0 else -1
    cells, _ = heat_map.averaged(centred[:, np.argsort(-loadings, kind="stable")])
    groups = [member.column(column) or "Not given" for member in members]
    x = Axis("Windows, along their first principal component", 0, cells.shape[1])
    chart = heat_map.grouped(cells, groups, centred @ loadings, column, x, "AMF − the window's mean", 0.25)
    caption = "A row a sample. Neighbouring windows are averaged, and a missing one is drawn at its mean."
    return Section(
        "Methylation across the test set",
        f"The {len(keys):,} autosomal windows that vary most among {len(members)} urine samples, "
        "chosen without the diagnoses.",
        charts=[replace(chart, caption=caption)],
    )
