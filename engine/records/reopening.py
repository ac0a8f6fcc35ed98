"""Opening a stored run again, and deciding which run dropped files belong to."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from engine.core.errors import InputError
from engine.core.jobs import UNWATCHED, Job
from engine.files.scratch import scratch_folder
from engine.files.source import Source
from engine.records import runs
from engine.records.store import StoreError, transaction
from engine.workflow.intake import Dropped, Loaded, load
from engine.workflow.open_batch import MissingFile, OpenBatch
from engine.workflow.run import RunFile

_FOLDERS_KEPT = 4  # a sample may take its name from the folders above its file


def reopen(number: int, like: OpenBatch, job: Job = UNWATCHED) -> OpenBatch:
    """With the settings of `like`. Each file is read as it was, from the record's copy if it has changed or gone."""
    with transaction() as store:
        run, models, name = (
            runs.run_numbered(store, number),
            runs.released_models(store, number),
            runs.describe(store, number),
        )
    if run is None:
        raise InputError(f"The files of {name} went to another run, or when a patient in it was erased. See History.")
    run = replace(run, files=tuple(run.files_to_reopen))
    batch = like.holding(run, models)
    for done, each in enumerate(run.files):
        batch.take(
            _as_it_was(each, batch, job.part(done / len(run.files), (done + 1) / len(run.files), "Opening the run"))
        )
    return batch


def _as_it_was(stored: RunFile, batch: OpenBatch, job: Job) -> Loaded:
    dropped = Dropped(Path(stored.file.path), kind=stored.kind)
    try:
        if Source(dropped.path, job).file.sha256 == stored.file.sha256:
            return load(dropped, batch.settings, job)
    except (OSError, InputError):
        pass
    with transaction() as store:
        content = runs.stored_copy(store, stored.file)
    if content is None:
        gone = (
            f"{stored.file.name} has changed or gone from {dropped.path.parent}, and was too large to keep. "
            "Drop it again."
        )
        return Loaded(dropped, problem=MissingFile(gone))
    with scratch_folder() as folder:
        copy = folder.joinpath(*dropped.path.parts[1:][-_FOLDERS_KEPT:])
        copy.parent.mkdir(parents=True, exist_ok=True)
        copy.write_bytes(content)
        return load(dropped, batch.settings, job, stand_in=copy)


@dataclass(frozen=True)
class Placed:
    batch: OpenBatch
    note: str = ""
    left: int | None = None  # the run that was on screen, if the new files started another


def place(batch: OpenBatch, job: Job = UNWATCHED) -> Placed:
    """Files of a stored run open it again. Others never join a run from an earlier sitting unasked."""
    try:
        with transaction() as store:
            own = runs.number_of(store, batch.run.token)
            new_data = [each.file.sha256 for each in batch.new_files if each.assay]
            numbers = runs.with_data(store, new_data) or runs.planned_from(store, batch.new_files)
            homes = {n: run for n in numbers if n != own and (run := runs.run_numbered(store, n))}
            names = {number: runs.describe(store, number) for number in filter(None, (own, *homes))}
    except StoreError:  # saving will say so
        return Placed(batch)
    note, left = "", None
    if own and batch.is_outgrown:
        batch, left, note = (
            batch.newcomers(batch.run.files),
            own,
            f"These files start a new run, and {names[own]} is unchanged.",
        )
    if homes and not batch.run.plans and not any(each.assay for each in batch.run.files):
        number = max(homes)
        return Placed(
            joined(number, list(batch.files.values()), batch, job),
            f"These files belong to {names[number]}, which is open again.",
        )
    for run in homes.values():  # an exclusion goes with its plate
        batch.take_edits(run.edits)
    return Placed(batch, note, left)


def joined(number: int, files: Sequence[Loaded], like: OpenBatch, job: Job = UNWATCHED) -> OpenBatch:
    batch = reopen(number, like, job)
    batch.resumed = False
    batch.run = replace(
        batch.run, lots={**batch.run.lots, **{k: v for k, v in like.run.lots.items() if not batch.run.lot_of(k)}}
    )
    batch.take_edits(like.run.edits)
    batch.answer(like.run.answers)
    batch.correct(like.run.corrections)
    for loaded in files:
        batch.take(loaded)
    return batch
