"""The limits of the quality checks, which a lab may change."""

from engine.core.options import Option

MIN_READS = Option("min_reads", "Fewest reads", 1000, "A sample with fewer prokaryote reads is invalid.", low=1)
