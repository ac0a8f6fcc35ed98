"""A form for any list of the engine's options."""

from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QCheckBox, QFormLayout, QWidget

from engine.core.errors import InputError
from engine.core.options import Choices, Option, Value
from gui.widgets.basics import button, chooser, column, field, label, row, tip
from gui.widgets.dialogs import ask_file


def form_layout() -> QFormLayout:
    form = QFormLayout()
    form.setHorizontalSpacing(16)
    form.setVerticalSpacing(8)
    form.setFieldGrowthPolicy(QFormLayout.FieldGrowthPolicy.AllNonFixedFieldsGrow)
    return form


class PathField(QWidget):
    changed = Signal(str)

    def __init__(
        self, name: str, path: str, ask: Callable[[QWidget, str], Path | None] = ask_file, empty: str = "None"
    ) -> None:
        super().__init__()
        self._box = field(name, path, empty)
        self._box.setClearButtonEnabled(True)
        self._box.editingFinished.connect(lambda: self.changed.emit(self._box.text().strip()))
        self.setLayout(row(self._box, button("Choose…", lambda: self._choose(ask(self, name)))))

    def _choose(self, path: Path | None) -> None:
        if path:
            self._box.setText(str(path))
            self.changed.emit(str(path))


class OptionsForm(QWidget):
    """`values` holds only what is valid. A refused entry is explained, and the last good one comes back."""

    changed = Signal(str)

    def __init__(self, options: Sequence[Option], given: Mapping[str, Value]) -> None:
        super().__init__()
        self.values: dict[str, Value] = {option.key: given.get(option.key, option.default) for option in options}
        self._error = label(kind="error", wrap=True)
        self._error.hide()
        self.form = form = form_layout()
        for option in options:
            editor = self._editor(option)
            editor.setToolTip(tip(option.help))
            if isinstance(option.default, bool):
                form.addRow(editor)
            else:
                form.addRow(name := label(option.label), editor)
                name.setToolTip(tip(option.help))
        self.setLayout(column(form, self._error))

    @property
    def choices(self) -> Choices:
        return Choices(dict(self.values))

    def _editor(self, option: Option) -> QWidget:
        value = self.values[option.key]
        if isinstance(option.default, bool):
            box = QCheckBox(option.label)
            box.setChecked(bool(value))
            box.toggled.connect(lambda ticked: self._set(option, ticked))
            return box
        if option.choices:
            combo = chooser(option.label, {choice: choice for choice in option.choices}, str(value))
            combo.currentTextChanged.connect(lambda choice: self._set(option, choice))
            return combo
        if option.is_file:
            path = PathField(option.label, str(value))
            path.changed.connect(lambda chosen: self._set(option, chosen))
            return path
        line = field(option.label, str(value), option.help)

        def finished() -> None:
            self._set(option, line.text().strip() if isinstance(option.default, str) else line.text().replace(",", "."))
            line.setText(str(self.values[option.key]))

        line.editingFinished.connect(finished)
        return line

    def _set(self, option: Option, given: Value) -> None:
        try:
            value = option.checked(given)
        except InputError as problem:
            self._error.setText(str(problem))
            self._error.show()
            return
        if value != self.values[option.key]:
            self._error.hide()
            self.values[option.key] = value
            self.changed.emit(option.key)
