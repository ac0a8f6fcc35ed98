"""Pairing a cfDNA sample's files."""
