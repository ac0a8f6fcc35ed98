"""Users' text as a file name that every system allows."""

import re

_NOT_IN_A_NAME = re.compile(r"[^\w .,()+-]")
_DEVICES = re.compile(r"(?i)(con|prn|aux|nul|com\d|lpt\d) *(\.|$)")  # which Windows keeps for itself


def as_file_name(text: str) -> str:
    name = _NOT_IN_A_NAME.sub("_", text).encode()[:60].decode(errors="ignore").strip(" .")
    return f"_{name}" if is_device(name) else name


def is_device(name: str) -> bool:
    return bool(_DEVICES.match(name))
