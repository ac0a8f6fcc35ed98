"""The Models screen, with validation, training and each test's own analyses."""
