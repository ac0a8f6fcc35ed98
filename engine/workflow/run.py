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
    scored_from: tuple[RunFile, ...] = ()  # the data behind its stored results, still in the run or not
    had_sheet: bool = False

    def lot_of(self, assay: str) -> str:
        return self.lots.get(assay, self.lots.get("", ""))
