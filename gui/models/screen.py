"""The Models screen's three pages, and the ways between them."""

from PySide6.QtWidgets import QStackedWidget, QWidget

from engine.domain.model import Evidence, Model
from gui.lab import Lab
from gui.models.library import LibraryScreen
from gui.models.purposes import Analyse, Purpose, SetUp, Train
from gui.models.review import ReviewScreen
from gui.models.setup import SetupScreen


class ModelsScreen(QStackedWidget):
    def __init__(self, lab: Lab) -> None:
        super().__init__()
        self.library, self.setup, self.review = LibraryScreen(lab), SetupScreen(lab), ReviewScreen(lab)
        for page in (self.library, self.setup, self.review):
            self.addWidget(page)
        self.library.train.connect(lambda assay: self.begin(Train(), assay))
        self.library.set_up_model.connect(lambda model: self.begin(SetUp(model), model.card.assay))
        self.library.verify.connect(lambda model: self.begin(SetUp(model), model.card.assay, from_history=True))
        self.library.set_up.connect(self.set_up)
        self.setup.analyse.connect(lambda analysis, assay: self.begin(Analyse(analysis), assay))
        self.setup.back.connect(lambda: self.setCurrentWidget(self.library))
        self.setup.finished.connect(self._finished)
        self._came_from: QWidget = self.setup
        self.library.report_opened.connect(lambda report: self._review(report, self.library))
        self.review.back.connect(lambda: self.setCurrentWidget(self._came_from))
        self.review.kept.connect(self._kept)

    def set_up(self, assay: str) -> None:
        self.begin(SetUp(), assay)

    def begin(self, purpose: Purpose, assay: str, from_history: bool = False) -> None:
        self.setup.begin(purpose, assay, from_history)
        self.setCurrentWidget(self.setup)

    def _finished(self, outcome: object, suspensions: list[str]) -> None:
        self._review(outcome)
        for note in suspensions:
            self.review.messages.add(note, "error")

    def _review(self, outcome: object, came_from: QWidget | None = None) -> None:
        self._came_from = came_from or self.setup
        self.review.show_outcome(outcome)
        self.setCurrentWidget(self.review)

    def _kept(self, model: Model) -> None:
        self.setCurrentWidget(self.library)
        self.library.announce(model)
        if model.card.evidence is Evidence.CALIBRATED:
            self.library.use(model, "Set up in this lab")
