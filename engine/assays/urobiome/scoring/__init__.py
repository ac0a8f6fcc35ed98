"""From a microbiome sample to a finding."""
