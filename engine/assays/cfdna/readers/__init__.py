"""cfDNA formats, a module each."""
