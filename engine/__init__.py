"""Everything but the window."""

VERSION = "1.2.0"
RESEARCH_USE = "For Research Use Only. Not for use in diagnostic procedures."
