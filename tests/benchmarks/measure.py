"""Timing, and the table that `make bench` prints."""

import os
import subprocess
import sys
import time
from pathlib import Path

ROOT = Path(__file__).parents[2]


def fastest(work, times=3):
    spent = []
    for _ in range(times):
        start = time.perf_counter()
        work()
        spent.append(time.perf_counter() - start)
    return min(spent)


def process(*arguments, times=3):
    """The best wall time of a fresh Python, and its peak memory in MB."""
    # Through a small middleman, because a child's peak memory starts at its parent's.
    middleman = (
        "import os, subprocess, sys, time; start = time.perf_counter(); "
        "child = subprocess.Popen(sys.argv[1:], stdout=subprocess.DEVNULL); _, status, use = os.wait4(child.pid, 0); "
        "print(time.perf_counter() - start, use.ru_maxrss / 1024); sys.exit(bool(status))"
    )
    command = [sys.executable, "-S", "-c", middleman, sys.executable, *map(str, arguments)]
    # The peers' libraries come compiled to bytecode, and so does an installed UroCall.
    environment = os.environ | {"PYTHONPATH": str(ROOT), "PYTHONDONTWRITEBYTECODE": ""}
    runs = (subprocess.run(command, cwd=ROOT, env=environment, capture_output=True, check=True) for _ in range(times))
    return min(tuple(map(float, run.stdout.split())) for run in runs)


def seconds(value):
    return f"{1000 * value:.0f} ms" if value < 1 else f"{value:.1f} s"


def report(work, ours, peer="", theirs=None, remark=""):
    against = f"{peer}: {seconds(theirs)} | {theirs / ours:.1f}×" if theirs else f"{peer} | "
    print(f"| {work} | {seconds(ours)} | {against} | {remark} |", flush=True)
