"""The command line: a thin layer over the same engine calls as the window."""
