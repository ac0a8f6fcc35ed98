"""The features of a cfDNA training cohort, and how each part is scored from them."""

from collections.abc import Sequence

import numpy as np

from engine.assays.cfdna import genome
from engine.assays.cfdna.ensemble import Part
from engine.assays.cfdna.readers.annotations import read_marker_list
from engine.assays.cfdna.samples import CfdnaSample
from engine.assays.cfdna.scoring.findings import plain_parts
from engine.assays.cfdna.tracks import Track, common_keys, value_matrix
from engine.assays.cfdna.training import boosters, discovery
from engine.core.arrays import Floats, Ints
from engine.core.errors import InputError
from engine.core.jobs import Job
from engine.core.options import SEED, Choices, Option
from engine.domain.cohort import Cohort, Group
from engine.domain.document import Section
from engine.stats.compare import first_of_each

CNV_FEATURES = Option(
    "cnv_features",
    "CNV features",
    "bins",
    "The paper's 1 Mb bins, or arm-level measures, which carry over better between sites.",
    ("bins", "arms"),
)
MARKER_LIST = Option(
    "marker_list", "Marker list (BED)", "", "In place of discovery on the samples with set = markers.", is_file=True
)
_MOST_WINDOWS = 600_000


def tracks_of(samples: Sequence[CfdnaSample], part: Part) -> list[Track]:
    return [track for sample in samples if (track := sample.windows if part == "methylation" else sample.bins)]


class Inputs:
    """The training samples' features, and how to score each part from them."""

    def __init__(
        self,
        cohort: Cohort[CfdnaSample],
        parts: Sequence[Part],
        needed: Sequence[Part],
        blacklist: tuple[tuple[int, int], ...],
        choices: Choices,
        job: Job,
    ) -> None:
        group = cohort.training
        self.sections: list[Section] = []
        self.origin = ""
        self.fitters: dict[Part, boosters.Fitter] = {}
        self._values: dict[Part, Floats] = {}
        self._plain = plain_scores(group, parts, blacklist)
        for part in parts:
            try:
                if part == "methylation":
                    self._add_methylation(group, self._markers(cohort, blacklist, choices, job), choices, job)
                elif part == "cnv":
                    self._add_cnv(group, choices, job)
            except InputError:
                if part in needed:  # else it was only for the comparison of the parts
                    raise
        self.parts = [part for part in parts if part in self._plain or part in self.fitters]

    def _add_methylation(self, group: Group[CfdnaSample], keys: Ints, choices: Choices, job: Job) -> None:
        values = value_matrix(tracks_of(group.samples, "methylation"), keys, job)
        if np.isnan(values).all():
            raise InputError("No marker is among the samples' windows. Check the marker list and its genome build.")
        self._values["methylation"] = values
        self.fitters["methylation"] = boosters.screening_fitter(
            keys, values, group.labels, boosters.METHYLATION_ETA, choices.whole(SEED), job
        )

    def _add_cnv(self, group: Group[CfdnaSample], choices: Choices, job: Job) -> None:
        tracks, seed = tracks_of(group.samples, "cnv"), choices.whole(SEED)
        keys = common_keys(tracks)
        keys = keys[genome.autosomal(keys)]  # X and Y would teach it the sex
        if len(keys) < 20:
            raise InputError(
                "The samples share fewer than 20 autosomal bins. Check that the copy-number files are whole."
            )
        self._values["cnv"] = values = value_matrix(tracks, keys, job)
        self.fitters["cnv"] = (
            boosters.arm_fitter(keys, values, group.labels, seed, job)
            if choices.text(CNV_FEATURES) == "arms"
            else boosters.screening_fitter(keys, values, group.labels, boosters.CNV_ETA, seed, job)
        )

    def _markers(
        self, cohort: Cohort[CfdnaSample], blacklist: tuple[tuple[int, int], ...], choices: Choices, job: Job
    ) -> Ints:
        marked = cohort.markers
        once = first_of_each(zip(marked.patients, marked.labels, strict=True))
        tumours, healthy = (
            tracks_of([marked.samples[at] for at in np.flatnonzero(once & side).tolist()], "methylation")
            for side in (marked.labels, ~marked.labels)
        )
        if path := choices.text(MARKER_LIST):
            keys, self.origin = read_marker_list(path), "Markers from a given list"
        elif tumours or healthy:
            if min(len(tumours), len(healthy)) < discovery.FEWEST_EACH:
                raise InputError(
                    f"Marker discovery needs at least {discovery.FEWEST_EACH} cancer and {discovery.FEWEST_EACH} "
                    f"benign samples with set = markers; there are {len(tumours)} and {len(healthy)}."
                )
            found = discovery.discover(tumours, healthy, blacklist, choices, job)
            self.sections.append(discovery.discovery_section(found, len(tumours), len(healthy), bool(blacklist)))
            keys, self.origin = found.markers.keys, "Markers found on samples used for nothing else"
        else:
            keys, self.origin = (
                common_keys(tracks_of(cohort.training.samples, "methylation")),
                "The table's own windows as markers",
            )
        keys = keys[~genome.within_spans(keys, blacklist) & genome.autosomal(keys)]
        if not 0 < len(keys) <= _MOST_WINDOWS:
            raise InputError(
                f"{self.origin}: {len(keys):,} windows, but training needs 1 to {_MOST_WINDOWS:,}. "
                "Give a marker list, or mark tumour "
                "tissue and healthy urine with set = markers and adjust the marker FDR."
            )
        self.origin += f" ({len(keys):,}), screened to the strongest {min(len(keys), boosters.SCREENED):,}."
        return keys

    def held_out_scores(self, rows: Ints, held_out: Ints) -> dict[Part, Floats]:
        scores = {part: values[held_out] for part, values in self._plain.items()}
        for part, fit in self.fitters.items():
            booster, columns = fit(rows)
            scores[part] = booster.scores(self._values[part][np.ix_(held_out, columns)])
        return scores


def plain_scores(
    group: Group[CfdnaSample], parts: Sequence[Part], blacklist: tuple[tuple[int, int], ...]
) -> dict[Part, Floats]:
    known = [plain_parts(sample, info, blacklist) for sample, info in zip(group.samples, group.infos, strict=True)]
    return {part: np.array([each[part] for each in known]) for part in parts if all(part in each for each in known)}
