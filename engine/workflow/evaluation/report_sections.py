"""The sections that open and close every validation and training report."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence

from engine import VERSION
from engine.core.errors import counted
from engine.core.options import Choices, Option
from engine.domain.cohort import Group
from engine.domain.document import Section, Table
from engine.domain.model import Reference
from engine.domain.provenance import files_table, left_out_table, settings_facts
from engine.domain.result import Call, Result
from engine.domain.sample import Sample
from engine.domain.sample_info import Diagnosis
from engine.workflow.evaluation.enrolment import Pool
from engine.workflow.evaluation.performance_sections import characteristics_table
from engine.workflow.inconclusive import inconclusive_flags

_INTERVALS = (
    "AUC intervals are Newcombe's, widened to DeLong's variance where that is larger; "
    "those of sensitivity and specificity Wilson/Brown, and the "
    "ROC band is from 2,000 bootstraps."
)


def _by_diagnosis(results: Iterable[Result]) -> str:
    n = Counter(result.info.diagnosis for result in results)
    return f"{counted(n.total(), 'sample')}: {n[Diagnosis.CANCER]} cancer, {n[Diagnosis.BENIGN]} benign"


def unscored_facts(results: Sequence[Result]) -> list[tuple[str, str]]:
    return [
        (f"{call.word}, not in the figures", _by_diagnosis(result for result in results if result.call is call))
        for call in (Call.INVALID, Call.NO_CALL)
    ]


def _inconclusive(results: Sequence[Result], reference: Reference) -> list[Result]:
    return [r for r in results if r.score is not None and inconclusive_flags(r.score, r.doubts, reference)]


def uncalled_and_tried(results: Sequence[Result], reference: Reference) -> tuple[list[Diagnosis], list[Diagnosis]]:
    """Of the patients that the model is meant for."""
    tried = [r for r in results if not any(flag.code in ("outside_population", "wrong_specimen") for flag in r.flags)]
    uncalled = [*(result for result in tried if result.score is None), *_inconclusive(tried, reference)]
    return [result.info.diagnosis for result in uncalled], [result.info.diagnosis for result in tried]


def inconclusive_facts(results: Sequence[Result], reference: Reference) -> list[tuple[str, str]]:
    found = _inconclusive(results, reference)
    if not found:
        return []
    return [("Inconclusive at this cut-off", f"{_by_diagnosis(found)}. They count in the figures, by their scores.")]


def why_unscored(results: Sequence[Result]) -> dict[str, str]:
    return {r.sample: f"{r.call.word}: {r.flags[0].code.replace('_', ' ')}" for r in results if r.score is None}


def participants_section(
    pool: Pool, groups: Mapping[str, Group[Sample]], left_out: Mapping[str, str], more: Sequence[tuple[str, str]] = ()
) -> Section:
    facts = [("Measured", counted(len(pool.samples), "sample"))]
    facts += [(name, str(group)) for name, group in groups.items() if group.samples]
    facts += [
        ("Left out", f"{counted(times, 'sample')}: {reason}")
        for reason, times in Counter(left_out.values()).most_common(6)
    ]
    return Section(
        "Participants",
        facts=[*facts, *more],
        tables=[characteristics_table(next(iter(groups.values()))), left_out_table(left_out)],
    )


def provenance_section(
    pool: Pool,
    settings: Sequence[tuple[Sequence[Option], Choices]],
    scores: Sequence[Table] = (),
    method: str = _INTERVALS,
) -> Section:
    values = [fact for options, choices in settings for fact in settings_facts(options, choices)]
    text = (
        "The diagnoses are as the lab gave them. "
        "UroCall cannot know how they were made, how patients were recruited, "
        "or whether those who made them knew the test's result; STARD and TRIPOD+AI ask the lab to state these. "
        + method
    )
    return Section(
        "Methods and provenance",
        text,
        [("Program", f"UroCall {VERSION}"), *values],
        tables=[files_table(pool.files), *scores],
    )
