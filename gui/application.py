"""Starting the app, or handing files to the copy that is already running."""

import gc
import importlib
import sys
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from types import TracebackType

from PySide6 import QtCore, QtGui, QtSvg, QtWidgets
from PySide6.QtCore import QEvent
from PySide6.QtGui import QFileOpenEvent
from PySide6.QtWidgets import QApplication

from engine.core.errors import InputError, report_bug
from gui.single_window import SingleWindow

# Loaded behind the open window, so that the first drop and the first export do not wait for them.
_LOADED_LATER = (
    "engine.files.workbook",
    "gui.widgets.chart",
    "engine.reports.excel",
    "engine.reports.pdf",
)


class _Application(QApplication):
    take: Callable[[list[Path]], None] | None = None

    def event(self, event: QEvent) -> bool:
        if isinstance(event, QFileOpenEvent) and self.take:  # how macOS passes a drop on the icon
            self.take([Path(event.file())])
        return super().event(event)


def keep_responsive() -> None:
    """A worker gives way to the window sooner, and the collector walks a large batch less often."""
    sys.setswitchinterval(0.0002)
    gc.freeze()
    gc.set_threshold(20_000, 2, 1000)


def make_qt_classes() -> Iterator[None]:
    """PySide makes each class when it is first named, and crashes if two threads do that at once.

    pyqtgraph names them all, so they are made here, a few at a time, before a worker imports it.
    """
    for module in (QtCore, QtGui, QtWidgets, QtSvg):
        for made, name in enumerate(dir(module)):
            getattr(module, name)
            if made % 10 == 0:
                yield


def load_behind_the_window() -> None:
    from engine.files.scratch import clear_leftovers
    from engine.files.text import decode
    from engine.reports.fonts import system_fonts

    clear_leftovers()
    for module in _LOADED_LATER:
        importlib.import_module(module)
    decode(b"a")  # loads the detector's tables
    system_fonts()


def launch(files: Sequence[Path], demo: bool) -> int:
    app = _Application(sys.argv[:1])
    app.setApplicationName("UroCall")
    app.setDesktopFileName("urocall")
    single = SingleWindow()
    if demo:  # examples get a window of their own, so that they never join the lab's open run
        single.claim()
    elif not single.claim_or_hand_over(files):
        return 0

    from engine.workflow.assays import ASSAYS
    from engine.workflow.examples import example_files
    from gui.tasks import Runner
    from gui.theme import theme
    from gui.widgets.gradual import Gradual
    from gui.window import MainWindow

    theme.follow_system(app)
    window = MainWindow()

    def unexpected(kind: type[BaseException], error: BaseException, trace: TracebackType | None) -> None:
        window.show_problem(error if isinstance(error, InputError) else InputError(report_bug(error)))

    def take(paths: list[Path]) -> None:
        window.take_files(paths)
        window.showNormal() if window.isMinimized() else window.raise_()
        window.activateWindow()

    sys.excepthook = unexpected
    single.take, app.take = take, single.gather
    window.show()
    keep_responsive()
    examples = [path for assay in ASSAYS for path in example_files(assay.key)] if demo else []
    if files or examples:
        single.gather([*files, *examples])

    def warm_up() -> Iterator[None]:
        yield from make_qt_classes()
        Runner(window).start(lambda job: load_behind_the_window(), lambda _: None)

    Gradual(window).run(warm_up())
    status = app.exec()
    single.release()
    return status
