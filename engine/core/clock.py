"""Moments, as the record keeps them and as people read them."""

from datetime import datetime


def now() -> str:
    return datetime.now().astimezone().isoformat(timespec="seconds")


def minute(moment: str) -> str:
    return moment[:16].replace("T", " ")
