"""The window. It shows what the engine makes, and computes nothing itself."""
