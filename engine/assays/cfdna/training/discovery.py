"""Marker discovery: Welch's t between tumour tissue and healthy urine, one stretch of the genome at a time."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from scipy import special

from engine.assays.cfdna.genome import WINDOW, region_name, within_spans
from engine.assays.cfdna.options import MAX_FDR, MIN_DIFFERENCE
from engine.assays.cfdna.tracks import BLOCK, Track, used_blocks
from engine.charts import build
from engine.charts.shapes import Chart, Points
from engine.core.arrays import Bools, Floats, Ints
from engine.core.errors import InputError
from engine.core.jobs import Job
from engine.core.options import Choices
from engine.domain.document import Section, Table, Value
from engine.files.stored import write_whole
from engine.stats.compare import benjamini_hochberg

FEWEST_EACH = 3
_BACKGROUND = 40_000


@dataclass(frozen=True)
class Windows:
    keys: Ints
    tumour: Floats  # mean AMF
    healthy: Floats
    p: Floats

    @property
    def difference(self) -> Floats:
        return self.tumour - self.healthy

    def take(self, chosen: Ints | Bools) -> "Windows":
        return Windows(self.keys[chosen], self.tumour[chosen], self.healthy[chosen], self.p[chosen])


@dataclass(frozen=True)
class Discovery:
    tested_keys: Ints
    markers: Windows
    fdr: Floats
    background: Windows  # an even sample of all tested windows

    @property
    def hyper(self) -> int:
        return int((self.markers.difference > 0).sum())

    @property
    def hypo(self) -> int:
        return len(self.markers.keys) - self.hyper


def moments(tracks: Sequence[Track], block: int) -> Floats:
    """Count, sum and sum of squares of each window in the block."""
    keys, values = zip(*(track.block(block) for track in tracks), strict=True)
    places = np.concatenate(keys, dtype=np.intp)
    places -= block * BLOCK
    amounts = np.concatenate(values, dtype=float)
    return np.array(
        [
            np.bincount(places, None, BLOCK),
            np.bincount(places, amounts, BLOCK),
            np.bincount(places, amounts * amounts, BLOCK),
        ]
    )


def discover(
    tumours: Sequence[Track], healthy: Sequence[Track], blacklist: Sequence[tuple[int, int]], choices: Choices, job: Job
) -> Discovery:
    highest_fdr = choices.number(MAX_FDR)
    # The paper's 4 and 12 of 14, scaled.
    fewest = [max(2, math.ceil(len(tracks) * share / 14 - 1e-9)) for tracks, share in ((tumours, 4), (healthy, 12))]
    stride = 1 + max(track.keys.length for track in healthy) // _BACKGROUND
    # t's tails are heavier than the normal's, so no window under this bound can reach the FDR. Its p is not needed.
    least_t = -special.ndtri(highest_fdr / 2)

    def test(block: int) -> tuple[Ints, Windows, Windows]:
        groups = [moments(tracks, block) for tracks in (tumours, healthy)]
        present = np.flatnonzero((groups[0][0] >= fewest[0]) & (groups[1][0] >= fewest[1]))
        near = [span for span in blacklist if span[1] >= block * BLOCK and span[0] < (block + 1) * BLOCK]
        present = present[~within_spans(present + block * BLOCK, near)]
        count, total, squares = np.array([group[:, present] for group in groups]).transpose(1, 0, 2)
        means = total / count
        variance = (squares - total * means) / (count - 1)
        errors = np.where(variance > 1e-14, variance, 0) / count
        with np.errstate(divide="ignore", invalid="ignore"):
            t = abs(means[0] - means[1]) / np.sqrt(errors.sum(axis=0))
            testable = np.flatnonzero(~np.isnan(t))

            def windows(chosen: Ints) -> Windows:
                freedom = errors[:, chosen].sum(axis=0) ** 2 / (errors[:, chosen] ** 2 / (count[:, chosen] - 1)).sum(
                    axis=0
                )
                p = 2 * special.stdtr(np.nan_to_num(freedom, nan=1), -t[chosen])
                return Windows(
                    (present[chosen] + block * BLOCK).astype(np.int32), means[0, chosen], means[1, chosen], p
                )

            return (
                (present[testable] + block * BLOCK).astype(np.int32),
                windows(np.flatnonzero(t > least_t)),
                windows(testable[::stride]),
            )

    def joined(parts: Sequence[Windows]) -> Windows:
        return Windows(
            *(np.concatenate([getattr(part, name) for part in parts]) for name in ("keys", "tumour", "healthy", "p"))
        )

    tested, candidates, background = zip(*job.map(test, used_blocks([*tumours, *healthy]) or [0]), strict=True)
    found = joined(candidates)
    found = found.take(found.p < highest_fdr)
    fdr = benjamini_hochberg(found.p, sum(map(len, tested)))
    passing = (fdr < highest_fdr) & (abs(found.difference) > choices.number(MIN_DIFFERENCE))
    return Discovery(np.concatenate(tested), found.take(passing), fdr[passing], joined(background))


def write_bed(discovery: Discovery | None, path: Path) -> None:
    if discovery is None:
        raise InputError(
            "Marker discovery did not run, so there are no markers to write. It needs tumour tissue and healthy urine."
        )
    regions = (
        region_name(key, WINDOW).replace(":", "\t").replace("-", "\t") for key in discovery.markers.keys.tolist()
    )
    directions = np.where(discovery.markers.difference > 0, "hyper", "hypo")
    write_whole(
        path,
        "".join(f"{region}\t{direction}\n" for region, direction in zip(regions, directions, strict=True)).encode(),
    )


def discovery_section(discovery: Discovery, tumours: int, healthy: int, blacklisted: bool) -> Section:
    markers, background = discovery.markers, discovery.background

    def cloud(windows: Windows, tone: str, label: str) -> Points:
        thinned = windows.take(np.arange(0, len(windows.keys), 1 + len(windows.keys) // 2000))
        return Points(
            build.series(thinned.difference, 3),
            build.series(-np.log10(np.maximum(thinned.p, 1e-40)), 2),
            tone,
            label,
            3,
            opacity=0.55,
        )

    points = (
        cloud(background.take(~np.isin(background.keys, markers.keys)), "muted", "Other windows"),
        cloud(markers.take(markers.difference > 0), "cancer", "Hypermethylated"),
        cloud(markers.take(markers.difference < 0), "benign", "Hypomethylated"),
    )
    x, y = (
        build.number_axis("AMF, tumour − healthy", [-1, 1], 0.02),
        build.number_axis("−log10 p", [0, 6, *(y for each in points for y in each.y)]),
    )
    volcano = Chart(
        "Volcano plot", x, y, points=points, caption="Up to 2,000 windows of each kind.", height=280, wide=True
    )
    order = np.argsort(markers.p, kind="stable")
    columns = (
        each[order].tolist() for each in (markers.tumour, markers.healthy, markers.difference, markers.p, discovery.fdr)
    )
    rows: list[tuple[Value, ...]] = list(
        zip((region_name(key, WINDOW) for key in markers.keys[order].tolist()), *columns, strict=True)
    )
    facts = [
        ("Compared", f"{tumours} tumour and {healthy} healthy samples, by Welch's t with Benjamini-Hochberg"),
        ("Windows tested", f"{len(discovery.tested_keys):,}" + ("" if blacklisted else ", with no blacklist")),
        ("Markers", f"{discovery.hyper:,} hypermethylated and {discovery.hypo:,} hypomethylated"),
    ]
    table = Table("Markers", ("Window", "Tumour AMF", "Healthy AMF", "Difference", "p", "FDR"), rows, shown=10)
    return Section("Marker discovery", facts=facts, charts=[volcano], tables=[table])
