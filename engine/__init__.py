"""Everything but the window."""

VERSION = "1.0.0"
