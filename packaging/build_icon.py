"""Draws the app's icon from its SVG, also for the Windows installer. `make resources` runs it."""

from pathlib import Path

from PIL import Image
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
    icon, windows = Image.open(RESOURCES / "icons" / "app.png"), Path(__file__).with_name("windows")
    icon.save(windows / "app.ico")
    side, small = Image.new("RGB", (164, 314), "#eef2f4"), icon.resize((96, 96))
    side.paste(small, (34, 40), small)
    side.quantize().save(windows / "side.bmp")


if __name__ == "__main__":
    main()
