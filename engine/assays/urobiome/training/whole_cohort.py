"""An index on the cohort that it was learned from, as the paper reports it, and the reads behind it."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from engine.assays.urobiome.index import Index
from engine.assays.urobiome.profiles import MicrobiomeSample
from engine.assays.urobiome.training.signature import Signature
from engine.charts import build
from engine.charts.shapes import Chart
from engine.core.arrays import Bools, Floats
from engine.domain.cohort import Group
from engine.domain.document import Section, Table, Value, shown
from engine.domain.performance import Performance
from engine.stats.auc_intervals import auc_interval
from engine.stats.compare import first_of_each, logistic_regression, rank_sum_p
from engine.stats.intervals import Z95
from engine.stats.roc import auc, is_positive, youden_cutoff

_TAXA_IN_A_CHART = 6  # more curves than this cannot be told apart


def _once(group: Group[MicrobiomeSample]) -> Bools:
    return first_of_each(zip(group.patients, group.labels, strict=True))


def _mann_whitney_p(values: Floats, group: Group[MicrobiomeSample]) -> float:
    once = _once(group)
    return rank_sum_p(values[group.labels & once], values[~group.labels & once])


def depth_section(reads: Floats, group: Group[MicrobiomeSample]) -> Section:
    sides = {"Cancer": reads[group.labels], "Benign": reads[~group.labels]}
    rows: list[tuple[Value, ...]] = [
        (name, len(own), *np.quantile(own, [0.5, 0, 1]).round().tolist()) for name, own in sides.items()
    ]
    chart = build.box_chart("Read depth by diagnosis", "Thousands of reads", {n: r / 1000 for n, r in sides.items()})
    return Section(
        "Read depth",
        "Usable reads before the filters, not rarefied. Deeper samples show more rare taxa, "
        "so a difference in depth can pass for one in biology.",
        [("Mann-Whitney test", f"p = {shown(_mann_whitney_p(reads, group))}")],
        [replace(chart, wide=True)],
        [Table("Read depth", ("Diagnosis", "Samples", "Median", "Lowest", "Highest"), rows)],
    )


def _roc_charts(index: Index, labels: Bools, scores: Floats, singles: Mapping[str, Floats]) -> list[Chart]:
    """Every taxon's curve beside the index's."""
    whole = replace(build.roc_line(labels, scores, "ink", f"Index {auc(labels, scores):.2f}"), width=2.4)
    charts = []
    for side, in_cancer in (("cancer", True), ("benign", False)):
        names = [member.name for member in index.members if member.in_cancer == in_cancer]
        count = -(-len(names) // _TAXA_IN_A_CHART)
        for at in range(count):
            own = names[at * len(names) // count : (at + 1) * len(names) // count]
            title = f"The index and the taxa higher in {side}" + (f", {at + 1} of {count}" if count > 1 else "")
            chart = build.roc_chart(title, labels, {name: singles[name] for name in own})
            charts.append(replace(chart, lines=(*(replace(line, width=1.2) for line in chart.lines), whole)))
    return charts


def index_section(signature: Signature, group: Group[MicrobiomeSample], features: int) -> Section:
    index, labels, scores = signature.index, group.labels, signature.scores
    title = f"The {index.level} index on the whole cohort"
    facts = [
        (
            "Features that passed the filters",
            f"{signature.features_kept:,} of {features:,}, in {len(signature.candidates):,} named taxa",
        ),
        (
            "Out-of-bag error of the forest",
            f"{signature.importance.out_of_bag_error:.1%}" if signature.candidates else "No forest",
        ),
    ]
    if not index.members:
        return Section(title, "No taxon passed the MDA threshold.", facts)
    cutoff = youden_cutoff(labels, scores)
    facts += [
        *Performance(group, scores, is_positive(scores, cutoff)).facts(),
        ("Youden's cut-off", f"{cutoff:.4g}"),
        ("Mann-Whitney test", f"p = {shown(_mann_whitney_p(scores, group))}"),
        ("Adjusted for age", _age_adjusted(scores, group)),
    ]
    singles = {
        member.name: shares * (1 if member.in_cancer else -1)
        for member, shares in zip(index.members, signature.shares.T, strict=True)
    }
    rows: list[tuple[Value, ...]] = [
        (
            member.name,
            "Cancer" if member.in_cancer else "Healthy",
            member.mda,
            abs(float(weight)),
            float(shares[labels].mean()),
            float(shares[~labels].mean()),
            str(auc_interval(labels, singles[member.name], group.patients)),
            _mann_whitney_p(shares, group),
        )
        for member, weight, shares in zip(index.members, index.weights, signature.shares.T, strict=True)
    ]
    header = ("Taxon", "Higher in", "MDA", "Weight", "Mean, cancer", "Mean, benign", "AUC alone (95% CI)", "p")
    mda = build.bar_chart(
        "Mean decrease in accuracy", "MDA", {member.name: member.mda for member in index.members[:14]}
    )
    boxes = build.box_chart(
        "The index by diagnosis", "Index", {"Cancer": scores[labels], "Benign": scores[~labels]}, rule=cutoff
    )
    charts = [*_roc_charts(index, labels, scores, singles), mda]
    charts.append(replace(boxes, wide=len(charts) % 2 == 0))
    text = (
        "As the paper reports it. These figures are optimistic: the same samples chose the "
        "taxa, the weights and the cut-off. A taxon's p is Mann-Whitney's, not adjusted for that choice."
    )
    return Section(title, text, facts, charts, [Table(f"Taxa of the {index.level} index", header, rows)])


def _age_adjusted(scores: Floats, group: Group[MicrobiomeSample]) -> str:
    ages = np.array([np.nan if info.years is None else info.years for info in group.infos])
    known = ~np.isnan(ages) & _once(group)
    if min((known & group.labels).sum(), (known & ~group.labels).sum()) < 5:
        return "Needs ages in the sample sheet."
    fit = logistic_regression(group.labels[known], np.column_stack([scores / scores.std(), ages / 10 - 6])[known])
    if fit is None:
        return "No estimate: index and age separate the groups completely, or age does not vary."
    return "Odds ratio " + "; ".join(
        f"{np.exp(beta):.3g} ({np.exp(beta - Z95 * error):.3g}–{np.exp(beta + Z95 * error):.3g}) "
        f"for {unit}, p = {shown(float(p))}"
        for unit, beta, error, p in zip(("one SD of the index", "ten years"), *fit, strict=True)
    )
