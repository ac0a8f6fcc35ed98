"""qPCR formats, a module each."""
