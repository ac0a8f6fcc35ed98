"""Asking the approver to release results."""

from collections.abc import Sequence

from PySide6.QtWidgets import QWidget

from engine.errors import counted, listed
from engine.records.changes import release
from engine.reports.content import Signoff, letterhead
from gui.lab import Lab
from gui.widgets.dialogs import FormDialog

APPROVER, REASON = "Approver", "Reason for amending"


def ask_to_release(parent: QWidget, lab: Lab, drafts: Sequence[tuple[str, Signoff]]) -> None:
    """`drafts` holds each result's sample ID and standing."""
    records = [signoff.record for _, signoff in drafts if signoff.record]
    needs_reason = any(signoff.amends and not signoff.reason for _, signoff in drafts)
    FormDialog(
        parent,
        f"Release {counted(len(records), 'result')}",
        f"{listed(sample for sample, _ in drafts)}. Releasing records the approver's name and the time, and locks "
        "each result. A later correction is an amendment.",
        dict.fromkeys([APPROVER, *[REASON] * needs_reason], ""),
        "Release",
        lambda answers: release(records, answers[APPROVER], letterhead(lab.settings), answers.get(REASON, "")),
        lab.records_changed.emit,
    )
