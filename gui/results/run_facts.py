"""Who ran the test, on what, and with which lots."""

from functools import partial

from PySide6.QtWidgets import QLineEdit, QWidget

from engine.workflow.assays import ASSAYS, assays_in
from gui.results.workspace import Workspace
from gui.widgets.basics import STRETCH, field, label, panel, row


class RunFacts(QWidget):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self._workspace, self._lab = workspace, workspace.lab
        self.operator, self.instrument = field("Operator", placeholder=""), field("Instrument", placeholder="")
        self.operator.editingFinished.connect(self._set_operator)
        self.instrument.editingFinished.connect(lambda: workspace.describe(instrument=self.instrument.text().strip()))
        names = {"": "Reagent lot"} | {assay.key: f"{assay.tag} lot" for assay in ASSAYS}
        self._lots = {key: field(name, placeholder="") for key, name in names.items()}
        self._panels = {key: _labelled(box) for key, box in self._lots.items()}
        for key, box in self._lots.items():
            box.editingFinished.connect(partial(self._set_lot, key))
        self.setLayout(
            row(_labelled(self.operator), _labelled(self.instrument), *self._panels.values(), STRETCH, gap=18)
        )
        workspace.changed.connect(self._show)
        workspace.lab.settings_reloaded.connect(self._show)
        self._show()

    @property
    def _tests(self) -> list[str]:
        return [assay.key for assay in assays_in(self._workspace.files.batch.one_of_each_kind)]

    def _show(self) -> None:
        run, tests = self._workspace.files.batch.run, self._tests
        values = {self.operator: run.operator, self.instrument: run.instrument}
        for key, box in self._lots.items():
            self._panels[key].setVisible(key in tests if len(tests) > 1 else not key)
            values[box] = run.lot_of(key or next(iter(tests), ""))
        for box, value in values.items():
            if not (box.hasFocus() and box.isModified()):
                box.setText(value)

    def _set_operator(self) -> None:
        if (name := self.operator.text().strip()) != self._workspace.files.batch.run.operator:
            self._lab.change(operator=name)
            self._workspace.describe(operator=name)
        self.operator.setModified(False)

    def _set_lot(self, key: str) -> None:
        box, run, test = self._lots[key], self._workspace.files.batch.run, key or next(iter(self._tests), "")
        if box.text().strip() != run.lot_of(test):
            self._workspace.describe(lots={**run.lots, test: box.text().strip()})
        box.setModified(False)


def _labelled(box: QLineEdit) -> QWidget:
    box.setFixedWidth(130)
    return panel(row(label(box.accessibleName(), "muted"), box))
