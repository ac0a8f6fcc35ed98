"""Writing files whole or not at all, and the small versioned JSON files of the home folder."""

import os
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any, TypeVar

import msgspec

from engine.core.errors import InputError
from engine.core.folders import home, private_home
from engine.files.scratch import scratch_path

Content = TypeVar("Content")
Upgrade = Callable[[dict[str, Any]], dict[str, Any]]


@contextmanager
def replacing(path: Path, private: bool = False) -> Iterator[Path]:
    """Yield a scratch path that becomes `path` only if the block finishes."""
    stack = ExitStack()
    try:
        scratch = stack.enter_context(scratch_path(path.parent))
        if path.exists() and not (path.is_file() and os.access(path, os.W_OK)):
            raise PermissionError(0, "it is read-only or not a file")
        # A file that was private stays private when it is replaced.
        mode = 0o600 if private else path.stat().st_mode & 0o777 if path.exists() else 0o666
        if private:  # Windows ignores a file's mode, but a file takes its folder's rights and keeps them when it moves
            scratch.mkdir(mode=0o700)
            scratch /= "file"
        scratch.touch(mode, exist_ok=False)
        yield scratch
        with scratch.open("rb+") as written:
            os.fsync(written.fileno())
        _rename(scratch, path)
    except OSError as error:
        raise InputError(
            f"Could not write {path}: {error.strerror or error}. Close it in any other program, free some space or "
            "choose another folder. An older file of that name is unchanged."
        ) from error
    finally:
        stack.close()


def _rename(scratch: Path, path: Path) -> None:
    """Windows cannot while either is open, as it is for a moment in a virus scanner or another of our threads."""
    for pause in (0.01, 0.04, 0.15, 0.4):
        with suppress(PermissionError):
            scratch.replace(path)
            return
        time.sleep(pause)
    scratch.replace(path)


def _is_same(one: Path, other: Path) -> bool:
    """The file system is asked, since names that differ in case may be one file."""
    return one.samefile(other) if one.exists() and other.exists() else one.resolve() == other.resolve()


def _lies_in(path: Path, folder: Path) -> bool:
    return any(_is_same(parent, folder) for parent in path.resolve().parents)


def refuse_protected(path: Path, inputs: Iterable[Path]) -> None:
    """No export may take the place of the lab's own files, or of those that it came from."""
    if _lies_in(path, home()) and not _lies_in(path, home() / "reports"):
        if path.suffix.lower() != ".urocall":
            raise InputError(f"{path.name} would be written among UroCall's own files. Choose another folder.")
        if path.exists():
            raise InputError(f"{path.name} is one of the lab's models, and is never replaced. Choose another name.")
    if path.exists() and any(_is_same(each, path) for each in (*inputs, *home().glob("records.*"))):
        raise InputError(f"{path.name} is one of the input files. Choose another name for the output.")


def write_whole(path: Path, content: bytes, private: bool = False) -> None:
    with replacing(path, private) as scratch:
        scratch.write_bytes(content)


def write_in_home(name: str, content: bytes) -> Path:
    try:
        path = private_home() / name
        path.parent.mkdir(mode=0o700, exist_ok=True)
    except OSError as error:
        raise InputError(f"Could not write to UroCall's data folder {home()}: {error.strerror}.") from error
    write_whole(path, content, private=True)
    return path


def save_json(name: str, content: object, version: int) -> None:
    write_in_home(name, msgspec.json.format(msgspec.json.encode({"format": version, "content": content})))


def load_json(path: Path, kind: type[Content], version: int, upgrades: Sequence[Upgrade] = ()) -> Content | None:
    """`upgrades` take the content from version 1 to 2, from 2 to 3, and so on."""
    try:
        stored = msgspec.json.decode(path.read_bytes())
        if stored["format"] > version:
            raise InputError(f"{path} was written by a newer UroCall. Update UroCall; the file is unchanged.")
        content = stored["content"]
        for upgrade in upgrades[stored["format"] - 1 :]:
            content = upgrade(content)
        return msgspec.convert(content, kind)
    except (FileNotFoundError, NotADirectoryError):
        return None
    except (OSError, msgspec.MsgspecError, ValueError, KeyError, TypeError, AttributeError) as error:
        raise InputError(f"{path} cannot be read. Restore it from a backup, or delete it to start afresh.") from error
