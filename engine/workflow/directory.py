"""Whose each sample is. Entries are found by sample ID, and never by order."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from engine.domain.consistency import with_contradictions
from engine.domain.control_names import control_kind
from engine.domain.correction import Correction
from engine.domain.reading import SAMPLE_SHEET, Reading
from engine.domain.sample import Sample
from engine.domain.sample_info import SampleInfo, merge
from engine.domain.specimen import Specimen
from engine.files.source import SourceFile
from engine.workflow.near_ids import near_matches


@dataclass(frozen=True)
class Identity:
    info: SampleInfo  # empty if nothing is known
    said: Correction  # what the technician has said of it, if anything
    on_file: SampleInfo  # what the files alone say
    sheet: SourceFile | None = None  # the one that lists it
    unlisted: bool = False  # there is a sample sheet, and neither it nor the technician says who this is
    near_match: str = ""

    @property
    def adjustments(self) -> tuple[str, ...]:
        notes = (
            [f"Matched by hand to “{self.said.entry}” in the sample sheet"] if self.said.entry and self.sheet else []
        )
        return (*notes, "Patient's details typed by hand") if self.said.typed else tuple(notes)


class Directory:
    def __init__(self, readings: Sequence[Reading], corrections: Sequence[Correction] = ()) -> None:
        sheets = [reading for reading in readings if reading.assay == SAMPLE_SHEET]
        self.has_sheet = bool(sheets)
        self.entries = merge(info for sheet in sheets for info in sheet.infos)
        self._files = {info.sample: sheet.file for sheet in sheets for info in sheet.infos}
        self._beside = merge(info for each in readings if each.assay != SAMPLE_SHEET for info in each.infos)
        self._corrections = {(each.sample, file): each for each in corrections for file in each.files}
        self._used: set[str] = set()
        # For a test to tell its blanks by, before it has samples to match.
        matched = [self.entries[each.entry].named(each.sample) for each in corrections if each.entry in self.entries]
        self.infos = merge([*self.entries.values(), *self._beside.values(), *matched])

    def match(self, samples: Sequence[Sample]) -> dict[str, Identity]:
        said = {sample.id: self._said_of(sample) for sample in samples}
        entry_of = self._entry_names(said)
        self._used.update(entry_of.values())
        found = {name: self._identity(said[name], entry_of.get(name)) for name in said}
        # Entries with no sample here still speak of their patients.
        spare = {name: info for name, info in self.entries.items() if name not in self._used and name not in found}
        infos = with_contradictions(spare | {name: identity.info for name, identity in found.items()})
        unlisted = [name for name, identity in found.items() if identity.unlisted]
        near = near_matches(unlisted, spare) if unlisted else {}
        return {name: replace(each, info=infos[name], near_match=near.get(name, "")) for name, each in found.items()}

    def _said_of(self, sample: Sample) -> Correction:
        files = frozenset(file.sha256 for file in sample.sources)
        given = (self._corrections.get((sample.id, file)) for file in sorted(files))
        return replace(next(filter(None, given), Correction(sample.id, files)), files=files)

    def _entry_names(self, said: Mapping[str, Correction]) -> dict[str, str]:
        """Letter case is forgiven where that is unambiguous."""
        spellings = Counter(map(str.casefold, said)), Counter(map(str.casefold, self.entries))
        folded = {name.casefold(): name for name in self.entries}
        names = {}
        for name in said:
            if name in self.entries:
                names[name] = name
            elif all(count[name.casefold()] == 1 for count in spellings):
                names[name] = folded[name.casefold()]
        free = set(self.entries).difference(names.values())  # a match by hand gives way to the ID itself
        return {name: each.entry for name, each in said.items() if each.entry in free} | names

    def _identity(self, said: Correction, entry: str | None) -> Identity:
        name = said.sample
        told = [self.entries[entry].named(name)] if entry else []
        if beside := self._beside.get(name):  # a study's own coding there gives way to the sheet's plain words
            given = told[0].details if told else {}
            told.append(replace(beside, faults=tuple(f for f in beside.faults if not (f.cell and f.column in given))))
        info = on_file = merge(told).get(name, SampleInfo(Specimen(name)))
        if said.typed:
            info = said.typed if said.typed_over == on_file else merge([said.typed, on_file])[name]
        said = said if said.entry == entry else replace(said, entry="")
        return Identity(info, said, on_file, self._files.get(entry or ""), self.has_sheet and not (entry or said.typed))

    def unused(self) -> list[str]:
        return [name for name, info in self.entries.items() if name not in self._used and not control_kind(name, info)]
