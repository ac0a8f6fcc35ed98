"""From a cfDNA sample to a finding."""
