"""A sample's profile as the record keeps it. These names are a stored format."""

import msgspec
import numpy as np

from engine.assays.urobiome.hidden_depth import Rounding
from engine.assays.urobiome.lineage import Kind, Taxon
from engine.assays.urobiome.profiles import MicrobiomeSample, Taxa
from engine.assays.urobiome.readings import Unit
from engine.domain.sample import Sample


class _Profile(msgspec.Struct):
    taxa: list[tuple[str, str, str, bool]]  # as written, genus, species, and whether it counts as a prokaryote
    amounts: list[float]
    unit: Unit
    gaps: list[int]  # the taxa with a value missing. Only then are those without reads kept
    rounding: tuple[float, float] | None = None  # the whole, and the last decimal place as a share of it


def stored_values(sample: MicrobiomeSample) -> bytes:
    rounding = (sample.rounding.whole, sample.rounding.step) if sample.rounding else None
    if sample.has_gaps:
        rows = sample.taxa.as_rows
        return msgspec.json.encode(
            _Profile(rows, sample.amounts.tolist(), sample.unit, sample.blanks.tolist(), rounding)
        )
    taxa, places = sample.taxa.distinct
    sums = np.bincount(places, sample.amounts, len(taxa))
    present = np.flatnonzero(sums)
    rows = [taxa[at] for at in present.tolist()]
    return msgspec.json.encode(_Profile(rows, sums[present].tolist(), sample.unit, [], rounding))


def restored(named: Sample, values: bytes) -> MicrobiomeSample:
    stored = msgspec.json.decode(values, type=_Profile)
    rows, amounts = stored.taxa or [("", "", "", True)], stored.amounts or [0]
    each = [
        Taxon(name, genus, species, Kind.PROKARYOTE if counted else Kind.FOREIGN, True)
        for name, genus, species, counted in rows
    ]
    return MicrobiomeSample(
        id=named.id,
        sources=named.sources,
        taxa=Taxa([taxon.written for taxon in each], each),
        amounts=np.array(amounts, dtype=float),
        unit=stored.unit,
        blanks=np.array(stored.gaps, dtype=int),
        rounding=Rounding(*stored.rounding) if stored.rounding else None,
    )
