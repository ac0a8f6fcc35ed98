"""From a table's rows of regions to tracks, whatever file the table came from."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np

from engine.assays.cfdna.genome import BIN, CHROMOSOMES, WINDOW, chromosome_number, make_keys, region_name
from engine.assays.cfdna.readings import KEY, FeatureFile, SampleFeatures
from engine.assays.cfdna.tracks import SpillFile, Track, make_track
from engine.core.arrays import Bools, Floats, Ints
from engine.core.errors import InputError, counted, listed
from engine.files import sizes
from engine.files.source import SourceFile

REGION = r"(?P<chromosome>(?:[Cc][Hh][Rr]\w+?|\d\d?|[XYxy]))[:_.](?P<start>\d{1,10})[-_.](?P<end>\d{1,10})"
MOST_LOG2 = 10  # a thousandfold, over a whole megabase, is a caller's stand-in for no reads
_REGION = re.compile(REGION)


class OutOfRange(InputError):
    def __init__(self, title: str, cause: str) -> None:
        super().__init__(f"{title}: {cause}")
        self.cause = cause


def is_region(name: str) -> bool:
    """Dates and lab numbers, such as 13.03.1952 or 21_104_5531, have the same shape."""
    if len(name) < 7 or not (found := _REGION.fullmatch(name.replace(",", ""))):
        return False
    start, end = int(found["start"]), int(found["end"])
    if name[:3].lower() == "chr" or (":" in name and "-" in name):
        return end - start > 40
    return end - start + start % 100 in (WINDOW, BIN) and start % 100 <= 1


def parse_regions(title: str, names: Sequence[str]) -> "Regions":
    found = [_REGION.fullmatch(name.replace(",", "")) for name in names]
    parts = [each.groups() for each in found if each]
    if len(parts) < len(names):
        raise InputError(f"{title}: “{names[found.index(None)][:40]}” is not a region. Write it like chr1:300-600.")
    starts, ends = np.array([part[1:] for part in parts], dtype=np.int64).reshape(-1, 2).T
    return Regions(title, np.array([chromosome_number(part[0]) for part in parts]), starts, ends)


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

    def reading(self, file: SourceFile, form: str, samples: Iterable[tuple[str, Floats]]) -> FeatureFile:
        entries, absurd = [], []
        for sample, values in samples:
            windows, bins = self._track(sample, values, WINDOW), self._track(sample, values, BIN)
            entries.append(SampleFeatures(sample, windows=windows, bins=bins, odd_size=self.odd_size))
            if bins and (count := int((abs(values[self._sorted[BIN][1]]) > MOST_LOG2).sum())):
                absurd.append(f"{count:,} of {sample}")
        left_out = []
        if absurd:
            left_out.append(f"Bins that are infinite or beyond ±{MOST_LOG2} count as missing: {listed(absurd)}.")
        if elsewhere := int((~self._known).sum()):
            left_out.append(
                f"{counted(elsewhere, 'region')} outside chromosomes 1 to 22, X and Y had no part in a score."
            )
        return replace(features(file, "", form, entries), left_out=tuple(left_out))

    def _track(self, sample: str, column: Floats, size: int) -> Track | None:
        if size not in self._sorted:
            return None
        keys, rows, elsewhere, last_starts = self._sorted[size]
        values = column[rows]
        present = values[np.isfinite(values)]
        if not present.size and len(self._sorted) > 1:
            return None  # in a table of both kinds, this sample has only the other
        if size == WINDOW and present.size and not 0 <= present.min() <= present.max() <= 1:
            raise OutOfRange(
                self.title, f"sample {sample} has methylation outside 0 to 1. Give fractions, or write % signs."
            )
        others = column[elsewhere]
        if size == BIN:
            sane = present[abs(present) <= MOST_LOG2]
            if 2 * sane.size < present.size or (sane.size > 50 and (abs(np.median(sane)) > 0.6 or sane.min() > 0.1)):
                raise OutOfRange(
                    self.title,
                    f"sample {sample}'s bins do not centre on 0. Give log2 ratios, not ratios, copy numbers or counts.",
                )
            values, others = (np.where(abs(each) > MOST_LOG2, np.nan, each) for each in (values, others))
        return make_track(self._spill_file, keys, values, last_starts, others)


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
