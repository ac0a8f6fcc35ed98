"""Microbiome formats, a module each."""
