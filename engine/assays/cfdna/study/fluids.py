"""Does urine carry the tumour's signal? Against plasma, and against the tumour's own tissue."""

from collections.abc import Callable, Iterable, Sequence, Set
from dataclasses import replace

import numpy as np

from engine.assays.cfdna.ensemble import column_medians
from engine.assays.cfdna.study.members import FEWEST_PAIRS, Lacking, Member, of, once_each, pairs, windows, with_windows
from engine.assays.cfdna.study.stages import MIBC, NMIBC, invasion
from engine.assays.cfdna.tracks import common_keys, value_matrix
from engine.assays.cfdna.training.discovery import Discovery
from engine.charts import build
from engine.core.arrays import Floats, Ints
from engine.core.jobs import Job
from engine.domain.document import Section, Table, Value, shown
from engine.domain.sample_info import Diagnosis, patient_of
from engine.domain.specimen import SpecimenKind
from engine.stats.compare import rank_sum_p, signed_rank_p

_COMPARED_WINDOWS = 100_000


def _cosine(first: Floats, second: Floats) -> float | None:
    both = ~np.isnan(first + second)
    a, b = first[both].astype(float), second[both].astype(float)
    return float(a @ b / np.sqrt((a @ a) * (b @ b))) if a.any() and b.any() else None


def _similarity_to_tissue(members: Sequence[Member], job: Job) -> Callable[[Member], float | None]:
    tissues = windows(of(members, SpecimenKind.TISSUE, Diagnosis.CANCER))
    keys: Ints = common_keys(tissues) if tissues else np.empty(0, dtype=np.int32)
    keys = keys[:: 1 + len(keys) // _COMPARED_WINDOWS]
    profile = np.nanmean(value_matrix(tissues, keys, job), axis=0) if keys.size else keys.astype(float)
    return lambda member: _cosine(member.genome.windows.at(keys), profile) if member.genome.windows else None


def urine_against_plasma(members: Sequence[Member], blacklist: Sequence[tuple[int, int]], job: Job) -> Section:
    matched = pairs(
        of(members, SpecimenKind.URINE, Diagnosis.CANCER), of(members, SpecimenKind.PLASMA, Diagnosis.CANCER)
    )
    if len(matched) < FEWEST_PAIRS:
        raise Lacking(
            f"Needs {FEWEST_PAIRS} cancer patients with both a urine and a plasma sample "
            "(columns patient and specimen)."
        )
    measures: dict[str, Callable[[Member], float | None]] = {
        "Tumour fraction": lambda member: member.genome.measure("tumour_fraction", member.info),
        "Global methylation": lambda member: member.genome.global_methylation(member.info, blacklist),
        "Cosine similarity to tissue": _similarity_to_tissue(members, job),
    }
    charts, lacking = [], []
    rows: list[tuple[Value, ...]] = []
    for name, measure in measures.items():
        job.check()
        values = np.array([[measure(member) for member in pair] for pair in matched], dtype=float)
        urine, plasma = values[~np.isnan(values).any(axis=1)].T
        if len(urine) < FEWEST_PAIRS:
            lacking.append((name, f"Known for fewer than {FEWEST_PAIRS} pairs."))
            continue
        p = signed_rank_p(urine, plasma)
        rows.append((name, len(urine), float(np.median(urine)), float(np.median(plasma)), p))
        charts.append(build.box_chart(name, name, {"Urine": urine, "Plasma": plasma}, f"Signed-rank p = {shown(p)}."))
    table = Table(
        "Urine against plasma", ("Measure", "Pairs", "Median, urine", "Median, plasma", "Signed-rank p"), rows
    )
    return Section("Urine against plasma", "Matched samples of patients with cancer.", lacking, charts, [table])


def methylation_by_invasion(members: Sequence[Member], blacklist: Sequence[tuple[int, int]], job: Job) -> Section:
    def measured(specimen: SpecimenKind) -> dict[str, tuple[str, float]]:
        found = {}
        for member in once_each([each for each in of(members, specimen, Diagnosis.CANCER) if invasion(each.info)]):
            job.check()
            if (level := member.genome.global_methylation(member.info, blacklist)) is not None:
                found[patient_of(member.info)] = invasion(member.info), level
        return found

    def divided(found: Iterable[tuple[str, float]]) -> dict[str, list[float]]:
        """Empty if either group is too small."""
        listed = list(found)
        groups = {name: [level for group, level in listed if group == name] for name in (NMIBC, MIBC)}
        return groups if min(map(len, groups.values())) >= FEWEST_PAIRS else {}

    urine, plasma = measured(SpecimenKind.URINE), measured(SpecimenKind.PLASMA)
    both = sorted(urine.keys() & plasma.keys())
    # The same patients in both fluids, or the one with more samples would win by its numbers.
    fluids = {"Urine": divided(urine[each] for each in both), "Plasma": divided(plasma[each] for each in both)}
    text, facts = f"The {len(both)} cancer patients with both urine and plasma.", []
    if not all(fluids.values()):
        fluids, text = {"Urine": divided(urine.values())}, "One urine sample of each cancer patient."
        facts = [("Plasma", f"Needs {FEWEST_PAIRS} NMIBC and {FEWEST_PAIRS} MIBC patients with both fluids.")]
    if not fluids["Urine"]:
        raise Lacking(
            f"Needs the global methylation of urine from {FEWEST_PAIRS} NMIBC and {FEWEST_PAIRS} MIBC patients "
            "(column stage)."
        )
    axis = build.number_axis(
        "Global methylation", (level for groups in fluids.values() for own in groups.values() for level in own)
    )
    charts = []
    rows: list[tuple[Value, ...]] = []
    for fluid, groups in fluids.items():
        p = rank_sum_p(*groups.values())
        charts.append(replace(build.box_chart(fluid, axis.label, groups, f"Rank-sum p = {shown(p)}."), x=axis))
        rows += [(fluid, name, len(own), float(np.median(own)), p) for name, own in groups.items()]
    table = Table("Global methylation", ("Specimen", "Stage", "Patients", "Median", "Rank-sum p"), rows)
    return Section(
        "Global methylation by stage", f"{text} NMIBC is Ta, Tis or T1; MIBC is T2 or more.", facts, charts, [table]
    )


def concordance(members: Sequence[Member], discovery: Discovery, choosers: Set[str], job: Job) -> Section:
    matched = pairs(
        *(
            with_windows(of(members, specimen, Diagnosis.CANCER))
            for specimen in (SpecimenKind.URINE, SpecimenKind.TISSUE)
        )
    )
    if len(matched) < FEWEST_PAIRS:
        raise Lacking(
            f"Needs {FEWEST_PAIRS} cancer patients with methylation of both urine and tissue "
            "(columns patient and specimen)."
        )
    background = discovery.background.take(~np.isin(discovery.background.keys, discovery.markers.keys))
    medians, by_patient = {}, []
    for name, regions in (("Markers", discovery.markers), ("Background", background)):
        urine, tissue = (
            value_matrix(windows(side), regions.keys, job) - regions.healthy for side in zip(*matched, strict=True)
        )
        each = np.divide(urine, tissue, out=np.full_like(urine, np.nan), where=abs(tissue) > 1e-6)
        ratios = column_medians(each)
        if np.isfinite(ratios).any():
            by_patient.append(column_medians(each.T))
            medians[name] = ratios[np.isfinite(ratios)]
    rows: list[tuple[Value, ...]] = [
        (name, len(r), float(np.median(r)), float(np.mean(r > 0))) for name, r in medians.items()
    ]
    facts = []
    if len(by_patient) == 2:  # over patients, since one patient's windows move together
        at_markers, elsewhere = np.array(by_patient)[:, np.isfinite(by_patient).all(axis=0)]
        for name, level in (("0", 0 * elsewhere), ("background", elsewhere)):
            p = signed_rank_p(at_markers, level, "greater")
            facts.append((f"Markers above {name}", f"One-sided signed-rank p = {shown(p)}, over {len(level)} patients"))
    chart = build.box_chart(
        "Concordance of each window",
        "Median over pairs",
        {name: r.clip(-2, 2) for name, r in medians.items()},
        "Drawn within ±2.",
        rule=0,
    )
    reused = any(patient_of(tissue.info) in choosers for _, tissue in matched)
    return Section(
        "Tissue-urine concordance",
        f"(urine − healthy) ÷ (tissue − healthy), the median over {len(matched)} pairs. "
        "Above 0, urine moves the way the tumour does. "
        "Both share the healthy baseline's error, so background lies a little above 0 by chance."
        + (" Optimistic: these patients' samples helped to choose the markers." if reused else ""),
        facts,
        [chart],
        [Table("Concordance", ("Windows", "Count", "Median concordance", "Share above 0"), rows)],
    )
