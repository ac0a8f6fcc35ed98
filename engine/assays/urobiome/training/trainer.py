"""Training the microbiome index, with the paper's analyses of it."""

from collections.abc import Mapping, Sequence
from typing import cast

import numpy as np

from engine.assays.urobiome.limits import MIN_READS
from engine.assays.urobiome.profiles import MicrobiomeSample, Rank
from engine.assays.urobiome.readings import KEY
from engine.assays.urobiome.scoring.findings import depth_rule
from engine.assays.urobiome.training.repeats import fold_means, repeats_section
from engine.assays.urobiome.training.signature import (
    LOW_SPREAD,
    MIN_COUNT,
    MIN_MDA,
    PREVALENCE,
    TREES,
    CountTable,
    count_table,
    learn_signature,
)
from engine.assays.urobiome.training.whole_cohort import depth_section, index_section
from engine.core.arrays import Bools, Floats, Ints
from engine.core.errors import InputError
from engine.core.jobs import Job
from engine.core.options import SEED, Choices, Option
from engine.domain.cohort import Cohort, Fitted, Group
from engine.domain.context import Context
from engine.domain.document import shown
from engine.domain.sample_info import SampleInfo
from engine.stats.crossval import (
    OutOfFold,
    Split,
    cross_validate,
    from_cutoff,
    repeated_folds,
    shuffle_labels,
    spread_of,
)
from engine.stats.roc import auc, youden_cutoff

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

        folds = _folds(group.labels, group, choices, choices.whole(REPEATS))
        protocols = {f"Honest, {level}": fold_means(honest, folds)} | {
            f"The paper's, {each} (optimistic)": fold_means(_fixed(signature.scores, group, folds, job.quiet()), folds)
            for each, signature in signatures.items()
            if signature.index.members
        }
        optimistic = []
        if final.index.members:
            p = _papers_permutation(final.scores, group, choices, job.quiet())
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
        counts = tables[level].counts
        sections = [
            depth_section(counts.sum(axis=1), group),
            *(index_section(signature, group, counts.shape[1]) for signature in signatures.values()),
            repeats_section(protocols, facts),
        ]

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


def _folds(labels: Bools, group: Group[MicrobiomeSample], choices: Choices, repeats: int) -> list[list[Split]]:
    return repeated_folds(labels, group.patients, FOLDS, repeats, choices.whole(SEED))


def _honest(
    table: CountTable, labels: Bools, group: Group[MicrobiomeSample], choices: Choices, repeats: int, job: Job
) -> OutOfFold:
    def learn(rows: Ints, held_out: Ints) -> list[tuple[Floats, float]]:
        scores = learn_signature(table, labels, rows, choices, job).scores
        return [from_cutoff(scores[held_out], youden_cutoff(labels[rows], scores[rows]), scores[rows])]

    # Small trees spend their time in Python, where a second thread only gets in the way.
    return cross_validate(learn, labels, _folds(labels, group, choices, repeats), job, threads=1)[0]


def _fixed(scores: Floats, group: Group[MicrobiomeSample], folds: list[list[Split]], job: Job) -> OutOfFold:
    """The paper's cross-validation, in which a fold learns only the cut-off."""
    labels = group.labels
    return cross_validate(
        lambda rows, out: [(scores[out], youden_cutoff(labels[rows], scores[rows]))], labels, folds, job, threads=1
    )[0]


def _papers_permutation(scores: Floats, group: Group[MicrobiomeSample], choices: Choices, job: Job) -> float:
    labels = group.labels
    random = np.random.default_rng(choices.whole(SEED))
    null = job.map(
        lambda _: auc(shuffle_labels(labels, group.patients, random), scores), range(_PAPER_SHUFFLES), threads=1
    )
    return _permutation_p(null, auc(labels, scores))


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
