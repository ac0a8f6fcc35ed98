"""Line icons on a 24-unit grid, coloured from the theme whenever they are painted."""

from functools import lru_cache

from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QIcon, QPainter, QPixmap
from PySide6.QtSvg import QSvgRenderer

from engine.domain.result import Call
from gui.theme import theme

_DISC = "M12 4a8 8 0 1 0 0 16a8 8 0 1 0 0-16z"
_TRIANGLE = "M12 4l9 16H3z"
_OUTLINES = {
    "results": "M9 6h11M9 12h11M9 18h11M4 6h1M4 12h1M4 18h1",
    "history": "M4 12a8 8 0 1 0 2.600-5.900L4 8.500M4 4v4.500h4.500M12 8v4.500l3 2",
    "models": "M4 4v16h16M7 17c0-7 3-10 12-10",
    "quality": "M12 3l7 3v5c0 5-3 8-7 10c-4-2-7-5-7-10V6zM9 12l2 2l4-4",
    "settings": "M4 7h9M17 7h3M4 17h3M11 17h9M15 4.500v5M9 14.500v5",
    "drop": "M12 4v11M7.500 10.500L12 15l4.500-4.500M4 15v3a2 2 0 0 0 2 2h12a2 2 0 0 0 2-2v-3",
    "view": "M2 12c5-9 15-9 20 0c-5 9-15 9-20 0zM12 9a3 3 0 1 0 0 6a3 3 0 1 0 0-6z",
    "close": "M6 6l12 12M18 6L6 18",
    "flag": "M6 21V4h12l-2.500 4.500L18 13H6",
    "tick": "M5 12.500l4.500 4.500L19 7",
    "warning": f"{_DISC}M12 8v4.500M12 15.800v.2",
    Call.DEMO_POSITIVE: _TRIANGLE,
    Call.DEMO_NEGATIVE: _DISC,
    Call.INVALID: "M5 5l14 14M19 5L5 19",
    Call.NO_CALL: "M4 12h16",
}
_SOLIDS: dict[str, str] = {Call.POSITIVE: _TRIANGLE, Call.NEGATIVE: _DISC}


@lru_cache(maxsize=256)
def _drawn(path: str, colour: str, size: int, fill: str = "none", width: float = 1.8) -> QPixmap:
    svg = (
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 24 24"><path d="{path}" fill="{fill}" stroke="{colour}" '
        f'stroke-width="{width}" stroke-linecap="round" stroke-linejoin="round"/></svg>'
    )
    image = QPixmap(2 * size, 2 * size)
    image.fill(Qt.GlobalColor.transparent)
    image.setDevicePixelRatio(2)
    with QPainter(image) as painter:
        QSvgRenderer(svg.encode()).render(painter, QRectF(0, 0, size, size))
    return image


def pixmap(name: str, tone: str = "muted", size: int = 16) -> QPixmap:
    path, fill = (_SOLIDS[name], theme[tone]) if name in _SOLIDS else (_OUTLINES[name], "none")
    return _drawn(path, theme[tone], size, fill, 3 if isinstance(name, Call) else 1.8)


def outline(path: str, tone: str, size: int) -> QPixmap:
    return _drawn(path, theme[tone], size)


def icon(name: str, tone: str = "muted", size: int = 16) -> QIcon:
    return QIcon(pixmap(name, tone, size))
