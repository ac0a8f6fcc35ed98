"""The real window: launch, the longest stall during each job, selecting a patient, and a large record."""

import time
from contextlib import contextmanager
from itertools import pairwise

import pandas as pd
from PySide6.QtCore import QEventLoop, Qt, QTimer, qInstallMessageHandler
from PySide6.QtWidgets import QApplication

from engine.records import queries, trends
from engine.workflow.assays import assay_named
from engine.workflow.examples import example_cohort, example_files
from gui import application
from gui.models.purposes import Analyse, Train
from gui.theme import theme
from gui.window import MainWindow
from tests.benchmarks import inputs
from tests.benchmarks.measure import fastest, process, report, seconds
from tests.gui.user import drop, is_idle

UNTIL_PAINTED = """
import os, main
from PySide6.QtWidgets import QApplication
def painted(self):
    self.processEvents()
    self.topLevelWidgets()[0].repaint()
    os._exit(0)
QApplication.exec = painted
main.main()
"""
EIGHT = "import os, PySide6.QtWidgets, pyqtgraph, pandas, numpy, sklearn, xgboost, joblib, openpyxl; os._exit(0)"


def launch(remark=""):
    report(
        "Launch to a painted window",
        process("-c", UNTIL_PAINTED, times=5)[0],
        "importing the eight packages",
        process("-c", EIGHT, times=5)[0],
        remark,
    )


@contextmanager
def opened():
    if not QApplication.instance():
        qInstallMessageHandler(lambda *_: None)  # drawing off screen, Qt warns of each resize
        theme.follow_system(QApplication([]))
        application.keep_responsive()
        application.load_behind_the_window()
    window = MainWindow()
    window.show()
    watch(window, lambda: None)
    yield window
    window.close()


def watch(window, action, done=is_idle):
    """How long until all is drawn, and the longest that the window went without answering."""
    beats, loop, timer = [time.perf_counter()], QEventLoop(), QTimer(timerType=Qt.TimerType.PreciseTimer, interval=2)

    def beat():
        beats.append(time.perf_counter())
        if len(beats) % 4 == 0 and done(window):
            loop.quit()

    timer.timeout.connect(beat)
    action()
    timer.start()
    loop.exec()
    timer.stop()
    return beats[-1] - beats[0], max(later - earlier for earlier, later in pairwise(beats))


def job(window, name, action):
    spent, stall = watch(window, action)
    report(f"Window: {name}", spent, remark=f"longest stall {seconds(stall)}")


def jobs():
    with opened() as window:
        results = window.results
        job(window, "the first example", lambda: drop(window, *example_files("qpcr")))
        for name, path in (
            ("OTU workbook, 10,000 × 150", inputs.otu_table(10_000, 150, ".xlsx")),
            ("OTU table, 100,000 × 150", inputs.otu_table(100_000, 150)),
            ("28 million CpGs, gzipped", inputs.cpg_counts(zipped=True)),
            ("5,000 samples, scored and saved", inputs.otu_table(400, 5000)),
        ):
            watch(window, results.files.clear)
            job(window, name, lambda p=path: drop(window, p))
        job(window, "their workbook", lambda: results.export_all("xlsx"))
        watch(window, lambda: window.open_screen("models"))
        for assay, purpose in (
            ("qpcr", Train()),
            ("urobiome", Train()),
            ("cfdna", Train()),
            ("cfdna", Analyse(assay_named("cfdna").analyses[0])),
        ):
            window.models.begin(purpose, assay)
            watch(window, lambda a=assay: drop(window, *example_cohort(a)))
            job(window, f"{purpose.verb.lower()}, example {assay} cohort", window.models.setup.run)


def plate():
    with opened() as window:
        path, spent = inputs.plate_workbook(35), []
        for _ in range(8):
            watch(window, window.results.files.clear)
            shown = []
            window.results.workspace.changed.connect(
                lambda s=shown: s.append(time.perf_counter()), Qt.ConnectionType.SingleShotConnection
            )
            start = time.perf_counter()
            watch(window, lambda: drop(window, path))
            spent.append(shown[0] - start)
        report(
            "Window: 384-well workbook, drop to calls",
            min(spent),
            "read_excel (calamine) alone",
            fastest(lambda: pd.read_excel(path, engine="calamine"), 15),
        )


def selecting():
    with opened() as window:
        watch(
            window,
            lambda: drop(window, *(path for assay in ("qpcr", "urobiome", "cfdna") for path in example_files(assay))),
        )
        table = window.results.worklist.table

        def select(row):
            start = time.perf_counter()
            table.selectRow(row)
            QApplication.processEvents()
            window.repaint()
            return time.perf_counter() - start, watch(window, lambda: None)[0]

        first_paint, rest = zip(
            *[select(row % len(table.items)) for row in range(1, 2 * len(table.items))][len(table.items) :], strict=True
        )
        report(
            "Selecting a patient, slowest of the examples",
            max(first_paint),
            remark=f"the parts below the fold follow within {seconds(max(rest))}",
        )


def record():
    inputs.fill_record(100, 1000)
    report(
        "Search in 100,000 results, worst case",
        max(fastest(lambda t=text: queries.search(queries.Search(t))) for text in ("", "MRN7-S12", "nobody")),
    )
    report(
        "Opening a patient among them",
        fastest(lambda: trends.patient_section(queries.patient_entries(7013))),
    )
    launch("with 100,000 results stored")


BENCHMARKS = (launch, selecting, plate, jobs, record)
