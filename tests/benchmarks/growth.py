"""Each job at one size and at ten times that, through the command line and through the window."""

import os
import tempfile
from datetime import date
from functools import partial
from pathlib import Path

from PySide6.QtWidgets import QPushButton

from engine.reports.export import export_report
from gui.models.purposes import SetUp
from tests.benchmarks import inputs
from tests.benchmarks.measure import process, seconds
from tests.benchmarks.window import opened, watch
from tests.gui.user import drop

HEADER = "| Work | Sizes | Command line | Its memory | Window | Longest stall |\n|---|---|---|---|---|---|"


def row(work, sizes, command, in_window):
    """For a size and an empty folder, `command` gives the words, and `in_window` prepares and gives the action."""
    commands, windows = [], []
    for size in sizes:
        with tempfile.TemporaryDirectory() as folder:
            os.environ["UROCALL_HOME"] = f"{folder}/command"
            commands.append(process("main.py", *command(size, Path(folder)), times=1))
            os.environ["UROCALL_HOME"] = f"{folder}/window"
            with opened() as window:
                windows.append(watch(window, in_window(size, window)))
    (times, memory), (window_times, stalls) = zip(*commands, strict=True), zip(*windows, strict=True)
    cells = [work, " / ".join(f"{size:,}" for size in sizes), " / ".join(map(seconds, times))]
    cells += [
        f"{memory[0]:.0f} / {memory[1]:.0f} MB",
        *(" / ".join(map(seconds, own)) for own in (window_times, stalls)),
    ]
    print(f"| {' | '.join(cells)} |", flush=True)


def dropping():
    for work, make, sizes in (
        ("Plates of 96 wells", inputs.plate_folder, (100, 1000)),
        ("Plates with a layout file each", partial(inputs.plate_folder, named=False), (100, 1000)),
        ("Microbiome samples in one table", inputs.called_patients, (500, 5000)),
        ("Microbiome samples, a file each", inputs.file_a_sample, (2000, 20_000)),
        ("cfDNA samples of four small files", inputs.cfdna_folder, (20, 200)),
    ):
        row(
            f"{work}, scored and saved",
            sizes,
            lambda size, folder, make=make: ("score", make(size), "--save"),
            lambda size, window, make=make: partial(drop, window, make(size)),
        )


def reopening():
    def command(size, folder):
        process("main.py", *(words := ("score", inputs.called_patients(size), "--save")), times=1)
        return words

    def in_window(size, window):
        watch(window, partial(drop, window, inputs.called_patients(size)))
        watch(window, window.results.files.clear)
        return partial(window.results.workspace.open_run, 1)

    row("Opening a stored run again, samples", (500, 5000), command, in_window)


def calibrating():
    for assay in ("qpcr", "urobiome", "cfdna"):

        def in_window(size, window, assay=assay):
            watch(window, partial(window.open_screen, "models"))
            watch(window, partial(window.models.begin, SetUp(), assay))
            watch(window, partial(drop, window, inputs.references(assay, size)))
            return window.models.setup.run

        row(
            f"Set-up, {assay} samples",
            (44, 440),
            lambda size, folder, a=assay: ("calibrate", inputs.references(a, size), "--out", folder / "m.urocall"),
            in_window,
        )


def reports():
    for work, option, sizes, action in (
        (
            "One PDF of all",
            "--pdf",
            (1000, 10_000),
            lambda s: s.exports._send(partial(s.export, "pdf"), partial(export_report, form="pdf")),
        ),
        ("A PDF each", "--pdf-each", (100, 1000), lambda screen: screen.exports.each()),
        ("Run worksheet", "--worksheet", (100, 1000), lambda screen: screen.exports.worksheet()),
        ("Excel report", "--xlsx", (500, 5000), lambda screen: screen.exports.excel()),
    ):

        def in_window(size, window, action=action):
            watch(window, partial(drop, window, inputs.called_patients(size)))
            return partial(action, window.results)

        row(
            f"{work}, patients",
            sizes,
            lambda size, folder, option=option: ("score", inputs.called_patients(size), option, folder / "report"),
            in_window,
        )


def quality():
    def command(size, folder):
        inputs.fill_record(size, 12)
        return "quality", "review", "--set", f"since={date.today()}"

    def in_window(size, window):
        inputs.fill_record(size, 12)
        watch(window, partial(window.open_screen, "quality"))
        window.quality.form.values["since"] = str(date.today())
        return next(each for each in window.quality.findChildren(QPushButton) if each.text() == "Run the study").click

    row("Quality review, runs of 12", (250, 2500), command, in_window)


BENCHMARKS = (dropping, reopening, calibrating, reports, quality)
