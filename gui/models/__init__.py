"""The Models screen, with validation, training and the cfDNA study."""
