import threading

import pytest

from gui.tasks import Runner
from gui.theme import theme
from gui.window import MainWindow
from tests.gui.user import User


@pytest.fixture(scope="session")
def themed(qapp):
    theme.follow_system(qapp)


@pytest.fixture
def user(themed, qtbot, home):
    window = MainWindow()
    qtbot.addWidget(window)
    window.show()
    yield User(window, qtbot)
    window.close()
    Runner.close_all()
    assert not [thread for thread in threading.enumerate() if thread.name.startswith("urocall-task")]
    assert not (home / "urocall.log").exists(), (home / "urocall.log").read_text()
