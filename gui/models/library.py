"""The lab's models: choose the default, import, export, and the way in to validating and training."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path

from PySide6.QtCore import Signal
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QTabBar

from engine.core.errors import InputError
from engine.domain.assay import Analysed
from engine.domain.document import Document
from engine.domain.model import Evidence, Model
from engine.records import model_notes
from engine.records.cohorts import follow_up
from engine.workflow.assays import ASSAYS, assay_named
from engine.workflow.evaluation.calibrate import why_not_calibratable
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

FollowUp = dict[str, list[tuple[str, str]]]


def _models_and_follow_up() -> tuple[list[Model], FollowUp, set[str], list[InputError]]:
    models, problems = library.all_models()
    facts: FollowUp = {}
    reported: set[str] = set()
    try:
        reported = model_notes.with_reports(models)
        for assay in ASSAYS:
            facts |= follow_up(assay, [model.card for model in models if model.card.assay == assay.key])
    except InputError as problem:
        problems.append(problem)
    return models, facts, reported, problems


class LibraryScreen(Screen):
    validate = Signal(object)
    calibrate = Signal(object)
    set_up = Signal(str)
    report_opened = Signal(object)
    train = Signal(str)

    def __init__(self, lab: Lab) -> None:
        super().__init__(lab)
        self.models: list[Model] = []
        self._follow_up: FollowUp = {}
        self._with_reports: set[str] = set()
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
            button("Set up this test…", lambda: self.set_up.emit(self._assay), "primary", "From 20 cancer-free urines"),
        )
        self.lay_out(header, self.tabs, scrolling(panel(column(self._cards, STRETCH))))

    @property
    def _assay(self) -> str:
        return ASSAYS[self.tabs.currentIndex()].key

    def showEvent(self, event: QShowEvent) -> None:
        self.refresh()

    def refresh(self) -> None:
        self.loading.queue(lambda job: _models_and_follow_up(), self._loaded)

    def _loaded(self, found: tuple[list[Model], FollowUp, set[str], list[InputError]]) -> None:
        self.models, self._follow_up, self._with_reports, problems = found
        for problem in problems:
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
            is_usable, buttons = model.card.evidence is not Evidence.EXTERNAL, []
            if is_usable and model.card.name != default:
                buttons.append(button("Use for this test", partial(self.use, model)))
            if not why_not_calibratable(model.card):
                hint = "Set its baseline and cut-off from this lab's cancer-free samples"
                buttons.append(button("Calibrate…", partial(self.calibrate.emit, model), hint=hint))
            if is_usable:
                hint = "Run it on this lab's samples with known diagnoses"
                buttons.append(button("Validate…", partial(self.validate.emit, model), hint=hint))
            if model.card.name in self._with_reports:
                buttons.append(
                    button("Report", partial(self._open_report, model), hint="The evidence that it was kept on")
                )
            buttons.append(button("Export…", partial(self._export, model)))
            self._cards.addWidget(
                model_card(model.card, model.card.name == default, buttons, self._follow_up.get(model.card.name, []))
            )
            yield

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
