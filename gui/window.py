"""The main window: side bar, menus, and drops from anywhere."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import cached_property, partial
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtCore import QByteArray, QSize, Qt
from PySide6.QtGui import QCloseEvent, QDragEnterEvent, QDropEvent, QIcon, QKeySequence
from PySide6.QtWidgets import QButtonGroup, QFrame, QMainWindow, QMenu, QStackedWidget, QToolButton, QWidget

from engine import RESEARCH_USE, VERSION
from engine.core.errors import InputError
from engine.core.folders import EXAMPLES, RESOURCES, home
from engine.files.stored import load_json, save_json, write_whole
from engine.workflow.models.file import SUFFIX
from gui import icons
from gui.assays.registry import TOOLS
from gui.lab import Lab
from gui.results.screen import ResultsScreen
from gui.tasks import Runner
from gui.theme import theme
from gui.widgets.basics import STRETCH, column, finish_typing, literal, panel, row
from gui.widgets.dialogs import ask_files, ask_folder
from gui.widgets.screen import Screen

if TYPE_CHECKING:
    from gui.history.screen import HistoryScreen
    from gui.models.screen import ModelsScreen
    from gui.quality.screen import QualityScreen
    from gui.settings.screen import SettingsScreen

SCREENS = ("results", "history", "models", "quality", "settings")
_STATE_FILE, _STATE_FORMAT = "window.json", 1
_RECENT = 10
_LONGEST_LIST_BYTES = 2_000_000


class MainWindow(QMainWindow):
    """Screens other than Results are built when they are first opened."""

    def __init__(self) -> None:
        super().__init__()
        self.setWindowTitle("UroCall")
        self.setWindowIcon(QIcon(str(RESOURCES / "icons" / "app.svg")))
        self.setAcceptDrops(True)
        self.lab = Lab(self)
        for changed in (self.lab.settings_changed, self.lab.settings_reloaded):
            changed.connect(lambda: theme.choose(self.lab.settings.theme))
        self.lab.load()
        self.results = ResultsScreen(self.lab)
        self._screens = QStackedWidget()
        self._screens.addWidget(self.results)
        self.setCentralWidget(panel(row(self._side_bar(), self._screens, gap=0)))
        self._add_menus()
        self.lab.problem.connect(self.show_problem)
        self.lab.set_up_wanted.connect(self._set_up)
        self.recent: list[str] = []
        self.lab.records_replaced.connect(self._forget_recent)  # a file's name may be a patient's
        self.resize(1280, 720)
        self._restore_state()
        self.tabs["results"].setChecked(True)
        self.results.setFocus()
        self.lab.run_wanted.connect(lambda: self.open_screen("results"))
        self.results.workspace.resume()

    @cached_property
    def history(self) -> "HistoryScreen":
        from gui.history.screen import HistoryScreen

        return HistoryScreen(self.lab)

    @cached_property
    def models(self) -> "ModelsScreen":
        from gui.models.screen import ModelsScreen

        return ModelsScreen(self.lab)

    @cached_property
    def quality(self) -> "QualityScreen":
        from gui.quality.screen import QualityScreen

        return QualityScreen(self.lab)

    @cached_property
    def settings(self) -> "SettingsScreen":
        from gui.settings.screen import SettingsScreen

        return SettingsScreen(self.lab)

    def open_screen(self, name: str) -> None:
        finish_typing()
        screen: QWidget = getattr(self, name)
        if self._screens.indexOf(screen) < 0:
            self._screens.addWidget(screen)
        self._screens.setCurrentWidget(screen)
        self.tabs[name].setChecked(True)

    @property
    def page(self) -> Screen:
        shown = self._screens.currentWidget()
        shown = shown.currentWidget() if isinstance(shown, QStackedWidget) else shown
        assert isinstance(shown, Screen)
        return shown

    def _set_up(self, assay: str) -> None:
        self.open_screen("models")
        self.models.set_up(assay)

    def show_problem(self, problem: Exception) -> None:
        self.page.messages.problem(problem)

    def _side_bar(self) -> QFrame:
        self.tabs: dict[str, QToolButton] = {}
        group = QButtonGroup(self)
        for name in SCREENS:
            tab = self.tabs[name] = QToolButton()
            tab.setText(name.capitalize())
            tab.setCheckable(True)
            tab.setIconSize(QSize(22, 22))
            tab.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonTextUnderIcon)
            tab.setFixedWidth(60)
            tab.clicked.connect(lambda _=False, name=name: self.open_screen(name))
            group.addButton(tab)
        theme.changed.connect(self._paint_tabs)
        self._paint_tabs()
        *upper, settings = self.tabs.values()
        bar = panel(column(*upper, STRETCH, settings, gap=6, margin=7))
        bar.setObjectName("sidebar")
        return bar

    def _paint_tabs(self) -> None:
        for name, tab in self.tabs.items():
            picture = icons.icon(name, "muted", 22)
            picture.addPixmap(icons.pixmap(name, "accent", 22), state=QIcon.State.On)
            tab.setIcon(picture)

    def _add_menus(self) -> None:
        def add(
            menu: QMenu, text: str, action: Callable[[], object], keys: QKeySequence.StandardKey | str = ""
        ) -> None:
            item = menu.addAction(text)
            item.setShortcut(QKeySequence(keys))
            item.triggered.connect(finish_typing)
            item.triggered.connect(lambda: action())

        standard = QKeySequence.StandardKey
        file, view, help_menu = (self.menuBar().addMenu(title) for title in ("&File", "&View", "&Help"))
        add(file, "&Open files…", lambda: self.take_files(ask_files(self)), standard.Open)
        add(file, "Open a &folder…", lambda: self.take_files(list(filter(None, [ask_folder(self)]))), "Ctrl+Shift+O")
        self._recent_menu = file.addMenu("Open &recent")
        self._recent_menu.aboutToShow.connect(self._list_recent)
        add(file, "&New run", self.results.files.clear, standard.New)
        file.addSeparator()
        add(file, "Export &PDF", lambda: self.page.export_all("pdf"), standard.Print)
        add(file, "Prin&t…", lambda: self.page.print_all(), "Ctrl+Shift+P")
        add(file, "Export &Excel", lambda: self.page.export_all("xlsx"), "Ctrl+E")
        for words, template in (each for tools in TOOLS for each in tools.templates().items()):
            add(file, words, partial(self._save_template, template))
        file.addSeparator()
        add(file, "&Quit", self.close, "Ctrl+Q")
        for number, name in enumerate(SCREENS, start=1):
            add(view, f"&{name.capitalize()}", partial(self.open_screen, name), f"Ctrl+{number}")
        add(
            view,
            "&Find",
            lambda: (
                self.history.search if self.tabs["history"].isChecked() else self.results.worklist.search
            ).setFocus(),
            standard.Find,
        )
        add(help_menu, "&Guide", self._open_manual, standard.HelpContents)
        add(
            help_menu,
            "&About UroCall",
            lambda: self.page.messages.add(f"UroCall {VERSION}, under the MIT licence. {RESEARCH_USE}"),
        )

    def _save_template(self, template: Path) -> None:
        self.page.save_as(template.name, lambda path, job: write_whole(path, template.read_bytes()))

    def _open_manual(self) -> None:
        from gui.manual import Manual

        Manual(self).show()

    def take_files(self, paths: Sequence[Path]) -> None:
        self.lab.try_again()
        models = [path for path in paths if path.suffix.lower() == SUFFIX]
        data = [path for path in paths if path.suffix.lower() != SUFFIX]
        for path in models:
            self.open_screen("models")
            self.models.setCurrentWidget(self.models.library)
            self.models.library.import_model(path)
        if data and self.tabs["models"].isChecked() and self.page is self.models.setup:
            self.models.setup.take_files(data)
        elif data and self.tabs["quality"].isChecked():
            self.quality.take_files(data)
        elif self.tabs["history"].isChecked() and len(data) == 1 and _may_be_a_list(data[0]):
            self.history.take_diagnoses(data[0], partial(self._score, data))
        elif data:
            self._score(data)
        own = [str(path.absolute()) for path in data[:_RECENT] if not path.is_relative_to(EXAMPLES)]
        self.recent = list(dict.fromkeys([*own, *self.recent]))[:_RECENT]

    def _score(self, paths: Sequence[Path]) -> None:
        self.open_screen("results")
        self.results.take_files(paths)

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        if any(url.isLocalFile() for url in event.mimeData().urls()):
            event.setDropAction(Qt.DropAction.CopyAction)  # a move would let the file manager delete the original
            event.accept()

    def dropEvent(self, event: QDropEvent) -> None:
        event.setDropAction(Qt.DropAction.CopyAction)
        event.accept()
        self.take_files([Path(url.toLocalFile()) for url in event.mimeData().urls() if url.isLocalFile()])

    def _list_recent(self) -> None:
        self._recent_menu.clear()
        for name in self.recent:
            self._recent_menu.addAction(literal(Path(name).name), partial(self.take_files, [Path(name)]))
        self._recent_menu.addAction("Clear this list", self._forget_recent).setEnabled(bool(self.recent))

    def _forget_recent(self) -> None:
        self.recent = []
        self._save_state()

    def _restore_state(self) -> None:
        with suppress(InputError, KeyError, IndexError):  # only a convenience
            state = load_json(home() / _STATE_FILE, dict[str, list[str]], _STATE_FORMAT) or {}
            self.recent = state["recent"]
            self.restoreGeometry(QByteArray.fromHex(state["layout"][0].encode()))
            self.results.splitter.restoreState(QByteArray.fromHex(state["layout"][1].encode()))

    def _save_state(self) -> None:
        layout = [bytes(part.data()).hex() for part in (self.saveGeometry(), self.results.splitter.saveState())]
        with suppress(InputError):
            save_json(_STATE_FILE, {"layout": layout, "recent": self.recent}, _STATE_FORMAT)

    def closeEvent(self, event: QCloseEvent) -> None:
        finish_typing()
        self._save_state()
        self.results.workspace.hold_saving(False)
        self.results.workspace.flush()
        self.hide()
        Runner.close_all()
        event.accept()


def _may_be_a_list(path: Path) -> bool:
    return path.is_file() and path.stat().st_size < _LONGEST_LIST_BYTES
