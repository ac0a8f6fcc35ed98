"""Dropped files: reading them, listing them, and settling what they leave open."""
