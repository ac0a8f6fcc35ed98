"""UroCall's entry point: run a command, or open the window."""

import gc
import io
import os
import sys
from pathlib import Path


def main() -> int:
    # Installed, this folder is a package; `engine` and `gui` are found beside this file either way.
    sys.path.insert(0, str(Path(__file__).resolve().parent))
    # Work is spread over cores by fold or by block. Threads inside BLAS only slow that, and start-up.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    gc.set_threshold(100_000, 2, 1000)  # imports and batches make many objects, and next to no cycles
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):  # a Windows code page lacks letters of IDs, and of the help
            stream.reconfigure(encoding="utf-8", errors="replace")

    from engine.cli.arguments import parse

    arguments = parse(sys.argv[1:])
    if arguments.command:
        from engine.cli.commands import run

        status = run(arguments)
        gc.freeze()  # nothing is gained by walking them all again on the way out
        return status

    from gui.application import launch

    return launch(arguments.files, arguments.demo)


if __name__ == "__main__":
    sys.exit(main())
