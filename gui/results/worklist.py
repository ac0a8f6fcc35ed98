"""The batch's samples, with counts by call, search and sort."""

from collections import Counter
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

from PySide6.QtWidgets import QGridLayout, QPushButton, QWidget

from engine.domain.report import Entry
from engine.domain.result import Call, Result
from engine.records.queries import Listed, in_brief
from engine.workflow import explain
from engine.workflow.assays import assay_named
from gui import icons
from gui.theme import theme
from gui.widgets.basics import button, clear, column, field
from gui.widgets.table import FIT, Column, ItemTable

FLAGGED = "flagged"
_MEASURED = 200


def result_columns(brief: Callable[[Any], Listed]) -> list[Column[Any]]:
    calls = list(Call)
    return [
        Column("Sample", lambda item: brief(item).sample, FIT),
        Column("Patient", lambda item: brief(item).patient, FIT),
        Column(
            "Name", lambda item: brief(item).name, FIT, wanted=lambda rows: any(brief(r).name for r in rows), widest=130
        ),
        Column(
            "Test",
            lambda item: assay_named(brief(item).assay).tag,
            FIT,
            wanted=lambda items: len({brief(each).assay for each in items}) > 1,
        ),
        Column(
            "Call",
            lambda item: brief(item).call.word,
            FIT,
            lambda item: icons.pixmap(brief(item).call, brief(item).call.tone, 12),
            order=lambda item: calls.index(brief(item).call),
        ),
        Column(
            "Score",
            lambda item: explain.score_words(brief(item).score, brief(item).assay),
            FIT,
            order=lambda item: (brief(item).score is not None, brief(item).score or 0),
            right=True,
        ),
        Column(
            "Flags",
            lambda item: str(len(brief(item).alerts) or ""),
            48,
            lambda item: icons.pixmap("flag", "amber", 13) if brief(item).alerts else None,
            lambda item: explain.code_words(brief(item).alerts),
            lambda item: -len(brief(item).alerts),
        ),
        Column("Status", lambda item: brief(item).signoff.word, FIT),
    ]


def _telling(entries: Sequence[Entry]) -> Sequence[Entry]:
    """Enough to size the columns: the longest IDs and name, one of each test and call, and a spread of the rest."""
    if len(entries) <= _MEASURED:
        return entries
    lengths = (
        [len(entry.result.sample) for entry in entries],
        [len(entry.result.info.patient.id) for entry in entries],
        [len(entry.result.info.patient.name) for entry in entries],
    )
    kinds = {(entry.result.test, entry.result.call): entry for entry in entries}
    spread = entries[:: len(entries) // _MEASURED]
    return [*(entries[own.index(max(own))] for own in lengths), *kinds.values(), *spread]


class Worklist(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self._entries: Sequence[Entry] = ()
        self._only = ""
        self._buttons: dict[str, QPushButton] = {}
        self._briefs: dict[int, tuple[Entry, Listed]] = {}
        self._telling: Sequence[Entry] = ()
        columns = result_columns(self._brief)
        self.table = ItemTable("Worklist", columns, lambda entry: (entry.result.card.assay, entry.result.sample))
        self.search = field("Search samples and patients")
        self.search.setClearButtonEnabled(True)
        self.search.textChanged.connect(self._filter)
        self._chips = QGridLayout()
        self._chips.setSpacing(5)
        self.setLayout(column(self.search, self._chips, self.table, gap=8))
        theme.changed.connect(self._count)

    def _brief(self, entry: Entry) -> Listed:
        if id(entry) not in self._briefs:
            self._briefs[id(entry)] = entry, in_brief(entry)  # it is held, so that no other takes its id
        return self._briefs[id(entry)][1]

    def show_entries(self, entries: Sequence[Entry]) -> None:
        self._entries, self._briefs, self._telling = entries, {}, _telling(entries)
        self._count()
        self._filter()

    def _count(self) -> None:
        calls = Counter(entry.result.call for entry in self._entries)
        counts: dict[str, tuple[int, str]] = {
            FLAGGED: (sum(1 for entry in self._entries if entry.result.flags and entry.result.alerts), "Flagged")
        }
        counts = {
            key: count
            for key, count in (counts | {call: (calls[call], call.word) for call in Call}).items()
            if count[0]
        }
        self._only = self._only if self._only in counts else ""
        clear(self._chips)
        self._buttons = {}
        for at, (key, (count, words)) in enumerate(counts.items()):
            chip = self._buttons[key] = button(
                f"{count:,} {words}", partial(self._show_only, key), "chip", "Show only these"
            )
            chip.setIcon(icons.icon(key, key.tone, 11) if isinstance(key, Call) else icons.icon("flag", "amber", 11))
            chip.setCheckable(True)
            chip.setChecked(key == self._only)
            self._chips.addWidget(chip, *divmod(at, 4 if len(counts) > 5 else 5))

    def _show_only(self, key: str) -> None:
        self._only = "" if key == self._only else key
        for each, chip in self._buttons.items():
            chip.setChecked(each == self._only)
        self._filter()

    def _filter(self) -> None:
        words = self.search.text().strip().casefold()

        def wanted(result: Result) -> bool:
            kind = not self._only or (bool(result.alerts) if self._only == FLAGGED else result.call == self._only)
            return kind and (
                not words
                or any(
                    words in text.casefold()
                    for text in (result.sample, result.info.patient.id, result.info.patient.name)
                )
            )

        shown = [entry for entry in self._entries if wanted(entry.result)] if words or self._only else self._entries
        self.table.show_items(shown, telling=self._telling)
