"""IDs that are probably the same, though written differently. They are offered, and never matched unasked."""

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping

from engine.domain.sample_info import SampleInfo
from engine.files.sheet import word

_LOOK_ALIKE = str.maketrans("oil", "011")
_ADDED_BY_SEQUENCER = re.compile(r"_S\d+(_L\d{3})?(_R[12])?(_001)?$")


def _skeleton(name: str) -> str:
    """Without what R, Excel, a sequencer or a slip of the eye does to an ID. Other digits make another ID."""
    bare = re.sub(r"^X(?=\d)", "", _ADDED_BY_SEQUENCER.sub("", name))
    parts = [word(part) for part in re.split(r"(?<=\d)[\W_]+(?=\d)", bare)]  # 1-12 is not 11-2
    return "-".join(re.sub(r"(?<!\d)0+(?=\d)", "", part.translate(_LOOK_ALIKE)) for part in parts)


def near_matches(samples: Iterable[str], entries: Mapping[str, SampleInfo]) -> dict[str, str]:
    """For each sample, the one entry that is like it and like no other of them."""
    alike: dict[str, set[str]] = defaultdict(set)
    for name, info in entries.items():
        alike[_skeleton(name)].add(name)
        for other_id in (info.patient.id, *info.extra.values()):
            alike[f"={other_id}"].add(name)
    found = {sample: alike.get(_skeleton(sample)) or alike.get(f"={sample}", set()) for sample in samples}
    claimants: dict[str, int] = defaultdict(int)
    for names in found.values():
        for name in names if len(names) == 1 else ():
            claimants[name] += 1
    return {sample: min(names) for sample, names in found.items() if len(names) == 1 and claimants[min(names)] == 1}
