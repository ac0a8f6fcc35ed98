"""Training a microbiome index."""
