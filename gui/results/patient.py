"""One result in full: the call, the score in context, why, and the evidence."""

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QBoxLayout, QButtonGroup, QFrame, QWidget

from engine.charts.shapes import Chart
from engine.domain.report import Entry
from engine.domain.result import Result
from engine.workflow import explain
from gui import icons
from gui.theme import theme
from gui.widgets.basics import STRETCH, button, card, column, label, panel, row, scrolling
from gui.widgets.gradual import Gradual
from gui.widgets.text import RichText, facts_html, span, table_html

if TYPE_CHECKING:
    from gui.widgets.chart import ChartView

_VIEWS = ("Result", "Why", "Quality and values")
_RESULT, _WHY, _QUALITY = range(3)


class _Charts:
    """Chart views that are kept and redrawn, since making one costs more than filling it."""

    def __init__(self, layout: QBoxLayout) -> None:
        self.layout = layout
        self.views: list[ChartView] = []

    def show(self, charts: Sequence[Chart]) -> Iterator[None]:
        from gui.widgets.chart import ChartView

        for view in self.views[len(charts) :]:
            view.hide()
        for at, chart in enumerate(charts):
            if at == len(self.views):
                self.views.append(ChartView())
                self.layout.addWidget(self.views[at], 1)
                yield
            self.views[at].show_chart(chart)
            self.views[at].show()
            yield


class PatientPane(QWidget):
    set_up = Signal(str)  # the test that the user wants real calls from

    def __init__(self, *actions: QWidget) -> None:
        super().__init__()
        self._way_in = label(kind="muted", wrap=True)
        set_up = button("Set up this test in your lab…", self._ask_to_set_up)
        self._offer = panel(offer := row(self._way_in, set_up, gap=14))
        offer.setStretch(0, 1)
        self.entry: Entry | None = None
        self.sample, self.status, self._mark = label(kind="title", wrap=True), label(kind="muted"), label()
        self._who, self.call, self._meaning = label(kind="muted", wrap=True), RichText(), RichText()
        self._score_text, self._roc_facts, self._checks, self._values, self._model = (RichText() for _ in range(5))
        self._score_text.setWordWrap(False)
        self._score_text.setMinimumWidth(0)
        self._score, self._roc, self._why, self._pictures = (
            _Charts(layout) for layout in (column(), column(), column(), column(gap=18))
        )
        title, call = row(self.sample, *actions, self.status), row(self._mark, self.call, self._score_text, gap=10)
        title.setStretch(0, 1)
        call.setStretch(1, 1)
        self._views = QButtonGroup(self)
        for number, words in enumerate(_VIEWS):
            self._views.addButton(chip := button(words, self._redraw, "chip"), number)
            chip.setCheckable(True)
            chip.setChecked(not number)
        views = row(*self._views.buttons(), STRETCH, gap=5)
        self._head = card(column(title, self._who, gap=2), call, views, margin=12)
        self._words = card(self._meaning, self._offer)
        beside = row(self._roc.layout, self._roc_facts, gap=18)
        beside.setStretch(0, 1)
        beside.setStretch(1, 1)
        self._context, self._reasons, self._own = (
            card(self._score.layout, beside),
            card(self._why.layout),
            card(self._pictures.layout),
        )
        self._evidence = card(self._checks, self._values, self._model)
        self._content: QFrame = panel(
            column(
                self._words,
                self._context,
                self._reasons,
                self._own,
                self._evidence,
                STRETCH,
            )
        )
        self.area = scrolling(self._content)
        self._nothing = label("No result to show", "muted")
        self._nothing.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self.setLayout(column(self._head, self.area, self._nothing))
        self.drawing = Gradual(self)
        theme.changed.connect(self._paint_mark)
        self.area.hide()
        self._head.hide()

    def show_entry(self, entry: Entry | None) -> None:
        if entry is self.entry:
            return
        same = entry and self.entry and entry.result is self.entry.result
        self.entry = entry
        self._nothing.setVisible(entry is None)
        self.area.setVisible(entry is not None)
        self._head.setVisible(entry is not None)
        if entry:
            self.status.setText("Synthetic example" if entry.result.is_example else entry.signoff.word)
            self._model.compose(lambda: _provenance(entry))
        if not same:
            self._redraw()

    def _redraw(self) -> None:
        self.drawing.run(self._draw(self.entry.result) if self.entry else iter(()))

    def _draw(self, result: Result) -> Iterator[None]:
        self.sample.setText(result.sample)
        person = [
            f"{name} {fact}" if name in ("Patient", "Born", "Collected") else fact
            for name, fact in explain.patient_facts(result.info)
        ]
        self._who.setText("  ·  ".join([result.test, *person]))
        self.call.compose(lambda: span(result.call.word, result.call.tone, "font-size:22px;font-weight:600"))
        self._score_text.compose(
            lambda: (
                span("Score ", "muted") + span(explain.score_of(result), style="font-size:22px;font-weight:600")
                if result.score is not None
                else ""
            )
        )
        self._meaning.compose(lambda: _meaning(result))
        is_released = self.entry is not None and bool(self.entry.signoff.approver)
        self._way_in.setText("" if is_released else explain.way_to_release(result))
        self._offer.setVisible(bool(self._way_in.text()))
        self._paint_mark()
        self.area.verticalScrollBar().setValue(0)
        view = self._views.checkedId()
        why = explain.explain(result) if view != _QUALITY else None
        self._context.setVisible(view == _RESULT and why is not None)
        self._words.setVisible(view == _RESULT or result.score is None)
        # Nothing of the last patient may stay in view while the rest is drawn.
        for part in (self._reasons, self._own, self._evidence):
            part.hide()
        if view == _QUALITY:
            self._draw_quality(result)
        elif view == _WHY:
            if why:
                yield from self._why.show([why.why])
                self._reasons.show()
            yield from self._pictures.show(result.pictures)
            self._own.setVisible(bool(result.pictures))
        elif why:
            self._roc_facts.compose(
                lambda: "".join(f"<p>{facts_html([(name, '')], 400)}{span(fact)}</p>" for name, fact in why.roc_facts)
            )
            fresh = not self._roc.views
            for _ in (*self._score.show([why.score]), *self._roc.show([why.roc] if why.roc else [])):
                if fresh:
                    yield

    def _draw_quality(self, result: Result) -> None:
        self._checks.compose(
            lambda: table_html(
                ("Check", "Found", "Limit", "State"),
                [(c.name, c.found, c.limit, (c.status, c.status.tone)) for c in result.checks],
            )
        )
        values = [
            (name, explain.number(value), result.remarks.get(name, "")) for name, value in explain.main_features(result)
        ]
        self._values.compose(
            lambda: table_html(("Measured", result.unit or "Value", ""), values, (False, True, False)) if values else ""
        )
        self._evidence.show()

    def _ask_to_set_up(self) -> None:
        if self.entry:
            self.set_up.emit(self.entry.result.card.assay)

    def _paint_mark(self) -> None:
        if self.entry:
            call = self.entry.result.call
            self._mark.setPixmap(icons.pixmap(call, call.tone, 22))


def _meaning(result: Result) -> str:
    lines = [span(explain.meaning(result))]
    lines += [span(f"{name}: ", style="font-weight:600") + span(fact) for name, fact in explain.other_findings(result)]
    lines += [span(f"{name}: ", tone, "font-weight:600") + span(text) for name, tone, text in explain.remarks(result)]
    state = result.model_state
    lines.append(
        span(f"{state.word} model: ", state.tone, "font-weight:600")
        + span(f"{result.card.title}. {state.meaning}", "muted")
    )
    return "".join(f'<p style="margin:0 0 4px 0">{line}</p>' for line in lines)


def _provenance(entry: Entry) -> str:
    result = entry.result
    files = [("File", f"{file.name} (SHA-256 {file.sha256[:16]}…)") for file in (*result.sources, *result.companions)]
    adjustments = [("Adjustment", adjustment) for adjustment in result.adjustments]
    return facts_html(
        [*explain.model_facts(result.card, result.reference), *adjustments, *files, *entry.signoff.facts], 100
    )
