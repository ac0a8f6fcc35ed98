"""The limits of the quality checks, which a lab may change."""

from engine.core.options import Option

MIN_CONVERSION = Option("min_conversion", "Lowest CHH conversion", 0.97, "Below this the sample is invalid.", high=1)
MAX_MAD = Option("max_mad", "Highest GC-Map MAD", 0.3, "Above this the sample is invalid.", high=10)
WARN_MAD = Option("warn_mad", "GC-Map MAD that warns", 0.15, high=10)
MAX_MISSING = Option(
    "max_missing", "Most features missing", 0.5, "With a larger share missing the sample is invalid.", high=0.95
)
LIMITS = (MIN_CONVERSION, MAX_MAD, WARN_MAD, MAX_MISSING)
