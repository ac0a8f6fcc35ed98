"""The results that go into a report."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from engine.domain.finding import Control
from engine.domain.letterhead import Letterhead
from engine.domain.result import Result
from engine.domain.signoff import Signoff


@dataclass(frozen=True)
class Entry:
    result: Result
    signoff: Signoff
    letterhead: Letterhead | None = None  # as it stood when the result was stored


@dataclass(frozen=True)
class Report:
    letterhead: Letterhead
    entries: Sequence[Entry]
    batch_controls: Sequence[Control] = ()

    @property
    def controls(self) -> list[Control]:
        """Those of the tests and folders that these results came from."""
        runs = {(e.result.card.assay, Path(file.path).parent) for e in self.entries for file in e.result.sources}
        return [c for c in self.batch_controls if (c.assay, Path(c.source.path).parent) in runs]
