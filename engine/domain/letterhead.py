"""The lab's name and logo on a report."""

from dataclasses import dataclass
from pathlib import Path

from engine.core.errors import InputError
from engine.domain.settings import Settings

_LOGO_BYTES = 2_000_000
LOGO_TYPES = {b"\x89PN": "image/png", b"\xff\xd8\xff": "image/jpeg"}


@dataclass(frozen=True)
class Letterhead:
    name: str = ""
    address: str = ""
    logo: bytes = b""
    paper: str = "a4"


def read_logo(path: str) -> bytes:
    try:
        with Path(path).open("rb") as stream:
            logo = stream.read(_LOGO_BYTES + 1)
    except OSError:
        return b""  # a logo that has moved must not hold up a result
    if len(logo) > _LOGO_BYTES or logo[:3] not in LOGO_TYPES:
        raise InputError(
            f"The logo {Path(path).name} must be a PNG or JPEG of at most 2 MB. Choose another in Settings."
        )
    return logo


def letterhead(settings: Settings) -> Letterhead:
    return Letterhead(settings.lab_name, settings.lab_address, read_logo(settings.logo), settings.paper)
