"""What the cfDNA test adds to the window."""

from collections.abc import Callable

from PySide6.QtWidgets import QPushButton

from engine.assays.cfdna.readings import FeatureFile
from engine.domain.reading import Reading
from gui.assays.tools import AssayTools
from gui.widgets.basics import button


class CfdnaTools(AssayTools):
    def buttons(self) -> list[tuple[QPushButton, Callable[[Reading], bool]]]:
        return [(button("Pair files…", self._pair, "quiet"), lambda reading: isinstance(reading, FeatureFile))]

    def _pair(self) -> None:
        from gui.assays.cfdna.pairing import PairingDialog

        PairingDialog(self.screen, self.files).open()
