"""Prints the tables in docs/performance.md. Name some benchmarks to run only those."""

import os
import subprocess
import sys
import tempfile

os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
if not (os.environ.get("DISPLAY") or os.environ.get("WAYLAND_DISPLAY")) and sys.platform == "linux":
    os.environ["QT_QPA_PLATFORM"] = "offscreen"

from tests.benchmarks import growth, learning, reading, window

HEADER = "| Work | UroCall | Peer | Speed-up | Also |\n|---|---|---|---|---|"
BENCHMARKS = {each.__name__: each for module in (window, reading, learning, growth) for each in module.BENCHMARKS}

if len(sys.argv) == 2:
    with tempfile.TemporaryDirectory() as folder:
        os.environ["UROCALL_HOME"] = f"{folder}/home"
        BENCHMARKS[sys.argv[1]]()
else:
    header = ""
    for name in sys.argv[1:] or BENCHMARKS:  # each in a process of its own, so that none inherits another's state
        if header != (header := growth.HEADER if BENCHMARKS[name] in growth.BENCHMARKS else HEADER):
            print(f"\n{header}", flush=True)
        subprocess.run([sys.executable, "-m", "tests.benchmarks", name], check=True)
