"""A run: a day's files, and all that the technician has said of them."""

import uuid
from collections.abc import Mapping
from dataclasses import dataclass, field

from engine.domain.correction import Correction
from engine.files.source import SourceFile


@dataclass(frozen=True)
class RunFile:
    file: SourceFile
    assay: str  # whose measurements it holds; empty for a sample sheet
    kind: str = ""  # as the user said it was


@dataclass(frozen=True)
class Run:
    token: str = field(default_factory=lambda: uuid.uuid4().hex)  # names it before the record has given it a number
    operator: str = ""
    instrument: str = ""
    lots: Mapping[str, str] = field(default_factory=dict)  # by test; under "" for the others
    files: tuple[RunFile, ...] = ()
    answers: Mapping[str, str] = field(default_factory=dict)
    corrections: tuple[Correction, ...] = ()
    edits: Mapping[str, bytes] = field(default_factory=dict)  # by reading. They outlive its removal from the run
    plans: Mapping[str, bytes] = field(default_factory=dict)  # by test, in its own stored shape
    scored_from: tuple[RunFile, ...] = ()  # the files behind its stored results, still in the run or not
    had_sheet: bool = False

    @property
    def files_to_reopen(self) -> list[RunFile]:
        """A file that was taken out comes back while results rest on it, and what came in its place does not."""
        present = {each.file.sha256 for each in self.files}
        gone = [each for each in self.scored_from if each.file.sha256 not in present]
        behind, tests = {each.file.sha256 for each in self.scored_from}, {each.assay for each in gone}
        stay = [each for each in self.files if each.file.sha256 in behind or (each.assay and each.assay not in tests)]
        return [*gone, *stay] if gone else list(self.files)

    def lot_of(self, assay: str) -> str:
        return self.lots.get(assay, self.lots.get("", ""))
