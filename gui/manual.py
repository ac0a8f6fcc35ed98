"""The manual, read from the files that ship with the app."""

from PySide6.QtCore import QUrl
from PySide6.QtGui import QImage, QTextDocument
from PySide6.QtWidgets import QListWidget, QTextBrowser, QWidget

from engine.core.folders import MANUAL
from gui.widgets.basics import row
from gui.widgets.dialogs import Dialog

PAGES = {
    "guide.md": "Guide",
    "formats.md": "Files",
    "training.md": "A model for your lab",
    "records.md": "The lab's record",
    "quality.md": "Quality",
    "methods.md": "Methods",
    "models.md": "Bundled models",
    "command-line.md": "Command line",
}
_IMAGE_WIDTH = 720


class _Page(QTextBrowser):
    def loadResource(self, kind: int, name: QUrl | str) -> object:
        if kind != QTextDocument.ResourceType.ImageResource.value:
            return super().loadResource(kind, name)
        image = QImage(str(MANUAL / "images" / QUrl(name).fileName()))
        image.setDevicePixelRatio(max(1, image.width() / _IMAGE_WIDTH))
        return image


class Manual(Dialog):
    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent, "UroCall manual")
        self.page, contents = _Page(), QListWidget()
        self.page.document().setDocumentMargin(18)
        contents.addItems(list(PAGES.values()))
        contents.setFixedWidth(200)
        contents.currentRowChanged.connect(lambda at: self.page.setSource(QUrl.fromLocalFile(MANUAL / list(PAGES)[at])))
        contents.setCurrentRow(0)
        self.setLayout(row(contents, self.page, margin=12))
        self.resize(1040, 660)
