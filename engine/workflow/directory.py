"""The sample sheets' entries, found by sample ID and never by order."""

from collections import Counter
from collections.abc import Sequence

from engine.core.errors import listed
from engine.domain.control_names import control_named
from engine.domain.reading import SAMPLE_SHEET, Reading
from engine.domain.sample import Sample
from engine.domain.sample_info import SampleInfo, merge
from engine.domain.specimen import Specimen, SpecimenKind


class Directory:
    def __init__(self, readings: Sequence[Reading]) -> None:
        sheets = [reading for reading in readings if reading.infos]
        entries = (info for sheet in sheets for info in sheet.infos)
        self.infos = merge(entries, listed(sheet.title for sheet in sheets))
        self.files = {info.sample: s.file for s in sheets if s.assay == SAMPLE_SHEET for info in s.infos}
        self._used: set[str] = set()

    def match(self, samples: Sequence[Sample]) -> dict[str, SampleInfo]:
        """An entry for every sample, empty if it has none. Letter case is forgiven where that is unambiguous."""
        ids = {sample.id for sample in samples}
        spellings = Counter(name.casefold() for name in ids), Counter(name.casefold() for name in self.infos)
        folded = {name.casefold(): info for name, info in self.infos.items()}
        matched = {}
        for name in ids:
            unique = all(count[name.casefold()] == 1 for count in spellings)
            matched[name] = self.infos.get(name) or (folded[name.casefold()] if unique else SampleInfo(Specimen(name)))
        self._used.update(info.sample for info in matched.values())
        return matched

    def unused(self) -> list[str]:
        patients = (
            name
            for name, info in self.infos.items()
            if info.specimen.kind is not SpecimenKind.BLANK and not control_named(name)
        )
        return [name for name in patients if name not in self._used]
