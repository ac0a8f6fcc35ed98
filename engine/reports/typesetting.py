"""Typesetting. Everything reaches the templates as JSON data, so no user's text is ever markup."""

import base64
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import msgspec
import typst

from engine import RESEARCH_USE, VERSION
from engine.charts.palette import LIGHT
from engine.charts.shapes import Chart
from engine.core.errors import listed
from engine.core.folders import RESOURCES
from engine.domain.letterhead import LOGO_TYPES, Letterhead
from engine.reports import fonts
from engine.reports.joining import page_count
from engine.reports.svg import render_svg

_TEMPLATES = RESOURCES / "templates"
_FULL, _HALF = 520, 252  # the widths that charts are drawn for, in points


def _head(head: Letterhead) -> dict[str, Any]:
    logo = head.logo and (
        '<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 60 24"><image width="60" height="24" '
        'preserveAspectRatio="xMinYMid" '
        f'href="data:{LOGO_TYPES[head.logo[:3]]};base64,{base64.b64encode(head.logo).decode()}"/></svg>'
    )
    return {"lab": head.name, "address": head.address, "logo": logo or None, "paper": head.paper}


def _json(data: object) -> str:
    return msgspec.json.encode(data).decode()


@dataclass(frozen=True)
class Typeset:
    """A template with its data, ready to be set."""

    template: str
    payload: str
    spellings: dict[str, str]  # the letters that had to be spelled out
    most_pages: int | None = None

    def _compile(self, shrink: bool, **options: Any) -> Any:
        inputs = {"data": fonts.spelled_out(self.payload, self.spellings), "shrink": "yes" * shrink}
        return typst.compile(
            _TEMPLATES / self.template, root=_TEMPLATES, font_paths=fonts.system_fonts(), sys_inputs=inputs, **options
        )

    def pdf(self) -> bytes:
        # PDF/A suits a record, and makes a missing letter an error where plain PDF would print an empty box.
        options = {"pdf_standards": ["a-2b"], "pdf_tags": False}
        pdf: bytes = self._compile(False, **options)
        # Measuring each page to shrink it takes as long as setting it, and few pages need that.
        if self.most_pages and page_count(pdf) > self.most_pages:
            pdf = self._compile(True, **options)
        return pdf

    def pictures(self) -> list[bytes]:
        """Each page as a PNG, for a printer."""
        pages = self._compile(True, format="png", ppi=300)
        return pages if isinstance(pages, list) else [pages]

    def alters(self, data: object) -> bool:
        return bool(self.spellings) and fonts.spelled_out(_json(data), self.spellings) != _json(data)


def typeset(template: str, heads: Sequence[Letterhead], data: dict[str, Any], most_pages: int | None = None) -> Typeset:
    shared = {
        "heads": list(map(_head, heads)),
        "tones": LIGHT,
        "fonts": fonts.font_families(),
        "notice": RESEARCH_USE,
        "program": f"UroCall {VERSION}",
        "part": None,
    }
    payload = _json(shared | data)
    return Typeset(template, payload, fonts.unprintable(payload), most_pages)


def font_notes(spellings: dict[str, str], samples: Sequence[str] = ()) -> list[str]:
    if not spellings:
        return []
    where = f"The report of {listed(samples)}" if samples else "The report"
    return [
        f"{where} has letters that no font on this computer can print. They are printed as code points, such as "
        f"{min(spellings.values())}. To print them, install a font for that script; the Noto fonts cover all."
    ]


def drawn(chart: Chart, width: int | None = None) -> dict[str, Any]:
    svg = render_svg(chart, width or (_FULL if chart.wide else _HALF))
    return {"title": chart.title, "caption": chart.caption, "wide": chart.wide, "svg": svg}
