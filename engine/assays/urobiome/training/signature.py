"""Learning an index from counts: the paper's filters, forest and weights."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from engine.assays.urobiome.index import Index, Member
from engine.assays.urobiome.lineage import display_name
from engine.assays.urobiome.profiles import MicrobiomeSample, Rank
from engine.assays.urobiome.training.forest import Importance, forest_importance
from engine.core.arrays import Bools, Floats, Ints
from engine.core.jobs import Job
from engine.core.options import SEED, Choices, Option

MIN_COUNT = Option("min_count", "Count that makes a feature present", 20)
PREVALENCE = Option("prevalence", "Share of samples it must be present in", 0.1, high=1)
LOW_SPREAD = Option("low_spread", "Share dropped for the lowest IQR", 0.1, high=0.9)
TREES = Option(
    "trees", "Trees", 1500, "MDA grows with their number, so the threshold goes with it.", low=50, high=20_000
)
MIN_MDA = Option("min_mda", "MDA that a taxon must exceed", 5.0)


@dataclass(frozen=True)
class CountTable:
    """A cohort's counts, with features in the order of their lineages."""

    counts: Floats
    level: Rank
    names: list[str]  # at the level; "" for reads with no name there
    places: Ints  # each feature's name
    summed: Floats  # samples × names


def count_table(profiles: Sequence[MicrobiomeSample], level: Rank) -> CountTable:
    # Features of one table stay apart even if their lineages are equal; across tables only lineages can be matched.
    profiles = [profile.unsummed or profile for profile in profiles]
    tables = list({profile.taxa: None for profile in profiles})
    labels = {
        taxa: [
            (lineage, at if len(tables) == 1 else 0, getattr(taxon, level))
            for at, (lineage, taxon) in enumerate(zip(taxa.lineages, taxa.each, strict=True))
            if taxa.counted[at]
        ]
        for taxa in tables
    }
    features = {label: at for at, label in enumerate(sorted({label for each in labels.values() for label in each}))}
    columns = {taxa: np.array([features[label] for label in each], dtype=int) for taxa, each in labels.items()}
    counts = np.array(
        [np.bincount(columns[p.taxa], p.amounts[p.taxa.counted], len(features)) for p in profiles], dtype=float
    )
    names, places = np.unique([name for _, _, name in features], return_inverse=True)
    return CountTable(
        counts, level, names.tolist(), places, np.array([np.bincount(places, row, len(names)) for row in counts])
    )


def passing_features(counts: Floats, choices: Choices) -> Ints:
    present = (counts >= choices.number(MIN_COUNT)).sum(axis=0)
    common = np.flatnonzero(present >= max(1, choices.number(PREVALENCE) * len(counts) - 1e-9))
    if not common.size:
        return common
    lower, upper = np.quantile(counts[:, common], [0.25, 0.75], axis=0)
    by_spread = common[np.argsort(upper - lower, kind="stable")]  # ties fall by name
    return np.sort(by_spread[int(choices.number(LOW_SPREAD) * len(common) + 1e-9) :])


@dataclass(frozen=True)
class Signature:
    index: Index
    shares: Floats  # every sample's relative abundance of each member
    features_kept: int
    candidates: list[str]
    importance: Importance

    @property
    def scores(self) -> Floats:
        return self.shares @ self.index.weights


def learn_signature(table: CountTable, labels: Bools, rows: Ints, choices: Choices, job: Job) -> Signature:
    """Learns from `rows` alone, and scores every sample."""
    features = passing_features(table.counts[rows], choices)
    kept = np.unique(table.places[features])
    shares = table.summed[:, kept] / np.maximum(table.summed[:, kept].sum(axis=1, keepdims=True), 1e-12)
    named = [at for at, place in enumerate(kept) if table.names[place]]
    shares, candidates = shares[:, named], [table.names[kept[at]] for at in named]
    importance = Importance(np.empty(0), 0.5)
    if candidates:
        importance = forest_importance(shares[rows], labels[rows], choices.whole(TREES), choices.whole(SEED), job)
    chosen = [at for at in np.argsort(-importance.mda, kind="stable") if importance.mda[at] > choices.number(MIN_MDA)]
    higher = shares[rows][labels[rows]].mean(axis=0) > shares[rows][~labels[rows]].mean(axis=0)
    members = tuple(
        Member(candidates[at], display_name(candidates[at]), float(importance.mda[at]), bool(higher[at]))
        for at in chosen
    )
    index = Index(table.level, members, tuple(table.names[place] for place in kept))
    return Signature(index, shares[:, chosen], len(features), candidates, importance)
