"""Asking the approver to release results."""

from collections.abc import Sequence

from engine.core.errors import counted, listed
from engine.domain.letterhead import letterhead
from engine.domain.model import Evidence
from engine.domain.signoff import Signoff, Standing
from engine.records.changes import release
from gui.widgets.dialogs import FormDialog
from gui.widgets.screen import Screen

APPROVER, REASON = "Approver", "Reason for amending"


def ask_to_release(parent: Screen, results: Sequence[tuple[str, str, Signoff]]) -> None:
    """Of these results, each a sample ID, an evidence level and a standing, those that can be released."""
    lab = parent.lab
    if lab.unreadable:
        parent.messages.add(lab.unreadable, "error")
        return
    drafts = [
        (sample, signoff)
        for sample, evidence, signoff in results
        if signoff.record and signoff.state is Standing.DRAFT and evidence != Evidence.SIMULATED
    ]
    if not drafts:
        parent.messages.add("There is no draft to release here. Results of a simulated model are never released.")
        return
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
        lambda _: lab.records_changed.emit(),
    )
