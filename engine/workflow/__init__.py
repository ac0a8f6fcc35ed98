"""From dropped files to calls and models, the same for every test."""
