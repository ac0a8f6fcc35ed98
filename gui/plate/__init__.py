"""The plate layout editor."""
