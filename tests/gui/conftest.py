import threading

import pytest

from engine.domain.settings import Settings
from engine.workflow.models.library import add_model, find_model, retitled
from engine.workflow.settings_file import save_settings
from gui.tasks import Runner
from gui.theme import theme
from gui.window import MainWindow
from tests.gui.user import User
from tests.helpers import adopted, verify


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


@pytest.fixture
def launch(themed, qtbot, home):
    """Quits the window and opens another, in a lab whose qPCR model gives real calls."""
    model = add_model(retitled(adopted("prostate-demo"), "Ours"))
    verify(model.key)
    save_settings(Settings(default_models={"qpcr": model.card.name}))
    windows = []

    def launched():
        if windows:
            windows[-1].close()
        windows.append(MainWindow())
        qtbot.addWidget(windows[-1])
        windows[-1].show()
        (user := User(windows[-1], qtbot)).wait()
        return user

    yield launched
    windows[-1].close()
    assert not (home / "urocall.log").exists(), (home / "urocall.log").read_text()


@pytest.fixture
def verified_index(home):
    """A lab that can release the published index's results."""
    verify(find_model("wci-genus").key)
