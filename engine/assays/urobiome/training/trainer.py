"""Training the microbiome index, with the paper's analyses of it."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import cast

import numpy as np

from engine.assays.urobiome.limits import MIN_READS
from engine.assays.urobiome.profiles import MicrobiomeSample, Rank
from engine.assays.urobiome.readings import KEY
from engine.assays.urobiome.scoring.findings import depth_rule
from engine.assays.urobiome.training.signature import (
    LOW_SPREAD,
    MIN_COUNT,
    MIN_MDA,
    PREVALENCE,
    TREES,
    CountTable,
    Signature,
    count_table,
    learn_signature,
)
from engine.charts import build
from engine.core.arrays import Bools, Floats, Ints
from engine.core.errors import InputError
from engine.core.jobs import Job
from engine.core.options import SEED, Choices, Option
from engine.domain.cohort import Cohort, Fitted, Group
from engine.domain.context import Context
from engine.domain.document import Section, Table, Value, shown
from engine.domain.performance import Performance
from engine.domain.sample_info import SampleInfo
from engine.stats.auc_intervals import auc_interval
from engine.stats.compare import first_of_each, logistic_regression, rank_sum_p
from engine.stats.crossval import OutOfFold, cross_validate, from_cutoff, repeated_folds, shuffle_labels, spread_of
from engine.stats.intervals import Z95, mean_interval
from engine.stats.roc import auc, is_positive, youden_cutoff

LEVEL = Option("level", "Level of the model", "genus", "The other level is reported beside it.", ("genus", "species"))
REPEATS = Option("repeats", "Repeats of the 5-fold cross-validation", 10, low=1, high=100)
PERMUTE = Option(
    "permute", "Permutation test of the whole pipeline (slow)", False, "Trains again on shuffled diagnoses."
)
SHUFFLES = Option("shuffles", "Shuffles for that test", 1000, low=19, high=10_000)
FOLDS = 5
_PAPER_SHUFFLES = 1000


class IndexTrainer:
    options: tuple[Option, ...] = (
        LEVEL,
        PERMUTE,
        SHUFFLES,
        REPEATS,
        TREES,
        MIN_MDA,
        MIN_COUNT,
        PREVALENCE,
        LOW_SPREAD,
        SEED,
    )

    def exclusions(
        self, samples: Sequence[MicrobiomeSample], infos: Mapping[str, SampleInfo], choices: Choices, context: Context
    ) -> dict[str, str]:
        reasons = {"low_depth": "Too few reads", "depth_unknown": "Proportions, where the filters need read counts"}
        missing = {s.id: "Blank cells, where other zeros are written out" for s in samples if s.has_gaps}
        fewest = context.limits(KEY).whole(MIN_READS)
        return missing | {s.id: reasons[flag.code] for s in samples for flag in depth_rule(s, fewest)[0]}

    def fit(self, cohort: Cohort[MicrobiomeSample], choices: Choices, context: Context, job: Job) -> Fitted:
        group, level = cohort.training, cast(Rank, choices.text(LEVEL))
        everyone = np.arange(len(group.labels))
        tables = {each: count_table(group.samples, each) for each in dict.fromkeys((level, "genus", "species"))}
        if not any(tables[level].names):
            raise InputError(f"The table names no {level}. Train at the other level, or export a finer taxonomy.")
        job.step(0, "Growing the forests")
        signatures = {
            each: learn_signature(t, group.labels, everyone, choices, job) for each, t in tables.items() if any(t.names)
        }
        share = 0.05 if choices.ticked(PERMUTE) else 1
        honest = _honest(
            tables[level],
            group.labels,
            group,
            choices,
            choices.whole(REPEATS),
            job.part(0.03, share, "Cross-validating"),
        )
        final = signatures[level]
        cutoff = youden_cutoff(group.labels, final.scores)

        sections = [
            section
            for each in signatures.values()
            for section in _index_sections(each, group, tables[level].counts.shape[1])
        ]
        rows = _repeat_rows("Honest: the index is learned again in each fold", honest)
        optimistic = []
        if final.index.members:
            fixed, p = _papers_protocol(final.scores, group, choices, job.quiet())
            rows += _repeat_rows("The paper's: one index, learned from all samples", fixed)
            optimistic = [
                (
                    "AUC by the paper's protocol (optimistic)",
                    f"{auc(group.labels, final.scores):.3f}, with taxa chosen on the whole cohort",
                )
            ]
            facts = [
                (
                    f"The paper's permutation test, {_PAPER_SHUFFLES:,} shuffles",
                    f"p = {shown(p)}. Optimistic: the index has already seen the diagnoses.",
                )
            ]
        else:
            facts = []
        if choices.ticked(PERMUTE):
            p = _pipeline_permutation(
                tables[level], group, choices, honest.aucs[0], job.part(share, 1, "Shuffling diagnoses")
            )
            facts.append(
                (f"Permutation test of the whole pipeline, {choices.whole(SHUFFLES):,} shuffles", f"p = {shown(p)}")
            )
        header = ("Protocol", "Measure", "Mean (95% t interval)", "Lowest", "Highest")
        text = "The t intervals show how the repeats differ, not how well the cohort pins the figure down."
        sections.append(Section("Repeated cross-validation", text, facts, tables=[Table("Repeats", header, rows)]))

        names = tuple(member.name for member in final.index.members)
        return Fitted(
            parameters=final.index if names else None,
            inputs=names,
            selected=names,
            known_inputs=np.random.default_rng(0).random((4, len(names))) / max(1, len(names)),
            honest=honest.placed(cutoff, spread_of(final.scores)),
            cutoff=cutoff,
            cutoff_origin="Youden's cut-off on the training cohort.",
            method=f"A {level}-level index, weighted by the MDA of a forest of {choices.whole(TREES):,} trees.",
            optimistic=optimistic,
            sections=sections,
        )


def _honest(
    table: CountTable, labels: Bools, group: Group[MicrobiomeSample], choices: Choices, repeats: int, job: Job
) -> OutOfFold:
    def learn(rows: Ints, held_out: Ints) -> list[tuple[Floats, float]]:
        scores = learn_signature(table, labels, rows, choices, job).scores
        return [from_cutoff(scores[held_out], youden_cutoff(labels[rows], scores[rows]), scores[rows])]

    # Small trees spend their time in Python, where a second thread only gets in the way.
    return cross_validate(
        learn, labels, repeated_folds(labels, group.patients, FOLDS, repeats, choices.whole(SEED)), job, threads=1
    )[0]


def _papers_protocol(
    scores: Floats, group: Group[MicrobiomeSample], choices: Choices, job: Job
) -> tuple[OutOfFold, float]:
    labels = group.labels
    folds = repeated_folds(labels, group.patients, FOLDS, choices.whole(REPEATS), choices.whole(SEED))
    (fixed,) = cross_validate(
        lambda rows, out: [(scores[out], youden_cutoff(labels[rows], scores[rows]))], labels, folds, job, threads=1
    )
    random = np.random.default_rng(choices.whole(SEED))
    null = job.map(
        lambda _: auc(shuffle_labels(labels, group.patients, random), scores), range(_PAPER_SHUFFLES), threads=1
    )
    return fixed, _permutation_p(null, auc(labels, scores))


def _pipeline_permutation(
    table: CountTable, group: Group[MicrobiomeSample], choices: Choices, observed: float, job: Job
) -> float:
    random = np.random.default_rng(choices.whole(SEED))
    null = []
    for done in range(shuffles := choices.whole(SHUFFLES)):
        job.step(done / shuffles)
        null += _honest(
            table, shuffle_labels(group.labels, group.patients, random), group, choices, 1, job.quiet()
        ).aucs
    return _permutation_p(null, observed)


def _permutation_p(null: Sequence[float], observed: float) -> float:
    return (1 + sum(value >= observed for value in null)) / (1 + len(null))


def _repeat_rows(protocol: str, folds: OutOfFold) -> list[tuple[Value, ...]]:
    measures = {
        "AUC": np.array(folds.aucs),
        "Sensitivity": folds.positive[:, folds.labels].mean(axis=1),
        "Specificity": 1 - folds.positive[:, ~folds.labels].mean(axis=1),
    }
    return [
        (protocol, name, str(mean_interval(values)), float(values.min()), float(values.max()))
        for name, values in measures.items()
    ]


def _index_sections(signature: Signature, group: Group[MicrobiomeSample], features: int) -> list[Section]:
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
        return [Section(title, "No taxon passed the MDA threshold.", facts)]
    cutoff, once = youden_cutoff(labels, scores), first_of_each(zip(group.patients, labels, strict=True))
    facts += [
        *Performance(group, scores, is_positive(scores, cutoff)).facts(),
        ("Youden's cut-off", f"{cutoff:.4g}"),
        ("Mann-Whitney test", f"p = {shown(rank_sum_p(scores[labels & once], scores[~labels & once]))}"),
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
        )
        for member, weight, shares in zip(index.members, index.weights, signature.shares.T, strict=True)
    ]
    header = ("Taxon", "Higher in", "MDA", "Weight", "Mean, cancer", "Mean, benign", "AUC alone (95% CI)")
    mda = build.bar_chart(
        "Mean decrease in accuracy", "MDA", {member.name: member.mda for member in index.members[:14]}
    )
    charts = [
        build.roc_chart(
            "The index and its strongest taxa", labels, {"Index": scores, **dict(list(singles.items())[:5])}
        ),
        mda,
        replace(
            build.box_chart(
                "The index by diagnosis", "Index", {"Cancer": scores[labels], "Benign": scores[~labels]}, rule=cutoff
            ),
            wide=True,
        ),
    ]
    text = (
        "As the paper reports it. These figures are optimistic: the same samples chose the "
        "taxa, the weights and the cut-off."
    )
    return [Section(title, text, facts, charts, [Table(f"Taxa of the {index.level} index", header, rows)])]


def _age_adjusted(scores: Floats, group: Group[MicrobiomeSample]) -> str:
    ages = np.array([np.nan if info.years is None else info.years for info in group.infos])
    known = ~np.isnan(ages) & first_of_each(zip(group.patients, group.labels, strict=True))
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
