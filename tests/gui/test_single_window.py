import subprocess
import sys
import time

import pytest

from engine.core.folders import ROOT
from gui.single_window import SingleWindow

LAUNCH = """
import sys
from pathlib import Path
from PySide6.QtCore import QCoreApplication
from gui.single_window import SingleWindow
app, single = QCoreApplication(), SingleWindow()
print("started", flush=True)
print("window" if single.claim_or_hand_over([Path(name) for name in sys.argv[1:]]) else "handed over")
"""


def launched(*files):
    processes = [
        subprocess.Popen([sys.executable, "-c", LAUNCH, file], cwd=ROOT, stdout=subprocess.PIPE, text=True)
        for file in files
    ]
    assert {each.stdout.readline() for each in processes} == {"started\n"}
    return processes


@pytest.fixture
def window(qapp):
    single = SingleWindow()
    single.drops = []
    single.take = single.drops.append
    assert single.claim_or_hand_over([])
    yield single
    single.release()


def test_three_launches_reach_a_busy_window_as_one_drop(window, qtbot, tmp_path):
    files = [tmp_path / name for name in ("plate.csv", "sheet, final.csv", "검사.csv")]
    others = launched(*files)
    time.sleep(4)  # the window is busy, for longer than any time-out
    qtbot.waitUntil(lambda: bool(window.drops), timeout=30_000)
    assert [sorted(drop) for drop in window.drops] == [files]
    assert [each.communicate(timeout=30)[0] for each in others] == ["handed over\n"] * 3


def test_a_launch_opens_the_window_itself_if_the_other_quits_first(window, tmp_path):
    (other,) = launched(tmp_path / "plate.csv")
    time.sleep(0.3)
    window.release()
    assert other.communicate(timeout=30)[0] == "window\n"


def test_a_crash_does_not_keep_the_window_from_opening(qapp, home):
    crash = LAUNCH + "import os; sys.stdout.flush(); os._exit(1)"
    assert b"window" in subprocess.run([sys.executable, "-c", crash], cwd=ROOT, capture_output=True).stdout
    assert (home / "window.lock").exists()
    single = SingleWindow()
    assert single.claim()
    single.release()


def test_a_data_folder_that_cannot_be_made_does_not_either(qapp, write, monkeypatch):
    monkeypatch.setenv("UROCALL_HOME", str(write("file", "") / "home"))
    assert SingleWindow().claim()


def test_nor_does_a_window_that_cannot_be_reached(window, tmp_path):
    window.close()  # as when a cleaner has emptied the folder of temporary files
    assert SingleWindow().claim_or_hand_over([tmp_path / "plate.csv"])
