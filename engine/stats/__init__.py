"""Statistics shared by all three tests."""
