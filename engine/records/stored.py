"""A result as it is stored. These names are the format: changing one takes a step in `migrations`.

Wording is kept, so that a result prints again as it did, but only the facts in `digest` say whether two are the same.
"""

import zlib
from collections.abc import Sequence
from datetime import date

import msgspec
from msgspec import Struct

from engine.charts.shapes import Chart
from engine.domain.finding import Check, Control, Effect, Flag, Replicate, SecondResult, Status
from engine.domain.model import ModelCard, ModelState
from engine.domain.result import Call, Result
from engine.domain.sample_info import Fault, SampleInfo, info_from
from engine.files.source import SourceFile
from engine.records.stored_charts import StoredChart
from engine.workflow.models.stored import Shape, converted

_STATUS_CODES = {
    Status.PASSED: "passed",
    Status.WARNING: "warning",
    Status.FAILED: "failed",
    Status.NOT_ASSESSED: "not_assessed",
    Status.NO_LIMITS: "no_limits",
}
STATUSES = {code: status for status, code in _STATUS_CODES.items()}


class StoredFile(Struct):
    name: str
    path: str
    sha256: str
    size: int


class StoredFlag(Struct):
    code: str
    message: str
    effect: Effect


class StoredCheck(Struct):
    name: str
    found: str
    limit: str
    status: str


class StoredControl(Struct):
    assay: str
    source: StoredFile
    plate: str
    kind: str
    target: str
    found: str
    status: str


class StoredLetterhead(Struct):
    name: str
    address: str
    logo: bytes
    paper: str


class StoredSecondResult(Struct):
    name: str
    positive: bool


class StoredDetails(Struct):
    """The sample's row of the sheet."""

    columns: dict[str, str | float | bool]
    dates: dict[str, date]
    extra: dict[str, str]


class StoredResult(Struct):
    sample: str
    details: StoredDetails
    test: str
    call: Call
    score: float | None
    part: str
    second_result: StoredSecondResult | None
    sources: tuple[StoredFile, ...]
    companions: tuple[StoredFile, ...]
    flags: tuple[StoredFlag, ...]
    checks: tuple[StoredCheck, ...]
    features: dict[str, float]
    unit: str
    remarks: dict[str, str]
    contributions: dict[str, float]
    two_sided: bool
    baseline: str
    pictures: tuple[StoredChart, ...]
    facts: tuple[tuple[str, str], ...]
    adjustments: tuple[str, ...]
    starts_from: float | None = None
    replicates: tuple[tuple[str, str, str, float | None, str], ...] = ()  # plate, well, target, Ct, why it is left out
    marker_score: float | None = None


def stored_details(info: SampleInfo) -> StoredDetails:
    details = info.details
    return StoredDetails(
        {column: value for column, value in details.items() if not isinstance(value, date)},
        {column: value for column, value in details.items() if isinstance(value, date)},
        dict(info.extra),
    )


def info_of(details: StoredDetails, faults: Sequence[Fault] = ()) -> SampleInfo:
    return info_from({**details.columns, **details.dates}, details.extra, faults)


def stored_result(result: Result) -> StoredResult:
    return StoredResult(
        sample=result.sample,
        details=stored_details(result.info),
        test=result.test,
        call=result.call,
        score=result.score,
        part=result.part,
        second_result=None if result.second_result is None else converted(result.second_result, StoredSecondResult),
        sources=converted(result.sources, tuple[StoredFile, ...]),
        companions=converted(result.companions, tuple[StoredFile, ...]),
        flags=converted(result.flags, tuple[StoredFlag, ...]),
        checks=tuple(StoredCheck(c.name, c.found, c.limit, _STATUS_CODES[c.status]) for c in result.checks),
        features=result.features,
        unit=result.unit,
        remarks=result.remarks,
        contributions=result.contributions,
        two_sided=result.two_sided,
        baseline=result.baseline,
        pictures=converted(result.pictures, tuple[StoredChart, ...]),
        facts=result.facts,
        adjustments=result.adjustments,
        starts_from=result.starts_from,
        marker_score=result.marker_score,
        replicates=tuple((r.plate, r.well, r.target, r.ct, r.left_out) for r in result.replicates),
    )


def result_of(stored: StoredResult, card: ModelCard, key: str, state: ModelState, prevalence: float | None) -> Result:
    return Result(
        sample=stored.sample,
        info=info_of(stored.details),
        test=stored.test,
        call=stored.call,
        score=stored.score,
        part=stored.part,
        second_result=None if stored.second_result is None else converted(stored.second_result, SecondResult),
        sources=converted(stored.sources, tuple[SourceFile, ...]),
        companions=converted(stored.companions, tuple[SourceFile, ...]),
        flags=converted(stored.flags, tuple[Flag, ...]),
        checks=tuple(Check(c.name, c.found, c.limit, STATUSES[c.status]) for c in stored.checks),
        features=stored.features,
        unit=stored.unit,
        remarks=stored.remarks,
        contributions=stored.contributions,
        two_sided=stored.two_sided,
        baseline=stored.baseline,
        pictures=converted(stored.pictures, tuple[Chart, ...]),
        facts=stored.facts,
        adjustments=stored.adjustments,
        starts_from=stored.starts_from,
        marker_score=stored.marker_score,
        replicates=tuple(Replicate(*each) for each in stored.replicates),
        card=card,
        model_key=key,
        model_state=state,
        prevalence=prevalence,
    )


def stored_control(control: Control) -> StoredControl:
    source, status = converted(control.source, StoredFile), _STATUS_CODES[control.status]
    return StoredControl(control.assay, source, control.plate, control.kind, control.target, control.found, status)


def control_of(stored: StoredControl) -> Control:
    source, status = converted(stored.source, SourceFile), STATUSES[stored.status]
    return Control(stored.assay, source, stored.plate, stored.kind, stored.target, stored.found, status)


def pack(value: Struct | Sequence[Struct]) -> bytes:
    return zlib.compress(msgspec.json.encode(value), 1)


def unpack(body: bytes, shape: type[Shape]) -> Shape:
    return msgspec.json.decode(zlib.decompress(body), type=shape)
