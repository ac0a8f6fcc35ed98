"""The lab's models: choose the default, import, export, and the way in to setting up and training."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

from PySide6.QtCore import Signal
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QFrame, QTabBar

from engine.core.errors import InputError
from engine.domain.assay import Analysed
from engine.domain.document import Document
from engine.domain.model import Model, ModelState
from engine.records import model_notes
from engine.records.cohorts import follow_up
from engine.records.model_states import Recorded, all_recorded
from engine.workflow.assays import ASSAYS, assay_named
from engine.workflow.evaluation.references import why_not_calibratable
from engine.workflow.models import library
from engine.workflow.models.file import SUFFIX, save_model
from gui.change_control import ask_why
from gui.lab import Lab
from gui.models.card import model_card
from gui.tasks import Runner
from gui.widgets.basics import STRETCH, button, clear, column, label, panel, row, scrolling
from gui.widgets.dialogs import ask_file
from gui.widgets.gradual import Gradual
from gui.widgets.screen import Screen


@dataclass
class _Shelf:
    """The models, and what the record holds on them."""

    models: list[Model] = field(default_factory=list)
    problems: list[InputError] = field(default_factory=list)
    states: dict[str, Recorded] = field(default_factory=dict)  # by key
    follow_up: dict[str, list[tuple[str, str]]] = field(default_factory=dict)  # by name
    with_reports: set[str] = field(default_factory=set)


def _load_shelf() -> _Shelf:
    shelf = _Shelf(*library.all_models())
    try:
        shelf.states = all_recorded()
        shelf.with_reports = model_notes.with_reports(shelf.models)
        for assay in ASSAYS:
            shelf.follow_up |= follow_up(assay, [model for model in shelf.models if model.card.assay == assay.key])
    except InputError as problem:
        shelf.problems.append(problem)
    return shelf


class LibraryScreen(Screen):
    set_up_model = Signal(object)
    verify = Signal(object)
    set_up = Signal(str)
    report_opened = Signal(object)
    train = Signal(str)

    def __init__(self, lab: Lab) -> None:
        super().__init__(lab)
        self._shelf = _Shelf()
        self.loading, self._building = Runner(self), Gradual(self)
        self.loading.failed.connect(self.messages.problem)
        self.tabs = QTabBar(expanding=False, drawBase=False)
        for assay in ASSAYS:
            self.tabs.addTab(assay.short_title)
        self.tabs.currentChanged.connect(self._redraw)
        self._cards = column(gap=12)
        header = row(
            label("Models", "title"),
            STRETCH,
            button("Import…", self._ask_import),
            button(
                "Train a model…", lambda: self.train.emit(self._assay), hint="From patients with and without cancer"
            ),
            button(
                "Set up this test…",
                lambda: self.set_up.emit(self._assay),
                "primary",
                "From 20 cancer-free urines, and 10 or more with cancer",
            ),
        )
        self.lay_out(header, self.tabs, scrolling(panel(column(self._cards, STRETCH))))

    @property
    def _assay(self) -> str:
        return ASSAYS[self.tabs.currentIndex()].key

    def showEvent(self, event: QShowEvent) -> None:
        self.refresh()

    @property
    def models(self) -> list[Model]:
        return self._shelf.models

    def refresh(self) -> None:
        self.loading.queue(lambda job: _load_shelf(), self._loaded)

    def _loaded(self, shelf: _Shelf) -> None:
        self._shelf = shelf
        for problem in shelf.problems:
            self.messages.problem(problem)
        self._redraw()

    def _redraw(self) -> None:
        self._building.run(self._build())

    def _build(self) -> Iterator[None]:
        clear(self._cards)
        assay = self._assay
        default = library.default_name(assay, self.lab.settings)
        for model in sorted(
            (model for model in self.models if model.card.assay == assay), key=lambda model: model.card.name != default
        ):
            self._cards.addWidget(self._card(model, model.card.name == default))
            yield

    def _card(self, model: Model, is_default: bool) -> QFrame:
        card, recorded = model.card, self._shelf.states.get(model.key)
        state = recorded.state if recorded else None
        no_calls = card.why_no_calls(state)
        buttons = []
        if not (no_calls or is_default):
            buttons.append(button("Use for this test", partial(self.use, model)))
        if state is ModelState.UNVERIFIED and not why_not_calibratable(card):
            hint = "With the samples that it was set up on, and the diagnoses in History"
            buttons.append(button("Verify…", partial(self.verify.emit, model), hint=hint))
        hint = "On this lab's samples with known diagnoses"
        buttons.append(button("Set up…", partial(self.set_up_model.emit, model), hint=hint))
        if card.name in self._shelf.with_reports:
            buttons.append(button("Report", partial(self._open_report, model), hint="The evidence that it was kept on"))
        buttons.append(button("Export…", partial(self._export, model)))
        why = recorded.reason if recorded else no_calls
        standing = [
            *([("Why", why)] if why and state is not ModelState.VERIFIED else []),
            *self._shelf.follow_up.get(card.name, []),
        ]
        return model_card(card, card.state(state), is_default, buttons, standing)

    def use(self, model: Model, reason: str = "") -> None:
        old = library.default_name(model.card.assay, self.lab.settings)
        change = f"Score {assay_named(model.card.assay).short_title} with {model.card.name}, in place of {old}"
        ask_why(self, self.lab, "Model switched", change, partial(self._use, model), reason)

    def _use(self, model: Model) -> None:
        self.lab.change(default_models=self.lab.settings.default_models | {model.card.assay: model.card.name})
        self.messages.add(f"{model.card.title} now scores this test.", "done")
        self._redraw()

    def _open_report(self, model: Model) -> None:
        def opened(document: Document | None) -> None:
            if document:
                self.report_opened.emit(Analysed(document, {}, {}))

        self.loading.queue(lambda job: model_notes.report_of(model), opened)

    def _export(self, model: Model) -> None:
        self.save_as(
            f"{model.card.name}{SUFFIX}", lambda path, job: save_model(model, path), what=f"the model {model.card.name}"
        )

    def _ask_import(self) -> None:
        if path := ask_file(self, "Import a model", f"UroCall model (*{SUFFIX})"):
            self.import_model(path)

    def import_model(self, path: Path) -> None:
        self.loading.queue(lambda job: library.add_model(library.find_model(str(path))), self.announce)

    def announce(self, model: Model) -> None:
        self.tabs.setCurrentIndex([assay.key for assay in ASSAYS].index(model.card.assay))
        self.messages.add(
            f"{model.card.title} is in the library.", "done", {"Use it for this test": partial(self.use, model)}
        )
        self.refresh()
