"""Bladder cancer from urine cfDNA methylation and copy number."""
