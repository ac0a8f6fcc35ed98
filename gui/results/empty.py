"""What the Results screen shows before anything is dropped."""

from collections.abc import Callable, Sequence
from functools import partial

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QFrame, QLabel, QWidget

from engine import RESEARCH_USE
from engine.core.errors import counted
from engine.records.runs import Waiting
from engine.workflow.assays import ASSAYS
from engine.workflow.examples import example_files
from gui import icons
from gui.theme import theme
from gui.widgets.basics import STRETCH, button, card, clear, column, label, panel, row


def _centred(text: str, kind: str) -> QLabel:
    made = label(text, kind, wrap=True)
    made.setAlignment(Qt.AlignmentFlag.AlignHCenter | Qt.AlignmentFlag.AlignTop)
    return made


_MOST_WAITING = 4


class EmptyState(QFrame):
    run_chosen = Signal(int)

    def __init__(
        self, open_files: Callable[[], None], open_folder: Callable[[], None], try_example: Callable[[str], None]
    ) -> None:
        super().__init__()
        self.setProperty("kind", "drop")
        self._pictures = {assay.icon: _centred("", "") for assay in ASSAYS}
        self._drop = _centred("", "")
        kinds: list[QWidget] = []
        for assay in ASSAYS:
            example = button(
                "Try an example", partial(try_example, assay.key), "quiet", "Synthetic data. Examples are never saved."
            )
            example.setEnabled(bool(example_files(assay.key)))
            kinds.append(
                panel(
                    column(
                        self._pictures[assay.icon],
                        _centred(assay.input_title, "heading"),
                        _centred(assay.blurb, "muted"),
                        STRETCH,
                        example,
                        gap=6,
                        margin=18,
                    ),
                    "card",
                )
            )
            kinds[-1].setFixedSize(260, 210)
        self._kinds = panel(row(STRETCH, *kinds, STRETCH, gap=16, margin=18))
        self._lines = column(gap=4)
        self._waiting = card(label("Waiting", "heading"), self._lines)
        self._waiting.setFixedWidth(812)
        self._waiting.hide()
        self.setLayout(
            column(
                STRETCH,
                self._drop,
                _centred("Drop files or folders here", "title"),
                _centred(
                    "Any mix, with a sample sheet if you have one. "
                    "UroCall tells them apart by their content, and nothing leaves this computer.",
                    "muted",
                ),
                row(
                    STRETCH,
                    button("Open files…", open_files, "primary"),
                    button("Open a folder…", open_folder),
                    STRETCH,
                ),
                self._kinds,
                row(STRETCH, self._waiting, STRETCH),
                STRETCH,
                _centred(RESEARCH_USE, "small"),
                gap=12,
                margin=18,
            )
        )
        theme.changed.connect(self._paint)
        self._paint()

    def show_waiting(self, found: Sequence[Waiting]) -> None:
        """A lab with work waiting knows what to drop, so this takes the place of the examples."""
        clear(self._lines)
        for each in found[:_MOST_WAITING]:
            words = column(
                label(f"Run {each.run}: {each.words}", "strong", True),
                label(f"{each.started[:10]}  ·  {each.title}", "small", True),
                gap=0,
            )
            self._lines.addLayout(
                line := row(words, button(f"Open run {each.run}", partial(self.run_chosen.emit, each.run)))
            )
            line.setStretch(0, 1)
        if more := len(found[_MOST_WAITING:]):
            self._lines.addWidget(label(f"And {counted(more, 'older run')}: see the drafts in History.", "small"))
        self._waiting.setVisible(bool(found))
        self._kinds.setVisible(not found)

    def _paint(self) -> None:
        self._drop.setPixmap(icons.pixmap("drop", "accent", 52))
        for path, picture in self._pictures.items():
            picture.setPixmap(icons.outline(path, "accent", 32))
