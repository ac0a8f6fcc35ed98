"""Validating and training on a lab's own patients: what is the same for all three tests."""
