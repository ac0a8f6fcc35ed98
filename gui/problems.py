"""A file's or a batch's problem as a message, with a button for each way out of it."""

from collections.abc import Mapping, Sequence
from functools import partial

from PySide6.QtWidgets import QWidget

from engine.core.errors import InputError, Question
from engine.files.column_mapping import UnknownColumns
from engine.workflow.intake import Loaded
from gui.assays.registry import TOOLS
from gui.files.column_mapping import MappingDialog
from gui.files.file_set import FileSet
from gui.widgets.messages import Actions, Messages


class Problems(Messages):
    def __init__(self, files: FileSet, screen: QWidget) -> None:
        super().__init__()
        self._files, self._screen = files, screen
        self.tools = [kind(files, screen) for kind in TOOLS]

    def show_problems(
        self, problems: Sequence[InputError], notes: Sequence[str] = (), more: Mapping[str, Actions] | None = None
    ) -> None:
        lab = self._files.lab
        messages: dict[str, tuple[str, Actions]] = {}
        if lab.unreadable:
            messages[lab.unreadable] = ("error", {"Try again": lab.try_again})
        for problem in (*self._files.batch.refusals, *problems):
            actions = self._ways_out(problem)
            messages.setdefault(str(problem), ("question" if actions else "error", actions))
        messages |= {text: ("question", actions) for text, actions in (more or {}).items()}
        self.replace_all(messages | {note: ("note", {}) for note in notes if note not in messages})
        for tools in self.tools:
            tools.meet(problems)

    def _ways_out(self, problem: InputError) -> Actions:
        if isinstance(problem, Question):
            return {
                words: partial(self._files.answer, {problem.key: choice}) for choice, words in problem.choices.items()
            }
        if isinstance(problem, UnknownColumns):
            return {"Point at columns…": partial(self._point_at, problem)}
        return {words: action for tools in self.tools for words, action in tools.ways_out(problem).items()}

    def open_file(self, item: Loaded) -> None:
        if isinstance(item.problem, UnknownColumns):
            self._point_at(item.problem)
        for tools in self.tools:
            tools.open(item)

    def _point_at(self, problem: UnknownColumns) -> None:
        MappingDialog(self._screen, self._files.lab, problem).open()
