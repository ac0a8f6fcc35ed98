"""Training the cfDNA ensemble."""
