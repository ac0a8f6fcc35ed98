"""The batch's samples, with counts by call, search and sort."""

from collections import Counter
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

from PySide6.QtWidgets import QGridLayout, QPushButton, QWidget

from engine.domain.report import Entry
from engine.domain.result import Call, Result
from engine.workflow import explain
from engine.workflow.assays import assay_named
from gui import icons
from gui.theme import theme
from gui.widgets.basics import button, clear, column, field
from gui.widgets.table import FIT, Column, ItemTable

FLAGGED = "flagged"


def result_columns(
    of: Callable[[Any], Any], patient: Callable[[Any], str], assay: Callable[[Any], str]
) -> list[Column[Any]]:
    """For any item from which `of` gets something with a sample, a call and a score."""
    calls = list(Call)
    return [
        Column("Sample", lambda item: of(item).sample, FIT),
        Column("Patient", patient, FIT),
        Column("Test", lambda item: assay_named(assay(item)).tag, FIT),
        Column(
            "Call",
            lambda item: of(item).call.word,
            FIT,
            lambda item: icons.pixmap(of(item).call, of(item).call.tone, 12),
            order=lambda item: calls.index(of(item).call),
        ),
        Column(
            "Score",
            lambda item: explain.number(of(item).score),
            FIT,
            order=lambda item: (of(item).score is not None, of(item).score or 0),
            right=True,
        ),
    ]


class Worklist(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self._entries: Sequence[Entry] = ()
        self._only = ""
        self._buttons: dict[str, QPushButton] = {}
        flags: Column[Entry] = Column(
            "Flags",
            lambda e: str(len(e.result.alerts) or ""),
            48,
            lambda e: icons.pixmap("flag", "amber", 13) if e.result.alerts else None,
            lambda e: explain.flag_words(e.result),
            lambda e: -len(e.result.alerts),
        )
        columns = result_columns(
            lambda entry: entry.result,
            lambda entry: entry.result.info.patient.id,
            lambda entry: entry.result.card.assay,
        )
        self.table = ItemTable(
            "Worklist", [*columns, flags], lambda entry: (entry.result.card.assay, entry.result.sample)
        )
        self.search = field("Search samples and patients")
        self.search.setClearButtonEnabled(True)
        self.search.textChanged.connect(self._filter)
        self._chips = QGridLayout()
        self._chips.setSpacing(5)
        self.setLayout(column(self.search, self._chips, self.table, gap=8))
        theme.changed.connect(self._count)

    def show_entries(self, entries: Sequence[Entry]) -> None:
        self._entries = entries
        self._count()
        self._filter()

    def _count(self) -> None:
        calls = Counter(entry.result.call for entry in self._entries)
        counts: dict[str, tuple[int, str]] = {
            FLAGGED: (sum(bool(entry.result.alerts) for entry in self._entries), "Flagged")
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

        self.table.show_items([entry for entry in self._entries if wanted(entry.result)])
