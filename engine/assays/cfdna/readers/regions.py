"""From a table's rows of regions to tracks, whatever file the table came from."""

import re
from collections.abc import Sequence

import numpy as np

from engine.assays.cfdna.genome import BIN, CHROMOSOMES, WINDOW, make_keys, region_name
from engine.assays.cfdna.readings import KEY, FeatureFile, SampleFeatures
from engine.assays.cfdna.tracks import SpillFile, Track, make_track
from engine.core.arrays import Bools, Floats, Ints
from engine.core.errors import InputError, counted
from engine.files import sizes
from engine.files.source import SourceFile

REGION = r"(?P<chromosome>(?:[Cc][Hh][Rr]\w+?|\d\d?|[XYxy]))[:_.](?P<start>\d{1,10})[-_.](?P<end>\d{1,10})"


def is_region(name: str) -> bool:
    found = re.fullmatch(REGION, name.replace(",", ""))
    return bool(found and int(found["end"]) - int(found["start"]) > 40)


class Regions:
    """Sorts the rows into 300 bp windows and 1 Mb bins, once for all of a table's samples."""

    def __init__(self, title: str, chromosomes: Ints, starts: Floats | Ints, ends: Floats | Ints) -> None:
        if not (len(starts) and np.all((starts >= 0) & (ends > starts) & (ends < 1e10))):
            raise InputError(f"{title} has a region with a missing or impossible start or end. Export it again.")
        self.title = title
        self._spill_file = SpillFile()
        self._known = chromosomes >= 0
        starts, ends = starts.astype(np.int64), ends.astype(np.int64)
        starts -= (starts % 100 == 1) & (
            (ends % 100 == 0) | (np.mean(starts % 100 == 1) > 0.9)
        )  # 1-based, as ichorCNA writes
        widths = ends - starts
        rows = {size: (widths == size) & (starts % size == 0) for size in (WINDOW, BIN)}
        odd = ~(rows[WINDOW] | rows[BIN])
        self.odd_size = None
        if odd.sum() <= 2 * len(np.unique(chromosomes)) and not odd.all():  # each chromosome's last is cut short
            rows[BIN] |= odd & (widths < BIN) & (widths > WINDOW) & (starts % BIN == 0) & rows[BIN].any()
            rows[WINDOW] |= odd & (widths < WINDOW) & (starts % WINDOW == 0) & rows[WINDOW].any()
            odd = ~(rows[WINDOW] | rows[BIN])
        if odd.any():
            self.odd_size = int(np.median(widths[odd]))
        self._sorted = {size: self._sort(own, chromosomes, starts, size) for size, own in rows.items() if own.any()}

    def _sort(self, own: Bools, chromosomes: Ints, starts: Ints, size: int) -> tuple[Ints, Ints, Ints, list[int]]:
        rows = np.flatnonzero(own & self._known)
        keys = make_keys(chromosomes[rows], starts[rows] // size)
        order = np.argsort(keys, kind="stable")
        if (twice := keys[order][1:][np.diff(keys[order]) == 0]).size:
            raise InputError(
                f"{self.title} lists {region_name(int(twice[0]), size)} twice. Keep one row for each region."
            )
        last_starts = np.zeros(len(CHROMOSOMES), dtype=np.int64)
        np.maximum.at(last_starts, chromosomes[rows], starts[rows])
        return keys[order], rows[order], np.flatnonzero(own & ~self._known), last_starts.tolist()

    def entry(self, sample: str, values: Floats) -> SampleFeatures:
        return SampleFeatures(
            sample,
            windows=self._track(sample, values, WINDOW),
            bins=self._track(sample, values, BIN),
            odd_size=self.odd_size,
        )

    def _track(self, sample: str, column: Floats, size: int) -> Track | None:
        if size not in self._sorted:
            return None
        keys, rows, elsewhere, last_starts = self._sorted[size]
        values = column[rows]
        present = values[np.isfinite(values)]
        if not present.size and len(self._sorted) > 1:
            return None  # in a table of both kinds, this sample has only the other
        if size == WINDOW and present.size and not 0 <= present.min() <= present.max() <= 1:
            raise InputError(
                f"{self.title}: sample {sample} has methylation outside 0 to 1. "
                "Give fractions, not percentages or counts."
            )
        if (
            size == BIN
            and present.size
            and (abs(present).max() > 50 or (present.size > 50 and abs(np.median(present)) > 0.6))
        ):
            raise InputError(
                f"{self.title}: sample {sample}'s bins do not centre on 0. "
                "Give log2 ratios, not ratios, copy numbers or counts."
            )
        return make_track(self._spill_file, keys, values, last_starts, column[elsewhere])


def features(file: SourceFile, sheet: str, form: str, entries: Sequence[SampleFeatures]) -> FeatureFile:
    sizes.within(len(entries), sizes.SAMPLES, "samples", file.name)
    holds = max((entry.holds for entry in entries), key=len).lower()
    return FeatureFile(
        assay=KEY,
        file=file,
        sheet=sheet,
        kind=f"{form} ({holds}), {counted(len(entries), 'sample')}",
        entries=tuple(entries),
    )


def require_ids(title: str, samples: Sequence[str]) -> None:
    if not samples or "" in samples:
        raise InputError(f"{title}: a sample's values have no ID, or there are none. Give each sample a named column.")
    if len(set(samples)) < len(samples):
        twice = next(sample for sample in samples if samples.count(sample) > 1)
        raise InputError(f"{title} has two samples called “{twice}”. Give each its own ID.")
