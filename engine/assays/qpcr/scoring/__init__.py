"""From a qPCR sample to a finding."""
