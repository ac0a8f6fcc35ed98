"""What the Results screen shows before anything is dropped."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QFrame, QLabel, QWidget

from engine.workflow.explain import RESEARCH_USE
from gui import icons
from gui.theme import theme
from gui.widgets.basics import STRETCH, button, column, label, panel, row

_KINDS = {
    "qpcr": ("qPCR plate", "Prostate cancer, from urinary RNA. The instrument's own export, or a table of Ct values."),
    "urobiome": (
        "OTU export",
        "Bladder cancer, from the urinary microbiome. QIIME 2, BIOM, mothur, Kraken or a plain table.",
    ),
    "cfdna": (
        "cfDNA features",
        "Bladder cancer, from methylation and copy number. The pipeline's output folder, or feature tables.",
    ),
}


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
        self._pictures = {name: _centred("", "") for name in ("drop", *_KINDS)}
        kinds: list[QWidget] = []
        for key, (title, text) in _KINDS.items():
            example = button(
                "Try an example", partial(try_example, key), "quiet", "Synthetic data. Examples are never saved."
            )
            example.setObjectName(f"example-{key}")
            kinds.append(
                panel(
                    column(
                        self._pictures[key],
                        _centred(title, "heading"),
                        _centred(text, "muted"),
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
                self._pictures["drop"],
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
        for name, picture in self._pictures.items():
            picture.setPixmap(icons.pixmap(name, "accent", 52 if name == "drop" else 32))
