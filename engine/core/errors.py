"""Refusals that a user can act on. Any other exception is a bug."""

import logging
import traceback
from collections.abc import Iterable
from logging.handlers import RotatingFileHandler
from pathlib import Path

from engine import VERSION
from engine.core.folders import private_home


class InputError(Exception):
    """The message names the file, the place, the cause and the remedy."""


class Question(InputError):
    """Only the user can settle this. The chosen key goes into `Context.answers` under `key`."""

    def __init__(self, message: str, key: str, choices: dict[str, str]) -> None:
        super().__init__(message)
        self.key = key
        self.choices = choices


class Cancelled(Exception):
    """The user stopped the job."""


def listed(names: Iterable[str], most: int = 6) -> str:
    """Names for a message: 'a, b, c and 4 more'."""
    items = list(names)
    shown = ", ".join(items[:most])
    return f"{shown} and {len(items) - most:,} more" if len(items) > most else shown


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def report_bug(error: BaseException) -> str:
    """Log where an unexpected error arose and return what to tell the user.

    The exception's own text is left out, because it may quote patient data.
    """
    frames = traceback.extract_tb(error.__traceback__)
    trail = "".join(f"\n  {'/'.join(Path(f.filename).parts[-2:])}:{f.lineno} in {f.name}" for f in frames)
    message = f"UroCall met an unexpected error ({type(error).__name__}) and stopped that step."
    try:
        path = private_home() / "urocall.log"
        handler = RotatingFileHandler(path, maxBytes=1_000_000, backupCount=1, encoding="utf-8")
    except OSError:
        return message
    handler.setFormatter(logging.Formatter("%(asctime)s %(message)s"))
    handler.handle(logging.makeLogRecord({"msg": f"UroCall {VERSION} {type(error).__name__}{trail}"}))
    handler.close()
    return f"{message} Details, free of patient data, are in {path}."
