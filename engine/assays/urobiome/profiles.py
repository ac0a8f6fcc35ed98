"""Joining tables to their taxonomy, into one profile a sample."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path, PurePath
from typing import Literal, cast

import numpy as np

from engine.assays.urobiome.hidden_depth import Rounding, rounding_of
from engine.assays.urobiome.lineage import Kind, Taxon, parse_lineage, split_lineage
from engine.assays.urobiome.readings import Abundances, Taxonomy, Unit, mixed_ranks
from engine.assays.urobiome.rivals import last_stages, settle, which_counts
from engine.assays.urobiome.sample_names import own_folder
from engine.core.arrays import Bools, Floats, Ints
from engine.core.errors import InputError, Question, counted, listed
from engine.domain.reading import Reading, of_kind
from engine.domain.sample import Measured, Sample
from engine.files.sheet import composed

Rank = Literal["genus", "species"]


@dataclass(frozen=True, eq=False)
class Taxa:
    """The features of one table."""

    lineages: Sequence[str]
    each: Sequence[Taxon]

    @cached_property
    def counted(self) -> Bools:
        """Prokaryote reads, after the paper's removals. Where the table names domains, reads need some name."""
        kinds = {Kind.PROKARYOTE} if any(taxon.has_domain for taxon in self.each) else {Kind.PROKARYOTE, Kind.UNPLACED}
        return np.array([taxon.kind in kinds for taxon in self.each])

    @cached_property
    def groups(self) -> dict[Rank, tuple[list[str], Ints]]:
        """For each level: its names, and each feature's place among them."""
        groups: dict[Rank, tuple[list[str], Ints]] = {}
        for level, keys in (("genus", [t.genus for t in self.each]), ("species", [t.species for t in self.each])):
            places = {key: place for place, key in enumerate(sorted(set(keys)))}
            groups[cast(Rank, level)] = list(places), np.array([places[key] for key in keys])
        return groups

    @cached_property
    def as_rows(self) -> list[tuple[str, str, str, bool]]:
        return [
            (t.written, t.genus, t.species, counts) for t, counts in zip(self.each, self.counted.tolist(), strict=True)
        ]

    @cached_property
    def distinct(self) -> tuple[list[tuple[str, str, str, bool]], Ints]:
        """The different rows, and each feature's place among them."""
        places = {row: place for place, row in enumerate(dict.fromkeys(self.as_rows))}
        return list(places), np.array([places[row] for row in self.as_rows])

    @cached_property
    def _named(self) -> dict[tuple[Rank, str], Ints]:
        return {}

    def features_named(self, level: Rank, key: str) -> Ints:
        if (level, key) not in self._named:
            names, places = self.groups[level]
            self._named[level, key] = np.flatnonzero(places == (names.index(key) if key in names else -1))
        return self._named[level, key]


@dataclass(frozen=True, kw_only=True, eq=False)
class MicrobiomeSample(Sample):
    taxa: Taxa
    amounts: Floats
    unit: Unit
    blanks: Ints  # the features whose cells were empty
    unsummed: "MicrobiomeSample | None" = None  # with each OTU apart, if those of one lineage were summed here
    rounding: Rounding | None = None  # of its table, if that holds shares

    def by_name(self, level: Rank, counted_only: bool = True) -> dict[str, float]:
        """Amounts summed to a level. Reads with no name there are under ""."""
        names, places = self.taxa.groups[level]
        sums = np.bincount(places, self.amounts * self.taxa.counted if counted_only else self.amounts, len(names))
        present = np.flatnonzero(sums)
        return dict(zip([names[place] for place in present.tolist()], sums[present].tolist(), strict=True))

    @property
    def run_folder(self) -> PurePath:
        """A blank speaks for the samples of its folder; of the one above, where each has a folder of its own."""
        path = PurePath(self.sources[0].path)
        folder = own_folder(path)
        return folder.parent if composed(folder.name) == self.id else path.parent

    @property
    def run_folders(self) -> set[PurePath]:
        return {self.run_folder}

    @property
    def covariates(self) -> dict[str, float]:
        return {"read depth": float(self.amounts.sum())} if self.has_depth else {}

    def fingerprint_values(self) -> list[float]:
        return sorted(self.by_name("genus").values())

    @property
    def has_gaps(self) -> bool:
        """Some tools leave zeros blank. Where a sample's zeros are written out, a blank is a value gone missing."""
        return 0 < self.blanks.size < int(np.count_nonzero(self.amounts == 0))

    @property
    def is_proportions(self) -> bool:
        """Fractional amounts that add up to more than percentages can are estimated counts."""
        return not self.has_depth and bool(self.amounts.sum() <= 101)

    @cached_property
    def has_depth(self) -> bool:
        if self.unit == "counts":
            return True
        return self.unit != "proportions" and bool((self.amounts == np.round(self.amounts)).all())


class _NoGenus(InputError):
    pass


def join_profiles(readings: Sequence[Reading], answers: Mapping[str, str]) -> Measured[MicrobiomeSample]:
    tables, taxonomies = of_kind(readings, Abundances), of_kind(readings, Taxonomy)
    problems: list[InputError] = []
    if taxonomies and not tables:
        problems.append(InputError(f"{taxonomies[0].title} is a taxonomy with no counts. Drop its feature table too."))
    found: dict[str, dict[Abundances, MicrobiomeSample]] = defaultdict(dict)
    coarse: dict[Abundances, InputError] = {}
    for table in tables:
        try:
            names = None if table.named else _taxonomy_for(table, taxonomies, answers)
            key = names.key if names else ""
            if key not in table.joined:
                table.joined[key] = _profiles(table, names)
            for profile in cast(list[MicrobiomeSample], table.joined[key]):
                found[profile.id][table] = profile
        except _NoGenus as problem:
            coarse[table] = problem
        except InputError as problem:
            problems.append(problem)

    profiles: list[MicrobiomeSample] = []
    set_aside: list[Abundances] = []
    clashes: dict[tuple[Abundances, ...], list[str]] = defaultdict(list)
    for sample, versions in found.items():
        rivals = last_stages(list(versions))
        set_aside += [table for table in versions if table not in rivals]
        chosen = settle(sample, rivals, answers)
        profiles += [versions[t] if name == sample else replace(versions[t], id=name) for t, name in chosen.items()]
        if not chosen:
            clashes[tuple(rivals)].append(sample)
    problems += [which_counts(samples, rivals) for rivals, samples in clashes.items()]
    times = Counter(profile.id for profile in profiles)
    if twice := [name for name, count in times.items() if count > 1]:
        problems.append(InputError(f"{listed(twice)}: a folder and another sample have this name. Rename one of them."))
        profiles = [profile for profile in profiles if times[profile.id] == 1]
    for table, refusal in coarse.items():
        if all(sample in times for sample in table.samples):
            set_aside.append(table)
        else:
            problems.append(refusal)
    unused = listed(table.title for table in set_aside)
    notes = [f"Not used, as a later or finer table has the same samples: {unused}."] if set_aside else []
    return Measured(profiles, problems, notes)


def _taxonomy_for(table: Abundances, taxonomies: Sequence[Taxonomy], answers: Mapping[str, str]) -> Taxonomy:
    if not taxonomies:
        raise InputError(
            f"{table.title} has feature IDs but no taxon names. "
            "Drop its taxonomy file too, or export a table with lineages."
        )
    unnamed = {names: [f for f in table.features if f not in names.lineages] for names in taxonomies}
    fitting = [names for names, missing in unnamed.items() if not missing]
    if not fitting:
        names, missing = min(unnamed.items(), key=lambda item: len(item[1]))
        raise InputError(
            f"The taxonomy in {names.title} does not name {counted(len(missing), 'feature')} of {table.title} "
            f"({listed((feature[:20] for feature in missing), 3)}). Drop the taxonomy from the same analysis."
        )
    # IDs like ASV1 recur in every run, so another run's taxonomy can fit and be wrong.
    question = f"taxonomy:{table.key}"
    for narrowed in (
        [names for names in fitting if names.key == answers.get(question)],
        [names for names in fitting if names.file == table.file],
        [names for names in fitting if Path(names.file.path).parent == Path(table.file.path).parent],
        fitting,
    ):
        if len(narrowed) == 1:
            return narrowed[0]
    choices = {names.key: names.title for names in fitting}
    raise Question(
        f"Which taxonomy belongs to {table.title}: {' or '.join(choices.values())}? Use only one.", question, choices
    )


def _profiles(table: Abundances, names: Taxonomy | None) -> list[MicrobiomeSample]:
    lineages: Sequence[str] = [names.lineages[feature] for feature in table.features] if names else table.features
    parsed = {lineage: parse_lineage(lineage) for lineage in set(lineages)}
    if not any(taxon.genus or taxon.species for taxon in parsed.values()):
        raise _NoGenus(f"{table.title} names no genus. Export the taxonomy at genus or species level.")
    has_blanks = bool(np.isnan(table.values.sum()))
    values = np.nan_to_num(table.values) if has_blanks else table.values
    if not names and not table.own_reads:
        if _nests_bare_names(lineages, values):
            raise mixed_ranks(table.title)
        values = _count_each_read_once(lineages, values)
    # In a table of percentages, a sample with one taxon is a whole 100, and must not pass for 100 reads.
    unit: Unit = (
        "proportions" if not table.unit and values.sum(axis=1).max() <= 101 and (values % 1).any() else table.unit
    )
    taxa = Taxa(lineages, [parsed[lineage] for lineage in lineages])
    rounding = rounding_of(values) if unit == "proportions" else None
    profiles = [
        MicrobiomeSample(
            id=sample,
            sources=(table.file,),
            companions=(names.file,) if names and names.file != table.file else (),
            taxa=taxa,
            amounts=amounts,
            unit=unit,
            blanks=np.flatnonzero(np.isnan(written)) if has_blanks else np.empty(0, dtype=int),
            rounding=rounding,
        )
        for sample, amounts, written in zip(table.samples, values, table.values, strict=True)
    ]
    may_sum = len(parsed) < len(lineages) and not has_blanks and unit != "proportions"
    if not (may_sum and (summed := _summed_counts(lineages, values))):
        return profiles
    taxa = Taxa(summed[0], [parsed[lineage] for lineage in summed[0]])
    return [replace(p, taxa=taxa, amounts=own, unsummed=p) for p, own in zip(profiles, summed[1], strict=True)]


def _summed_counts(lineages: Sequence[str], values: Floats) -> tuple[Sequence[str], Floats] | None:
    """Many OTUs share a lineage. Only whole counts are summed here: the smallest of other values tells the depth."""
    places = {lineage: place for place, lineage in enumerate(dict.fromkeys(lineages))}
    of_feature, samples = np.array([places[lineage] for lineage in lineages]), len(values)
    sums, step = np.zeros(len(places) * samples), max(1, 100_000 // samples)  # a piece stays in the processor's cache
    for start in range(0, len(lineages), step):
        piece = values.T[start : start + step].ravel()
        if (piece != np.rint(piece)).any():
            return None
        np.add.at(sums, (of_feature[start : start + step, None] * samples + np.arange(samples)).ravel(), piece)
    return list(places), np.ascontiguousarray(sums.reshape(-1, samples).T)


def _nests_bare_names(names: Sequence[str], values: Floats) -> bool:
    """A row “Bacteria” that tops every sample, with the rows under it adding up to it twice over."""
    if "Bacteria" not in names or any(";" in name or "|" in name for name in names):
        return False
    domain = values[:, names.index("Bacteria")]
    return bool(((domain >= values.max(axis=1)) & (values.sum(axis=1) >= 2.8 * domain)).all())


def _count_each_read_once(lineages: Sequence[str], values: Floats) -> Floats:
    """If the table lists several ranks, each row holding the reads of those below it, keep each row's own reads."""
    if len(set(lineages)) < len(lineages):
        return values
    paths = list(map(_path, lineages))
    place = {path: at for at, path in enumerate(paths)}
    parents = {at: place[path[:-1]] for at, path in enumerate(paths) if len(path) > 1 and path[:-1] in place}
    if not parents:
        return values
    own = values.copy()
    np.subtract.at(own.T, list(parents.values()), values.T[list(parents)])
    rounding = 1e-3 * values.max(axis=1, keepdims=True)
    # Unnamed reads can outnumber the named ones below them by chance, but not at every rank of a deep, whole tree.
    whole_tree = len(parents) == sum(len(path) > 1 for path in paths) and max(map(len, paths)) >= 4
    piped = any("|" in lineage for lineage in lineages)  # MetaPhlAn's, which people cut down to a few ranks
    # One family row that equals one genus row is chance; a genus that is the sum of its species is not.
    species_only = all(" " in lineages[at].strip() and ";" not in lineages[at] for at in parents)
    exact = (species_only or len(parents) > 2) and (abs(own[:, list(set(parents.values()))]) <= rounding).all()
    return (
        np.where(own > 1e-4 * rounding, own, 0)
        if exact or ((whole_tree or piped) and (own >= -rounding).all())
        else values
    )


def _path(lineage: str) -> tuple[str, ...]:
    names = tuple(name.casefold() for _, name in split_lineage(lineage))
    return tuple(names[0].split(" ", 1)) if len(names) == 1 else names  # a bare species lies under its genus
