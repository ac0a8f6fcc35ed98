"""One model's card."""

from collections.abc import Sequence

from PySide6.QtWidgets import QFrame, QWidget

from engine.core.errors import listed
from engine.domain.model import ModelCard, ModelState
from engine.workflow import explain
from engine.workflow.accuracy import accuracy_facts, roc_chart
from gui.widgets.basics import STRETCH, button, card, column, row
from gui.widgets.chart import ChartView
from gui.widgets.text import RichText, facts_html, span


def model_card(
    model: ModelCard,
    state: ModelState,
    is_default: bool,
    buttons: Sequence[QWidget],
    standing: Sequence[tuple[str, str]],
) -> QFrame:
    """`standing` is what the lab's record says of it."""

    def title() -> str:
        badges = span(state.word, state.tone) + span("  ·  In use" if is_default else "", "accent")
        return span(f"{model.title}    ", style="font-size:15px;font-weight:600") + f"<b>{badges}</b>"

    named, evidence, cutoff = explain.model_facts(model, model.reference)
    accuracy = accuracy_facts(model.reference, state)
    facts = [
        explain.state_fact(state),
        *([*accuracy, *standing] if state is ModelState.VERIFIED else [*standing, *accuracy]),
        evidence,
        ("Intended patients", str(model.population)),
        ("Limits", model.limits),
    ]
    rest = [
        ("Inputs", listed(model.inputs, 14)),
        cutoff,
        *(model.figures if state is ModelState.VERIFIED or not model.lab else ()),
        *([("Made by", model.lab)] if model.lab else []),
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
    header, body = row(RichText(title), *buttons), row(words, gap=24)
    if curve := roc_chart(model.reference, state):
        chart = ChartView(curve)
        chart.setFixedWidth(310)
        body.addLayout(column(chart, STRETCH))
    header.setStretch(0, 1)
    body.setStretch(0, 1)
    return card(header, body)
