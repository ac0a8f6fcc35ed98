"""Drives the window with real events."""

from PySide6.QtCore import QMimeData, QPoint, QPointF, Qt, QUrl
from PySide6.QtGui import QDragEnterEvent, QDropEvent
from PySide6.QtWidgets import QAbstractButton, QApplication, QDialog, QLabel, QLineEdit, QTextEdit

from engine.core.folders import home
from gui.results.review import COMMENT
from gui.tasks import Runner
from gui.widgets.gradual import Gradual
from tests.helpers import pdf_pages

LEFT, PLAIN = Qt.MouseButton.LeftButton, Qt.KeyboardModifier.NoModifier


def drop(window, *paths):
    data = QMimeData()
    data.setUrls([QUrl.fromLocalFile(str(path)) for path in paths])
    entering = QDragEnterEvent(QPoint(300, 300), Qt.DropAction.CopyAction, data, LEFT, PLAIN)
    QApplication.sendEvent(window, entering)
    assert entering.isAccepted()
    QApplication.sendEvent(window, QDropEvent(QPointF(300, 300), Qt.DropAction.CopyAction, data, LEFT, PLAIN))


def is_idle(window):
    return not any(each.busy for kind in (Runner, Gradual) for each in window.findChildren(kind))


class User:
    def __init__(self, window, qtbot):
        self.window, self.qtbot, self.results = window, qtbot, window.results

    def wait(self):
        self.qtbot.waitUntil(lambda: is_idle(self.window), timeout=120_000)
        for _ in range(4):  # a widget that was just added is shown a turn later, and laid out after that
            QApplication.processEvents()

    def drop(self, *paths):
        drop(self.window, *paths)
        self.wait()

    @property
    def dialog(self):
        return next((dialog for dialog in self.window.findChildren(QDialog) if dialog.isVisible()), None)

    def _shown(self, kind):
        return [widget for widget in (self.dialog or self.window).findChildren(kind) if widget.isVisible()]

    def button(self, text):
        found = [button for button in self._shown(QAbstractButton) if button.text() == text]
        if not found:
            raise LookupError(
                f"No “{text}” among {[each.text() for each in self._shown(QAbstractButton)]}: {self.sees()}"
            )
        return found[0]

    def click(self, text, wait=True):
        assert self.button(text).isEnabled()
        self.qtbot.mouseClick(self.button(text), LEFT)
        if wait:
            self.wait()

    def choose(self, menu, text):
        next(action for action in self.button(menu).menu().actions() if action.text() == text).trigger()
        self.wait()

    def type(self, name, text, enter=True):
        box = next(box for box in self._shown(QLineEdit) if box.accessibleName().startswith(name))
        box.selectAll()
        self.qtbot.keyClicks(box, text)
        if enter:
            self.qtbot.keyClick(box, Qt.Key.Key_Return)
        self.wait()

    def click_row(self, table, row, column=0):
        self.qtbot.mouseClick(table.viewport(), LEFT, pos=table.visualRect(table.model().index(row, column)).center())
        self.wait()

    def sees(self):
        """The text of every label in view, as it is drawn."""

        def drawn(label):
            if label.textFormat() == Qt.TextFormat.PlainText:
                return label.text()
            reader = QTextEdit()
            reader.setHtml(label.text())
            return reader.toPlainText()

        return "\n".join(map(drawn, self._shown(QLabel)))

    def rows(self, table=None, columns=(0, 4)):
        model = (table or self.results.worklist.table).model()
        return [tuple(model.index(row, column).data() for column in columns) for row in range(model.rowCount())]

    def report(self, suffix):
        return max((home() / "reports").rglob(f"*{suffix}"), key=lambda path: path.stat().st_mtime_ns)

    def export_pdfs(self):
        """The text of each report that one click writes, by its file's name."""
        self.click(self.window.page.exports.buttons[-1].text())
        return {path.name: "".join(pdf_pages(path)) for path in sorted(self.report(".pdf").parent.glob("*.pdf"))}

    def worksheet(self):
        self.choose("Other exports", "Run worksheet")
        return pdf_pages(self.report(".pdf"))

    def give_reason(self, reason="Validated"):
        self.type("Your name", "Director", enter=False)
        self.type("Reason", reason)

    def release(self, approver="Director", comment=None):
        """With a comment, those that are held back too."""
        self.click("Release…")
        table = self.dialog.table
        for row in range(table.rowCount() if comment else 0):
            if table.item(row, 0).checkState() != Qt.CheckState.Checked:
                self.tick(table, row)
                table.item(row, COMMENT).setText(comment)
        if comment and self.dialog.reason.isVisible():
            self.type("Reason for amending", comment, enter=False)
        self.type("Approver", approver)
        assert not self.dialog, self.sees()

    def tick(self, table, row, column=0):
        table.scrollTo(index := table.model().index(row, column))
        cell = table.visualRect(index)
        self.qtbot.mouseClick(table.viewport(), LEFT, pos=QPoint(cell.left() + 14, cell.center().y()))
