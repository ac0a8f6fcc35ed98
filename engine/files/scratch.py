"""Scratch files that hold patient data. Each is noted first, so that the next start can clear up after a crash."""

import os
import shutil
import uuid
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from engine.core.folders import home, private_home

PREFIX = ".urocall-"
_NOTE = "scratch-{}-{}.note"


@contextmanager
def scratch_path(folder: Path) -> Iterator[Path]:
    """A name that nothing has yet. Whatever has it at the end is removed."""
    name = uuid.uuid4().hex
    path, note = folder.absolute() / f"{PREFIX}{name}.part", home() / _NOTE.format(os.getpid(), name)
    with ExitStack() as stack:
        stack.callback(_remove, note)
        with suppress(OSError):  # with no data folder to note it in, the work itself must still go on
            private_home()
            held = stack.enter_context(note.open("wb", buffering=0))  # open, so that Windows lets nobody remove it
            held.write(os.fsencode(path))
        stack.callback(_remove, path)
        yield path


@contextmanager
def scratch_folder() -> Iterator[Path]:
    with scratch_path(private_home()) as path:
        path.mkdir(mode=0o700)
        yield path


def _remove(path: Path) -> None:
    with suppress(OSError):
        shutil.rmtree(path) if path.is_dir() else path.unlink()


def _is_running(process: int) -> bool:
    if os.name == "nt":  # there, removing its note fails instead
        return False
    try:
        os.kill(process, 0)
    except OSError:
        return False
    return True


def clear_leftovers() -> None:
    for note in home().glob(_NOTE.format("*", "*")):
        with suppress(OSError, ValueError):
            if not _is_running(int(note.name.split("-")[1])):
                path = Path(os.fsdecode(note.read_bytes()))
                note.unlink()
                if path.name.startswith(PREFIX):
                    _remove(path)
