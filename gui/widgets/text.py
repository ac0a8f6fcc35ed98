"""Facts and small tables as one label each, which is far quicker than a widget a cell. All text is escaped."""

from collections.abc import Callable, Iterable, Sequence
from html import escape

from PySide6.QtCore import QEvent, Qt
from PySide6.QtGui import QCursor
from PySide6.QtWidgets import QLabel, QToolTip

from engine.domain.document import Table, shown
from gui.theme import theme

Toned = tuple[str, str]  # text, and the tone to show it in

TERMS = {
    "AUC": "Area under the ROC curve: the chance that a cancer sample scores above a benign one. 0.5 is a coin toss.",
    "Sensitivity": "The share of cancers that are called positive.",
    "Specificity": "The share of benign samples that are called negative.",
    "PPV": "PPV: the share of positive calls that are cancer. "
    "NPV: the share of negative calls that are not. Both depend on prevalence.",
    "Evidence": "Published: weights from a paper. External: fitted elsewhere; no call until calibrated. "
    "Calibrated: baseline and cut-off from a lab. Local: trained or validated by a lab. "
    "Simulated: for demonstration only.",
    "Honest": "Estimated on patients that the model, and every step that built it, had not seen.",
}


def span(text: str, tone: str = "ink", style: str = "") -> str:
    return f'<span style="color:{theme[tone]};white-space:pre-wrap;{style}">{escape(text)}</span>'


def facts_html(facts: Iterable[tuple[str, str]], width: int = 130) -> str:
    def named(name: str) -> str:
        term = next((term for term in TERMS if name.startswith(term)), None)
        return (
            f'<a href="{term}" style="text-decoration:none">{span(name + " ⓘ", "muted")}</a>'
            if term
            else span(name, "muted")
        )

    rows = "".join(
        f'<tr><td width="{width}" style="padding:3px 10px 3px 0">{named(name)}</td><td '
        f'style="padding:3px 0">{span(fact)}</td></tr>'
        for name, fact in facts
    )
    return f'<table cellspacing="0" width="100%">{rows}</table>' if rows else ""


def table_html(header: Sequence[str], rows: Iterable[Sequence[str | Toned]], right: Sequence[bool] = ()) -> str:
    style = f"padding:4px 12px 4px 0;border-bottom:1px solid {theme['grid']}"

    def cell(at: int, content: str | Toned) -> str:
        words = span(content) if isinstance(content, str) else span(*content)
        return f'<td align="{"right" if right and right[at] else "left"}" style="{style}">{words}</td>'

    lines: list[Sequence[str | Toned]] = [[(name, "muted") for name in header], *rows]
    body = "".join(f"<tr>{''.join(cell(*each) for each in enumerate(line))}</tr>" for line in lines)
    return f'<table width="100%" style="border-collapse:collapse">{body}</table>'


def listing_html(table: Table) -> str:
    html = f"<p>{span(table.title, style='font-weight:600')}</p>" + table_html(
        table.header, ([shown(v) for v in row] for row in table.head), table.numeric
    )
    return html + (f"<p>{span(table.more, 'muted')}</p>" if table.more else "")


class RichText(QLabel):
    """Draws itself again when the theme changes, and hides when it has nothing to say."""

    def __init__(self, compose: Callable[[], str] = str) -> None:
        super().__init__()
        self._heights: dict[int, int] = {}
        self.setTextFormat(Qt.TextFormat.RichText)
        self.setWordWrap(True)
        self.setMinimumWidth(1)
        self.setAlignment(Qt.AlignmentFlag.AlignTop)
        self.setTextInteractionFlags(
            Qt.TextInteractionFlag.TextSelectableByMouse | Qt.TextInteractionFlag.LinksAccessibleByMouse
        )
        self.linkHovered.connect(self._explain)
        theme.changed.connect(self._redraw)
        self.compose(compose)

    def compose(self, compose: Callable[[], str]) -> None:
        self._compose = compose
        self._redraw()

    def _redraw(self) -> None:
        self.setText(html := self._compose())
        if self.parentWidget() or not html:
            self.setVisible(bool(html))

    def _explain(self, term: str) -> None:
        QToolTip.showText(QCursor.pos(), f"<p>{TERMS[term]}</p>" if term in TERMS else "", self)

    def setText(self, text: str) -> None:
        self._heights.clear()
        super().setText(text)

    def changeEvent(self, event: QEvent) -> None:
        self._heights = {}  # the font or the style may have changed
        super().changeEvent(event)

    def heightForWidth(self, width: int) -> int:
        """Remembered, since Qt would lay out every table again whenever a card is added."""
        if width not in self._heights:
            self._heights[width] = super().heightForWidth(width)
        return self._heights[width]
