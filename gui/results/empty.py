"""What the Results screen shows before anything is dropped."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QFrame, QLabel, QWidget

from engine import RESEARCH_USE
from engine.workflow.assays import ASSAYS
from engine.workflow.examples import example_files
from gui import icons
from gui.theme import theme
from gui.widgets.basics import STRETCH, button, column, label, panel, row


def _centred(text: str, kind: str) -> QLabel:
    made = label(text, kind, wrap=True)
    made.setAlignment(Qt.AlignmentFlag.AlignHCenter | Qt.AlignmentFlag.AlignTop)
    return made


class EmptyState(QFrame):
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
                row(STRETCH, *kinds, STRETCH, gap=16, margin=18),
                STRETCH,
                _centred(RESEARCH_USE, "small"),
                gap=12,
                margin=18,
            )
        )
        theme.changed.connect(self._paint)
        self._paint()

    def _paint(self) -> None:
        self._drop.setPixmap(icons.pixmap("drop", "accent", 52))
        for path, picture in self._pictures.items():
            picture.setPixmap(icons.outline(path, "accent", 32))
