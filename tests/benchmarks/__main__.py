"""Prints the table in docs/performance.md. Name some benchmarks to run only those."""

import os
import subprocess
import sys
import tempfile

os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
if not (os.environ.get("DISPLAY") or os.environ.get("WAYLAND_DISPLAY")) and sys.platform == "linux":
    os.environ["QT_QPA_PLATFORM"] = "offscreen"

from tests.benchmarks import learning, reading, window

BENCHMARKS = {each.__name__: each for module in (window, reading, learning) for each in module.BENCHMARKS}

if len(sys.argv) == 2:
    with tempfile.TemporaryDirectory() as folder:
        os.environ["UROCALL_HOME"] = f"{folder}/home"
        BENCHMARKS[sys.argv[1]]()
else:
    print("| Work | UroCall | Peer | Speed-up | Also |\n|---|---|---|---|---|", flush=True)
    for name in sys.argv[1:] or BENCHMARKS:  # each in a process of its own, so that none inherits another's state
        subprocess.run([sys.executable, "-m", "tests.benchmarks", name], check=True)
