"""The two shapes that every microbiome export is reduced to."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from enum import IntEnum
from functools import cached_property
from typing import Literal

import numpy as np

from engine.assays.urobiome.lineage import looks_like_taxon
from engine.core.arrays import Bools, Floats
from engine.core.errors import InputError, counted, listed
from engine.domain.reading import Reading
from engine.domain.sample_info import SampleInfo
from engine.files import sizes
from engine.files.account import Account
from engine.files.source import SourceFile

KEY = "urobiome"
# Totals, and a patient's details typed among the taxa.
_TOTAL = re.compile(r"(?i)(?<![a-z])(sub)?totals?(?![a-z])|^(age|bmi|psa)\b")

Unit = Literal["", "counts", "proportions"]


class Stage(IntEnum):
    """Of one sample's files from one pipeline, the highest counts."""

    COPY = 1
    CLASSIFIED = 2
    BRACKEN_TABLE = 3
    BRACKEN_REPORT = 4  # it has lineages


@dataclass(frozen=True, kw_only=True, eq=False)
class Abundances(Reading):
    samples: tuple[str, ...]
    features: tuple[str, ...]  # lineages; or, unless `named`, IDs that a taxonomy must name
    named: bool
    values: Floats  # samples × features; NaN where a cell was blank
    unit: Unit = ""  # "" where only the numbers can tell
    own_reads: bool = False  # known not to repeat a taxon's reads in the ranks above it
    stage: Stage | None = None  # if it is one sample, named after its file

    @property
    def sample_ids(self) -> Sequence[str]:
        return self.samples

    @property
    def key(self) -> str:
        """Two samples' files may be alike in all but their folders."""
        return f"{super().key}/{self.file.path}" if self.stage else super().key

    @cached_property
    def joined(self) -> dict[str, object]:
        """Kept by engine.assays.urobiome.profiles, so that rescoring does not parse every lineage again."""
        return {}


@dataclass(frozen=True, kw_only=True, eq=False)
class Taxonomy(Reading):
    lineages: dict[str, str]

    @property
    def is_measured(self) -> bool:
        return False


def abundances(
    file: SourceFile,
    sheet: str,
    form: str,
    samples: Sequence[str],
    features: Sequence[str],
    values: Floats,
    *,
    named: bool = True,
    unit: Unit = "",
    infos: Sequence[SampleInfo] = (),
    account: Account | None = None,
) -> Abundances:
    sizes.within(len(samples), sizes.SAMPLES, "samples", file.name)
    if not values.size:
        raise InputError(f"{file.name} has no counts in it. Export the table again.")
    if len(set(samples)) < len(samples):
        names, times = np.unique(samples, return_counts=True)
        raise InputError(
            f"{file.name} has more than one sample called {listed(names[times > 1])}. Give each its own ID."
        )
    if np.fmin.reduce(values, axis=None) < 0 or np.fmax.reduce(values, axis=None) == np.inf:
        sample, feature = np.argwhere((values < 0) | np.isinf(values))[0]
        raise InputError(
            f"{file.name}: sample {samples[sample]} has {values[sample, feature]:g} for {features[feature][-60:]}. "
            "Export counts or proportions, not transformed values."
        )
    kind = f"{form}, {counted(len(samples), 'sample')} × {counted(len(features), 'feature')}"
    return Abundances(
        assay=KEY,
        file=file,
        sheet=sheet,
        kind=kind,
        infos=tuple(infos),
        account=account,
        samples=tuple(samples),
        features=tuple(features),
        named=named,
        values=values,
        unit=unit,
    )


def totals(features: Sequence[str], values: Floats) -> Bools:
    """Rows of totals, by their label or, in any language, by standing first or last and being the sum of the rest."""
    labelled = {name for name in set(features) if len(name) < 60 and _TOTAL.search(name)}
    found = np.array([name in labelled for name in features], dtype=bool)
    for at in (0, len(features) - 1):
        if (~found).sum() > 2 and not looks_like_taxon(features[at]):
            rest = np.nansum(values[:, ~found], axis=1) - values[:, at]
            found[at] |= bool(rest.any() and np.allclose(rest, values[:, at], rtol=1e-4))
    return found


def mixed_ranks(title: str) -> InputError:
    return InputError(
        f"{title} lists several ranks with no lineages, so reads would be counted more than once. "
        "Export one rank (genus or species), or full lineages."
    )


def taxonomy(file: SourceFile, sheet: str, ids: Sequence[str], lineages: Sequence[str], account: Account) -> Taxonomy:
    named = dict(zip(ids, lineages, strict=True))
    if clashes := [feature for feature, lineage in zip(ids, lineages, strict=True) if named[feature] != lineage]:
        raise InputError(f"{file.name} gives two different names to {listed(clashes)}. Export the taxonomy again.")
    kind = f"Taxonomy, {counted(len(named), 'feature')}"
    return Taxonomy(assay=KEY, file=file, sheet=sheet, kind=kind, lineages=named, account=account)
