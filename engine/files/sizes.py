"""How much input UroCall takes. docs/formats.md lists these."""

from engine.core.errors import InputError

MB = 1_000_000
TABLE_BYTES = 500 * MB  # a table held in memory, after unpacking
UNPACKED_BYTES = 1_500 * MB  # everything in one workbook or archive
XML_BYTES = 100 * MB
STREAM_BYTES = 100_000 * MB  # a streamed file, after unpacking
ROWS = 2_000_000
CELLS = 60_000_000
SAMPLES = 20_000
FILES = 20_000


def within(amount: int, limit: int, unit: str, name: str) -> None:
    if amount > limit:
        shown = f"{limit // MB:,} MB" if unit == "bytes" else f"{limit:,} {unit}"
        raise InputError(f"{name} is too large: the limit is {shown}. Split it, or export only what is needed.")
