"""One model's card."""

from collections.abc import Sequence

from PySide6.QtWidgets import QFrame, QWidget

from engine.core.errors import listed
from engine.domain.model import Evidence, ModelCard
from engine.workflow import explain
from gui.widgets.basics import STRETCH, button, card, column, row
from gui.widgets.chart import ChartView
from gui.widgets.text import RichText, facts_html, span

_TONES = {
    Evidence.PUBLISHED: "benign",
    Evidence.EXTERNAL: "benign",
    Evidence.CALIBRATED: "accent",
    Evidence.LOCAL: "accent",
    Evidence.SIMULATED: "purple",
}


def model_card(
    model: ModelCard, is_default: bool, buttons: Sequence[QWidget], follow_up: Sequence[tuple[str, str]]
) -> QFrame:
    def title() -> str:
        badges = span(model.evidence.capitalize(), _TONES[model.evidence]) + span(
            "  ·  In use" if is_default else "", "accent"
        )
        return span(f"{model.title}    ", style="font-size:15px;font-weight:600") + f"<b>{badges}</b>"

    named, evidence, cutoff = explain.model_facts(model, model.reference)
    measured = explain.roc_facts(model.reference)
    facts = [evidence, *measured, *follow_up, ("Intended patients", str(model.population)), ("Limits", model.limits)]
    rest = [
        ("Inputs", listed(model.inputs, 14)),
        cutoff,
        *model.figures,
        ("Source", model.source),
        *([("Reported by the paper for its own model", model.paper_claim)] if model.paper_claim else []),
        named,
    ]
    folded = RichText(lambda: facts_html(rest, 170))
    folded.hide()

    def fold() -> None:
        folded.setVisible(folded.isHidden())
        toggle.setText("More about this model" if folded.isHidden() else "Less")

    toggle = button("More about this model", fold, "quiet")
    words = column(RichText(lambda: facts_html(facts, 170)), folded, row(toggle, STRETCH), STRETCH, gap=2)
    chart = ChartView(explain.reference_roc(model.reference))
    chart.setFixedWidth(310)
    header, body = (
        row(RichText(title), *buttons),
        row(words, column(chart, STRETCH), gap=24),
    )
    header.setStretch(0, 1)
    body.setStretch(0, 1)
    return card(header, body)
