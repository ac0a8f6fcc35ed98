"""Draws the app's icon as PNG from its SVG. `make resources` runs it."""

from PySide6.QtCore import Qt
from PySide6.QtGui import QImage, QPainter
from PySide6.QtSvg import QSvgRenderer

from engine.core.folders import RESOURCES


def main() -> None:
    image = QImage(512, 512, QImage.Format.Format_ARGB32)
    image.fill(Qt.GlobalColor.transparent)
    with QPainter(image) as painter:
        QSvgRenderer(str(RESOURCES / "icons" / "app.svg")).render(painter)
    image.save(str(RESOURCES / "icons" / "app.png"))


if __name__ == "__main__":
    main()
