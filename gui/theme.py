"""One look, in light and dark."""

from string import Template

from PySide6.QtCore import QObject, Qt, Signal
from PySide6.QtGui import QColor, QPalette
from PySide6.QtWidgets import QApplication

from engine.charts.palette import DARK, LIGHT, blend
from engine.core.folders import RESOURCES


class Theme(QObject):
    changed = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.colours, self._chosen = dict(LIGHT), ""

    def __getitem__(self, tone: str) -> str:
        return self.colours[tone]

    def tint(self, tone: str, strength: float = 0.1) -> str:
        return blend(self["paper"], self[tone], strength)

    def follow_system(self, app: QApplication) -> None:
        app.setStyle("Fusion")
        app.styleHints().colorSchemeChanged.connect(self._follow)
        self._follow(app.styleHints().colorScheme())

    def choose(self, name: str) -> None:
        """With no name, it follows the system."""
        if name != self._chosen:
            self._chosen = name
            self._follow(QApplication.styleHints().colorScheme())

    def _follow(self, system: Qt.ColorScheme) -> None:
        self.apply({"light": Qt.ColorScheme.Light, "dark": Qt.ColorScheme.Dark}.get(self._chosen, system))

    def apply(self, scheme: Qt.ColorScheme) -> None:
        dark = scheme == Qt.ColorScheme.Dark
        self.colours = (DARK if dark else LIGHT) | {
            "ground": "#14181f" if dark else "#f4f6f8",
            "edge": "#485262" if dark else "#cfd4dc",
        }
        self.colours |= {
            "chosen": self.tint("accent", 0.2 if dark else 0.12),
            "hover": self.tint("muted", 0.12),
            "faint": self.tint("muted", 0.6),
        }
        self.colours |= {f"{tone}_tint": self.tint(tone) for tone in LIGHT}
        role = QPalette.ColorRole
        palette = QPalette(QColor(self["paper"]), QColor(self["ground"]))
        for roles, tone in (
            ((role.WindowText, role.Text, role.ButtonText, role.HighlightedText, role.ToolTipText), "ink"),
            ((role.Base, role.ToolTipBase), "paper"),
            ((role.PlaceholderText,), "muted"),
            ((role.Highlight,), "chosen"),
            ((role.Link, role.Accent), "accent"),
        ):
            for each in roles:
                palette.setColor(each, QColor(self[tone]))
        app = QApplication.instance()
        assert isinstance(app, QApplication)
        app.setPalette(palette)
        sheet = Template((RESOURCES / "style.qss").read_text(encoding="utf-8"))
        app.setStyleSheet(sheet.substitute(self.colours, icons=(RESOURCES / "icons").as_posix()))
        self.changed.emit()


theme = Theme()
