"""A run while it is open: its files as read, and the rules on scoring them, for window and command line alike."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Protocol

from engine.core.errors import InputError, listed
from engine.core.jobs import UNWATCHED, Job
from engine.domain.context import Context
from engine.domain.control_limits import ControlHistory
from engine.domain.correction import Correction
from engine.domain.model import Model, ModelState
from engine.domain.past import Past
from engine.domain.patient import Patient
from engine.domain.reading import SAMPLE_SHEET, Reading
from engine.domain.sample_sheet import UnreadSheet
from engine.domain.settings import Settings
from engine.files.account import Unconfirmed
from engine.workflow.assays import assay_named
from engine.workflow.intake import Dropped, Loaded, load
from engine.workflow.models.library import default_name
from engine.workflow.run import Run, RunFile
from engine.workflow.scoring import ScoredBatch, score_batch

if TYPE_CHECKING:
    from engine.workflow.evaluation.enrolment import Pool

_WAITING_FOR_SHEET = "Nothing is scored until that sample sheet is corrected or removed, since it may rule a call out."
SHEET_REMOVED = "This run had a sample sheet, which may rule a call out. Nothing is scored until you drop one."


class MissingFile(InputError):
    """A stored run's file that cannot be had. Scoring without it would replace fuller results."""


class Record(Protocol):
    """What scoring asks of the lab's record, which lies above this layer."""

    def control_history(self, lot: str | None, checksums: Collection[str]) -> ControlHistory: ...

    def known_patients(
        self, token: str, ids: Collection[str], checksums: Collection[str]
    ) -> Mapping[str, tuple[Patient, int]]: ...

    def model_state(self, model: Model) -> ModelState | None: ...

    def measured_in_failure(self, model: Model) -> Collection[str]: ...

    def past(self, assay: str) -> Past: ...


class NoRecord:
    """For scoring in which the lab's record must play no part."""

    def control_history(self, lot: str | None, checksums: Collection[str]) -> ControlHistory:
        return ControlHistory()

    def known_patients(
        self, token: str, ids: Collection[str], checksums: Collection[str]
    ) -> Mapping[str, tuple[Patient, int]]:
        return {}

    def model_state(self, model: Model) -> ModelState | None:
        return None

    def measured_in_failure(self, model: Model) -> Collection[str]:
        return ()

    def past(self, assay: str) -> Past:
        return Past()


@dataclass
class OpenBatch:
    settings: Settings
    record: Record
    run: Run = field(default_factory=Run)  # its files are those of the last scoring
    is_cohort: bool = False  # its plates are then of many lots, and it is never stored
    files: dict[Path, Loaded] = field(default_factory=dict)  # in the order that they came
    unreadable_settings: str = ""
    models: Mapping[str, str] = field(default_factory=dict)  # by test, in place of the lab's default
    released: Collection[tuple[str, str]] = ()  # the tests and samples that those models were released for
    resumed: bool = False  # it is from an earlier sitting, and no file has been added since
    is_reopened: bool = False

    def copy(self) -> "OpenBatch":
        """For work in another thread, while this one goes on changing."""
        return replace(self, files=dict(self.files))

    def holding(self, run: Run, released: Mapping[tuple[str, str], str]) -> "OpenBatch":
        """A stored run, ready for its files. `released` has the model of each released result, by test and sample."""
        models = {assay: model for (assay, _), model in released.items()}
        return replace(self, run=run, files={}, models=models, released=set(released), resumed=True, is_reopened=True)

    def afresh(self) -> "OpenBatch":
        run = Run(operator=self.settings.operator, instrument=self.run.instrument)
        return replace(self, run=run, files={}, models={}, released=(), resumed=False, is_reopened=False)

    @property
    def readings(self) -> list[Reading]:
        """A file dropped twice counts once."""
        return list({(type(r), r.key): r for loaded in self.files.values() for r in loaded.readings}.values())

    @property
    def one_of_each_kind(self) -> list[Reading]:
        """A reading of each test and class: enough to say what the batch holds, however many files it has."""
        return list({(type(r), r.assay): r for loaded in self.files.values() for r in loaded.readings}.values())

    @property
    def context(self) -> Context:
        run, record = self.run, self.record

        def control_history(assay: str, checksums: Collection[str]) -> ControlHistory:
            return record.control_history(None if self.is_cohort else run.lot_of(assay), checksums)

        context = Context(
            self.settings,
            run.answers,
            control_history,
            run.corrections,
            model_state=record.model_state,
            measured_in_failure=record.measured_in_failure,
            past=record.past,
        )
        return context if self.is_cohort else replace(context, known_patients=partial(record.known_patients, run.token))

    @property
    def refusals(self) -> list[InputError]:
        """Of files that were meant to be read. None holds back another file, unless it is a sample sheet."""
        return [loaded.problem for loaded in self.files.values() if loaded.problem and not loaded.skipped]

    @property
    def skipped(self) -> list[Path]:
        return [loaded.dropped.path for loaded in self.files.values() if loaded.skipped]

    def enlist(self, unread: Loaded) -> Loaded:
        return self.files.setdefault(unread.dropped.place, unread)

    def take(self, loaded: Loaded) -> None:
        """A file as it was just read. It gets its earlier edits, and gives way to the same file from another place."""
        place, file = loaded.dropped.place, loaded.readings[0].file if loaded.readings else None
        paths = _paths_of(self.run, file.sha256) if file and self.is_reopened else set()
        if file and paths and file.path not in paths and (twin := self.files.get(Path(min(paths)))):
            if isinstance(twin.problem, MissingFile):
                del self.files[twin.dropped.place]
            elif twin.readings and twin.readings[0].file.sha256 == file.sha256:
                self.files.pop(place, None)
                return
        self.files[place] = self._edited(loaded)

    def _edited(self, loaded: Loaded) -> Loaded:
        def edited(reading: Reading) -> Reading:
            edits = self.run.edits.get(reading.edit_key)
            return assay_named(reading.assay).with_edits(reading, edits) if edits else reading

        return replace(loaded, readings=tuple(map(edited, loaded.readings))) if self.run.edits else loaded

    def take_edits(self, edits: Mapping[str, bytes]) -> None:
        """From another run that held the same files. This run's own come first."""
        self.run = replace(self.run, edits={**edits, **self.run.edits})
        self.files = {place: self._edited(loaded) for place, loaded in self.files.items()}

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

    def answer(self, answers: Mapping[str, str]) -> None:
        self.run = replace(self.run, answers={**self.run.answers, **answers})

    def correct(self, corrections: Sequence[Correction]) -> None:
        replaced = {(new.sample, file) for new in corrections for file in new.files}
        kept = [old for old in self.run.corrections if not any((old.sample, file) in replaced for file in old.files)]
        self.run = replace(self.run, corrections=(*kept, *corrections))

    def edit(self, edited: Reading) -> None:
        """Puts an edited reading in the place of its original."""
        edits = {key: own for key, own in self.run.edits.items() if key != edited.edit_key}
        if edited.edited:
            edits[edited.edit_key] = assay_named(edited.assay).stored_edits(edited)
        self.run = replace(self.run, edits=edits)
        for place, loaded in self.files.items():
            if any(old.key == edited.key for old in loaded.readings):
                readings = tuple(edited if old.key == edited.key else old for old in loaded.readings)
                self.files[place] = replace(loaded, readings=readings)

    @property
    def _run_files(self) -> list[RunFile]:
        return [file for loaded in self.files.values() if (file := loaded.run_file)]

    @property
    def new_files(self) -> list[RunFile]:
        known = {each.file.sha256 for each in self.run.files}
        return [each for each in self._run_files if each.file.sha256 not in known]

    @property
    def is_outgrown(self) -> bool:
        """It is from an earlier sitting, and the new files are neither corrections nor what it was waiting for."""
        paths = {each.file.path for each in self.run.files}
        new = [each for each in self.new_files if each.file.path not in paths]
        known = {each.file.sha256 for each in self.run.files}
        come = sum(reading.is_measured and reading.file.sha256 in known for reading in self.readings)
        planned = sum(assay_named(key).planned_readings(plan) for key, plan in self.run.plans.items())
        has_data = any(each.assay for each in self.run.files)
        awaits_data = (come < planned and not self.models) or not has_data
        return self.resumed and any(not awaits_data if each.assay else self.run.had_sheet or has_data for each in new)

    def newcomers(self, beside: Iterable[RunFile]) -> "OpenBatch":
        """A new run, of the files that are not among these."""
        known = {each.file.sha256 for each in beside}
        files = {
            place: loaded
            for place, loaded in self.files.items()
            if not isinstance(loaded.problem, MissingFile) and not any(r.file.sha256 in known for r in loaded.readings)
        }
        return replace(self.afresh(), files=files)

    @property
    def replacement_question(self) -> str:
        """A file behind saved results has gone, and another has come. Only the user knows if it is the same run."""
        present = {each.file.sha256 for each in self._run_files}
        gone = [each for each in self.run.scored_from if each.file.sha256 not in present]
        if not gone:
            return ""
        tests = {each.assay for each in gone}
        behind = {each.file.sha256 for each in self.run.scored_from}
        come = [each for each in self._run_files if each.assay in tests and each.file.sha256 not in behind]
        if not come:
            return ""
        old, new = (listed(dict.fromkeys(each.file.name for each in own), 3) for own in (gone, come))
        change = f"{new} has changed since it was scored" if old == new else f"{new} came in place of {old}"
        return f"{change}. Is it a correction, or another run?"

    def accept_replacement(self) -> None:
        present = {each.file.sha256 for each in self._run_files}
        self.run = replace(self.run, scored_from=tuple(e for e in self.run.scored_from if e.file.sha256 in present))

    def go_without_sheet(self) -> None:
        self.run = replace(self.run, had_sheet=False)

    @property
    def _has_sheet(self) -> bool:
        return any(reading.assay == SAMPLE_SHEET for reading in self.readings) or any(
            map(_is_unread_sheet, self.refusals)
        )

    @property
    def held_back_by(self) -> str:
        """Why nothing may be scored just now; "" if it may."""
        if self.unreadable_settings:
            return self.unreadable_settings
        if any(isinstance(problem, MissingFile) for problem in self.refusals):
            return "Nothing is scored until the run has all of its files, or you remove those that are missing."
        if any(map(_is_unread_sheet, self.refusals)):
            return _WAITING_FOR_SHEET
        if self.is_cohort:
            return ""
        return self.replacement_question or (SHEET_REMOVED if self.run.had_sheet and not self._has_sheet else "")

    def score(self, model: Model | None = None, job: Job = UNWATCHED) -> ScoredBatch:
        """With this model for its test, and the lab's defaults for the others. It carries the run to be saved."""
        files = tuple(self._run_files)
        run = replace(self.run, files=files, had_sheet=bool(files) and (self.run.had_sheet or self._has_sheet))
        if why := self.held_back_by:
            is_unsure = self.replacement_question or any(isinstance(problem, MissingFile) for problem in self.refusals)
            return ScoredBatch(notes=(why,), run=None if is_unsure or self.unreadable_settings else run)
        readings, context = self.readings, self.context
        if model and not any(reading.assay == model.card.assay for reading in readings):
            raise InputError(f"The model {model.card.name} is for another test than these files.")
        settings = replace(self.settings, default_models={**self.settings.default_models, **self.models})
        scored = score_batch(
            readings, replace(context, settings=settings), {model.card.assay: model} if model else {}, job
        )
        replaced = {assay for assay, name in self.models.items() if name != default_name(assay, self.settings)}
        stuck = [r for r in scored.results if r.card.assay in replaced and not r.is_verified]
        if drafts := {(result.card.assay, result.sample) for result in stuck}.difference(self.released):
            # Under the run's own model they could never be released.
            scored = scored.with_results_of(score_batch(readings, context, {}, job), drafts)
        used = {file.sha256 for result in scored.results for file in (*result.sources, *result.companions)}
        # While a question is open, a later file may still turn out to be another run's.
        is_open = scored.problems or any(result.is_in_doubt for result in scored.results)
        unsure = {each.assay for each in run.scored_from} if is_open else set()
        fresh = [each for each in files if each.file.sha256 in used and each.assay not in unsure]
        behind = {each.file.sha256: each for each in (*run.scored_from, *fresh)}
        return replace(scored, run=replace(run, scored_from=tuple(behind.values())), is_reopened=self.is_reopened)

    def pool(self) -> "Pool":
        """The samples as a cohort."""
        from engine.workflow.evaluation.enrolment import make_pool

        if self.held_back_by:
            raise InputError(self.held_back_by)
        return make_pool(self.readings, self.context)


def _paths_of(run: Run, checksum: str) -> set[str]:
    return {each.file.path for each in run.files if each.file.sha256 == checksum}


def _is_unread_sheet(problem: InputError) -> bool:
    return isinstance(problem, UnreadSheet) or (isinstance(problem, Unconfirmed) and problem.kind == SAMPLE_SHEET)
