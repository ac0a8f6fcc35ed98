"""What a model's scores go with in the cohort."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from engine.assays.cfdna.ensemble import PART_NAMES
from engine.assays.cfdna.sheet_fields import mutation_word
from engine.assays.cfdna.study.members import FEWEST_PAIRS, Lacking, once_each
from engine.assays.cfdna.study.stages import MIBC, NMIBC, invasion, stage_order
from engine.charts import build
from engine.core.arrays import Floats
from engine.core.errors import counted
from engine.domain.document import Section, Table, Value, shown
from engine.domain.result import Result
from engine.domain.sample_info import Diagnosis, SampleInfo, patient_of
from engine.stats.auc_intervals import auc_interval
from engine.stats.compare import groups_p

_DIVISIONS: dict[str, Callable[[SampleInfo], str]] = {
    "stage": lambda info: info.stage,
    "grade": lambda info: info.grade,
    "mutation": mutation_word,
    "age": lambda info: "" if info.years is None else "under 65" if info.years < 65 else "65 and over",
    "sex": lambda info: info.patient.sex,
}
_ALL = "All cancers"
_CURVES = {_ALL: ("ink", 3.2), NMIBC: ("sky", 1.8), MIBC: ("cancer", 1.0)}  # ever thinner, as they often coincide


def roc_by_invasion(results: Sequence[Result], about: str) -> Section:
    benign, cancer = ([r for r in results if r.info.diagnosis is each] for each in (Diagnosis.BENIGN, Diagnosis.CANCER))
    if min(len(once_each(benign)), len(once_each(cancer))) < FEWEST_PAIRS:
        raise Lacking(f"Needs scored urine of {FEWEST_PAIRS} patients of each diagnosis with set = test.")
    stages = {name: [result for result in cancer if invasion(result.info) == name] for name in (NMIBC, MIBC)}
    lines, facts = [], []
    rows: list[tuple[Value, ...]] = []
    for name, cases in {_ALL: cancer, **stages}.items():
        if len(once_each(cases)) < FEWEST_PAIRS:
            facts.append((name, f"Needs {FEWEST_PAIRS} such patients in the test set (column stage)."))
            continue
        both = [*cases, *benign]
        labels, scores = np.arange(len(both)) < len(cases), _scores(both)
        area = auc_interval(labels, scores, [patient_of(result.info) for result in both])
        tone, width = _CURVES[name]
        lines.append(replace(build.roc_line(labels, scores, tone, f"{name} {area.value:.2f}"), width=width))
        found = float(np.mean([result.call.is_positive for result in cases]))
        rows.append((name, len(cases), len(benign), str(area), f"{found:.1%}"))
    if 0 < (unstaged := len(cancer) - sum(map(len, stages.values()))) < len(cancer):
        facts.append(
            ("Neither NMIBC nor MIBC", f"{counted(unstaged, 'cancer sample')}, with no stage that says which.")
        )
    charts = [build.roc_frame("ROC curves", lines)]
    groups = {name: _scores(once_each(own)) for name, own in {"Benign": benign, **stages}.items() if own}
    if len(groups) > 1:
        caption = "The dashed line is the cut-off."
        if all(stages.values()):
            caption += f" NMIBC against MIBC: rank-sum p = {shown(groups_p([groups[NMIBC], groups[MIBC]]))}."
        boxes = build.box_chart("Scores", "Score", groups, caption, results[0].reference.cutoff)
        charts.append(replace(boxes, height=charts[0].height))
    return Section(
        "NMIBC and MIBC in the test set",
        f"NMIBC pools Ta, Tis and T1. Each group is set against all benign samples. {about}",
        facts,
        charts,
        [Table("AUC by stage", ("Group", "Cancer", "Benign", "AUC (95% CI)", "Sensitivity"), rows)],
    )


def _scores(results: Sequence[Result]) -> Floats:
    return np.array([result.score for result in results], dtype=float)


def scores_by_group(results: Sequence[Result], about: str) -> Section:
    charts, facts = [], []
    rows: list[tuple[Value, ...]] = []
    for division, group_of in _DIVISIONS.items():
        # Within one diagnosis only: across both, any trait of the cancer group would seem to move the score.
        for diagnosis in (Diagnosis.CANCER, Diagnosis.BENIGN) if division in ("age", "sex") else (Diagnosis.CANCER,):
            found: dict[str, list[float]] = defaultdict(list)
            for result in once_each([r for r in results if r.info.diagnosis == diagnosis]):
                if group_of(result.info) and result.score is not None:
                    found[group_of(result.info)].append(result.score)
            title = f"{diagnosis.capitalize()}, by {division}"
            if not 1 < len(found) <= 12:
                facts.append((title, f"Needs 2 to 12 groups in the column {division}."))
                continue
            groups = {name: np.array(found[name]) for name in sorted(found, key=stage_order)}
            p = groups_p(list(groups.values()))
            charts.append(
                build.box_chart(title, "Score", groups, f"Rank test p = {shown(p)}.", results[0].reference.cutoff)
            )
            rows += [(title, name, len(values), float(np.median(values)), p) for name, values in groups.items()]
    return Section(
        "Scores by group",
        about,
        facts,
        charts,
        [Table("Scores by group", ("Comparison", "Group", "Samples", "Median score", "p"), rows, shown=0)],
    )


def part_correlation(results: Sequence[Result]) -> Section:
    parts = pd.DataFrame([result.features for result in results])
    if "Global methylation" in parts:
        parts[PART_NAMES["global"]] = 1 - parts["Global methylation"]
    names = [name for name in PART_NAMES.values() if name in parts]
    if len(names) < 2:
        raise Lacking("Needs two or more of the four parts for the scored samples.")
    rho = parts[names].corr(method="spearman", min_periods=4).to_numpy()
    rows: list[tuple[Value, ...]] = [(name, *row) for name, row in zip(names, rho.tolist(), strict=True)]
    chart = build.matrix_chart("The parts against one another", "Spearman correlation", names, rho)
    return Section(
        "Correlation of the parts",
        charts=[chart],
        tables=[Table("Correlation of the parts", ("Part", *names), rows, shown=0)],
    )
