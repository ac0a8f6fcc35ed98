"""The plate editor, and the positive controls across runs."""
