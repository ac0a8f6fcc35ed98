"""Small builders. A label here is always plain text, whatever a user typed into it."""

from collections.abc import Callable, Iterable, Mapping
from html import escape
from typing import Any

from PySide6.QtCore import Qt
from PySide6.QtGui import QWheelEvent
from PySide6.QtWidgets import (
    QApplication,
    QBoxLayout,
    QComboBox,
    QFrame,
    QHBoxLayout,
    QLabel,
    QLayout,
    QLineEdit,
    QMenu,
    QPushButton,
    QScrollArea,
    QVBoxLayout,
    QWidget,
)

STRETCH = None
Part = QWidget | QLayout | None


def label(text: str = "", kind: str = "", wrap: bool = False) -> QLabel:
    made = QLabel()
    made.setTextFormat(Qt.TextFormat.PlainText)
    made.setProperty("kind", kind)
    made.setWordWrap(wrap)
    made.setText(text)
    if wrap:
        made.setMinimumWidth(1)  # or one long word would widen the window
    return made


def tip(text: str) -> str:
    """Qt reads a tooltip as markup, so text must be escaped."""
    return f"<p>{escape(text)}</p>" if text else ""


def literal(text: str) -> str:
    """For a button or menu, where & would mark a shortcut."""
    return text.replace("&", "&&")


def finish_typing() -> None:
    """A click or a shortcut takes no focus from a field, so what was typed there must be made to count."""
    if isinstance(box := QApplication.focusWidget(), QLineEdit) and box.isModified():
        box.editingFinished.emit()


def button(text: str, action: Callable[[], Any], kind: str = "", hint: str = "") -> QPushButton:
    made = QPushButton(literal(text))
    made.setProperty("kind", kind)
    made.setToolTip(tip(hint))
    made.setAutoDefault(False)
    made.setFocusPolicy(Qt.FocusPolicy.TabFocus)
    made.pressed.connect(finish_typing)
    made.clicked.connect(lambda: action())
    return made


def menu_button(text: str, actions: Mapping[str, Callable[[], Any]]) -> QPushButton:
    made = button(text, lambda: None, "menu")
    made.setMenu(menu := QMenu(made))
    for name, action in actions.items():
        menu.addAction(literal(name)).triggered.connect(lambda _=False, action=action: action())
    return made


def field(name: str, text: str = "", placeholder: str | None = None) -> QLineEdit:
    made = QLineEdit(text)
    made.setAccessibleName(name)
    made.setPlaceholderText(name if placeholder is None else placeholder)
    return made


class Chooser(QComboBox):
    def wheelEvent(self, event: QWheelEvent) -> None:
        event.ignore()  # scrolling past it must not change it


def chooser(name: str, choices: Mapping[str, str], chosen: str = "") -> QComboBox:
    """`choices` maps each value to its words."""
    made = Chooser()
    made.setAccessibleName(name)
    for value, words in choices.items():
        made.addItem(words, str(value))
    made.setCurrentIndex(max(0, made.findData(chosen)))
    return made


def _filled(layout: QBoxLayout, parts: Iterable[Part], gap: int, margin: int) -> QBoxLayout:
    layout.setSpacing(gap)
    layout.setContentsMargins(margin, margin, margin, margin)
    for part in parts:
        if part is None:
            layout.addStretch(1)
        elif isinstance(part, QLayout):
            layout.addLayout(part)
        else:
            layout.addWidget(part)
    return layout


def row(*parts: Part, gap: int = 8, margin: int = 0) -> QBoxLayout:
    return _filled(QHBoxLayout(), parts, gap, margin)


def column(*parts: Part, gap: int = 10, margin: int = 0) -> QBoxLayout:
    return _filled(QVBoxLayout(), parts, gap, margin)


def panel(layout: QLayout, kind: str = "") -> QFrame:
    made = QFrame()
    made.setProperty("kind", kind)
    made.setLayout(layout)
    return made


def card(*parts: Part, margin: int = 16) -> QFrame:
    return panel(column(*parts, margin=margin), "card")


def scrolling(content: QWidget) -> QScrollArea:
    area = QScrollArea()
    area.setWidgetResizable(True)
    area.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
    area.setWidget(content)
    area.setViewportMargins(0, 0, 4, 0)
    return area


def clear(layout: QLayout) -> None:
    while item := layout.takeAt(0):
        if widget := item.widget():
            widget.hide()
            widget.deleteLater()
        elif inner := item.layout():
            clear(inner)
