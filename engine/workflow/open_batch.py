"""The files, answers and rules of a batch, for the window and the command line alike."""

from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from engine.core.errors import InputError
from engine.core.jobs import UNWATCHED, Job
from engine.domain.context import Context
from engine.domain.control_limits import ControlHistory
from engine.domain.correction import Correction
from engine.domain.model import Model
from engine.domain.reading import SAMPLE_SHEET, Reading
from engine.domain.sample_sheet import UnreadSheet
from engine.domain.settings import Settings
from engine.files.account import Unconfirmed
from engine.workflow.intake import Dropped, Loaded, load
from engine.workflow.scoring import ScoredBatch, score_batch

if TYPE_CHECKING:
    from engine.workflow.evaluation.enrolment import Pool

_WAITING_FOR_SHEET = "Nothing is scored until that sample sheet is corrected or removed, since it may rule a call out."


@dataclass
class OpenBatch:
    settings: Settings
    # What the record holds on a lot's controls and on these files'. The record lies above this layer.
    control_history: Callable[[str | None, Collection[str]], ControlHistory]
    lot: str | None = None  # None for a cohort, whose plates are of many lots
    answers: dict[str, str] = field(default_factory=dict)
    files: dict[Path, Loaded] = field(default_factory=dict)  # in the order that they came
    unreadable_settings: str = ""
    corrections: tuple[Correction, ...] = ()

    def copy(self) -> "OpenBatch":
        """For work in another thread, while this one goes on changing."""
        return replace(self, answers=dict(self.answers), files=dict(self.files))

    @property
    def readings(self) -> list[Reading]:
        return _distinct(reading for loaded in self.files.values() for reading in loaded.readings)

    @property
    def context(self) -> Context:
        return Context(self.settings, dict(self.answers), partial(self.control_history, self.lot), self.corrections)

    @property
    def refusals(self) -> list[InputError]:
        """Of files that were meant to be read. None holds back another file, unless it is a sample sheet."""
        return [loaded.problem for loaded in self.files.values() if loaded.problem and not loaded.skipped]

    @property
    def skipped(self) -> list[Path]:
        return [loaded.dropped.path for loaded in self.files.values() if loaded.skipped]

    def enlist(self, dropped: Dropped) -> Loaded:
        return self.files.setdefault(dropped.place, Loaded(dropped))

    def take(self, loaded: Loaded) -> None:
        """A file as it was just read. If it is unchanged, it keeps the user's edits."""
        old = self.enlist(loaded.dropped)
        unchanged = list(map(_how_read, old.readings)) == list(map(_how_read, loaded.readings))
        if not (unchanged and any(reading.edited for reading in old.readings)):
            self.files[loaded.dropped.place] = loaded

    def read(self, dropped: Sequence[Dropped], job: Job = UNWATCHED) -> None:
        """For a caller that cannot ask or go on without a file: the first refusal is raised."""
        for done, each in enumerate(dropped):
            loaded = load(
                each, self.settings, job.part(done / len(dropped), (done + 1) / len(dropped), "Reading files")
            )
            if loaded.problem and not loaded.skipped:
                raise loaded.problem
            self.take(loaded)

    def remove(self, files: Iterable[Dropped]) -> None:
        for dropped in files:
            self.files.pop(dropped.place, None)
        if not self.files:
            self.answers.clear()
            self.corrections = ()

    def correct(self, corrections: Sequence[Correction]) -> None:
        replaced = {(new.sample, file) for new in corrections for file in new.files}
        kept = [old for old in self.corrections if not any((old.sample, file) in replaced for file in old.files)]
        self.corrections = (*kept, *corrections)

    def edit(self, edited: Reading) -> None:
        """Puts an edited reading in the place of its original."""
        for place, loaded in self.files.items():
            if any(old.key == edited.key for old in loaded.readings):
                readings = tuple(edited if old.key == edited.key else old for old in loaded.readings)
                self.files[place] = replace(loaded, readings=readings)

    @property
    def held_back_by(self) -> str:
        """Why nothing may be scored just now; "" if it may."""
        if any(map(_is_unread_sheet, self.refusals)):
            return self.unreadable_settings or _WAITING_FOR_SHEET
        return self.unreadable_settings

    def score(self, model: Model | None = None, job: Job = UNWATCHED) -> ScoredBatch:
        """With this model for its test, and the lab's defaults for the others."""
        if self.held_back_by:
            return ScoredBatch(notes=(self.held_back_by,))
        readings = self.readings
        if model and not any(reading.assay == model.card.assay for reading in readings):
            raise InputError(f"The model {model.card.name} is for another test than these files.")
        return score_batch(readings, self.context, {model.card.assay: model} if model else {}, job)

    def pool(self) -> "Pool":
        """The samples as a cohort."""
        from engine.workflow.evaluation.enrolment import make_pool

        if self.held_back_by:
            raise InputError(self.held_back_by)
        return make_pool(self.readings, self.context)


def _distinct(readings: Iterable[Reading]) -> list[Reading]:
    """A file dropped twice counts once."""
    return list({(type(reading), reading.key): reading for reading in readings}.values())


def _is_unread_sheet(problem: InputError) -> bool:
    return isinstance(problem, UnreadSheet) or (isinstance(problem, Unconfirmed) and problem.kind == SAMPLE_SHEET)


def _how_read(reading: Reading) -> object:
    return reading.key, reading.account and reading.account.uses
