"""The report on a calibration."""

import math
from collections.abc import Mapping, Sequence

import numpy as np

from engine.core.arrays import Floats
from engine.core.errors import counted
from engine.core.options import Choices, Option
from engine.domain.cohort import Group
from engine.domain.document import Document, Section, Table, Value
from engine.domain.model import WHOLE, Model, Reference
from engine.domain.result import Result
from engine.domain.sample import Sample
from engine.stats.intervals import wilson_brown
from engine.stats.reference_limits import far_out
from engine.workflow import explain
from engine.workflow.evaluation import report_sections
from engine.workflow.evaluation.enrolment import Pool


def calibration_document(
    pool: Pool,
    model: Model,
    group: Group[Sample],
    scores: Mapping[str, Floats],
    cancers: Sequence[Result],
    left_out: Mapping[str, str],
    settings: Sequence[tuple[Sequence[Option], Choices]],
) -> tuple[list[str], Document]:
    """The odd references, and the report."""
    card, first = model.card, next(iter(scores.values()))
    is_odd = far_out(first, float(card.reference.scores.std()) / 2)
    odd = [sample.id for sample, marked in zip(group.samples, is_odd, strict=True) if marked]
    summary = Section(
        "Summary",
        "The baseline and the cut-off come from this lab's cancer-free patients. That measures specificity. "
        "Sensitivity is not measured here until the model is validated on this lab's cancers.",
        [*explain.model_facts(card, card.reference)[:2], ("Intended patients", str(card.population))],
    )
    header = ("Sample", "Patient", *(f"Score{_suffix(part)}" for part in scores))
    rows: list[tuple[Value, ...]] = [
        (info.sample, info.patient.id, *(None if math.isnan(own[at]) else float(own[at]) for own in scores.values()))
        for at, info in enumerate(group.infos)
    ]
    order = np.argsort(-first).tolist()
    remarked = [
        (*rows[at][:2], explain.score_words(first[at], card.assay), _remark(first[at], is_odd[at], card.reference))
        for at in order
    ]
    sections = [
        summary,
        _review_section(remarked, len(odd)),
        *(_part_section(part, reference) for part, reference in card.references.items()),
        Section("Baseline", facts=pool.assay.calibrator().baseline_facts(model, group)),
        *([_cancer_section(cancers)] if cancers else []),
        report_sections.participants_section(pool, {"References": group}, left_out),
        report_sections.provenance_section(
            pool,
            settings,
            [Table("Reference scores", header, [rows[at] for at in order])],
            "The cut-off is an order statistic of the references, and the interval of its specificity is Wilks's. "
            "The lab should state why any reference was left out by hand.",
        ),
    ]
    return odd, Document("Calibration report", f"{pool.assay.title}: {card.title}", sections, pool.is_example, True)


def _suffix(part: str) -> str:
    return "" if part == WHOLE else f" {part}"


def _remark(score: float, is_odd: bool, reference: Reference) -> str:
    if is_odd:
        return f"Odd: far {'above' if score > np.median(reference.benign) else 'below'} the others"
    return "Above the cut-off" if reference.is_positive(score) else ""


def _review_section(rows: Sequence[tuple[Value, ...]], odd: int) -> Section:
    text = (
        f"{counted(odd, 'reference')} far from the others. Check the label, the diagnosis and the run. "
        "Leave one out only for a cause that you find: dropping high scores flatters the specificity."
        if odd
        else "No reference is far from the others. A few above the cut-off are expected."
    )
    marked = [row for row in rows if row[-1]]
    tables = [Table("To review", ("Sample", "Patient", "Score", "Why"), marked)] if marked else []
    return Section("References to review", text, tables=tables)


def _part_section(part: str, reference: Reference) -> Section:
    cutoff = ("Cut-off", f"{explain.number(reference.cutoff)}. {reference.cutoff_origin}")
    return Section(f"The score{_suffix(part)}", facts=[cutoff], charts=[explain.score_chart(reference, None)])


def _cancer_section(results: Sequence[Result]) -> Section:
    called = [result for result in results if result.score is not None]
    facts = [("Without a call", counted(len(results) - len(called), "sample"))]
    if called:
        found = sum(result.call.is_positive for result in called)
        facts.insert(0, ("Called positive", f"{found} of {len(called)}: {wilson_brown(found, len(called)).percent}"))
    rows: list[tuple[Value, ...]] = [(r.sample, r.info.patient.id, r.score, r.call.word) for r in results]
    text = "These were scored by the finished model, and had no part in its baseline or cut-off."
    return Section("Cancers", text, facts, tables=[Table("Cancers", ("Sample", "Patient", "Score", "Call"), rows)])
