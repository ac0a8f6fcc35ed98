"""Chromosomes, and the whole numbers that name a window or a bin on them."""

from collections.abc import Sequence
from functools import lru_cache
from typing import Literal

import numpy as np

from engine.core.arrays import Bools, Ints

Build = Literal["hg19", "hg38"]

WINDOW = 300
BIN = 1_000_000
CHROMOSOMES = (*map(str, range(1, 23)), "X", "Y")
AUTOSOMES = 22
LENGTHS: dict[Build, tuple[int, ...]] = {
    "hg19": (
        249250621, 243199373, 198022430, 191154276, 180915260, 171115067, 159138663, 146364022,
        141213431, 135534747, 135006516, 133851895, 115169878, 107349540, 102531392, 90354753,
        81195210, 78077248, 59128983, 63025520, 48129895, 51304566, 155270560, 59373566,
    ),
    "hg38": (
        248956422, 242193529, 198295559, 190214555, 181538259, 170805979, 159345973, 145138636,
        138394717, 133797422, 135086622, 133275309, 114364328, 107043718, 101991189, 90338345,
        83257441, 80373285, 58617616, 64444167, 46709983, 50818468, 156040895, 57227415,
    ),
}  # fmt: skip
# In Mb, on hg19. Those of hg38 lie within the same unmappable gaps, give or take a bin.
CENTROMERES = (123, 94, 92, 51, 48, 60, 60, 45, 49, 41, 53, 36, 18, 18, 19, 37, 24, 17, 26, 28, 13, 15, 60, 12)

_SHIFT = 20  # the longest chromosome has fewer than 2**20 windows
_LAST = (1 << _SHIFT) - 1


@lru_cache(maxsize=4096)
def chromosome_number(name: str) -> int:
    """0 for chr1 up to 23 for chrY; -1 for any other contig."""
    bare = name.strip().upper().removeprefix("CHR")
    bare = {"23": "X", "24": "Y"}.get(bare, bare)
    return CHROMOSOMES.index(bare) if bare in CHROMOSOMES else -1


def make_keys(chromosomes: Ints | int, indices: Ints) -> Ints:
    """Keys sort by chromosome, then position. The index is a 0-based start divided by the size."""
    return np.asarray((chromosomes << _SHIFT) + np.minimum(indices, _LAST), dtype=np.int32)


def autosomal(keys: Ints) -> Bools:
    return split_keys(keys, 1)[0] < AUTOSOMES


def split_keys(keys: Ints, size: int) -> tuple[Ints, Ints]:
    """Chromosome numbers and 0-based starts."""
    return keys >> _SHIFT, (keys & _LAST).astype(np.int64) * size


def region_name(key: int, size: int) -> str:
    start = (key & _LAST) * size
    return f"chr{CHROMOSOMES[key >> _SHIFT]}:{start}-{start + size}"


def arm_numbers(bin_keys: Ints) -> Ints:
    """Each bin's chromosome arm: 0 for 1p, 1 for 1q, and so on."""
    chromosomes, starts = split_keys(bin_keys, BIN)
    return np.asarray(2 * chromosomes + (starts >= np.array(CENTROMERES)[chromosomes] * BIN))


def arms(bin_keys: Ints) -> Ints:
    """Each bin's chromosome arm, numbered from 0 among the arms present."""
    return np.unique(arm_numbers(bin_keys), return_inverse=True)[1]


def past_the_end(last_starts: Sequence[int], build: Build) -> list[str]:
    """The chromosomes on which something starts beyond this build's end."""
    return [
        f"chr{name}"
        for name, last, length in zip(CHROMOSOMES, last_starts, LENGTHS[build], strict=True)
        if last >= length
    ]


def within_spans(keys: Ints, spans: Sequence[tuple[int, int]]) -> Bools:
    """Which of the sorted keys lie in any (first, last) span of keys."""
    inside = np.zeros(len(keys), dtype=bool)
    for start, stop in np.searchsorted(
        keys, np.array(spans, dtype=keys.dtype).reshape(-1, 2) + np.array([0, 1], dtype=keys.dtype)
    ):
        inside[start:stop] = True
    return inside
