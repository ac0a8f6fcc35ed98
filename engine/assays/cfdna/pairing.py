"""Which sample each file's entries belong to."""

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from pathlib import Path

from engine.assays.cfdna.readings import FeatureFile, SampleFeatures
from engine.domain.reading import Reading, of_kind
from engine.files.sheet import composed

Entry = tuple[FeatureFile, SampleFeatures]
_NOT_AN_ID = re.compile(r"(?i)hg19|hg38|grch3[78]|\d+ ?[km]bp?|5h?mc|bowtie2")


def paired(readings: Sequence[Reading], answers: Mapping[str, str]) -> list[tuple[str, FeatureFile, SampleFeatures]]:
    """Each entry, after the ID that it is scored under."""
    found = [(reading, entry) for reading in of_kind(readings, FeatureFile) for entry in reading.entries]
    by_folder = _named_by_folder(found)
    measured = {entry.sample for _, entry in found if entry.windows or entry.bins}
    pairs = []
    for reading, entry in found:
        # A quality figure must not drift from its sample, or a failed one would be called.
        name = entry.also_called if entry.also_called in measured and entry.sample not in measured else entry.sample
        if name in by_folder:
            folder = _folder(reading)
            name = composed(next((each for each in (folder, *folder.parents) if each in by_folder[name]), folder).name)
        pairs.append((answers.get(reading.pairing_key(entry), name), reading, entry))
    return pairs


def _folder(reading: FeatureFile) -> Path:
    return Path(reading.file.path).parent


def _named_by_folder(found: Sequence[Entry]) -> dict[str, set[Path]]:
    """The names that a pipeline gives to every sample's files, each with the samples' own folders."""
    neighbours: dict[tuple[Path, str], set[str]] = defaultdict(set)
    for reading, entry in found:
        neighbours[_folder(reading), entry.holds].add(entry.sample)
    twins: dict[tuple[str, str], set[Path]] = defaultdict(set)
    for reading, entry in found:
        # With a number in it, or among other samples, a name is an ID, and its second file is a retest.
        is_id = re.search(r"\d", _NOT_AN_ID.sub("", entry.sample)) or len(neighbours[_folder(reading), entry.holds]) > 1
        if not is_id and entry.sample in reading.file.path:
            twins[entry.sample, reading.file.name].add(_folder(reading))
    folders: dict[str, set[Path]] = defaultdict(set)
    for (name, _), places in twins.items():
        if len(places) > 1:
            while len({place.name for place in places}) == 1 and places != {place.parent for place in places}:
                places = {place.parent for place in places}
            folders[name] |= places
    return folders
