"""The sections of a report, on screen."""

from collections.abc import Iterator, Sequence
from functools import partial

from PySide6.QtCore import QSize
from PySide6.QtWidgets import QGridLayout, QWidget

from engine.domain.document import Section, Table
from gui.widgets.basics import STRETCH, clear, column, label, panel, scrolling
from gui.widgets.gradual import Gradual
from gui.widgets.text import RichText, facts_html, listing_html

_MARGIN, _SCROLL_BAR_AT_MOST = 16, 30


class _Listing(RichText):
    """It always takes the view's width. A long table is slow to lay out, and Qt would try it at many others."""

    def __init__(self, table: Table, view: QWidget) -> None:
        self._view = view
        super().__init__(partial(listing_html, table))

    def heightForWidth(self, width: int) -> int:
        return super().heightForWidth(max(width, self._view.width() - 2 * _MARGIN - _SCROLL_BAR_AT_MOST))

    def sizeHint(self) -> QSize:
        return QSize(1, 1)

    def minimumSizeHint(self) -> QSize:
        return QSize(1, 1)


class SectionsView(QWidget):
    def __init__(self, above: QWidget | None = None) -> None:
        super().__init__()
        self.sections: Sequence[Section] = ()
        self._cards = column(gap=12)
        self._building = Gradual(self)
        self.area = scrolling(panel(column(*filter(None, [above]), self._cards, STRETCH, gap=12)))
        self.setLayout(column(self.area))

    def show_sections(self, sections: Sequence[Section]) -> None:
        self.sections = sections
        self._building.run(self._build())

    def _build(self) -> Iterator[None]:
        clear(self._cards)
        for section in self.sections:
            from gui.widgets.chart import ChartView

            body = column(label(section.title, "heading", wrap=True), margin=_MARGIN)
            self._cards.addWidget(panel(body, "card"))
            if section.text:
                body.addWidget(label(section.text, "muted", wrap=True))
            body.addWidget(RichText(partial(facts_html, section.facts, 260)))
            body.addLayout(grid := QGridLayout())
            grid.setSpacing(18)
            grid.setColumnStretch(0, 1)
            grid.setColumnStretch(1, 1)
            place = 0
            for chart in section.charts:
                yield
                wide = chart.wide or (place % 2 == 0 and chart.height < 230 and chart is section.charts[-1])
                place += wide and place % 2
                grid.addWidget(ChartView(chart), place // 2, place % 2, 1, 1 + wide)
                place += 1 + wide
            for table in section.tables:
                if table.head:
                    yield
                    body.addWidget(_Listing(table, self))
            yield
