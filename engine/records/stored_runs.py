"""A run as it is stored. These names are the format."""

from msgspec import Struct

from engine.domain.correction import Correction
from engine.domain.sample_info import Fault, SampleInfo
from engine.records.stored import StoredDetails, StoredFile, info_of, pack, stored_details, unpack
from engine.workflow.models.stored import converted
from engine.workflow.run import Run, RunFile


class _File(Struct):
    file: StoredFile
    assay: str
    kind: str = ""


class _Fault(Struct):
    column: str
    message: str
    cell: str
    blocks: bool


class _Entry(Struct):
    details: StoredDetails
    faults: list[_Fault]


class _Correction(Struct):
    sample: str
    files: list[str]
    entry: str
    typed: _Entry | None
    typed_over: _Entry | None


class _Run(Struct):
    token: str
    operator: str = ""
    instrument: str = ""
    lots: dict[str, str] = {}
    files: list[_File] = []
    answers: dict[str, str] = {}
    corrections: list[_Correction] = []
    edits: dict[str, bytes] = {}
    plans: dict[str, bytes] = {}
    scored_from: list[_File] = []
    had_sheet: bool = False


def packed_run(run: Run) -> bytes:
    def entry(info: SampleInfo | None) -> _Entry | None:
        return _Entry(stored_details(info), converted(info.faults, list[_Fault])) if info else None

    corrections = [
        _Correction(c.sample, sorted(c.files), c.entry, entry(c.typed), entry(c.typed_over)) for c in run.corrections
    ]
    files, scored_from = (converted(each, list[_File]) for each in (run.files, run.scored_from))
    return pack(
        _Run(
            run.token,
            run.operator,
            run.instrument,
            dict(run.lots),
            files,
            dict(run.answers),
            corrections,
            dict(run.edits),
            dict(run.plans),
            scored_from,
            run.had_sheet,
        )
    )


def unpacked_run(body: bytes) -> Run:
    def info(entry: _Entry | None) -> SampleInfo | None:
        return info_of(entry.details, converted(entry.faults, list[Fault])) if entry else None

    own = unpack(body, _Run)
    corrections = (
        Correction(c.sample, frozenset(c.files), c.entry, info(c.typed), info(c.typed_over)) for c in own.corrections
    )
    files, scored_from = (converted(each, tuple[RunFile, ...]) for each in (own.files, own.scored_from))
    return Run(
        own.token,
        own.operator,
        own.instrument,
        own.lots,
        files,
        own.answers,
        tuple(corrections),
        own.edits,
        own.plans,
        scored_from,
        own.had_sheet,
    )
