import subprocess
import sys

from engine.core.folders import ROOT

RACE = """
import os, sys, threading, time
from PySide6 import QtWidgets
from gui.application import keep_responsive, make_qt_classes
app = QtWidgets.QApplication([])
keep_responsive()
list(make_qt_classes())
names = "QSlider QDial QTreeView QTextEdit QComboBox QToolBar QCalendarWidget QMdiArea QWizard QSpinBox".split()
named = [names[0]]
def name_each():
    for name in names:
        named.append(name)
        getattr(QtWidgets, name)
        time.sleep(0.004)
worker = threading.Thread(target=name_each)
worker.start()
while worker.is_alive():
    getattr(QtWidgets, named[-1])()
os._exit(0)
"""


def test_a_worker_may_name_qts_classes_while_the_window_uses_them():
    assert subprocess.run([sys.executable, "-c", RACE], cwd=ROOT).returncode == 0
