"""Everything but the window."""

VERSION = "1.1.0"
