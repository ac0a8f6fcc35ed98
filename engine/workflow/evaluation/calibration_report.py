"""The report on a calibration and its verification."""

import numpy as np

from engine.core.errors import InputError, counted
from engine.domain.document import Document, Section, Table, Value
from engine.domain.model import WHOLE, ModelState, Reference
from engine.stats.roc import is_positive
from engine.workflow import explain
from engine.workflow.accuracy import accuracy_facts, roc_chart
from engine.workflow.evaluation import purposes, report_sections
from engine.workflow.evaluation.calibrate import OPTIONS, Calibration
from engine.workflow.evaluation.own_patients import met
from engine.workflow.evaluation.proof import Proof

_METHOD = (
    "The cut-off is an order statistic of the references, and the interval of its specificity is Wilks's. "
    "The cancers had no part in the baseline or the cut-off. "
    "The lab should state why any reference was left out by hand."
)


def calibration_proof(done: Calibration) -> Proof:
    if done.obstacle:
        raise InputError(done.obstacle)
    references, report = done.references, calibration_document(done)
    own = (met(references.group), done.everyone, references.pool.controls)
    return Proof(done.model, done.state, done.verification.reason, report, *own, is_calibration=True)


def calibration_document(done: Calibration) -> Document:
    references, card = done.references, done.model.card
    pool = references.pool
    facts = [*explain.model_facts(card, card.reference)[:2], ("Intended patients", str(card.population))]
    # Of a purpose and a specificity, only the one that set the cut-off is listed.
    unused = purposes.PURPOSE if purposes.SPECIFICITY.key in done.choices.given else purposes.SPECIFICITY
    options = [option for option in OPTIONS if option is not unused]
    settings = [(options, done.choices), (pool.assay.limits, done.context.limits(pool.assay.key))]
    sections = [
        Section("Summary", done.verdict, facts),
        *done.verification.sections(),
        *(_part_section(done, part) for part in done.parts),
        _review_section(done),
        Section("Baseline", facts=pool.assay.calibrator().baseline_facts(done.model, references.group)),
        report_sections.participants_section(pool, {"Included": done.everyone}, references.left_out),
        report_sections.provenance_section(pool, settings, [_score_table(done)], _METHOD),
    ]
    return Document("Set-up report", f"{pool.assay.title}: {card.title}", sections, pool.is_example, True)


def _suffix(part: str) -> str:
    return "" if part == WHOLE else f" {part}"


def purposes_table(done: Calibration, part: str) -> Table:
    """What each purpose would do to 100 patients, as far as the lab's own samples show."""
    cancers = done.scores_of(done.references.cancers, part)
    prevalence = done.context.settings.prevalence.get(done.model.card.assay)
    is_known = done.verification.has_enough_cancers and len(cancers) > 0
    header = ["Purpose", "Cut-off", "Found, of 100 with cancer", "Cleared, of 100 without"]
    if is_known and prevalence is not None:
        header.append(f"Of 100 patients, {100 * prevalence:g} with cancer")
    rows: list[tuple[Value, ...]] = []
    for purpose, specificity in purposes.SPECIFICITIES.items():
        reference = done.cutoff(part, specificity)
        cleared = reference.specificity.value if reference.specificity else specificity
        found = float(is_positive(cancers, reference.cutoff).mean()) if is_known else None
        row = [purposes.NAMES[purpose], explain.number(reference.cutoff)]
        row += ["Not known yet" if found is None else f"{100 * found:.0f}", f"{100 * cleared:.0f}"]
        if found is not None and prevalence is not None:
            positive = prevalence * found + (1 - prevalence) * (1 - cleared)
            row.append(f"{100 * positive:.0f} Positive, {100 * prevalence * (1 - found):.0f} cancers missed")
        rows.append(tuple(row))
    return Table(f"What each purpose would do{_suffix(part)}", tuple(header), rows)


def _part_section(done: Calibration, part: str) -> Section:
    reference = done.with_cancers(part)
    facts = [("Cut-off", f"{explain.number(reference.cutoff)}. {reference.cutoff_origin}")]
    charts = [explain.score_chart(reference, None)]
    if done.verification.has_enough_cancers and reference.cancer:
        # These are the lab's own measurements, whether or not they verify the model.
        facts += accuracy_facts(reference, ModelState.VERIFIED)
        charts += filter(None, [roc_chart(reference, ModelState.VERIFIED)])
    elif reference.specificity:
        facts += [("Specificity in this lab", reference.specificity.percent), ("Sensitivity", "Not known yet")]
    return Section(f"The score{_suffix(part)}", facts=facts, charts=charts, tables=[purposes_table(done, part)])


def _remark(score: float, is_odd: bool, reference: Reference) -> str:
    if is_odd:
        return f"Odd: far {'above' if score > np.median(reference.benign) else 'below'} the others"
    return "Above the cut-off" if reference.is_positive(score) else ""


def _review_section(done: Calibration) -> Section:
    card, scores = done.model.card, done.scores[WHOLE]
    text = (
        f"{counted(len(done.odd), 'reference')} far from the others. Check the label, the diagnosis and the run. "
        "Leave one out only for a cause that you find: dropping high scores flatters the specificity."
        if done.odd
        else "No reference is far from the others. Some above the cut-off are expected."
    )
    rows: list[tuple[Value, ...]] = [
        (info.sample, info.patient.id, explain.score_words(scores[info.sample], card.assay), remark)
        for info in sorted(done.references.group.infos, key=lambda info: -scores[info.sample])
        if (remark := _remark(scores[info.sample], info.sample in done.odd, card.reference))
    ]
    tables = [Table("To review", ("Sample", "Patient", "Score", "Why"), rows)] if rows else []
    return Section("References to review", text, tables=tables)


def _score_table(done: Calibration) -> Table:
    rows: list[tuple[Value, ...]] = [
        (info.sample, info.patient.id, info.diagnosis_word, *(done.scores[p].get(info.sample) for p in done.parts))
        for info in sorted(done.everyone.infos, key=lambda info: -done.scores[WHOLE][info.sample])
    ]
    return Table("Scores", ("Sample", "Patient", "Diagnosis", *(f"Score{_suffix(p)}" for p in done.parts)), rows)
