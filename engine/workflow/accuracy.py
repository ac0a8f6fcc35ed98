"""How well a model does, for a clinician. Only what this lab has measured is given as a rate."""

from engine.charts import build
from engine.charts.shapes import Chart, Points
from engine.domain.model import ModelState, Reference
from engine.stats.intervals import Interval
from engine.stats.usefulness import predictive_intervals

Facts = list[tuple[str, str]]


def _percent(share: Interval | None) -> str:
    return f"{share.value:.0%} (95% CI {100 * share.low:.0f}–{share.high:.0%})" if share else "not defined"


def _area(auc: Interval | None) -> str:
    return f"{auc.value:.3f} (95% CI {auc.low:.3f}–{auc.high:.3f})" if auc else "not defined"


def accuracy_facts(
    reference: Reference, state: ModelState, score: float | None = None, prevalence: float | None = None
) -> Facts:
    if state is ModelState.VERIFIED:
        return _measured_here(reference, score, prevalence)
    unknown = "No longer known." if state is ModelState.SUSPENDED else "Not known."
    facts = [("Accuracy in this lab", unknown)]
    if curve := _curve(reference, state):
        whose = "reported by the paper" if curve.reconstructed else _whose(reference, state)
        facts += [(f"AUC {whose}", _area(curve.auc)), ("Curve made from", curve.origin)]
        facts += [("In other labs", curve.elsewhere)] if curve.elsewhere else []
    return facts


def _measured_here(reference: Reference, score: float | None, prevalence: float | None) -> Facts:
    sensitivity, specificity = reference.measured_rates
    facts = [
        ("Sensitivity in this lab", f"{_percent(sensitivity)} of patients with cancer are called Positive."),
        ("Specificity in this lab", f"{_percent(specificity)} of patients without cancer are called Negative."),
    ]
    if prevalence is not None:
        ppv, npv = map(_percent, predictive_intervals(sensitivity, specificity, prevalence))
        words = f"PPV: {ppv} of Positives have cancer. NPV: {npv} of Negatives do not."
        facts.append((f"If {prevalence * 100:g}% of those tested have cancer", words))
    facts.append(("AUC in this lab", _area(reference.auc)))
    if score is not None:
        without, with_cancer = (
            f"{sum(each < score for each in scores)} of {len(scores)}"
            for scores in (reference.benign, reference.cancer)
        )
        facts.append(("This score", f"Higher than {without} samples without cancer, and {with_cancer} with."))
    return [*facts, ("Measured on", reference.origin)]


def _curve(reference: Reference, state: ModelState) -> Reference | None:
    """Another lab's own patients are never this lab's, so a model from there goes back to its source."""
    return reference if state is ModelState.VERIFIED else reference.source or reference.curve


def _whose(reference: Reference, state: ModelState) -> str:
    if state is ModelState.VERIFIED:
        return "in this lab"
    if reference.source or state is ModelState.UNVERIFIED:
        return "at the model's source"
    return "of simulated patients" if state is ModelState.DEMO else "before the suspension"


def roc_chart(reference: Reference, state: ModelState, score: float | None = None) -> Chart | None:
    curve = _curve(reference, state)
    if curve is None:
        return None

    def mark(threshold: float) -> tuple[tuple[float], tuple[float]]:
        sensitivity, specificity = reference.rates(threshold)
        return (1 - specificity,), (sensitivity,)

    points = []
    if curve is reference and not curve.reconstructed:
        points.append(Points(*mark(reference.cutoff), "ink", "Cut-off", 11, "ring"))
        points += [] if score is None else [Points(*mark(score), "ink", "This sample", 11, "diamond")]
    return build.roc_frame(
        f"ROC curve {_whose(reference, state)}", [build.roc_line(curve.labels, curve.scores)], points
    )
