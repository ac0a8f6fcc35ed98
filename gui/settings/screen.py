"""The lab's settings. Each is saved as it is changed."""

from collections.abc import Callable, Mapping
from functools import partial

from PySide6.QtWidgets import QComboBox, QFrame, QLineEdit

from engine.core.errors import InputError, counted
from engine.core.folders import home
from engine.domain.assay import Assay
from engine.domain.letterhead import read_logo
from engine.domain.sample import Sample
from engine.domain.settings import band_words
from engine.files.numbers import small_number
from engine.workflow.assays import ASSAYS
from gui.change_control import ask_why
from gui.lab import Lab
from gui.widgets.basics import STRETCH, button, card, chooser, clear, column, field, label, panel, row, scrolling
from gui.widgets.dialogs import ask_folder
from gui.widgets.options import OptionsForm, PathField, form_layout
from gui.widgets.screen import Screen


class SettingsScreen(Screen):
    def __init__(self, lab: Lab) -> None:
        super().__init__(lab)
        self._columns, self._remembered = row(gap=12), column(gap=4)
        self.lay_out(
            row(label("Settings", "title"), STRETCH, label("Saved as you change them", "muted")),
            scrolling(panel(self._columns)),
        )
        lab.settings_changed.connect(self._list_remembered)
        lab.settings_reloaded.connect(self._build)
        self._build()

    def _build(self) -> None:
        clear(self._columns)
        self._remembered = column(gap=4)
        self._list_remembered()
        stored = card(
            label("Data folder", "heading"),
            label(
                f"{home()}\nIt holds the record, models, layouts and these settings. Back it up from History.",
                "muted",
                wrap=True,
            ),
        )
        self._columns.addLayout(
            column(self._laboratory(), card(label("Remembered", "heading"), self._remembered), stored, STRETCH, gap=12),
            1,
        )
        self._columns.addLayout(column(*map(self._test, ASSAYS), STRETCH, gap=12), 1)

    def _line(self, name: str, setting: str) -> QLineEdit:
        box = field(name, getattr(self.lab.settings, setting), "")
        box.editingFinished.connect(lambda: self.lab.change(**{setting: box.text().strip()}))
        return box

    def _choice(self, name: str, setting: str, choices: Mapping[str, str]) -> QComboBox:
        box = chooser(name, choices, getattr(self.lab.settings, setting))
        box.activated.connect(lambda: self.lab.change(**{setting: box.currentData()}))
        return box

    def _laboratory(self) -> QFrame:
        settings, form = self.lab.settings, form_layout()
        logo = PathField("Logo", settings.logo, empty="A PNG or JPEG file")
        logo.changed.connect(self._set_logo)
        folder = PathField("Reports folder", settings.reports_folder, ask_folder, "Inside the data folder")
        folder.changed.connect(lambda path: self.lab.change(reports_folder=path))
        dates = {"": "Ask me to fix the file", "day": "3 April: day first", "month": "4 March: month first"}
        for name, editor in {
            "Name": self._line("Lab name", "lab_name"),
            "Address": self._line("Lab address", "lab_address"),
            "Logo": logo,
            "Paper": self._choice("Paper", "paper", {"a4": "A4", "us-letter": "Letter"}),
            "Reports folder": folder,
            "Theme": self._choice("Theme", "theme", {"": "As the system", "light": "Light", "dark": "Dark"}),
            "03/04/2027 means": self._choice("Date order", "date_order", dates),
        }.items():
            form.addRow(label(name), editor)
        return card(label("Laboratory and reports", "heading"), form)

    def _set_logo(self, path: str) -> None:
        try:
            if path and not read_logo(path):
                raise InputError(f"The logo {path} cannot be read. Choose another file.")
            self.lab.change(logo=path)
        except InputError as problem:
            self.messages.problem(problem)

    def _test(self, assay: Assay[Sample]) -> QFrame:
        limits = OptionsForm(assay.limits, self.lab.settings.options_of(assay.key))
        limits.changed.connect(partial(self._change_limit, assay, limits))
        stated = self.lab.settings.prevalence.get(assay.key)
        prevalence = field(
            f"Prevalence for {assay.short_title}", f"{100 * stated:g}" if stated else "", "Not stated, so no PPV or NPV"
        )
        prevalence.editingFinished.connect(partial(self._set_prevalence, assay.key, prevalence))
        limits.form.insertRow(0, label("Cancer among those tested, %"), prevalence)
        reset = button("Reset limits…", partial(self._reset_limits, assay), "quiet")
        return card(row(label(assay.title, "heading"), STRETCH, reset), limits)

    def _reset_limits(self, assay: Assay[Sample]) -> None:
        own = self.lab.settings.options_of(assay.key)
        changed = {each.key: each for each in assay.limits if own.get(each.key, each.default) != each.default}
        if not changed:
            self.messages.add(
                f"These limits of {assay.short_title} are at their defaults. Any from Quality are under Remembered.",
                "done",
            )
            return

        def make() -> None:
            kept = {key: value for key, value in own.items() if key not in changed}
            self.lab.change(options=self.lab.settings.options | {assay.key: kept})
            self._build()

        changes = "; ".join(f"{each.label}, from {own[key]} to {each.default}" for key, each in changed.items())
        ask_why(self, self.lab, "Limit changed", f"{assay.short_title}: {changes}", make)

    def _change_limit(self, assay: Assay[Sample], form: OptionsForm, key: str) -> None:
        option, value = next(each for each in assay.limits if each.key == key), form.values[key]
        old = self.lab.settings.options_of(assay.key).get(key, option.default)

        def make() -> None:
            self.lab.change(options=self.lab.settings.options_with(assay.key, key, value))

        change = f"{assay.short_title}: {option.label}, from {old} to {value}"
        ask_why(self, self.lab, "Limit changed", change, make).rejected.connect(self._build)

    def _set_prevalence(self, assay: str, box: QLineEdit) -> None:
        others = {key: value for key, value in self.lab.settings.prevalence.items() if key != assay}
        percent = small_number(box.text().strip())
        if not box.text().strip():
            self.lab.change(prevalence=others)
        elif percent is not None and 0 < percent < 100:
            self.lab.change(prevalence=others | {assay: percent / 100})
        else:
            self.messages.add("Prevalence is a percentage above 0 and below 100. It was not changed.", "error")

    def _take_back(self, words: str, **changes: object) -> None:
        ask_why(self, self.lab, "Limit changed", f"No longer in force: {words}", partial(self.lab.change, **changes))

    def _list_remembered(self) -> None:
        settings = self.lab.settings
        lines: dict[str, Callable[[], None]] = {
            f"Marker “{alias}” is {marker}": partial(
                self.lab.change, aliases={a: m for a, m in settings.aliases.items() if a != alias}
            )
            for alias, marker in settings.aliases.items()
        }
        for mapping in settings.column_mappings:
            words = f"A table of {counted(len(mapping.header), 'column')}: {', '.join(mapping.header[:4])}"
            lines[words] = partial(
                self.lab.change, column_mappings=tuple(each for each in settings.column_mappings if each != mapping)
            )
        for model, band in settings.bands.items():
            words = band_words(model, band)
            lines[words] = partial(
                self._take_back, words, bands={m: b for m, b in settings.bands.items() if m != model}
            )
        for assay in ASSAYS:
            own, labels = settings.options_of(assay.key), {each.key: each.label for each in assay.limits}
            for key, (limit, _, marker) in ((key, key.partition(":")) for key in own):
                if marker and limit in labels:
                    words, kept = f"{labels[limit]} of {marker}: {own[key]}", {k: own[k] for k in own if k != key}
                    lines[words] = partial(self._take_back, words, options=settings.options | {assay.key: kept})
        clear(self._remembered)
        for words, forget in lines.items():
            self._remembered.addLayout(line := row(label(words, wrap=True), button("Forget", forget, "quiet")))
            line.setStretch(0, 1)
        if not lines:
            self._remembered.addWidget(
                label(
                    "Marker aliases, tables whose columns you pointed at, and limits from Quality are listed here.",
                    "muted",
                    wrap=True,
                )
            )
