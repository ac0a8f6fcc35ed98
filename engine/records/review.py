"""The approver's decisions on a run's drafts."""

from collections.abc import Sequence
from dataclasses import dataclass

from engine.core.errors import InputError
from engine.domain.finding import CONTROL_MISSING, CONTROL_UNSCORED
from engine.domain.letterhead import Letterhead
from engine.domain.report import Entry
from engine.domain.result import Call
from engine.domain.signoff import Standing
from engine.records import rows
from engine.records.changes import release_one
from engine.records.store import log, required, transaction


def reasons_to_hold(entry: Entry) -> list[str]:
    """Any of them can be overruled, with a comment that goes on the report."""
    result, codes = entry.result, {flag.code for flag in entry.result.flags}
    reasons = {
        "No patient ID": not result.info.patient.id,
        "No operator": not entry.signoff.operator,
        "Sex or age not checked": "population_unknown" in codes,
        "A control is missing": CONTROL_MISSING in codes,
        "The positive control got no call": CONTROL_UNSCORED in codes,
        "Scored before the upgrade, so open its run again": entry.signoff.is_outdated,
        "Awaits a repeat": result.needs_repeat,
        "Details in doubt": result.call is Call.NO_CALL and result.is_in_doubt,
    }
    return [reason for reason, holds in reasons.items() if holds]


@dataclass(frozen=True)
class Decision:
    record: int
    release: bool = False
    hold: bool = False
    comment: str = ""


def decide(decisions: Sequence[Decision], approver: str, head: Letterhead, reason: str = "") -> None:
    """All or none. `reason` is for amendments that have none yet."""
    approver = required(approver, "the approver's name")
    with transaction(writing=True) as store:
        letterhead = rows.share_letterhead(store, head)
        for decision, entry in zip(decisions, rows.entries_of(store, [each.record for each in decisions]), strict=True):
            sample, signoff, comment = entry.result.sample, entry.signoff, decision.comment.strip()
            if signoff.state is not Standing.DRAFT:
                raise InputError(
                    f"{sample} has changed since this page was opened. Nothing was released: open it again."
                )
            if decision.release and (holds := reasons_to_hold(entry)) and not comment:
                raise InputError(f"{sample}: {holds[0].lower()}. Mend that, or say in its comment why it is released.")
            is_held = decision.hold and not decision.release
            if (is_held, comment) != (signoff.held, signoff.comment):
                store.execute(
                    "UPDATE results SET held = ?, comment = ? WHERE id = ?", (is_held, comment, decision.record)
                )
                action = "Held" if is_held else "Hold lifted" if signoff.held else "Comment"
                log(store, approver, action, decision.record, comment)
            if decision.release:
                release_one(store, decision.record, approver, letterhead, reason)
