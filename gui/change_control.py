"""Changes that bear on every later call. Each needs a name and a reason, which go into the audit trail."""

from collections.abc import Callable

from PySide6.QtWidgets import QWidget

from engine.records.changes import note_change
from gui.lab import Lab
from gui.widgets.dialogs import FormDialog


def ask_why(
    parent: QWidget, lab: Lab, action: str, change: str, make: Callable[[], None], reason: str = ""
) -> FormDialog:
    return FormDialog(
        parent,
        change,
        "This applies to drafts and to new results. It goes into the audit trail.",
        {"Your name": lab.settings.operator, "Reason": reason},
        "Make the change",
        lambda answers: note_change(answers["Your name"], action, change, answers["Reason"]),
        lambda _: make(),
    )
