"""Training a marker panel."""
