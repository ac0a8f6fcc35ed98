"""Which letters this computer can print. One that it cannot is spelled out, so that it never holds up a report."""

import re
from functools import cache, lru_cache

import typst

from engine.reports.svg import FONTS

_PROBE = b'#set text(font: sys.inputs.fonts.split(";"))\n#sys.inputs.letters'
# JSON's escapes, where a control character may hide, and every letter beyond ASCII.
_LETTER = re.compile(r"\\\\|\\u00[01][0-9a-f]|\\[bf]|[^\x00-\x7e]")
_SHORT_ESCAPES = {"\\b": 0x08, "\\f": 0x0C}


@cache
def system_fonts() -> typst.Fonts:
    return typst.Fonts()


@cache
def font_families() -> list[str]:
    return [font for font in FONTS if font in system_fonts().families()] or ["Libertinus Serif"]


@lru_cache(maxsize=64)
def _lacking(letters: tuple[str, ...]) -> frozenset[str]:
    """PDF/A refuses a letter that no font has, so halving finds them all in a few quick tries."""
    inputs = {"fonts": ";".join(font_families()), "letters": " ".join(letters)}
    try:
        typst.compile(_PROBE, font_paths=system_fonts(), sys_inputs=inputs, pdf_standards=["a-2b"], pdf_tags=False)
    except typst.TypstError:
        half = len(letters) // 2
        return _lacking(letters[:half]) | _lacking(letters[half:]) if half else frozenset(letters)
    return frozenset()


def unprintable(json_text: str) -> dict[str, str]:
    """Each letter of the JSON text that cannot be printed, as it is written there, and its code point."""
    found = set(_LETTER.findall(json_text)) - {"\\\\"}
    letters = tuple(sorted(each for each in found if len(each) == 1))
    codes = {letter: ord(letter) for letter in _lacking(letters)}
    codes |= {each: _SHORT_ESCAPES.get(each) or int(each[2:], 16) for each in found if len(each) > 1}
    return {written: f"[U+{code:04X}]" for written, code in codes.items()}


def spelled_out(json_text: str, spellings: dict[str, str]) -> str:
    return _LETTER.sub(lambda found: spellings.get(found[0], found[0]), json_text) if spellings else json_text
