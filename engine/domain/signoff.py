"""Where a result stands in the lab's record."""

from dataclasses import dataclass
from enum import StrEnum

from engine.core.clock import minute


class Standing(StrEnum):
    DRAFT = "draft"
    RELEASED = "released"
    SUPERSEDED = "superseded"
    RETRACTED = "retracted"


@dataclass(frozen=True)
class Signoff:
    scored_at: str
    operator: str = ""
    lot: str = ""
    instrument: str = ""
    record: int | None = None  # None if it is not saved
    state: Standing = Standing.DRAFT
    version: int = 1
    approver: str = ""
    released_at: str = ""
    amends: int | None = None  # the released record that this corrects
    reason: str = ""
    retest_of: int | None = None
    changes: str = ""  # what an amendment changes
    held: bool = False
    comment: str = ""  # the approver's
    run: int | None = None
    is_outdated: bool = False  # it was scored by an earlier UroCall, with fewer checks

    def is_operator(self, name: str) -> bool:
        return bool(self.operator) and name.casefold().split() == self.operator.casefold().split()

    @property
    def word(self) -> str:
        if self.amends and self.state in (Standing.DRAFT, Standing.RELEASED):
            return "Amended" if self.state is Standing.RELEASED else "Draft amendment"
        return "On hold" if self.held and self.state is Standing.DRAFT else self.state.capitalize()

    @property
    def facts(self) -> list[tuple[str, str]]:
        also = " (also the operator)" if self.is_operator(self.approver) else ""
        facts = [
            ("Record", f"{self.record}, version {self.version}" if self.record else ""),
            ("Amends", f"Record {self.amends}. {self.reason}" if self.amends else ""),
            ("What changed", self.changes),
            ("Retest of", f"Record {self.retest_of}, which gave no call" if self.retest_of else ""),
            ("Instrument", self.instrument),
            ("Reagent lot", self.lot),
            ("Operator", f"{self.operator or 'Not named'}, {minute(self.scored_at)}"),
            ("Approver", f"{self.approver}{also}, {minute(self.released_at)}" if self.approver else "Not released"),
            ("Approver's comment", self.comment),
        ]
        return [fact for fact in facts if fact[1]]
