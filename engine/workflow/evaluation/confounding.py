"""What goes with the diagnosis in a cohort, and could be what a model has learned in its place."""

import re
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray
from scipy.special import chdtrc

from engine.core.arrays import Bools
from engine.domain.cohort import Group
from engine.domain.details import DIAGNOSES
from engine.domain.sample import Sample
from engine.files.dates import day_number
from engine.files.numbers import is_missing, small_number
from engine.files.sheet import word
from engine.stats.roc import auc

_RUN = re.compile("plate|run|batch|flowcell|lane")
_HANDLING = re.compile(rf"{_RUN.pattern}|lot$|^lot|kit|operator|instrument|extract|cent(re|er)|hospital|freez|storage")
# Whole headers only: "Collected at surgery" is how the urine was taken, and no field of the disease.
_DISEASE_FIELDS = re.compile(
    "(gleason|isup|pirads)(score|sum|grade|group|gradegroup)?|gradegroup|(tnm|[cp]?[tnm])(stage)?|"
    "(tumou?r|clinical|pathological)(stage|grade|size)|histology|pathology|mibc|muscleinvasive|metastasis"
)
_ALPHA = 0.05
_FEWEST_KNOWN = 3  # of each diagnosis
_PER_BAND, _MOST_BANDS = 12, 8

Value = str | float | None


@dataclass(frozen=True)
class Confounder:
    name: str
    strata: NDArray[np.str_]  # each sample's
    p: float
    labels: Bools
    is_measured: bool = False  # it is of the samples' own data, and no column of the sheet

    @property
    def shared(self) -> Bools:
        """The samples whose stratum holds both diagnoses."""
        return np.isin(self.strata, np.intersect1d(self.strata[self.labels], self.strata[~self.labels]))

    @property
    def remedy(self) -> str:
        if self.name in ("sex", "age"):
            return f"Add patients so that cancer and benign are alike in {self.name}."
        if self.is_measured:
            return f"Collect and prepare cancer and benign samples in the same way, so that their {self.name} is alike."
        if self.name == "data file":
            return (
                "If the files were not separate runs, add a column “run” to the sample sheet. "
                "If they were, run the samples again with both diagnoses in each run."
            )
        if _HANDLING.search(word(self.name)):
            return f"Run the samples again with both diagnoses, in random order, in each {self.name}."
        if self.name == "collection date":
            return "Collect cancer and benign samples over the same period, and run them together."
        return (
            "Add patients so that both diagnoses share its values. "
            "If it follows from the disease, say so in the settings."
        )


def confounders(group: Group[Sample], consequences: Collection[str] = ()) -> list[Confounder]:
    """`consequences` are columns that the lab says follow from the disease."""
    once = np.zeros(len(group.labels), dtype=bool)
    once[np.unique(np.char.add(group.patients, group.labels.astype(str)), return_index=True)[1]] = True
    found = [_judged(name, values, group.labels, once) for name, values in _candidates(group, consequences)]
    covariates = [sample.covariates for sample in group.samples]
    for name in sorted({name for own in covariates for name in own}):
        if judged := _judged(name, [own.get(name) for own in covariates], group.labels, once):
            found.append(replace(judged, is_measured=True))
    return sorted((each for each in found if each and each.p < _ALPHA), key=lambda each: each.p)


def _candidates(group: Group[Sample], consequences: Collection[str]) -> Iterator[tuple[str, Sequence[Value]]]:
    infos = group.infos
    columns = sorted({column for info in infos for column in info.extra})
    if any(sample.plate for sample in group.samples):
        yield "plate", [sample.plate or None for sample in group.samples]
    elif not any(_RUN.search(word(column)) for column in columns):
        yield "data file", [" ".join(sorted(file.sha256 for file in sample.sources)) for sample in group.samples]
    yield "sex", [info.patient.sex.value or None for info in infos]
    yield "age", [info.years for info in infos]
    yield "collection date", [day.toordinal() if (day := info.specimen.collected) else None for info in infos]
    declared = set(map(word, consequences))
    for column in columns:
        cells = [None if is_missing(cell := info.extra.get(column, "")) else cell for info in infos]
        follows = _DISEASE_FIELDS.fullmatch(word(column)) or word(column) in declared
        names_it = all(word(cell) in DIAGNOSES for cell in cells if cell)
        if _HANDLING.search(word(column)) or not (follows or names_it):
            yield column, _as_values(cells, column)


def _as_values(cells: Sequence[str | None], column: str) -> Sequence[Value]:
    """Numbers and dates are ordered, unless they only name a batch or count the rows."""
    filled = [cell for cell in cells if cell]
    for read in (small_number, day_number):
        numbers = {cell: read(cell) for cell in set(filled)}
        if None not in numbers.values():
            is_id = re.search("^(no|nr|n|row|index|order)$|(id|no|number|code)$", word(column) or "no")
            is_name = _HANDLING.search(word(column)) and read is small_number
            return (
                cells if is_name or (is_id and len(numbers) == len(filled)) else [numbers.get(c or "") for c in cells]
            )
    return [cell and cell.casefold() for cell in cells]


def _judged(name: str, values: Sequence[Value], labels: Bools, once: Bools) -> Confounder | None:
    known = np.array([value is not None for value in values], dtype=bool)
    tested = known & once
    cancer, count = labels[tested], int(tested.sum())
    if min(cancer.sum(), (~cancer).sum()) < _FEWEST_KNOWN:
        return None
    strata = np.array([str(value) for value in values])
    is_few = 2 * len(set(strata[tested])) <= count
    p_values = [_independence_p(strata[tested], cancer)] if is_few else []
    if all(isinstance(value, float | int | None) for value in values):
        numbers = np.array(values, dtype=float)
        spread = (count + 1) / (12 * cancer.sum() * (~cancer).sum())
        trend = float(chdtrc(1, (auc(cancer, numbers[tested]) - 0.5) ** 2 / spread))
        # A few days or doses are strata as they are. Ages, and many days, are cut into bands.
        if name == "age" or not p_values or p_values[0] >= _ALPHA:
            shares = np.linspace(0, 1, int(np.clip(count // _PER_BAND, 3, _MOST_BANDS)) + 1)[1:-1]
            bands = np.searchsorted(np.quantile(numbers[tested], shares), numbers)
            strata = np.where(known, bands.astype(str), "None")
            p_values = [trend, 2 * _independence_p(strata[tested], cancer)]
    return Confounder(name, strata, min(p_values), labels) if p_values else None


def _independence_p(strata: NDArray[np.str_], cancer: Bools) -> float:
    """Pearson's chi-square."""
    stratum = np.unique(strata, return_inverse=True)[1]
    sizes, share = np.bincount(stratum), cancer.mean()
    statistic = ((np.bincount(stratum, cancer) - sizes * share) ** 2 / (sizes * share * (1 - share))).sum()
    return float(chdtrc(len(sizes) - 1, statistic)) if len(sizes) > 1 else 1
