"""Everything but the window."""

VERSION = "1.1.0"
RESEARCH_USE = "For Research Use Only. Not for use in diagnostic procedures."
