"""A result in words and charts. The screen and the reports both show these, so they cannot disagree."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace

from engine.charts import build
from engine.charts.shapes import Bars, Chart, Points
from engine.core.errors import listed
from engine.domain.finding import Control, Effect, Status
from engine.domain.model import Evidence, ModelCard, ModelState, Reference
from engine.domain.result import Call, Result
from engine.domain.sample_info import SampleInfo
from engine.workflow.accuracy import Facts, accuracy_facts, roc_chart
from engine.workflow.assays import assay_named

_MOST_FEATURES = 40


def way_to_release(result: Result) -> str:
    """Empty once the lab has a Verified model."""
    if result.is_verified:
        return ""
    if result.model_state is ModelState.SUSPENDED:
        return "To release results again, find the cause, and set up this test on new samples."
    if result.card.is_calibrated and result.score is not None:
        return "To release results, verify this test on 10 or more of your lab's patients with cancer."
    return "To release results, set up this test on your lab's urines: 20 without cancer, and 10 or more with."


def number(value: float | None) -> str:
    if value is None:
        return "–"
    if value == 0:
        return "0"
    digits = 2 if abs(value) >= 2 else 3 if abs(value) >= 0.05 else 4
    return (f"{value:.{digits}f}" if abs(value) >= 5e-5 else f"{value:.1e}").replace("-", "−")


def score_words(score: float | None, assay: str) -> str:
    """With the same decimals for every score of a test, unless those would show a score beside 0 as 0."""
    decimals = assay_named(assay).score_decimals
    if score is None or (score and not round(score, decimals)):
        return number(score)
    return f"{score:.{decimals}f}".replace("-", "−")


def score_of(result: Result) -> str:
    return score_words(result.score, result.card.assay)


def meaning(result: Result) -> str:
    if result.score is None:
        reasons = [flag for flag in result.flags if flag.effect.blocks]
        if result.call is Call.INVALID:
            lead = "A quality check failed, so there is no score."
        elif any(flag.code in ("inconclusive", "measured_in_failure") for flag in reasons):
            lead = "The result is inconclusive."
        elif result.is_in_doubt:
            lead = "The patient's details are in doubt."
        else:
            lead = "The test does not apply."
        return " ".join([lead, *(flag.message for flag in reasons)])
    side = "at or above" if result.call.is_positive else "below"
    if result.card.evidence is Evidence.SIMULATED:
        return (
            f"The score is {side} the cut-off of a model fitted to simulated patients. "
            "It says nothing about this patient."
        )
    if result.call.is_positive:
        return f"The score is {side} the cut-off, on the side of the reference cancer samples. It is not a diagnosis."
    return f"The score is {side} the cut-off, on the side of the reference benign samples. It does not rule cancer out."


def remarks(result: Result) -> list[tuple[str, str, str]]:
    """What stands beside the call: a label, its tone and the message."""
    labels = {Effect.WARN: ("Flag", "amber"), Effect.NOTE: ("Note", "muted")}
    return [(*labels[flag.effect], flag.message) for flag in result.flags if flag.effect in labels]


def patient_facts(info: SampleInfo) -> Facts:
    """Only those that the sample sheet gave."""
    person = ", ".join(
        filter(
            None, [info.patient.sex.capitalize(), f"{info.patient.age:g} years" if info.patient.age is not None else ""]
        )
    )
    facts = [
        ("Patient", info.patient.id),
        ("Name", info.patient.name),
        ("Sex and age", person),
        ("Born", str(info.patient.born or "")),
        ("Specimen", info.specimen.word.capitalize()),
        ("Collected", str(info.specimen.collected or "")),
        ("Requester", info.requester),
    ]
    return [fact for fact in facts if fact[1]]


def other_findings(result: Result) -> Facts:
    facts = list(result.facts)
    if result.info.comment:
        facts.append(("Comment", result.info.comment))
    if second := result.second_result:
        facts.append((second.name, "Positive" if second.positive else "Negative"))
        if combined := result.combined_call:
            facts.append(("Combined call", f"{combined.word} (positive if this test or the {second.name.lower()} is)"))
    return facts


def state_fact(state: ModelState) -> tuple[str, str]:
    return "In this lab", f"{state.word}. {state.meaning}"


def model_facts(card: ModelCard, reference: Reference) -> Facts:
    is_adopted = card.has_simulated_weights and card.evidence is not Evidence.SIMULATED
    weights = " Its weights come from simulated patients." if is_adopted else ""
    return [
        ("Model", f"{card.title} ({card.name}, version {card.version})"),
        ("Evidence", f"{card.evidence.capitalize()}. {card.evidence.meaning}{weights}"),
        ("Cut-off", f"{number(reference.cutoff)}. {reference.cutoff_origin}"),
    ]


def score_chart(reference: Reference, score: float | None) -> Chart:
    """The score on a bar with the cut-off, over the scores of those reference samples that are real ones."""
    cutoff = reference.cutoff
    marked = [] if score is None else [score]
    groups = [("Cancer", "cancer", reference.cancer), ("No cancer", "benign", reference.benign)]
    groups = [group for group in groups if group[2] and not reference.reconstructed]
    rows = build.row_axis(["This sample"] * len(marked) + [name for name, _, _ in groups])
    heights = [at for at, _ in rows.ticks]
    axis = build.number_axis("Score (not a probability of cancer)", [*reference.scores, cutoff, *marked])
    points = []
    for at, (_, tone, scores) in zip(heights[len(marked) :], groups, strict=True):
        shown = scores[:: 1 + len(scores) // 200]
        scattered = tuple(at + offset for offset in build.scatter_offsets(len(shown), 0.28))
        points.append(Points(shown, scattered, tone, size=5, opacity=0.55))
    bars = []
    if score is not None:
        band = heights[0] - 0.18, heights[0] + 0.18
        bars = [
            Bars(((axis.low, cutoff, *band),), "benign", opacity=0.25),
            Bars(((cutoff, axis.high, *band),), "cancer", opacity=0.25),
        ]
        points.append(Points((score,), (heights[0],), "ink", "This sample", 13, "diamond"))
    line = build.upright(cutoff, rows, f"Cut-off {number(cutoff)}", "ink", dashed=True)
    title = "Score among the model's reference samples" if groups else "Score and cut-off"
    return Chart(title, axis, rows, tuple(bars), None, (line,), tuple(points), height=60 + 30 * len(heights), wide=True)


@dataclass(frozen=True)
class Explanation:
    """The parts of a result that exist only when it has a score."""

    score: Chart
    roc: Chart | None
    roc_facts: Facts
    why: Chart


def explain(result: Result) -> Explanation | None:
    if result.score is None:
        return None
    largest = sorted(result.contributions.items(), key=lambda item: -abs(item[1]))
    shown = dict(largest[:10])
    if rest := largest[10:]:
        shown[f"{len(rest)} others"] = sum(value for _, value in rest)
    if result.starts_from is None:
        why = build.bar_chart("Why this score", "Contribution", shown, signed=result.two_sided, caption=result.baseline)
    else:
        why = build.waterfall("Why this score", result.starts_from, shown, result.reference.cutoff, result.baseline)
    return Explanation(
        score_chart(result.reference, result.score),
        roc_chart(result.reference, result.model_state, result.score),
        accuracy_facts(result.reference, result.model_state, result.score, result.prevalence),
        why,
    )


def brief_controls(controls: Sequence[Control]) -> list[Control]:
    """Every control that needs a look, and one line for each plate's unremarkable controls of a kind."""
    summaries = {Status.PASSED: "As expected", Status.NO_LIMITS: "Detected"}
    groups: dict[object, list[Control]] = defaultdict(list)
    for at, each in enumerate(controls):
        groups[(each.source, each.plate, each.kind, each.status) if each.status in summaries else at].append(each)
    return [
        replace(first, target=listed((c.target for c in (first, *rest)), 4), found=summaries[first.status])
        if rest
        else first
        for first, *rest in groups.values()
    ]


def replicate_rows(result: Result) -> list[tuple[str, str, str]]:
    """A line for each target on each plate: every Ct, with its well."""
    lines: dict[tuple[str, str], list[str]] = defaultdict(list)
    for each in result.replicates:
        reading = "no Ct" if each.ct is None else f"{each.ct:.2f}"
        lines[each.target, each.plate].append(
            f"{each.well} {reading}{f' ({each.left_out})' * bool(each.left_out)}".strip()
        )
    return [(target, ", ".join(wells), plate) for (target, plate), wells in lines.items()]


def flag_words(result: Result) -> str:
    return code_words([flag.code for flag in result.alerts])


def code_words(codes: Sequence[str]) -> str:
    return ", ".join(dict.fromkeys(code.replace("_", " ") for code in codes)).capitalize()


def main_features(result: Result) -> list[tuple[str, float]]:
    """The measured values that fit on a page: those that moved the score most, in their own order."""
    kept = set(sorted(result.features, key=lambda name: -abs(result.contributions.get(name, 0)))[:_MOST_FEATURES])
    return [(name, value) for name, value in result.features.items() if name in kept]
