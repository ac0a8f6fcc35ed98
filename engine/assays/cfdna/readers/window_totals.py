"""Summing read counts into 300 bp windows, from blocks in any order."""

import threading
from collections import defaultdict
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from engine.assays.cfdna.genome import CHROMOSOMES, WINDOW, chromosome_number, make_keys
from engine.assays.cfdna.tracks import SpillFile, Track, make_track
from engine.core.arrays import Bools, Floats, Ints
from engine.core.errors import InputError
from engine.files import sizes

MIN_WINDOW_READS = 30
_SPACING_SITES = 50_000  # enough to show how far apart they lie
_FEW_SITES = 50_000  # up to this, sorting them is quicker than making room for a genome
_MOST_WINDOWS = 30_000_000  # three human genomes


@dataclass(frozen=True)
class Sites:
    """A block of cytosines."""

    names: list[str]  # of its contigs
    contigs: Ints  # each site's place among those
    positions: Ints
    methylated: Ints
    unmethylated: Ints
    is_cpg: Bools | None  # None if all are
    is_chh: Bools | None  # None if none is


class WindowTotals:
    """Running totals. A window's two counts share one 64-bit number, so that one pass adds both."""

    def __init__(self) -> None:
        self.methylated = self.unmethylated = self.chh_methylated = self.chh_unmethylated = 0
        self.other_rows = 0  # not CpGs
        self._gaps = self._short_gaps = 0
        self._totals: dict[int | str, Ints] = {}
        self._few: dict[int | str, list[tuple[Ints, Ints]]] = defaultdict(list)
        self._sites = 0
        self._last_starts = [0] * len(CHROMOSOMES)
        self._size = 0
        self._lock = threading.Lock()

    def add(self, sites: Sites) -> None:
        names, contigs, positions, is_cpg, is_chh = (
            sites.names,
            sites.contigs,
            sites.positions,
            sites.is_cpg,
            sites.is_chh,
        )
        methylated, unmethylated = sites.methylated, sites.unmethylated
        chh = (0, 0) if is_chh is None else (int(methylated[is_chh].sum()), int(unmethylated[is_chh].sum()))
        if is_cpg is not None:
            contigs, positions, methylated, unmethylated = (
                each[is_cpg] for each in (contigs, positions, methylated, unmethylated)
            )
        some = slice(max(0, _SPACING_SITES - self._gaps))
        gaps = np.diff(np.sort((contigs[some].astype(np.int64) << 32) + positions[some]))
        packed = (methylated.astype(np.int64) << 32) + unmethylated
        if len(names) > 1:
            order = np.argsort(contigs, kind="stable")
            contigs, positions, packed = contigs[order], positions[order], packed[order]
        windows = (positions // WINDOW).astype(np.intp)
        edges = np.searchsorted(contigs, np.arange(len(names) + 1, dtype=contigs.dtype)).tolist()
        totals = int(methylated.sum()), int(unmethylated.sum())
        with self._lock:
            self.methylated += totals[0]
            self.unmethylated += totals[1]
            self.other_rows += len(sites.positions) - len(positions)
            self._gaps += len(gaps)
            self._short_gaps += int(((gaps > 1) & (gaps <= 10)).sum())
            self.chh_methylated += chh[0]
            self.chh_unmethylated += chh[1]
            self._sites += len(positions)
            for name, (start, stop) in zip(names, pairwise(edges), strict=True):
                if stop > start:
                    self._add_to(name, int(positions[start:stop].max()), windows[start:stop], packed[start:stop])

    def _add_to(self, name: str, last_position: int, windows: Ints, packed: Ints) -> None:
        number = chromosome_number(name)
        if number >= 0:
            self._last_starts[number] = max(self._last_starts[number], last_position)
        contig = number if number >= 0 else name
        if self._sites <= _FEW_SITES:
            self._few[contig].append((windows, packed))
        else:
            np.add.at(self._room(contig, last_position // WINDOW), windows, packed)

    @property
    def looks_like_every_cytosine(self) -> bool:
        """Cytosines lie a few bases apart and are mostly unmethylated. CpGs, their two strands aside, are sparser."""
        is_dense = self._gaps >= 30 and self._short_gaps > 0.4 * self._gaps
        return is_dense and self.methylated < 0.3 * (self.methylated + self.unmethylated)

    def _room(self, contig: int | str, last_window: int) -> Ints:
        totals = self._totals.get(contig, np.empty(0, dtype=np.int64))
        if last_window >= len(totals):
            # Untouched pages of a fresh array cost no memory, so a chromosome gets all its room at once.
            least = 840_000 if isinstance(contig, int) else 0
            grown = np.zeros(max(last_window + 1, 2 * len(totals), least), dtype=np.int64)
            grown[: len(totals)] = totals
            self._size += len(grown) - len(totals)
            sizes.within(self._size, _MOST_WINDOWS, "windows", "This genome")
            totals = self._totals[contig] = grown
        return totals

    def _take(self, contig: int | str) -> tuple[Ints | None, Ints]:
        """Its windows and their totals. With no windows, there is a total for each from the first."""
        few = self._few.pop(contig, [])
        if contig not in self._totals:
            present, places = np.unique(np.concatenate([windows for windows, _ in few]), return_inverse=True)
            sums = np.zeros(len(present), dtype=np.int64)
            np.add.at(sums, places, np.concatenate([packed for _, packed in few]))
            return present, sums
        for windows, packed in few:
            np.add.at(self._room(contig, int(windows.max())), windows, packed)
        totals = self._totals.pop(contig)
        return None, totals[: self._last_starts[contig] // WINDOW + 1] if isinstance(contig, int) else totals

    def finish(self, name: str) -> Track:
        keys: list[Ints] = [np.empty(0, dtype=np.int32)]
        fractions: dict[bool, list[Floats]] = {
            True: [np.empty(0, dtype=np.float32)],
            False: [np.empty(0, dtype=np.float32)],
        }
        reads = 0
        for contig in sorted({*self._totals, *self._few}, key=lambda contig: (isinstance(contig, str), contig)):
            windows, totals = self._take(contig)
            methylated = totals >> 32
            depth = methylated + (totals & 0xFFFFFFFF)
            reads += int(depth.sum())
            deep = np.flatnonzero(depth >= MIN_WINDOW_READS)
            fractions[isinstance(contig, int)].append((methylated[deep] / depth[deep]).astype(np.float32))
            if isinstance(contig, int):
                keys.append(make_keys(contig, deep if windows is None else windows[deep]))
        if reads != self.methylated + self.unmethylated:
            raise InputError(f"{name} has billions of reads in one window, so its columns are not read counts.")
        return make_track(
            SpillFile(),
            np.concatenate(keys),
            np.concatenate(fractions.pop(True)),
            self._last_starts,
            np.concatenate(fractions[False]),
        )
