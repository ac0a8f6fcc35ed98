"""PDF and Excel reports."""
