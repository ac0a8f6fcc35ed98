"""A file's or a batch's problem as a message, with a button for each way out of it."""

from collections.abc import Mapping, Sequence
from functools import partial

from PySide6.QtWidgets import QWidget

from engine.core.errors import InputError, Question, counted
from engine.domain.sample_sheet import UnknownDateOrder
from engine.files.account import Unconfirmed
from engine.files.column_mapping import UnknownColumns
from engine.workflow.intake import Loaded
from gui.assays.registry import TOOLS
from gui.files.file_set import FileSet
from gui.widgets.messages import Actions, Messages

_MOST = 50


class Problems(Messages):
    def __init__(self, files: FileSet, screen: QWidget) -> None:
        super().__init__()
        self._files, self._screen = files, screen
        self.tools = [kind(files, screen) for kind in TOOLS]

    def show_problems(
        self,
        problems: Sequence[InputError],
        notes: Sequence[str] = (),
        more: Mapping[str, Actions] | None = None,
        last: Mapping[str, Actions] | None = None,
    ) -> None:
        lab = self._files.lab
        messages: dict[str, tuple[str, Actions]] = {}
        if lab.unreadable:
            messages[lab.unreadable] = ("error", {"Try again": lab.try_again})
        every = [*self._files.batch.refusals, *problems]
        if len(every) > _MOST:
            notes = [*notes, f"{counted(len(every) - _MOST, 'more problem')} will be shown as these are settled."]
        for problem in every[:_MOST]:
            actions = self._ways_out(problem)
            words = f"{problem.account.title}: {problem.doubt}" if isinstance(problem, Unconfirmed) else str(problem)
            messages.setdefault(words, ("question" if actions else "error", actions))
        messages |= {text: ("question", actions) for text, actions in (more or {}).items()}
        messages |= {note: ("note", {}) for note in notes if note not in messages}
        self.replace_all(messages | {text: ("note", actions) for text, actions in (last or {}).items()})
        for tools in self.tools:
            tools.meet(problems[:_MOST])

    def _ways_out(self, problem: InputError) -> Actions:
        if isinstance(problem, Question):
            return {
                words: partial(self._files.answer, {problem.key: choice}) for choice, words in problem.choices.items()
            }
        if isinstance(problem, UnknownColumns | Unconfirmed):
            item = next(item for item in self._files.batch.files.values() if item.problem is problem)
            words = "Check the columns…" if isinstance(problem, Unconfirmed) else "Point at columns…"
            return {words: partial(self.open_file, item)}
        if isinstance(problem, UnknownDateOrder):
            orders = {"This lab writes the day first": "day", "The month first": "month"}
            return {words: partial(self._files.lab.change, date_order=order) for words, order in orders.items()}
        return {words: action for tools in self.tools for words, action in tools.ways_out(problem).items()}

    def open_file(self, item: Loaded) -> None:
        from gui.files.reading import ReadingDialog

        if item.is_read:
            ReadingDialog(self._screen, self._files.lab, item).open()
