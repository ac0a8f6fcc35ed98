"""Bladder cancer from the urinary microbiome: the Weighted Composite Index."""
